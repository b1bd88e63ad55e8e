"""The OpenAPI document. Body schemas are generated from the types that the handlers use."""

from importlib.metadata import version

from meter.result_schema import StrengthResponse
from meter.web.handler import MAX_BODY_BYTES, STRENGTH_PATH
from meter.web.responses import Problem

from .api import BATCH_PATH, BatchRequest, BatchResponse, SingleRequest
from .models import Health
from .schemas import Components, Schema

_ERROR_DESCRIPTIONS = {
    "400": "The body is not JSON, or the request is malformed.",
    "401": "The token is wrong, or the service requires one.",
    "408": "The body came too slowly.",
    "413": f"The body has more than {MAX_BODY_BYTES:,} bytes.",
    "415": "The Content-Type is not application/json.",
    "422": "The body has the wrong shape, or a value is past its limit.",
    "429": "The client is past the rate limit.",
}
_EXAMPLES = {
    SingleRequest: {"password": "Acme2027!", "user_inputs": ["kim@example.org"]},
    BatchRequest: {"passwords": ["Acme2027!", "dragon12"]},
}


def build_document(policies: list[str], requires_token: bool) -> Schema:
    """Build the OpenAPI 3.1 document.

    Args:
        policies: The valid values of a request's `policy`.
        requires_token: Whether the rating operations require a bearer token.
    """
    components = Components()

    def describe_content(body: type, media_type: str = "application/json") -> Schema:
        return {"content": {media_type: {"schema": components.build_schema(body)}}}

    def describe_operation(
        name: str, summary: str, request_type: type, response_type: type
    ) -> Schema:
        responses = {
            status: {
                "description": description,
                **describe_content(Problem, "application/problem+json"),
            }
            for status, description in _ERROR_DESCRIPTIONS.items()
        }
        retry_after = {"required": True, "schema": components.build_schema(int)}
        responses["429"]["headers"] = {"Retry-After": retry_after}
        body = describe_content(request_type)
        components[request_type.__name__]["properties"]["policy"]["enum"] = policies
        components[request_type.__name__]["examples"] = [_EXAMPLES[request_type]]
        return {
            "operationId": name,
            "summary": summary,
            "security": [{"token": []}] if requires_token else [{}, {"token": []}],
            "requestBody": {"required": True, **body},
            "responses": {
                "200": {"description": "It was rated.", **describe_content(response_type)},
                **responses,
            },
        }

    health = {
        "operationId": "health",
        "summary": "Ask whether a worker is serving, and which model",
        "responses": {"200": {"description": "It is, at full speed.", **describe_content(Health)}},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "pwdist", "summary": "Password strength", "version": version("pwdist")},
        "servers": [{"url": "."}],  # relative, so it is valid under a proxy's path prefix
        "paths": {
            f"/{STRENGTH_PATH}": {
                "post": describe_operation(
                    "rate", "Rate a password", SingleRequest, StrengthResponse
                )
            },
            f"/{BATCH_PATH}": {
                "post": describe_operation(
                    "rateBatch", "Rate several passwords", BatchRequest, BatchResponse
                )
            },
            "/healthz": {"get": health},
        },
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
