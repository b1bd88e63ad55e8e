"""The service's Flask application: the adapter's routes, health, metrics, OpenAPI and the page."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from io import BytesIO
from wsgiref.types import WSGIApplication, WSGIEnvironment

from limits.storage import Storage

from meter.adapters.flask import Pwdist
from meter.adapters.flask.extension import EXTENSION_NAME, read_body
from meter.web.handler import ROUTED_METHODS, STRENGTH_PATH, HttpRequest, StrengthHandler
from meter.web.rate_limiter import RateLimiter
from meter.web.responses import (
    NO_SNIFFING,
    NO_STORE,
    Headers,
    HttpResponse,
    build_json_response,
    build_problem_response,
    report_internal_error,
)
from meter.web.widget import TEXTS_PATH, WIDGET_PATH
from pwdist.errors import require_extra

from . import openapi, page
from .api import BATCH_PATH, BatchHandler, MeterRegistry, SingleHandler, build_unauthorized_response
from .metrics import Metrics
from .models import Health, LiveModel
from .settings import ServiceSettings

with require_extra("full"):
    from flask import Flask, Response, request
    from werkzeug.exceptions import HTTPException, NotFound

_SINGLE_ROUTE, _BATCH_ROUTE = f"/{STRENGTH_PATH}", f"/{BATCH_PATH}"
_ROUTES = frozenset(
    {
        _SINGLE_ROUTE,
        _BATCH_ROUTE,
        f"/{WIDGET_PATH}",
        f"/{TEXTS_PATH}",
        "/",
        "/healthz",
        "/metrics",
        "/openapi.json",
    }
)
_PROXY_HEADERS = ("X-Forwarded-For", "Forwarded", "X-Real-IP", "Via")
_PAGE_HEADERS = (
    page.build_csp_header(),
    ("Referrer-Policy", "no-referrer"),
    NO_SNIFFING,
    NO_STORE,
)


class Service(Flask):
    """The application of one worker. It implements `gateway.Application`.

    Args:
        model: The model, which `refresh_model` reloads.
        settings: The service's settings.
        counters: The rate-limit storage when Redis is absent or failing. None is process memory.
    """

    def __init__(
        self, model: LiveModel, settings: ServiceSettings, counters: Storage | None = None
    ) -> None:
        # The page's form returns verdicts without a token, so `required` disables the page.
        with_page = settings.with_page and not settings.tokens.required
        super().__init__(__name__, static_folder="static" if with_page else None)
        self.config.update(PWDIST_URL_PREFIX=None)
        self.url_map.merge_slashes = False  # its redirect would repeat the query string
        self._model = model
        self._tokens = settings.tokens
        self._meters = MeterRegistry(model.meter, settings.policies)
        policies = self._meters.policies
        self._limiter = RateLimiter(settings.access, counters)
        self._metrics = Metrics(policies, _ROUTES)
        self._metrics.set_model_state(model.state)
        self.record_request = self._metrics.record_request

        handler_arguments = (
            self._meters,
            settings.access,
            self._limiter,
            self._tokens,
            self._metrics,
        )
        self._single_handler, batch_handler = (
            SingleHandler(*handler_arguments),
            BatchHandler(*handler_arguments),
        )
        Pwdist(self, meter=model.meter, access=settings.access)
        self.extensions[EXTENSION_NAME] = self._single_handler
        may_block = self._limiter.is_remote or any(p.range_url for p in policies.values())
        self._inline_paths = {"/healthz"} if may_block else {"/healthz", _SINGLE_ROUTE}

        schema = openapi.build_document(list(policies), self._tokens.required)
        self.add_url_rule(
            _BATCH_ROUTE, "batch", partial(_serve_handler, batch_handler), methods=ROUTED_METHODS
        )
        self.add_url_rule("/healthz", "health", self._serve_health)
        self.add_url_rule("/metrics", "metrics", self._serve_metrics)
        self.add_url_rule("/openapi.json", "schema", lambda: Response(*build_json_response(schema)))
        if with_page:
            self.add_url_rule("/", "register", page.serve_registration, methods=["GET", "POST"])
        self.register_error_handler(Exception, _handle_exception)
        self.after_request(_add_page_headers)

    def runs_inline(self, path: str) -> bool:
        """Return whether requests for `path` never block, and so need no thread pool."""
        return path in self._inline_paths

    def handle_request(self, environ: WSGIEnvironment) -> HttpResponse:
        """Return the buffered response to the WSGI request `environ`."""
        # Flask's routing and contexts cost more than a rating, so the hot route bypasses them.
        if environ["PATH_INFO"] == _SINGLE_ROUTE:
            return self._single_handler.handle_request(
                HttpRequest.from_environ(environ, environ["wsgi.input"].read)
            )
        return _call_wsgi_application(self, environ)

    def refresh_model(self) -> None:
        """Reload the model if its file has changed, and update the gauges."""
        self._model.reload_in_worker(self._meters.set_meter)
        self._metrics.set_model_state(self._model.state)
        self._metrics.redis_failing.set(self._limiter.is_falling_back)

    def _serve_health(self) -> Response:
        health = Health(status="ok")
        if self._is_operator():
            health["model"] = self._model.state
        return Response(*build_json_response(health))

    def _serve_metrics(self) -> Response:
        if self._is_operator():
            return Response(*self._metrics.build_response())
        if self._tokens.is_rejected(request.headers.get("Authorization", "")):
            return Response(*build_unauthorized_response())
        raise NotFound

    def _is_operator(self) -> bool:
        """Return whether the request has a valid token, or is neither proxied nor rejected."""
        authorization = request.headers.get("Authorization", "")
        if self._tokens.is_valid_token(authorization):
            return True
        is_proxied = any(name in request.headers for name in _PROXY_HEADERS)
        return not is_proxied and not self._tokens.is_rejected(authorization)


def _call_wsgi_application(application: WSGIApplication, environ: WSGIEnvironment) -> HttpResponse:
    """Call `application` as PEP 3333 specifies, and buffer its response."""
    body = BytesIO()
    status_code, response_headers = 500, Headers()

    def start_response(
        status: str, headers: Headers, _exc_info: object = None, /
    ) -> Callable[[bytes], object]:
        nonlocal status_code, response_headers
        status_code, response_headers = int(status[:3]), headers
        return body.write

    chunks = application(environ, start_response)
    try:
        body.writelines(chunks)
    finally:
        if hasattr(chunks, "close"):
            chunks.close()
    return HttpResponse(body.getvalue(), status_code, response_headers)


def _serve_handler(handler: StrengthHandler) -> Response:
    return Response(*handler.handle_request(HttpRequest.from_environ(request.environ, read_body)))


def _handle_exception(error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return Response(*report_internal_error(error))
    status = HTTPStatus(error.code or 500)
    allow_headers = [header for header in error.get_headers() if header[0] == "Allow"]
    return Response(
        *build_problem_response(
            status.value, status.name.lower(), f"{status.description}.", *allow_headers
        )
    )


def _add_page_headers(response: Response) -> Response:
    for name, value in _PAGE_HEADERS:
        response.headers.setdefault(name, value)
    return response
