"""Locale selection for Flask: `PWDIST_LOCALE`, then Flask-Babel, then `Accept-Language`."""

import sys

from meter.wording.languages import as_tag
from meter.wording.renderer import HostLocale, Locale
from pwdist.errors import require_extra

with require_extra("flask"):
    from flask import Flask, current_app, has_app_context, has_request_context, request

LOCALE_SETTING = "PWDIST_LOCALE"


def get_request_locale() -> Locale:
    """Return the current request's locale, or None outside an application context."""
    if not has_app_context():
        return None
    accept_language = (
        request.environ.get("HTTP_ACCEPT_LANGUAGE", "") if has_request_context() else ""
    )
    return get_page_locale(current_app, None, accept_language)


def get_site_language() -> str | None:
    """Return the site's configured language tag for the widget's `lang`, or None."""
    locale = get_page_locale(current_app, None, "")
    return as_tag(locale.locale if isinstance(locale, HostLocale) else locale or "")


def get_page_locale(app: Flask, requested: str | None, accept_language: str) -> Locale:
    """Select the locale of a request.

    Args:
        app: The application.
        requested: The page's language tag, which has the highest priority, or None.
        accept_language: The `Accept-Language` header, which has the lowest priority.

    Returns:
        The locale, with the site's gettext catalog if `app` uses Flask-Babel.
    """
    requested = requested or app.config.get(LOCALE_SETTING)
    if "babel" not in app.extensions:
        return requested or accept_language
    flask_babel = sys.modules["flask_babel"]
    if not requested:
        return _attach_catalog(str(flask_babel.get_locale()))
    babel = sys.modules["babel"]
    try:
        babel_locale = babel.Locale.parse(requested.replace("-", "_"))
    except babel.UnknownLocaleError, ValueError:
        return requested
    with flask_babel.force_locale(babel_locale):
        return _attach_catalog(requested)


def _attach_catalog(locale: str) -> HostLocale:
    catalog = sys.modules["flask_babel"].get_translations()
    return HostLocale(locale, catalog.gettext, is_constant=True)
