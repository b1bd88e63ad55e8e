"""Validates a policy's `messages`, which override the shipped texts."""

import re
from collections.abc import Mapping
from typing import Any

from meter.wording.languages import as_tag
from meter.wording.texts import REASONS, TEXTS
from pwdist.errors import SettingError

ANY_LANGUAGE = "*"

type Overrides = dict[str, tuple[str, ...]]
"""One language's messages by key, each with as many parts as in `TEXTS`."""


def as_overrides(messages: Any) -> dict[str, Overrides]:
    """Validate and normalize a policy's `messages`.

    Args:
        messages: Maps a language tag or "*" to a mapping from keys of `TEXTS` to texts.

    Returns:
        The overrides by canonical language tag.

    Raises:
        SettingError: A tag, a key, a placeholder or the number of parts is invalid.
    """
    if not isinstance(messages, Mapping) or not all(
        isinstance(texts, Mapping) for texts in messages.values()
    ):
        raise SettingError(
            'messages must be keyed by language, as in {"de": {"too_short": "Zu kurz."}}.'
        )
    return {
        _parse_language(language): {key: _parse_message(key, value) for key, value in texts.items()}
        for language, texts in messages.items()
    }


def find_placeholders(*texts: str) -> set[str]:
    """Return the `{name}` placeholders in `texts`, with their braces."""
    return set(re.findall(r"{\w+}", " ".join(texts)))


def _parse_language(name: object) -> str:
    if tag := ANY_LANGUAGE if name == ANY_LANGUAGE else as_tag(str(name)):
        return tag
    raise SettingError(f'A key of messages must be a tag such as "pt-BR", or "*", got {name!r}.')


def _parse_message(key: str, value: Any) -> tuple[str, ...]:
    if key not in TEXTS:
        raise SettingError(f"messages has the unknown key {key!r}. See meter.wording.TEXTS.")
    parts = tuple(value) if isinstance(value, list | tuple) else (value,)
    if key in REASONS and len(parts) == 1:
        parts += ("",)  # a single text replaces the advice too
    part_count = len(TEXTS[key])
    if len(parts) != part_count or not all(isinstance(part, str) for part in parts) or not parts[0]:
        expected = {1: "a text", 2: "a text, or a reason and its advice"}.get(
            part_count, f"{part_count} texts"
        )
        raise SettingError(f"The message {key} must be {expected}, got {value!r}.")
    if unknown_placeholders := find_placeholders(*parts) - find_placeholders(*TEXTS[key]):
        raise SettingError(
            f"The message {key} has the unknown placeholder {min(unknown_placeholders)}."
        )
    return parts
