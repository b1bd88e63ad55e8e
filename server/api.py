"""The service's extensions of the shared handler: tokens, named policies, submits and batches."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict
from urllib.parse import parse_qs

from meter import InputError, Meter, Policy
from meter.limits import normalize_passwords
from meter.result_schema import StrengthResponse
from meter.web.access import Access
from meter.web.assets import HeaderLookup
from meter.web.handler import STRENGTH_PATH, HttpRequest, StrengthHandler
from meter.web.rate_limiter import RateLimiter
from meter.web.request_schema import (
    BoundedText,
    RequestContext,
    StrengthRequest,
    parse_strength_request,
)
from meter.web.responses import HttpResponse, build_json_response, build_problem_response
from meter.web.validator import PasswordValidator

from .metrics import Metrics
from .tokens import TokenSet

BATCH_PATH = f"{STRENGTH_PATH}/batch"
MAX_BATCH_SIZE = 1000

_INVALID_BATCH_MESSAGE = (
    'Send {"passwords": ["..."]}, with any other field of a single rating but submit.'
)


class _PolicySelection(TypedDict):
    policy: NotRequired[Annotated[str, "One of the service's policies. Without it, the first."]]


class SingleRequest(StrengthRequest, _PolicySelection):
    """The JSON body of the service's `POST /v1/strength`."""

    submit: NotRequired[Annotated[bool, "True on a form's submit, to ask the policy's range API."]]


class BatchRequest(RequestContext, _PolicySelection):
    """The JSON body of `POST /v1/strength/batch`."""

    passwords: Annotated[
        list[BoundedText], "Each counts against the rate limit.", {"maxItems": MAX_BATCH_SIZE}
    ]


class BatchResponse(TypedDict):
    """The JSON response to a `BatchRequest`."""

    results: Annotated[list[StrengthResponse], "In the order of the passwords."]


class MeterRegistry:
    """One meter for each named policy, all sharing one model.

    Args:
        meter: Supplies the model.
        policies: The policies by name. If empty, the meter's own is named "default".

    Attributes:
        by_name: The meters, by policy name.
        default_name: The name of the first policy.
        validator: The validator for the first policy.
    """

    def __init__(self, meter: Meter, policies: Mapping[str, Policy]) -> None:
        self.policies = policies or {"default": meter.policy}
        self.default_name = next(iter(self.policies))
        self.validator = PasswordValidator(meter)
        self.set_meter(meter)

    def set_meter(self, meter: Meter) -> None:
        """Rebuild every policy's meter on the model of `meter`."""
        meter.compile()
        by_name = {
            name: meter if policy is meter.policy else meter.with_policy(policy)
            for name, policy in self.policies.items()
        }
        self.by_name, self.validator.meter = by_name, by_name[self.default_name]


def build_unauthorized_response() -> HttpResponse:
    """Return the 401 problem response for a missing or invalid bearer token."""
    detail = "Send Authorization: Bearer, with one of the service's tokens."
    return build_problem_response(401, "unauthorized", detail, ("WWW-Authenticate", "Bearer"))


