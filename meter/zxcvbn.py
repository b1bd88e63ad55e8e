"""A zxcvbn-compatible interface to the meter: `from meter.zxcvbn import zxcvbn`."""

import time
from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from meter import MAX_PASSWORD_LENGTH, InputError, Meter, Result, Span
from meter.web.meter_source import get_default_meter
from meter.web.user_context import as_user_inputs

# zxcvbn's names for the kinds of piece that are not in a dictionary.
_PATTERN_BY_KIND = {
    **dict.fromkeys(["letters", "digits", "symbols", "other_script", "few_keys"], "bruteforce"),
    **dict.fromkeys(["sequence", "interleaved"], "sequence"),
    "keyboard": "spatial",
    "repeat": "repeat",
    "date": "date",
    "year": "regex",
}
# zxcvbn's units, whose month has 31 days.
_DAY = 86_400
_SECONDS_BY_UNIT = {
    "year": 12 * 31 * _DAY,
    "month": 31 * _DAY,
    "day": _DAY,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}

_MAX_REFUSED_SCORE = 2


def zxcvbn(
    password: str,
    user_inputs: Iterable[object] | None = None,
    max_length: int = MAX_PASSWORD_LENGTH,
    *,
    meter: Meter | None = None,
    locale: str | None = None,
    submit: bool = True,
) -> dict[str, Any]:
    """Rate a password.

    Args:
        password: The password as typed.
        user_inputs: The user's name, email address and similar details.
        max_length: The maximum length of `password`.
        meter: The model and the policy. Defaults to `Meter.default()`.
        locale: The feedback's language.
        submit: Query the policy's range API, if it has one. Pass False for a key press.

    Returns:
        zxcvbn's fields and types, without the password, and `range_api` if that was queried.

    Raises:
        InputError: If `password` or `user_inputs` exceeds a limit.
        PwdistError: If the range API would block a running event loop.
    """
    start = time.perf_counter()
    if isinstance(password, str) and len(password) > max_length:
        raise InputError(
            "password_too_long", f"Password exceeds max length of {max_length} characters."
        )
    inputs = as_user_inputs(user_inputs)
    result = (meter or get_default_meter()).check(password, inputs, locale=locale, submit=submit)
    seconds = result.crack_seconds
    return {
        "guesses": _to_guess_count(result.guesses_log10),
        "guesses_log10": result.guesses_log10,
        "sequence": list(map(_build_match, result.spans)),
        "crack_times_seconds": {attack: _to_decimal(s) for attack, s in seconds.items()},
        "crack_times_display": {attack: _format_duration(s) for attack, s in seconds.items()},
        # Callers test the score alone, and zxcvbn never gives 3 to a password that is too short.
        "score": result.score if result.acceptable else min(result.score, _MAX_REFUSED_SCORE),
        "feedback": _build_feedback(result),
        "calc_time": timedelta(seconds=time.perf_counter() - start),
        **({"range_api": result.range_api} if result.range_api else {}),
    }


def _to_guess_count(log10: float) -> Decimal:
    """Return 10 ** `log10` as an integer of 15 significant digits. It can overflow a float."""
    shift = max(int(log10) - 14, 0)
    return Decimal(round(10 ** (log10 - shift)) * 10**shift)


def _to_decimal(seconds: float) -> Decimal:
    return Decimal(repr(seconds) if seconds < 1e15 else int(seconds))  # digits, not an exponent


def _build_match(span: Span) -> dict[str, Any]:
    return {
        "pattern": _PATTERN_BY_KIND.get(span.kind, "dictionary"),
        "i": span.start,
        "j": span.end - 1,
        "guesses": _to_guess_count(span.guesses_log10),
        "guesses_log10": span.guesses_log10,
    }


def _format_duration(seconds: float) -> str:
    if seconds >= 100 * _SECONDS_BY_UNIT["year"]:
        return "centuries"
    for unit, unit_seconds in _SECONDS_BY_UNIT.items():
        if seconds >= unit_seconds:
            count = round(seconds / unit_seconds)
            return f"{count} {unit}" if count == 1 else f"{count} {unit}s"
    return "less than a second"


def _build_feedback(result: Result) -> dict[str, Any]:
    reasons = result.feedback
    return {
        "warning": reasons[0].message if reasons else "",
        "suggestions": list(dict.fromkeys(reason.advice for reason in reasons if reason.advice)),
    }
