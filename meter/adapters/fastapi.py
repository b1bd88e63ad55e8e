"""The FastAPI adapter: the endpoint, the widget and password validation."""

from collections.abc import Mapping
from typing import Any

from meter import Meter
from meter.web import widget
from meter.web.access import Access
from meter.web.bundle_store import BUNDLE_PATH
from meter.web.handler import (
    MAX_BODY_BYTES,
    ROUTED_METHODS,
    STRENGTH_PATH,
    HttpRequest,
    StrengthHandler,
    is_declared_too_large,
)
from meter.web.responses import HttpResponse
from meter.web.user_context import UserFields, as_text
from meter.web.validator import CurrentPasswordCheck, PasswordValidator, Refusal
from meter.wording.languages import validate_locale_setting
from pwdist.errors import SettingError, require_extra

with require_extra("fastapi"):
    from fastapi import APIRouter, FastAPI, Request, Response
    from fastapi.concurrency import run_in_threadpool
    from fastapi.encoders import jsonable_encoder
    from fastapi.exception_handlers import request_validation_exception_handler
    from fastapi.exceptions import RequestValidationError
    from fastapi.responses import JSONResponse
    from pydantic import BaseModel
    from starlette.datastructures import Headers
    from starlette.requests import ClientDisconnect
    from starlette.types import ASGIApp, Receive, Scope, Send

    from meter.adapters.pydantic.errors import build_refusal_error
    from meter.adapters.pydantic.fastapi_compat import is_masking_all_routes
    from meter.adapters.pydantic.validator import RequestSettings, request_settings

# A body up to this size is scored in less time than dispatch to a thread takes.
_MAX_INLINE_BODY_BYTES = 512


class Pwdist:
    """Mounts the endpoint and the widget, and keeps inputs out of the app's validation errors.

    Args:
        app: The application. Those that are mounted under it are covered too.
        meter: The meter. Default: the default model and policy.
        prefix: The path of the endpoint and the widget.
        access: The endpoint's rate limit and allowed origins.
        old_password_field: The field that holds the old password, in each form that has it.
        report_only: Log each verdict, and refuse nothing.
        compile: Compile the scorer now, if the installation has no native library.
        locale: The language of refusals. Default: that of the request's `Accept-Language`.

    Raises:
        SettingError: An argument has the wrong type or an unknown value.
    """

    def __init__(
        self,
        app: FastAPI,
        meter: Meter | None = None,
        *,
        prefix: str = "/pwdist",
        access: Access | None = None,
        old_password_field: str | None = None,
        report_only: bool = False,
        compile: bool | None = None,
        locale: str | None = None,
    ) -> None:
        self.gate = PasswordValidator(meter, report_only=report_only, compile=compile)
        self._user_fields = UserFields(old_password_field=old_password_field)
        router = strength_router(self.gate.meter, prefix=prefix, access=access, locale=locale)
        app.include_router(router)
        settings = RequestSettings(self.gate, validate_locale_setting(locale), old_password_field)
        app.add_middleware(_RequestSettingsMiddleware, settings=settings)
        error_handler: object = app.exception_handlers.get(RequestValidationError)
        if error_handler is request_validation_exception_handler:  # keep a custom handler
            app.exception_handler(RequestValidationError)(errors_without_inputs)

    def get_refusals(
        self,
        form: BaseModel | Mapping[str, Any],
        field: str = "password",
        *,
        old_password_field: str | None = None,
        user: object = None,
        is_current: CurrentPasswordCheck | None = None,
    ) -> list[Refusal]:
        """Check a submitted password. With the range API, this blocks.

        Args:
            form: Every submitted field. No other part of the request is read.
            field: The key in `form` of the new password.
            old_password_field: The key in `form` of the old password. Default: the application's
                setting, or else a field with a conventional name.
            user: The user's record, on a change or a reset.
            is_current: Returns whether a password matches the user's stored hash.

        Returns:
            The reasons to refuse the password: an empty list if it may be used.

        Raises:
            SettingError: `form` is a model that has no field named `old_password_field`.
        """
        fields = {k: dict(v) if isinstance(v, BaseModel) else v for k, v in dict(form).items()}
        user_fields = self._user_fields
        if old_password_field:
            if isinstance(form, BaseModel) and old_password_field not in fields:
                model_name = type(form).__name__
                raise SettingError(
                    f"old_password_field: {model_name} has no field named {old_password_field!r}."
                )
            user_fields = UserFields(old_password_field=old_password_field)
        user_context = user_fields.collect_context(fields, user)
        locale = request_settings.get().locale
        return self.gate.get_refusals(as_text(fields[field]), user_context, locale, is_current)

    def require(
        self,
        form: BaseModel | Mapping[str, Any],
        field: str = "password",
        *,
        old_password_field: str | None = None,
        user: object = None,
        is_current: CurrentPasswordCheck | None = None,
    ) -> None:
        """Reject a weak password with status 422, as `Strong` does.

        Args:
            form: Every submitted field.
            field: The key in `form` of the new password.
            old_password_field: The key in `form` of the old password. See `get_refusals`.
            user: The user's record, on a change or a reset.
            is_current: Returns whether a password matches the user's stored hash.

        Raises:
            RequestValidationError: The password is refused.
            SettingError: `form` is a model that has no field named `old_password_field`.
        """
        if refusals := self.get_refusals(
            form, field, old_password_field=old_password_field, user=user, is_current=is_current
        ):
            error = build_refusal_error(refusals, ("body", field))
            raise RequestValidationError(error.errors(include_url=False))

    async def arequire(
        self,
        form: BaseModel | Mapping[str, Any],
        field: str = "password",
        *,
        old_password_field: str | None = None,
        user: object = None,
        is_current: CurrentPasswordCheck | None = None,
    ) -> None:
        """Run `require` in a thread, so that the range API does not block the event loop.

        `form`, `field`, `old_password_field`, `user` and `is_current` are as for `require`.

        The parameters and the exceptions are those of `require`.
        """
        await run_in_threadpool(
            self.require,
            form,
            field,
            old_password_field=old_password_field,
            user=user,
            is_current=is_current,
        )

    def check_login(self, password: str, user: object = None) -> list[Refusal]:
        """Check a login's password against the policy. It never raises.

        Args:
            password: The plaintext password, already verified against the stored hash.
            user: The user's record.

        Returns:
            The policy violations: an empty list if there are none.
        """
        return self.gate.check_login(password, user, locale=request_settings.get().locale)

    def user_inputs(self, user: object) -> list[str]:
        """Read the user inputs from a user's record, for the widget's `user-inputs` attribute.

        Args:
            user: The user's record: an object or a mapping.

        Returns:
            The values that `require` compares a password with.
        """
        return self._user_fields.read_record_inputs(user)


