"""Creating a validator from a framework's `PWDIST_*` settings."""

from collections.abc import Callable
from typing import Any

from meter import Meter
from meter.web.meter_source import MeterSource, as_names
from meter.web.validator import PasswordValidator


def create_validator(
    get_setting: Callable[[str, Any], Any], meter: Meter | None = None
) -> PasswordValidator:
    """Create a validator. A setting that is None or "" has its default value.

    Args:
        get_setting: Called with a setting's name and default, and returns its value.
        meter: If given, the settings MODEL, SITE_WORDS, POLICY and BREACHES are ignored.

    Raises:
        PwdistError: A setting or the model file is invalid.
    """

    def read_setting(name: str, default: Any = None) -> Any:
        value = get_setting(f"PWDIST_{name}", None)
        return default if value in (None, "") else value  # "" is an unset environment variable

    if meter is None:
        site_words = as_names(read_setting("SITE_WORDS"), "site_words")
        source = MeterSource(
            read_setting("MODEL"), site_words, read_setting("POLICY"), read_setting("BREACHES")
        )
        meter = source.load_meter()
    return PasswordValidator(
        meter, report_only=read_setting("REPORT_ONLY", False), compile=read_setting("COMPILE")
    )
