"""The request handler that the adapters and the service share, chiefly for `POST /v1/strength`."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import orjson

from meter import InputError, Meter
from meter.result_schema import StrengthResponse
from meter.web import widget
from meter.web.access import Access
from meter.web.assets import HeaderLookup
from meter.web.bundle_store import MODULE_NAMES, BundleStore
from meter.web.rate_limiter import RateLimiter
from meter.web.request_schema import StrengthRequest, parse_strength_request
from meter.web.responses import (
    NO_STORE,
    HttpResponse,
    build_json_response,
    build_problem_response,
    report_internal_error,
)
from meter.web.validator import PasswordValidator
from meter.wording.renderer import MAX_LOCALE_LENGTH, Locale

STRENGTH_PATH = "v1/strength"
MAX_BODY_BYTES = 64 * 1024
# Adapters route all of these to the handler, so that a 405 is a problem document, not HTML.
ROUTED_METHODS = ("POST", "OPTIONS", "GET", "HEAD", "PUT", "PATCH", "DELETE", "TRACE", "QUERY")

_ALLOW_HEADER = ("Allow", "POST, OPTIONS")
_PREFLIGHT_HEADERS = (
    ("Access-Control-Allow-Methods", "POST"),
    ("Access-Control-Allow-Headers", "Content-Type"),
    ("Access-Control-Max-Age", "7200"),
)

type LocaleSelector = Callable[[str | None, str], Locale]
"""Maps a request's `locale` field, or None, and its Accept-Language header to a locale."""


class HttpRequest(NamedTuple):
    """The parts of an HTTP request that the handler reads. An absent header is "".

    Attributes:
        method: The HTTP method, in upper case.
        content_type: The Content-Type header.
        origin: The Origin header.
        peer: The socket's remote address.
        forwarded_for: The X-Forwarded-For header.
        body: The body, or None if Content-Length exceeds `MAX_BODY_BYTES`.
        authorization: The Authorization header.
        query: The query string.
        accept_language: The Accept-Language header.
    """

    method: str
    content_type: str
    origin: str
    peer: str
    forwarded_for: str
    body: bytes | None
    authorization: str = ""
    query: str = ""
    accept_language: str = ""

    def __repr__(self) -> str:
        return f"<HttpRequest {self.method}>"

    @classmethod
    def from_environ(
        cls, environ: Mapping[str, Any], read_body: Callable[[int], bytes | None]
    ) -> HttpRequest:
        """Convert a WSGI request.

        Args:
            environ: The WSGI environment.
            read_body: Returns at most the given number of body bytes, or None if the body is too
                large. It is not called if Content-Length exceeds the limit.
        """
        is_too_large = is_declared_too_large(environ.get("CONTENT_LENGTH"))
        body = None if is_too_large else read_body(MAX_BODY_BYTES + 1)
        return cls(
            environ["REQUEST_METHOD"],
            environ.get("CONTENT_TYPE") or "",
            environ.get("HTTP_ORIGIN", ""),
            environ.get("REMOTE_ADDR") or "",
            environ.get("HTTP_X_FORWARDED_FOR", ""),
            body,
            environ.get("HTTP_AUTHORIZATION", ""),
            environ.get("QUERY_STRING", ""),
            environ.get("HTTP_ACCEPT_LANGUAGE", ""),
        )


def is_declared_too_large(content_length: object) -> bool:
    """Return whether `content_length` is an integer greater than `MAX_BODY_BYTES`."""
    try:
        return int(str(content_length)) > MAX_BODY_BYTES
    except ValueError:
        return False


