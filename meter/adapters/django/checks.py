"""The system checks, which a middleware also runs as the server starts."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.password_validation import get_default_password_validators
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.urls import NoReverseMatch, reverse
from django.utils.module_loading import import_string

from meter.adapters.django.declarations import find_ignored_validators
from meter.adapters.django.django_compat import verify_frameworks
from meter.adapters.django.site import get_site_handler, get_site_scoring
from meter.adapters.django.validator import StrengthValidator, get_site_validator
from pwdist.errors import PwdistError

METER_MIDDLEWARE = "meter.adapters.django.middleware.PasswordMeterMiddleware"


def check_setup(**_: Any) -> list[checks.CheckMessage]:
    """Return the errors and warnings for the settings, the URLs and the imported forms."""
    try:
        _load_settings()
    except (PwdistError, OSError, TypeError) as error:  # an unknown option is a TypeError
        return [checks.Error(f"Invalid pwdist settings: {error}", id="pwdist.E001")]
    return [*_check_urls(), *_check_validators(), *_check_declarations()]


def verify_setup() -> None:
    """Load the meter and check the declarations, since a WSGI server runs no system checks.

    Raises:
        PwdistError: A setting is invalid, or a framework's self-test failed.
        ImproperlyConfigured: A validator would be ignored.
    """
    _load_settings()
    if errors := [str(error) for error in _check_declarations() if not error.is_silenced()]:
        raise ImproperlyConfigured("\n".join(errors))


def _load_settings() -> None:
    get_site_handler()
    get_site_scoring()
    get_site_validator().get_user_fields(None)


def _check_urls() -> Iterator[checks.CheckMessage]:
    if METER_MIDDLEWARE in settings.MIDDLEWARE:
        try:
            reverse("pwdist:widget")
        except NoReverseMatch:
            hint = 'Add path("pwdist/", include("meter.adapters.django.urls")) to the root URLs.'
            yield checks.Error("No URL is named 'pwdist:widget'.", hint, id="pwdist.E002")


def _check_validators() -> Iterator[checks.CheckMessage]:
    validators = get_default_password_validators()
    other_names = [
        type(item).__name__ for item in validators if not isinstance(item, StrengthValidator)
    ]
    if len(other_names) == len(validators):
        message = "Django's password forms don't apply the policy that the widget shows."
        hint = "Add meter.adapters.django.StrengthValidator to AUTH_PASSWORD_VALIDATORS."
        yield checks.Warning(message, hint, id="pwdist.W001")
    elif other_names and not get_site_validator().gate.report_only:
        message = f"A password that the widget accepts may be refused by {', '.join(other_names)}."
        hint = "StrengthValidator replaces Django's four validators."
        yield checks.Warning(message, hint, id="pwdist.W002")


def _check_declarations() -> Iterator[checks.CheckMessage]:
    if isinstance(urlconf := getattr(settings, "ROOT_URLCONF", None), str):
        import_module(urlconf)  # transitively imports the site's forms and serializers
    verify_frameworks()
    for form_class, cause in find_ignored_validators():
        yield checks.Error(cause, obj=form_class.__qualname__, id="pwdist.E004")
    for entry in settings.AUTH_PASSWORD_VALIDATORS:
        unknown_keys = sorted(entry.keys() - {"NAME", "OPTIONS"})
        if unknown_keys and import_string(entry["NAME"]) is StrengthValidator:
            message = f"Django ignores the keys {unknown_keys} in AUTH_PASSWORD_VALIDATORS."
            yield checks.Error(message, 'Put options in "OPTIONS".', id="pwdist.E004")
    if apps.is_installed("djoser"):
        yield from _check_djoser()


def _check_djoser() -> Iterator[checks.CheckMessage]:
    djoser_settings = import_module("djoser.conf").settings
    suffix = "_retype" if djoser_settings.PASSWORD_RESET_CONFIRM_RETYPE else ""
    key = f"password_reset_confirm{suffix}"
    if getattr(djoser_settings.SERIALIZERS, key).validate.__module__ == "djoser.serializers":
        yield checks.Error(
            "Djoser's reset validates the password before it loads the user, so it accepts the"
            " user's current password, name and email address.",
            f'Set DJOSER["SERIALIZERS"]["{key}"] to the serializer in pwdist\'s docs/django.md.',
            id="pwdist.E005",
        )
