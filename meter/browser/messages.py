"""Renders every reason that the kernel can report, in a bundle's languages."""

from collections.abc import Iterable
from typing import Any

from meter.browser.length_limits import list_length_reasons
from meter.feedback import Reason
from meter.policy.policy import Policy
from meter.scoring.verdict import FEEDBACK_CODES
from meter.wording.catalogue import ENGLISH, list_shipped_languages
from meter.wording.languages import ALIASES, iter_fallback_tags, parse_language_tags
from meter.wording.overrides import ANY_LANGUAGE
from meter.wording.renderer import MAX_LOCALE_LENGTH, HostLocale, Wording, Wordings
from pwdist.errors import SettingError

# The kernel never reports these by their own numbers.
_OMITTED_CODES = {
    "too_long",
    "blocklisted",
    "breached",
    "breach_file_damaged",
    "range_api_unavailable",
}


def tabulate_messages(
    policy: Policy, locales: Iterable[str | HostLocale], default_language: str
) -> dict[str, Any]:
    """Build the contents of messages.js.

    Args:
        policy: The policy, for its `messages` and its length limits.
        locales: The languages besides English.
        default_language: The language for a check whose `locale` matches none.

    Returns:
        "languages" has the reasons by language. "tags" maps each lowercase tag at which a search
        for a language stops to a key of "languages", or to None if the bundle lacks that language.

    Raises:
        SettingError: Neither a catalogue nor `policy.messages` has a language of `locales`.
    """
    wordings = Wordings(policy.messages)
    available_tags = (list_shipped_languages() | policy.messages.keys()) - {ANY_LANGUAGE}
    chosen = {ENGLISH: wordings.english}
    for locale in default_language, *locales:
        name = locale.locale if isinstance(locale, HostLocale) else locale
        requested = (
            tag for first in parse_language_tags(name) for tag in iter_fallback_tags(first)
        )
        if available_tags.isdisjoint(requested):
            raise SettingError(
                f"locale must be one of {', '.join(sorted(available_tags))}, got {name!r}."
            )
        chosen[wordings[locale].language] = wordings[locale]
    for tag in sorted(available_tags - list_shipped_languages()):  # the policy's regional variants
        if not chosen.keys().isdisjoint(iter_fallback_tags(tag)):
            chosen.setdefault(tag, wordings[tag])
    languages = {tag: wordings[tag].language for tag in sorted(available_tags | ALIASES.keys())}
    return {
        "maxLocaleLength": MAX_LOCALE_LENGTH,
        "defaultLanguage": wordings[default_language].language,
        "tags": {tag.lower(): name if name in chosen else None for tag, name in languages.items()},
        "languages": {tag: _render_reasons(wording, policy) for tag, wording in chosen.items()},
    }


def _render_reasons(wording: Wording, policy: Policy) -> dict[str, Any]:
    """Return the feedback by code number, and its replacements if the old password is the cause."""
    params = {"too_short": {"min_length": policy.min_length}}
    reasons: list[Reason | None] = [
        None if code in _OMITTED_CODES else (code, None, params.get(code, {}))
        for code in FEEDBACK_CODES
    ]
    reasons += list_length_reasons(policy.max_length, policy.max_bytes)
    replacement = wording.old_password_variant.render_feedback_dict("user_input", None, {})
    return {
        "reasons": [reason and wording.render_feedback_dict(*reason) for reason in reasons],
        "oldPasswordReasons": {FEEDBACK_CODES.index("user_input"): replacement},
    }
