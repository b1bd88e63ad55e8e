"""The policy for Flask-Security: `Security(app, datastore, password_util_cls=StrengthUtil)`."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from meter import InputError
from meter.adapters.flask.extension import (
    EXTENSION_NAME,
    get_current_handler,
    get_user_fields,
    render_password_meter,
)
from meter.adapters.flask.locales import get_request_locale
from meter.adapters.logins import CHANGE_URL_SETTING, REDIRECT_SESSION_KEY, is_page_view
from meter.web.user_context import UserContext
from meter.web.validator import PasswordValidator
from pwdist.errors import SettingError, require_extra

with require_extra("flask-security"):
    from blinker import Signal
    from flask import Flask, before_render_template, current_app, flash, redirect, request, session
    from flask_security import (
        LoginForm,
        PasswordUtil,
        current_user,
        get_url,
        user_authenticated,
        verify_password,
    )
    from markupsafe import Markup

weak_password = Signal(
    "Sent with `user` and `codes` after a login whose password fails the policy."
)

_MAX_PASSWORD_LENGTH = 128
"""Flask-Security's limit on a password, which has no setting."""

# The session's key for the user's id and feedback codes, between the password and a second factor.
_PENDING_SESSION_KEY = "pwdist_pending_login"

# The name of each form in its template, and its field for the new password.
_NEW_PASSWORD_FIELDS = {
    "register_user_form": "password",
    "change_password_form": "new_password",
    "reset_password_form": "password",
}

_logger = logging.getLogger("pwdist")


class StrengthUtil(PasswordUtil):
    """Runs Flask-Security's own checks, then the validator of `Pwdist(app)`.

    It adds Flask-Security's length limits to the policy, so that the widget applies them.

    Args:
        app: The application, which Flask-Security passes.

    Raises:
        SettingError: `app` has no `Pwdist`, or `PWDIST_CHANGE_URL` is invalid.
    """

    def __init__(self, app: Flask) -> None:
        if EXTENSION_NAME not in app.extensions:
            raise SettingError(
                "StrengthUtil requires the pwdist extension. Call Pwdist(app) before Security(app)."
            )
        super().__init__(app)
        _apply_length_limits(app.extensions[EXTENSION_NAME].validator, app.config)
        if change_url := app.config.get(CHANGE_URL_SETTING):
            _validate_change_url(change_url, app.config)
        app.before_request(_redirect_to_change_form)

    def validate(
        self, password: str, is_register: bool, **kwargs: Any
    ) -> tuple[list[str] | None, str]:
        """Check a new password, both as typed and as it will be hashed.

        Args:
            password: The password as typed.
            is_register: Whether `kwargs` are a registration's fields, rather than one `user`.
            **kwargs: The registration's fields, or `user`.

        Returns:
            The messages that refuse the password, or None; and its normalized form.
        """
        messages, normalized = super().validate(password, is_register, **kwargs)
        validator, locale = get_current_handler().validator, get_request_locale()
        if messages:
            if (
                len(normalized) > _MAX_PASSWORD_LENGTH
            ):  # Flask-Security's message would ask for a longer one
                limit = validator.meter.policy.max_length
                messages = [validator.meter.wording(locale).text("too_long", max_length=limit)]
            return messages, normalized
        user = kwargs if is_register else kwargs.get("user")
        user_context = get_user_fields().collect_context(_read_submitted_fields(), user)
        stored_hash = getattr(user, "password", None)

        def is_current(_password: str) -> bool:
            return bool(stored_hash and verify_password(normalized, stored_hash))

        # Breach data contains the raw password, and guessing the normalized one is enough to log
        # in. Only one is validated, so there is one tally entry and one range API request.
        normalized_context = UserContext(
            [self.normalize(text) for text in user_context.inputs],
            user_context.old_password and self.normalize(user_context.old_password),
        )
        is_altered = (normalized, normalized_context) != (password, user_context)
        if is_altered and not _is_acceptable(validator, normalized, normalized_context):
            password, user_context = normalized, normalized_context
        refusals = validator.get_refusals(password, user_context, locale, is_current)
        return [refusal.message for refusal in refusals] or None, normalized


def _apply_length_limits(validator: PasswordValidator, config: Mapping[str, Any]) -> None:
    policy = validator.meter.policy
    min_length = max(policy.min_length, config["SECURITY_PASSWORD_LENGTH_MIN"])
    max_length = min(policy.max_length or _MAX_PASSWORD_LENGTH, _MAX_PASSWORD_LENGTH)
    if (min_length, max_length) != (policy.min_length, policy.max_length):
        limited_policy = replace(policy, min_length=min_length, max_length=max_length)
        validator.meter = validator.meter.with_policy(limited_policy)


def _is_acceptable(validator: PasswordValidator, password: str, user_context: UserContext) -> bool:
    with suppress(InputError):
        result = validator.meter.check(
            password, user_context.inputs, old_password=user_context.old_password
        )
        return result.acceptable and password != user_context.old_password
    return False


