"""Renders every end-user message: results, refusals, help texts, the widget and the page.

The sources of a text, by precedence: the policy's `messages`, the framework's gettext, the
shipped catalogue, and English.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from meter.feedback import Feedback
from meter.result_schema import Advice
from meter.wording.catalogue import ENGLISH, list_shipped_languages, load_translations
from meter.wording.languages import get_text_direction, iter_fallback_tags, parse_language_tags
from meter.wording.overrides import ANY_LANGUAGE, Overrides, find_placeholders
from meter.wording.texts import CONTEXT_END, SINGULARS, TEXTS

type Gettext = Callable[[str], str]

MAX_LOCALE_LENGTH = 256  # longer locales are truncated

_LOCALE_CACHE_SIZE = 256  # bounded, because clients control the header
_DEFAULT_PLURAL_COUNT = 100  # selects the general plural form
_PARAMETERIZED_KEYS = frozenset(key for key, parts in TEXTS.items() if find_placeholders(*parts))


class HostLocale(NamedTuple):
    """A framework's active language and the site's own translations.

    Attributes:
        locale: A language tag or a POSIX locale.
        gettext: Looks up an English text in the site's catalogue.
        is_constant: Whether `gettext` is a pure function, so that its results can be cached.
    """

    locale: str
    gettext: Gettext
    is_constant: bool = False


type Locale = str | HostLocale | None
"""A language tag, a POSIX locale or an `Accept-Language` header. None is English."""


class Wording:
    """Renders messages in one language. Get one from `Meter.wording`.

    Args:
        language: The negotiated language tag.
        shipped_language: The tag of the shipped catalogue to use.
        overrides: The policy's messages for `language`.
        gettext: The site's own translation function, if any.
    """

    def __init__(
        self,
        language: str,
        shipped_language: str,
        overrides: Overrides,
        gettext: Gettext | None = None,
    ) -> None:
        self.language = language
        self._shipped_language = shipped_language
        self._overrides = overrides
        self._gettext = gettext
        self._rendered_parts: dict[object, tuple[str, ...]] = {}

    @property
    def direction(self) -> str:
        """The value for HTML's `dir` attribute: "ltr" or "rtl"."""
        return get_text_direction(self.language)

    def text(self, key: str, **params: object) -> str:
        """Render a message as one string. A reason is followed by its advice.

        Args:
            key: A key of `TEXTS`.
            **params: The placeholders' values. The first selects the plural form.

        Raises:
            KeyError: `key` is unknown.
        """
        return " ".join(self._format_parts(key, params)).rstrip()

    def render_parts(self, key: str, params: Mapping[str, int]) -> tuple[str, ...]:
        """Render a message as the parts that it has in `TEXTS`, and cache the result.

        Args:
            key: A key of `TEXTS`.
            params: The placeholders' values. Pass only policy values: the cache is unbounded.

        Raises:
            KeyError: `key` is unknown.
        """
        cache_key = (key, *params.values()) if key in _PARAMETERIZED_KEYS else key
        try:
            return self._rendered_parts[cache_key]
        except KeyError:
            return self._rendered_parts.setdefault(cache_key, self._format_parts(key, params))

    def render_feedback(
        self, code: str, span: tuple[int, int] | None, params: dict[str, int]
    ) -> Feedback:
        """Render the `Reason` (`code`, `span`, `params`) as a `Feedback`."""
        message, advice = self._rendered_parts.get(code) or self.render_parts(code, params)
        return Feedback(code, message, advice, {**params}, span)

    def render_feedback_dict(
        self, code: str, span: tuple[int, int] | None, params: dict[str, int]
    ) -> Advice:
        """Return `render_feedback(...).to_dict()` without the intermediate object."""
        message, advice = self._rendered_parts.get(code) or self.render_parts(code, params)
        return {
            "code": code,
            "message": message,
            "advice": advice,
            "params": {**params},
            "span": span and [*span],
        }

    def with_gettext(self, gettext: Gettext) -> Wording:
        """Return a copy in which `gettext` takes precedence over the shipped catalogue."""
        return Wording(self.language, self._shipped_language, self._overrides, gettext)

    @cached_property
    def old_password_variant(self) -> Wording:
        """A copy that renders the code `user_input` with the text of `old_password`."""
        overrides = self._overrides | {"user_input": self.render_parts("old_password", {})}
        return Wording(self.language, self._shipped_language, overrides, self._gettext)

    def _format_parts(self, key: str, params: Mapping[str, Any]) -> tuple[str, ...]:
        parts = self._overrides.get(key) or [self._translate(text, params) for text in TEXTS[key]]
        for name, value in params.items():  # str.format would fail on a literal brace
            parts = [part.replace(f"{{{name}}}", str(value)) for part in parts]
        return tuple(parts)

    def _translate(self, english: str, params: Mapping[str, Any]) -> str:
        if self._gettext and (translation := self._gettext(english)) != english:
            return translation
        translations = load_translations(self._shipped_language)
        if english in SINGULARS:  # the first parameter selects the plural form
            count = int(next(iter(params.values()), _DEFAULT_PLURAL_COUNT))
            return translations.ngettext(SINGULARS[english], english, count)
        return translations.gettext(english).rpartition(CONTEXT_END)[2]


class Wordings:
    """Maps a `Locale` to the `Wording` of the best available language.

    Args:
        overrides: The policy's `messages`, by language tag.

    Attributes:
        english: The fallback wording.
    """

    def __init__(self, overrides: Mapping[str, Overrides]) -> None:
        self._overrides = overrides
        self._get_cached_wording = lru_cache(_LOCALE_CACHE_SIZE)(self._negotiate_wording)
        self.english = self._create_wording([ENGLISH], ENGLISH)

    def __getitem__(self, locale: Locale) -> Wording:
        if not locale:
            return self.english
        if not isinstance(locale, HostLocale):
            locale = str(locale)[:MAX_LOCALE_LENGTH]  # also accepts a babel.Locale
        elif not locale.is_constant:
            return self._negotiate_wording(locale)
        return self._get_cached_wording(locale)

    def _negotiate_wording(self, locale: str | HostLocale) -> Wording:
        if isinstance(locale, HostLocale):
            return self[locale.locale].with_gettext(locale.gettext)
        shipped_tags = list_shipped_languages()
        for requested_tag in parse_language_tags(locale):
            tags = list(iter_fallback_tags(requested_tag))
            # Stop at the first shipped language: `zh-Hant` must not fall back to `zh-Hans`.
            end = next(
                (index + 1 for index, tag in enumerate(tags) if tag in shipped_tags), len(tags)
            )
            if available_tags := [
                tag for tag in tags[:end] if tag in shipped_tags or tag in self._overrides
            ]:
                return self._create_wording(
                    available_tags,
                    available_tags[-1] if available_tags[-1] in shipped_tags else ENGLISH,
                )
        return self.english

    def _create_wording(self, tags: list[str], shipped_language: str) -> Wording:
        overrides: Overrides = {}
        for tag in ANY_LANGUAGE, shipped_language, *reversed(tags):
            overrides |= self._overrides.get(tag, {})
        return Wording(tags[0], shipped_language, overrides)
