"""The endpoint and the widget: `path("pwdist/", include("meter.adapters.django.urls"))`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse, RawPostDataException
from django.urls import URLPattern, path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_variables
from django.views.decorators.http import require_safe

from meter.adapters.django.site import get_site_handler
from meter.web import handler, responses, widget
from meter.web.bundle_store import BUNDLE_PATH

app_name = "pwdist"


def __getattr__(name: str) -> list[URLPattern]:
    """Build `urlpatterns` on access, since that reads the settings and an import must not."""
    if name != "urlpatterns":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return [
        path(handler.STRENGTH_PATH, _exempt_view(_serve_strength), name="strength"),
        path(widget.WIDGET_PATH, _exempt_view(_serve_widget), name="widget"),
        path(widget.TEXTS_PATH, _exempt_view(_serve_texts), name="texts"),
        path(f"{BUNDLE_PATH}/<options>/<name>", _exempt_view(_serve_bundle), name="bundle"),
    ]


def _exempt_view(view: Callable[..., HttpResponse]) -> Any:
    """Exempt `view` from `LoginRequiredMiddleware`, and from `ATOMIC_REQUESTS` on each database."""
    for alias in settings.DATABASES:
        view = non_atomic_requests(using=alias)(view)
    return login_not_required(view)


@csrf_exempt  # scoring has no side effects
@sensitive_variables()
def _serve_strength(request: HttpRequest) -> HttpResponse:
    strength_request = handler.HttpRequest.from_environ(request.META, partial(_read_body, request))
    return _build_response(get_site_handler().handle_request(strength_request))


@require_safe
def _serve_widget(request: HttpRequest) -> HttpResponse:
    return _build_response(widget.get_script_response(request.headers.get))


@require_safe
def _serve_bundle(request: HttpRequest, options: str, name: str) -> HttpResponse:
    site_handler = get_site_handler()
    return _build_response(site_handler.handle_bundle_request(options, name, request.headers.get))


@require_safe
def _serve_texts(request: HttpRequest) -> HttpResponse:
    return _build_response(get_site_handler().handle_texts_request(request.GET.get("locale"), ""))


def _read_body(request: HttpRequest, _limit: int) -> bytes | None:
    try:
        return request.body  # cached, so the host's middleware can also read it
    except RequestDataTooBig:
        return None
    except RawPostDataException:  # the host has parsed it as a form
        return b""


def _build_response(response: responses.HttpResponse) -> HttpResponse:
    return HttpResponse(response.body, status=response.status, headers=dict(response.headers))