def _read_submitted_fields() -> Mapping[str, Any]:
    """Read the request's fields: Flask-Security passes only those of the user model."""
    if not request:
        return {}
    document = request.get_json(silent=True)
    return document if isinstance(document, dict) else request.form


def show_meter(app: Flask) -> None:
    """Add the widget to the registration, change and reset pages, whatever their templates.

    Args:
        app: The application, with `Pwdist` and `Security` initialized.
    """
    before_render_template.connect(_add_meters, app)


def _add_meters(app: Flask, context: dict[str, Any], **_: Any) -> None:
    for form_name, field_name in _NEW_PASSWORD_FIELDS.items():
        form = context.get(form_name)
        if form is not None and field_name in form:
            is_change = form_name == "change_password_form"
            user = current_user if is_change else getattr(form, "user", None)
            normal_form = app.config["SECURITY_PASSWORD_NORMALIZE_FORM"]
            field = form[field_name]
            meter_html = render_password_meter(field.id, user, normalize=normal_form)
            field.widget = partial(_render_with_meter, meter_html, field.widget)


def _render_with_meter(
    meter_html: Markup, render_input: Any, field: Any, **attributes: Any
) -> Markup:
    return Markup(render_input(field, **attributes)) + meter_html


class CheckedLoginForm(LoginForm):
    """The opt-in check at login: `Security(..., login_form=CheckedLoginForm)`.

    `weak_password` is sent once the login is complete, after any second factor. With
    `PWDIST_CHANGE_URL`, the user's next page redirects there, except in report-only mode.
    """

    def validate(self, **options: Any) -> bool:
        """Validate the login, and store the password's feedback codes until it is complete.

        Args:
            **options: Passed to `LoginForm.validate`.

        Returns:
            The result of `LoginForm.validate`. A weak password does not fail the login.
        """
        raw_password = (
            self.password.data or ""
        )  # the base class replaces it with its normalized form
        if not super().validate(**options):
            return False
        validator = get_current_handler().validator
        user: Any = self.user
        refusals = validator.check_login(raw_password, user)
        if not refusals and self.password.data != raw_password:
            refusals = validator.check_login(self.password.data or "", user)
        session.pop(_PENDING_SESSION_KEY, None)
        if refusals:
            session[_PENDING_SESSION_KEY] = [user.get_id(), [refusal.code for refusal in refusals]]
        return True


@user_authenticated.connect
def _report_weak_login(app: Flask, user: Any, **_: Any) -> None:
    user_id, codes = session.pop(_PENDING_SESSION_KEY, (None, []))
    if not codes or user_id != user.get_id():
        return
    if app.config.get(CHANGE_URL_SETTING) and not get_current_handler().validator.report_only:
        session[REDIRECT_SESSION_KEY] = user_id
    try:
        weak_password.send(app, user=user, codes=codes)
    except Exception as error:  # a receiver's failure must not fail the login
        _logger.error("A weak_password receiver raised %s.", type(error).__name__)


def _validate_change_url(change_url: object, config: Mapping[str, Any]) -> None:
    """Validate the syntax and Flask-Security's endpoints. The host may register others later."""
    if not isinstance(change_url, str) or not (_is_url(change_url) or _is_endpoint(change_url)):
        raise SettingError(
            f"{CHANGE_URL_SETTING} must be an endpoint's name, a path that starts with '/', "
            "or an http(s) URL."
        )
    blueprint = config["SECURITY_BLUEPRINT_NAME"]
    if change_url.startswith(f"{blueprint}."):
        feature_by_view = {"change_password": "CHANGEABLE", "forgot_password": "RECOVERABLE"}
        feature = feature_by_view.get(change_url.removeprefix(f"{blueprint}."))
        if feature is None or not config[f"SECURITY_{feature}"]:
            raise SettingError(
                f"{CHANGE_URL_SETTING}={change_url!r} is not an enabled password change form. "
                f"Use '{blueprint}.change_password', with SECURITY_CHANGEABLE = True."
            )


def _is_url(text: str) -> bool:
    return text.startswith("/") or urlsplit(text).scheme in ("http", "https")


def _is_endpoint(text: str) -> bool:
    return "/" not in text and ":" not in text and " " not in text


def _redirect_to_change_form() -> Any:
    change_url = current_app.config.get(CHANGE_URL_SETTING)
    if not change_url:
        return None
    # Flask has no hook between the last route's registration and the first request.
    if not (change_url in current_app.view_functions or _is_url(change_url)):
        raise SettingError(f"{CHANGE_URL_SETTING}={change_url!r} is not a registered endpoint.")
    if not (is_page_view(request) and REDIRECT_SESSION_KEY in session):
        return None
    if session[REDIRECT_SESSION_KEY] != current_user.get_id():
        return None  # the user has logged out, or changed the password
    del session[REDIRECT_SESSION_KEY]
    wording = get_current_handler().validator.meter.wording(get_request_locale())
    flash(wording.text("change_advised"), "warning")
    return redirect(get_url(change_url))
