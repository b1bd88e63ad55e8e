"""The Flask extension: the endpoint, the widget and password validation."""

import sys
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, cast

from meter import Meter
from meter.adapters.flask.locales import (
    LOCALE_SETTING,
    get_page_locale,
    get_request_locale,
    get_site_language,
)
from meter.web import widget
from meter.web.access import Access
from meter.web.bundle_store import BUNDLE_PATH
from meter.web.handler import ROUTED_METHODS, STRENGTH_PATH, HttpRequest, StrengthHandler
from meter.web.settings import create_validator
from meter.web.user_context import UserContext, UserFields, as_user_inputs
from meter.web.validator import CurrentPasswordCheck, PasswordValidator, Refusal
from meter.wording.languages import validate_locale_setting
from meter.wording.renderer import Locale
from pwdist.errors import SettingError, require_extra

with require_extra("flask"):
    from flask import Blueprint, Flask, Response, current_app, has_app_context, request, url_for
    from markupsafe import Markup

EXTENSION_NAME = "pwdist"
_OLD_PASSWORD_FIELD_SETTING = "PWDIST_OLD_PASSWORD_FIELD"

_blueprint = Blueprint(EXTENSION_NAME, __name__)
_create_user_fields = lru_cache(UserFields)


class Pwdist:
    """Mounts the endpoint and the widget under `PWDIST_URL_PREFIX` ("/pwdist").

    Args:
        app: The application. Without it, call `init_app` later.
        meter: The meter. Default: from `PWDIST_MODEL`, `PWDIST_SITE_WORDS` and `PWDIST_POLICY`.
        access: The endpoint's rate limit and allowed origins. Default: from the settings.
    """

    def __init__(
        self, app: Flask | None = None, *, meter: Meter | None = None, access: Access | None = None
    ) -> None:
        self._meter = meter
        self._access = access
        if app is not None:
            self.init_app(app)

    def init_app(self, app: Flask) -> None:
        """Read the settings of `app`, and register the endpoint and the widget on it.

        Raises:
            SettingError: A `PWDIST_*` setting is invalid.
        """
        get_setting = app.config.get
        if not isinstance(field_name := get_setting(_OLD_PASSWORD_FIELD_SETTING), str | None):
            raise SettingError(
                f"{_OLD_PASSWORD_FIELD_SETTING} must be the name of a form field (a str), "
                f"got {type(field_name).__name__}."
            )
        validator = create_validator(get_setting, self._meter)
        access = self._access or Access.from_settings(get_setting)
        validate_locale_setting(get_setting(LOCALE_SETTING), LOCALE_SETTING)
        widget.read_scoring_setting(get_setting)
        app.extensions[EXTENSION_NAME] = StrengthHandler(
            validator, access, choose_locale=partial(get_page_locale, app)
        )
        app.register_blueprint(_blueprint, url_prefix=get_setting("PWDIST_URL_PREFIX", "/pwdist"))

    @property
    def gate(self) -> PasswordValidator:
        """The current application's `PasswordValidator`, with its `meter` and its `tally`."""
        return get_current_handler().validator

    def refusals(
        self,
        password: str,
        user_inputs: Mapping[str, Any] | Iterable[object] | None = None,
        *,
        old_password_field: str | None = None,
        user: object = None,
        is_current: CurrentPasswordCheck | None = None,
        locale: Locale = None,
    ) -> list[Refusal]:
        """Check a submitted password.

        Args:
            password: The new password.
            user_inputs: The whole submitted form, or a list of values.
            old_password_field: The form's field that holds the old password. Default:
                `PWDIST_OLD_PASSWORD_FIELD`, or else a field with a conventional name.
            user: The user's record, on a change or a reset.
            is_current: Returns whether a password matches the user's stored hash.
            locale: The language of refusals. Default: that of the request.

        Returns:
            The reasons to refuse the password: an empty list if it may be used.

        Raises:
            SettingError: `old_password_field` is given, and `user_inputs` is not a mapping.
        """
        user_fields = get_user_fields(old_password_field)
        if isinstance(user_inputs, Mapping):
            user_context = user_fields.collect_context(user_inputs, user)
        elif old_password_field:
            raise SettingError(
                f"old_password_field={old_password_field!r} requires a mapping as user_inputs, got "
                f"{type(user_inputs).__name__}: pass the form, such as request.form."
            )
        else:
            user_context = UserContext(
                [*as_user_inputs(user_inputs), *user_fields.read_record_inputs(user)]
            )
        return self.gate.get_refusals(
            password, user_context, locale or get_request_locale(), is_current
        )

    def check_login(self, password: str, user: object = None) -> list[Refusal]:
        """Check a login's password against the policy. It never raises.

        Args:
            password: The plaintext password, already verified against the stored hash.
            user: The user's record.

        Returns:
            The policy violations: an empty list if there are none.
        """
        return self.gate.check_login(password, user, locale=get_request_locale())


