"""Framework-independent HTTP responses."""

import logging
import traceback
from http import HTTPStatus
from typing import Annotated, NamedTuple, TypedDict

import orjson

Headers = list[tuple[str, str]]

ALLOW_ANY_ORIGIN = ("Access-Control-Allow-Origin", "*")
NO_SNIFFING = ("X-Content-Type-Options", "nosniff")
NO_STORE = ("Cache-Control", "no-store")

_logger = logging.getLogger("pwdist")


class HttpResponse(NamedTuple):
    """A buffered response. The fields are in the argument order of Flask's and Starlette's."""

    body: bytes
    status: int
    headers: Headers


class Problem(TypedDict):
    """An RFC 9457 problem document, with the extension member `code`."""

    type: Annotated[str, "Always about:blank (RFC 9457)."]
    title: Annotated[str, "The status, in words."]
    status: int
    detail: Annotated[str, "What to put right. It repeats nothing from the request."]
    code: Annotated[str, "A stable key, such as password_too_long."]


def build_json_response(
    document: object, status: int = 200, media_type: str = "application/json"
) -> HttpResponse:
    """Build a non-cacheable JSON response.

    Args:
        document: Any value that orjson serializes.
        status: The HTTP status code.
        media_type: The Content-Type header.
    """
    headers = [("Content-Type", media_type), NO_STORE, NO_SNIFFING]
    return HttpResponse(orjson.dumps(document), status, headers)


def build_problem_response(
    status: int, code: str, detail: str, *headers: tuple[str, str]
) -> HttpResponse:
    """Build a response whose body is a `Problem`.

    Args:
        status: The HTTP status code.
        code: A stable, machine-readable error code.
        detail: The cause and the remedy. It must not contain request data.
        *headers: Additional `(name, value)` pairs.
    """
    title = HTTPStatus(status).phrase
    document = Problem(type="about:blank", title=title, status=status, detail=detail, code=code)
    response = build_json_response(document, status, "application/problem+json")
    response.headers.extend(headers)
    return response


def report_internal_error(error: BaseException) -> HttpResponse:
    """Log the type and traceback of `error`, but not its message, which may contain a password.

    Returns:
        A problem response with status 500.
    """
    frames = "".join(traceback.format_tb(error.__traceback__))
    _logger.error("A request failed with %s, at:\n%s", type(error).__name__, frames)
    return build_problem_response(
        500, "internal_error", "The request failed; the traceback is in the server's log."
    )
