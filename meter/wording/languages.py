"""Parses language tags and `Accept-Language` headers."""

import re
from collections.abc import Iterator

from pwdist.errors import SettingError

_RIGHT_TO_LEFT = frozenset({"ar", "ckb", "dv", "fa", "he", "ps", "ur", "yi"})
ALIASES = {
    **dict.fromkeys(["zh-TW", "zh-HK", "zh-MO"], "zh-Hant"),
    "zh": "zh-Hans",
    "no": "nb",
    "nn": "nb",
    "iw": "he",
    "in": "id",
}
_TAG_PATTERN = r"[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{1,8})*"
_WEIGHTED_TAG_PATTERN = rf"\s*({_TAG_PATTERN})(?:[.@][\w@.-]+)?\s*(?:;\s*[qQ]=(\d(?:\.\d*)?)\s*)?"


def as_tag(text: str) -> str | None:
    """Return `text` as a tag in canonical case, such as `zh-Hant-TW`, or None if it is invalid."""
    if not re.fullmatch(_TAG_PATTERN, text):
        return None
    language, *subtags = re.split("[-_]", text)
    return "-".join([language.lower(), *(p.title() if len(p) == 4 else p.upper() for p in subtags)])


def validate_locale_setting(value: object, name: str = "locale") -> str | None:
    """Validate a setting that fixes a site's language.

    Args:
        value: A tag, a POSIX locale or an `Accept-Language` header.
        name: The setting's name, for the error message.

    Returns:
        The preferred tag in `value`, or None if `value` is empty.

    Raises:
        SettingError: `value` contains no language tag.
    """
    if not value:
        return None
    if not isinstance(value, str) or not (tags := parse_language_tags(value)):
        raise SettingError(
            f'{name} must be a language tag, such as "de" or "pt-BR", got {value!r}.'
        )
    return tags[0]


def parse_language_tags(locale: str) -> list[str]:
    """Extract the language tags of a locale.

    Args:
        locale: A tag, a POSIX locale or an `Accept-Language` header.

    Returns:
        The tags by descending quality value, without malformed ones and those with `q=0`.
    """
    matches = (re.fullmatch(_WEIGHTED_TAG_PATTERN, part) for part in locale.split(","))
    weighted_tags = [(float(match[2] or 1), as_tag(match[1])) for match in matches if match]
    weighted_tags.sort(key=lambda pair: -pair[0])
    return [tag for weight, tag in weighted_tags if weight and tag]


def iter_fallback_tags(tag: str) -> Iterator[str]:
    """Yield `tag`, and then its aliases and parent tags: `de-CH`, `de`."""
    while tag:
        yield tag
        if tag in ALIASES:
            yield ALIASES[tag]
        tag = tag.rpartition("-")[0]


def get_text_direction(tag: str) -> str:
    """Return "rtl" if the language of `tag` is written right to left, or else "ltr"."""
    return "rtl" if tag.partition("-")[0] in _RIGHT_TO_LEFT else "ltr"