def get_current_handler() -> StrengthHandler:
    """Return the current application's request handler.

    Raises:
        SettingError: The application has no `Pwdist`.
    """
    if EXTENSION_NAME not in current_app.extensions:
        raise SettingError("The pwdist extension is not initialized. Call Pwdist(app) first.")
    return cast(StrengthHandler, current_app.extensions[EXTENSION_NAME])


def get_app_validator() -> PasswordValidator | None:
    """Return the current application's validator, or None if it has no `Pwdist`."""
    is_initialized = has_app_context() and EXTENSION_NAME in current_app.extensions
    return get_current_handler().validator if is_initialized else None


def get_user_fields(
    old_password_field: str | None = None, names: tuple[str, ...] | None = None
) -> UserFields:
    """Return the cached `UserFields` for these field names.

    Args:
        old_password_field: The field of the old password. Default: `PWDIST_OLD_PASSWORD_FIELD`.
        names: The fields that supply user inputs. Default: the conventional names.
    """
    if not old_password_field and has_app_context():
        old_password_field = current_app.config.get(_OLD_PASSWORD_FIELD_SETTING)
    return _create_user_fields(names, old_password_field)


def get_signed_in_user() -> object:
    """Return Flask-Login's current user, or None if the application lacks that extension."""
    if has_app_context() and hasattr(current_app, "login_manager"):
        return sys.modules["flask_login"].current_user._get_current_object()
    return None


@_blueprint.app_template_global("password_meter")
def render_password_meter(
    target: Any,
    user: object = None,
    *,
    user_inputs: Iterable[object] | None = None,
    old_password_field: str | None = None,
    **attributes: Any,
) -> Markup:
    """Return the widget's markup.

    Args:
        target: An input's id, or a WTForms form that has a `StrongPassword` validator.
        user: The user's record. A WTForms form supplies its own.
        user_inputs: Further values that the password is compared with.
        old_password_field: The field that holds the old password. Default: the validator's, or
            else `PWDIST_OLD_PASSWORD_FIELD`.
        **attributes: The widget's attributes, and the script's `nonce`. The default of `scoring`
            is `PWDIST_SCORING`.

    Raises:
        SettingError: `target` is a form with no `StrongPassword` validator, or `scoring` is
            invalid.
    """
    user_fields = get_user_fields()
    inputs = [*as_user_inputs(user_inputs), *user_fields.read_record_inputs(user)]
    if isinstance(target, str):
        input_id, names, old_name = target, user_fields.names, user_fields.old_password_field
        language = get_site_language()
    else:
        input_id, validator = _find_password_field(target)
        names, form_inputs, old_name = validator.get_widget_options(target)
        inputs += form_inputs
        language = validator.get_language(target) or get_site_language()
    attributes["old_password_field"] = old_password_field or old_name
    attributes.setdefault("lang", language)
    if attributes.get("scoring") is None:
        attributes["scoring"] = widget.read_scoring_setting(current_app.config.get)
    return Markup(
        widget.render_markup(input_id, url_for("pwdist.widget"), names, inputs, **attributes)
    )


def _find_password_field(form: Any) -> tuple[str, Any]:
    for field in form if isinstance(form, Iterable) else ():
        for validator in field.validators:
            if hasattr(validator, "get_widget_options"):
                return field.id, validator
    raise SettingError(
        "password_meter's target must be an input's id or a form with StrongPassword(), "
        f"got {type(form).__name__}."
    )


def read_body(limit: int) -> bytes:
    """Read the current request's body. The caller checks `Content-Length` first.

    Args:
        limit: The maximum number of bytes to read from a chunked body.

    Returns:
        The body, truncated to `limit` if it is chunked.
    """
    # get_data() shares the body with the host's hooks, but puts no bound on a chunked one.
    chunked_body = request.stream.read(limit) if request.content_length is None else b""
    return chunked_body or request.get_data()


@_blueprint.url_value_preprocessor
def _exempt_from_csrf(_endpoint: object, _values: object) -> None:
    # Scoring has no side effects, so it needs no CSRF token. This hook runs before Flask-WTF's
    # check, whichever extension was initialized first.
    if csrf := current_app.extensions.get("csrf"):
        csrf.exempt(_blueprint)


@_blueprint.route(f"/{STRENGTH_PATH}", methods=ROUTED_METHODS, endpoint="strength")
def _serve_strength() -> Response:
    return Response(
        *get_current_handler().handle_request(HttpRequest.from_environ(request.environ, read_body))
    )


@_blueprint.get(f"/{widget.WIDGET_PATH}", endpoint="widget")
def _serve_widget() -> Response:
    return Response(*widget.get_script_response(request.headers.get))


@_blueprint.get(f"/{BUNDLE_PATH}/<options>/<name>", endpoint="bundle")
def _serve_bundle(options: str, name: str) -> Response:
    handler = get_current_handler()
    return Response(*handler.handle_bundle_request(options, name, request.headers.get))


@_blueprint.get(f"/{widget.TEXTS_PATH}", endpoint="texts")
def _serve_texts() -> Response:
    accept_language = request.headers.get("Accept-Language", "")
    return Response(
        *get_current_handler().handle_texts_request(request.args.get("locale"), accept_language)
    )
