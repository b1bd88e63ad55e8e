"""Feedback codes, their English texts, and the value types that carry them in a result."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_PASSPHRASE_ADVICE = "Try four or more unrelated words, or let a password manager choose."
_ADD_WORDS_ADVICE = "Add unrelated words instead."
_BREACH_CHECK_FAILED = "It couldn't be checked against breached passwords just now."

MESSAGES = {
    "too_short": (
        "It has fewer than {min_length} characters.",
        "Make it longer. A few unrelated words work well.",
    ),
    "too_long": ("It has more than {max_length} characters.", "Make it shorter."),
    "blocklisted": ("This site doesn't allow it.", "Choose a different password."),
    "breached": (
        "It has appeared in a data breach.",
        "Choose a password that you have never used anywhere.",
    ),
    "breach_file_damaged": (
        _BREACH_CHECK_FAILED,
        "Try again in a moment, or choose a different password.",
    ),
    "range_api_unavailable": (_BREACH_CHECK_FAILED, "Try again in a moment."),
    "common_password": ("It is a commonly used password.", _PASSPHRASE_ADVICE),
    "known_password": (
        "It is, or is very like, a password on public lists of leaked ones.",
        _PASSPHRASE_ADVICE,
    ),
    "phrase": (
        "Well-known phrases and everyday sentences are guessed early.",
        "Pick words that don't belong together, or a sentence that nobody has said.",
    ),
    "famous": (
        "Well-known titles, teams, brands and people are guessed early.",
        _PASSPHRASE_ADVICE,
    ),
    "user_input": (
        "It is based on your name, your email or another detail of your account.",
        "Use words that have nothing to do with you.",
    ),
    "site_word": (
        "It draws on this site's name or subject.",
        "Use words that have nothing to do with this site.",
    ),
    "common": ("It contains a commonly used password.", _PASSPHRASE_ADVICE),
    "edited": (
        "It is a small change to a common password.",
        "Start from something new: attackers try small changes.",
    ),
    "word": (
        "Attackers try every word in the dictionary, and short rows of them.",
        _PASSPHRASE_ADVICE,
    ),
    "name": ("Names are guessed early.", "Replace the name with a few unrelated words."),
    "reversed": ("A word spelled backwards is guessed almost as early.", _ADD_WORDS_ADVICE),
    "series": (
        "Words that follow one another are guessed together.",
        "Pick words that have nothing to do with each other.",
    ),
    "number": ("It contains a commonly used number.", _PASSPHRASE_ADVICE),
    "year": ("Years are easy to guess.", "Replace the year with a few unrelated words."),
    "date": ("Dates are easy to guess.", "Replace the date with a few unrelated words."),
    "keyboard": (
        "It follows a path on the keyboard.",
        "Use unrelated words instead of neighbouring keys.",
    ),
    "sequence": (
        "Runs of letters or digits in order are easy to guess.",
        "Use unrelated words instead of counting.",
    ),
    "few_keys": ("It uses only a few different keys.", _PASSPHRASE_ADVICE),
    "repeat": ("Repeating a part adds little.", "Replace the repeat with something new."),
    "disguise": (
        "Spacing out, doubling, wrapping or interleaving adds little.",
        _ADD_WORDS_ADVICE,
    ),
    "leet": ("Look-alike digits and symbols add little.", _ADD_WORDS_ADVICE),
    "guessable": ("There is too little in it to withstand guessing.", _PASSPHRASE_ADVICE),
}
"""The English (message, advice) for each feedback code."""

type Reason = tuple[str, tuple[int, int] | None, dict[str, int]]
"""Unrendered feedback: (code, span, params)."""


class Span(NamedTuple):
    """One piece of the password's segmentation.

    Attributes:
        start: The offset in code points into the NFC password.
        end: The exclusive end offset.
        kind: The pattern that matched, such as "word" or "date".
        guesses_log10: This piece's contribution to the result's `guesses_log10`.
    """

    start: int
    end: int
    kind: str
    guesses_log10: float


class Feedback(NamedTuple):
    """One reason why the policy refuses a password.

    Attributes:
        code: A stable key of `MESSAGES`.
        message: The reason, localized.
        advice: The suggested fix, localized.
        params: The values substituted into `message`, such as `min_length`.
        span: The (start, end) offsets of the cause in the NFC password, or None.
    """

    code: str
    message: str
    advice: str
    params: Mapping[str, int]
    span: tuple[int, int] | None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON-serializable values."""
        return self._asdict() | {"params": dict(self.params), "span": self.span and [*self.span]}