class _RequestSettingsMiddleware:
    """Publishes the application's settings, since a model's validator receives no request."""

    def __init__(self, app: ASGIApp, settings: RequestSettings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        validator, locale, old_password_field = self._settings
        locale = locale or Headers(raw=scope.get("headers", [])).get("accept-language")
        settings = RequestSettings(validator, locale, old_password_field)
        with request_settings.set(settings), is_masking_all_routes.set(True):
            await self._app(scope, receive, send)


def strength_router(
    meter: Meter | None = None,
    *,
    prefix: str = "/pwdist",
    access: Access | None = None,
    compile: bool | None = None,
    locale: str | None = None,
) -> APIRouter:
    """Create the routes of the endpoint and the widget, with no middleware or error handler.

    Args:
        meter: The meter. Default: the default model and policy.
        prefix: The path prefix of the routes.
        access: The endpoint's rate limit and allowed origins.
        compile: Compile the scorer now, if the installation has no native library.
        locale: The language of feedback. Default: that of the request's `Accept-Language`.

    Returns:
        A router for `app.include_router`.

    Raises:
        SettingError: An argument has the wrong type or an unknown value.
    """
    configured_locale = validate_locale_setting(locale)
    handler = StrengthHandler(
        PasswordValidator(meter, compile=compile),
        access or Access(),
        choose_locale=lambda requested, accept_language: (
            requested or configured_locale or accept_language
        ),
    )
    router = APIRouter(prefix=prefix, include_in_schema=False)

    @router.api_route(f"/{STRENGTH_PATH}", methods=list(ROUTED_METHODS), name="pwdist_strength")
    async def serve_strength(request: Request) -> Response:
        get_header = request.headers.get
        strength_request = HttpRequest(
            request.method,
            get_header("content-type", ""),
            get_header("origin", ""),
            request.client.host if request.client else "",
            ",".join(request.headers.getlist("x-forwarded-for")),
            await _read_body(request),
            accept_language=get_header("accept-language", ""),
        )
        if (
            len(strength_request.body or b"") <= _MAX_INLINE_BODY_BYTES
            and not handler.limiter.is_remote
        ):
            return _to_response(handler.handle_request(strength_request))
        return _to_response(await run_in_threadpool(handler.handle_request, strength_request))

    @router.api_route(f"/{widget.WIDGET_PATH}", methods=["GET", "HEAD"], name="pwdist_widget")
    async def serve_widget(request: Request) -> Response:
        return _to_response(widget.get_script_response(request.headers.get))

    # Not a coroutine, so that FastAPI builds the bundle in its thread pool.
    @router.api_route(
        f"/{BUNDLE_PATH}/{{options}}/{{name}}", methods=["GET", "HEAD"], name="pwdist_bundle"
    )
    def serve_bundle(request: Request, options: str, name: str) -> Response:
        return _to_response(handler.handle_bundle_request(options, name, request.headers.get))

    @router.get(f"/{widget.TEXTS_PATH}", name="pwdist_texts")
    async def serve_texts(request: Request) -> Response:
        accept_language = request.headers.get("accept-language", "")
        return _to_response(
            handler.handle_texts_request(request.query_params.get("locale"), accept_language)
        )

    return router


async def errors_without_inputs(_request: Request, error: RequestValidationError) -> Response:
    """Handle a validation error without echoing its inputs, unlike FastAPI's handler.

    Args:
        _request: Unused.
        error: The error to report.

    Returns:
        A 422 response whose `detail` items have no `input` key.
    """
    details = [{k: v for k, v in item.items() if k != "input"} for item in error.errors()]
    return JSONResponse({"detail": jsonable_encoder(details)}, 422)


async def _read_body(request: Request) -> bytes | None:
    if is_declared_too_large(request.headers.get("content-length")):
        return None
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return None
    except ClientDisconnect:  # the widget aborts its request at the next key press
        return b""
    return bytes(body)


def _to_response(response: HttpResponse) -> Response:
    return Response(response.body, response.status, dict(response.headers))
