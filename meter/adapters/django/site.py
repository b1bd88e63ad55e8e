"""The site's scoring mode and cached request handler, which follow a test's overridden settings."""

from functools import cache, partial
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver

from meter.adapters.django.locales import get_page_locale
from meter.adapters.django.validator import get_site_validator
from meter.web.access import Access
from meter.web.handler import StrengthHandler
from meter.web.widget import read_scoring_setting


@cache
def get_site_handler() -> StrengthHandler:
    """Return the request handler, which scores with the meter of the site's validator."""
    access = Access.from_settings(partial(getattr, settings))
    return StrengthHandler(get_site_validator().gate, access, choose_locale=get_page_locale)


def get_site_scoring() -> str | None:
    """Return `PWDIST_SCORING`, or None if it is unset.

    Raises:
        SettingError: The setting is invalid.
    """
    return read_scoring_setting(partial(getattr, settings))


@receiver(setting_changed)
def _clear_site_handler(setting: str, **_: Any) -> None:
    if setting == "AUTH_PASSWORD_VALIDATORS" or setting.startswith("PWDIST_"):
        get_site_handler.cache_clear()
