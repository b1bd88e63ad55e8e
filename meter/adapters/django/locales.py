"""Locale selection from Django's active language and the site's gettext catalog."""

from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver
from django.utils import translation

from meter.wording.renderer import HostLocale, Locale


def get_active_locale() -> Locale:
    """Return Django's active language, or None if translations are deactivated."""
    language = translation.get_language()
    return language and _build_locale(language, language)


def get_page_locale(requested: str | None, _accept_language: str) -> Locale:
    """Select the locale of a request to the endpoint.

    Args:
        requested: The page's language tag, or None. It can differ from the active language, since
            the page's URL may have a language prefix that the endpoint's URL lacks.
        _accept_language: Unused, since Django's `LocaleMiddleware` applies that header.

    Returns:
        The locale for `requested`, or the active locale if `requested` is empty.
    """
    if not requested or requested.lower() == translation.get_language():
        return get_active_locale()
    try:
        language = translation.get_supported_language_variant(requested.lower())
    except LookupError:
        return requested
    return _build_locale(requested, language)


@lru_cache
def _build_locale(locale: str, language: str) -> Locale:
    if not settings.USE_I18N:
        return locale
    is_default = language.lower().split("-")[0] == settings.LANGUAGE_CODE.lower().split("-")[0]

    def translate_message(msgid: str) -> str:
        # Ignore Django's fallback to LANGUAGE_CODE: pwdist's catalog may cover `language`.
        text = _translate_message(msgid, language)
        is_translated = is_default or text != _translate_message(msgid, settings.LANGUAGE_CODE)
        return text if is_translated else msgid

    # The development server reloads a changed catalog without a restart.
    return HostLocale(locale, translate_message, is_constant=not settings.DEBUG)


def _translate_message(msgid: str, language: str) -> str:
    with translation.override(language):
        return translation.gettext(msgid)


@receiver(setting_changed)
def _clear_locale_cache(**_: Any) -> None:
    _build_locale.cache_clear()