class StrengthHandler:
    """Rates passwords for the widget. It stores no password and does not update `validator.tally`.

    Args:
        validator: The validator whose meter rates the passwords.
        access: The rate limit, proxy, CORS and bundle settings.
        limiter: The rate limiter, or None to create one from `access`.
        choose_locale: Selects the locale of the feedback.

    Raises:
        SettingError: The rate limit or its storage is invalid.
    """

    def __init__(
        self,
        validator: PasswordValidator,
        access: Access,
        limiter: RateLimiter | None = None,
        choose_locale: LocaleSelector = lambda requested, accepted: requested or accepted,
    ) -> None:
        self.validator = validator
        self.access = access
        self.limiter = limiter or RateLimiter(access)
        self._choose_locale = choose_locale
        self._bundles = BundleStore(with_words=access.publish_words)

    def handle_request(self, request: HttpRequest) -> HttpResponse:
        """Handle a request to the strength endpoint.

        Args:
            request: The request, with any method.

        Returns:
            The rating or a problem document, with CORS headers. An exception becomes status 500.
        """
        try:
            response = self._build_response(request)
        except Exception as error:  # a host's error page or tracker would record the body
            response = report_internal_error(error)
        if self.access.cors_origins:
            response.headers.append(("Vary", "Origin"))
            if request.origin in self.access.cors_origins:
                response.headers.append(("Access-Control-Allow-Origin", request.origin))
                response.headers.append(("Access-Control-Expose-Headers", "Retry-After"))
                if request.method == "OPTIONS":
                    response.headers.extend(_PREFLIGHT_HEADERS)
        return response

    def handle_texts_request(
        self, requested_locale: str | None, accept_language: str
    ) -> HttpResponse:
        """Handle a request for the widget's UI strings.

        Args:
            requested_locale: The `locale` query parameter, or None.
            accept_language: The Accept-Language header.

        Returns:
            The strings as a JSON response.
        """
        return widget.get_texts_response(
            self.validator.meter.wording(self._resolve_locale(requested_locale, accept_language))
        )

    def handle_bundle_request(
        self, options: str, name: str, get_header: HeaderLookup
    ) -> HttpResponse:
        """Handle a request for a module of the bundle. The first one blocks while it is built.

        Args:
            options: The path segment after `BUNDLE_PATH`, such as "locale=de&policy=staff".
            name: The module's file name.
            get_header: Supplies the request's headers.

        Returns:
            The module, status 304, or a problem document.

        Raises:
            PwdistError: The installation has no WebAssembly kernel.
        """
        parameters = dict(parse_qsl(options, keep_blank_values=True))
        meter = self._find_meter(parameters.get("policy"))
        if meter is None or name not in MODULE_NAMES:
            return build_problem_response(404, "not_found", "There is no such module or policy.")
        locale = self._resolve_locale(parameters.get("locale"), get_header("Accept-Language", ""))
        return self._bundles.get_module(meter, name, locale).build_response(get_header)

    def consume_quota(self, request: HttpRequest, cost: int = 1) -> int:
        """Charge `cost` ratings to the client that sent `request`.

        Returns:
            The seconds until the client may retry, or 0 if it is within the rate limit.
        """
        return self.limiter.consume_quota(
            self.access.identify_client(request.peer, request.forwarded_for), cost
        )

    def _find_meter(self, _policy_name: str | None) -> Meter | None:
        return self.validator.meter  # an adapter has one policy

    def _resolve_locale(self, requested_locale: str | None, accept_language: str) -> Locale:
        # Truncated, since host frameworks use the locale as a cache key.
        truncated_locale = requested_locale and requested_locale[:MAX_LOCALE_LENGTH]
        return self._choose_locale(truncated_locale, accept_language)

    def _build_response(self, request: HttpRequest) -> HttpResponse:
        if request.method == "OPTIONS":
            return HttpResponse(b"", 204, [_ALLOW_HEADER, NO_STORE])
        if request.method != "POST":
            return build_problem_response(
                405, "method_not_allowed", "Use POST, with a JSON body.", _ALLOW_HEADER
            )
        if request.body is None or len(request.body) > MAX_BODY_BYTES:
            detail = f"The request body must be at most {MAX_BODY_BYTES:,} bytes."
            return build_problem_response(413, "body_too_large", detail)
        # A cross-origin page can post form content types without a preflight. Rejecting them before
        # `_check_access` keeps such a page from consuming a visitor's quota.
        if request.content_type.partition(";")[0].strip().lower() != "application/json":
            return build_problem_response(415, "not_json", "Send Content-Type: application/json.")
        if error_response := self._check_access(request):
            return error_response
        try:
            document = _parse_json(request.body)
        except ValueError, RecursionError:
            return build_problem_response(400, "invalid_json", "The body is not valid JSON.")
        try:
            return self._handle_document(document, request)
        except InputError as error:
            return build_problem_response(422, error.code, str(error))

    def _check_access(self, request: HttpRequest, cost: int = 1) -> HttpResponse | None:
        if retry_seconds := self.consume_quota(request, cost):
            detail = f"Too many requests. Try again in {retry_seconds} s."
            return build_problem_response(
                429, "rate_limited", detail, ("Retry-After", str(retry_seconds))
            )
        return None

    def _handle_document(self, document: Any, request: HttpRequest) -> HttpResponse:
        return build_json_response(
            self._rate_password(self.validator.meter, parse_strength_request(document), request)
        )

    def _rate_password(
        self,
        meter: Meter,
        strength_request: StrengthRequest,
        request: HttpRequest,
        submit: bool = False,
    ) -> StrengthResponse:
        return meter.check(
            strength_request["password"],
            strength_request.get("user_inputs"),
            old_password=strength_request.get("old_password"),
            locale=self._resolve_locale(strength_request.get("locale"), request.accept_language),
            submit=submit,
        ).to_dict()


def _parse_json(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except ValueError:
        return json.loads(body)  # unlike orjson, accepts a BOM and a lone surrogate