class SingleHandler(StrengthHandler):
    """Rates one password under the requested policy.

    Args:
        meters: The meter of each policy.
        access: The proxy and CORS settings.
        limiter: Applies to callers without a valid token.
        tokens: The valid bearer tokens.
        metrics: Receives the verdicts and the rate-limited requests.
    """

    def __init__(
        self,
        meters: MeterRegistry,
        access: Access,
        limiter: RateLimiter,
        tokens: TokenSet,
        metrics: Metrics,
    ) -> None:
        super().__init__(meters.validator, access, limiter)
        self._meters = meters
        self._tokens = tokens
        self._metrics = metrics

    def consume_quota(self, request: HttpRequest, cost: int = 1) -> int:
        """Extend the base method to count rate-limited requests in the metrics."""
        if retry_seconds := super().consume_quota(request, cost):
            self._metrics.rate_limited.inc()
        return retry_seconds

    def handle_bundle_request(
        self, options: str, name: str, get_header: HeaderLookup
    ) -> HttpResponse:
        """Extend the base method to require a token if the endpoint does."""
        authorization = get_header("Authorization", "")
        if self._tokens.required and not self._tokens.is_valid_token(authorization):
            return build_unauthorized_response()
        return super().handle_bundle_request(options, name, get_header)

    def _find_meter(self, policy_name: str | None) -> Meter | None:
        meters = self._meters
        return meters.by_name.get(meters.default_name if policy_name is None else policy_name)

    def _check_access(self, request: HttpRequest, cost: int = 1) -> HttpResponse | None:
        if not (request.authorization or self._tokens.required):
            return super()._check_access(request, cost)
        if self._tokens.is_valid_token(request.authorization):
            return None
        if self._tokens.is_rejected(request.authorization):
            return build_unauthorized_response()
        return super()._check_access(request, cost)

    def _handle_document(self, document: Any, request: HttpRequest) -> HttpResponse:
        name = self._pop_policy_name(document, request)
        submit = document.pop("submit", False) if isinstance(document, dict) else False
        if not isinstance(submit, bool):
            raise InputError("invalid_request", "submit must be true or false.")
        rating = self._rate_password(
            self._meters.by_name[name], parse_strength_request(document), request, submit
        )
        self._metrics.verdicts[name, rating["acceptable"]].inc()
        return build_json_response(rating)

    def _pop_policy_name(self, document: Any, request: HttpRequest) -> str:
        name = self._meters.default_name
        if request.query:  # a widget can set only its URL
            name = parse_qs(request.query, keep_blank_values=True).get("policy", [name])[-1]
        if isinstance(document, dict):
            name = document.pop("policy", name)
        if not isinstance(name, str) or name not in self._meters.policies:
            names = ", ".join(self._meters.policies)
            raise InputError("unknown_policy", f"policy must be one of: {names}.")
        return name


class BatchHandler(SingleHandler):
    """Rates up to `MAX_BATCH_SIZE` passwords, each of which consumes one unit of quota."""

    def _handle_document(self, document: Any, request: HttpRequest) -> HttpResponse:
        name = self._pop_policy_name(document, request)
        passwords = document.pop("passwords", None) if isinstance(document, dict) else None
        if not isinstance(passwords, list) or "password" in document:
            raise InputError("invalid_request", _INVALID_BATCH_MESSAGE)
        try:
            strength_request = parse_strength_request(document | {"password": ""})
        except InputError:
            raise InputError("invalid_request", _INVALID_BATCH_MESSAGE) from None
        # A batch larger than the quota could never succeed, so it gets 422 rather than 429.
        has_valid_token = self._tokens.is_valid_token(request.authorization)
        max_batch_size = (
            MAX_BATCH_SIZE if has_valid_token else min(MAX_BATCH_SIZE, self.limiter.quota)
        )
        if len(passwords) > max_batch_size:
            raise InputError(
                "too_many_passwords", f"A batch can have at most {max_batch_size:,} passwords."
            )
        normalize_passwords(passwords)  # raises an InputError with the invalid password's index
        check_each = partial(
            self._meters.by_name[name].check_each,
            user_inputs=strength_request.get("user_inputs"),
            old_password=strength_request.get("old_password"),
            locale=self._resolve_locale(strength_request.get("locale"), request.accept_language),
        )
        check_each([])  # validates the user inputs before quota is consumed
        if len(passwords) > 1 and (
            error_response := self._check_access(request, len(passwords) - 1)
        ):
            return error_response
        results = [result.to_dict() for result in check_each(passwords)]
        accepted_count = sum(rating["acceptable"] for rating in results)
        self._metrics.verdicts[name, True].inc(accepted_count)
        self._metrics.verdicts[name, False].inc(len(results) - accepted_count)
        return build_json_response(BatchResponse(results=results))
