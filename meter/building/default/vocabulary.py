"""Converts the public lists into the default lexicon's sources."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.building.default import public_lists, series
from meter.building.fragments import find_runs
from meter.building.lexicon import Source, normalize_weights
from meter.model import kinds
from meter.model.characters import fold_strings
from meter.scoring.patterns.keyboard_matcher import KEYBOARD_LAYOUTS

_REVERSED_WORD_COUNT = 10_000
_MISTYPED_PASSWORD_COUNT = 1000
_COMMON_WORD_COUNT, _COMMON_NAME_COUNT, _COMMON_PASSWORD_COUNT = 1500, 500, 1000
_MIN_FAMOUS_LENGTH = 5  # a shorter one is as likely a word or a name
_PINYIN_NAME_COUNT = 70
_MAX_PASSPHRASE_RANKS = {"en": 40_000}
_DEFAULT_MAX_PASSPHRASE_RANK = 8192
_MIN_PASSPHRASE_RANK = 512

_QWERTY, _JCUKEN = ("".join(KEYBOARD_LAYOUTS[layout][0]) for layout in (0, 3))
_RUSSIAN = "абвгдежзийклмнопрстуфхцчшщъыьэюя"
_ROMANISED = "a b v g d e zh z i y k l m n o p r s t u f h ts ch sh sch  y  e yu ya"


class Vocabulary(NamedTuple):
    """The contents of the default lexicon, before weighting.

    Attributes:
        sources: The sources, by their names in tuning.json.
        passphrase_ranks: Size of the smallest word list that contains each word.
        generator_words: The folded words of all passphrase generators' lists.
        months: Folded month names.
        reported_kinds: Entries that feedback must call by a kind other than that of their
            likeliest source, by kind. A later kind overrides an earlier one.
    """

    sources: dict[str, Source]
    passphrase_ranks: dict[str, int]
    generator_words: list[str]
    months: list[str]
    reported_kinds: dict[int, list[str]]


def build_vocabulary(
    popular: Sequence[str],
    english: dict[str, float],
    language_words: dict[str, list[str]],
    characters: NDArray[np.int64],
) -> Vocabulary:
    """Build every source that comes from a list.

    Args:
        popular: Folded popular passwords, most frequent first.
        english: Probability of each English word, in descending order.
        language_words: Each language's words, most frequent first.
        characters: The model's character table.

    Returns:
        The vocabulary.
    """

    def fold_words(words: Iterable[str]) -> list[str]:
        normalized = [unicodedata.normalize("NFC", word) for word in words]
        return [word for word in dict.fromkeys(fold_strings(normalized, characters)) if word]

    languages = {name: fold_words(words) for name, words in language_words.items()}
    english_words = list(english)
    all_series = list(series.iter_series())
    famous = [
        fold_words(
            form
            for name in names
            for form in _generate_name_forms(name)
            if len(form) >= _MIN_FAMOUS_LENGTH
        )
        for names in public_lists.load_famous_names()
    ]
    rows, alphabets = (
        [
            fold_words(series.generate_substrings(row))
            for row in public_lists.load_bundled_list(name)
        ]
        for name in ("keyboard_rows", "alphabets")
    )
    terms = [fold_words(line.split()) for line in public_lists.load_bundled_list("password_terms")]
    first_names = [
        fold_words(public_lists.load_zxcvbn_list(f"{sex}_names")) for sex in ("male", "female")
    ]
    surnames = fold_words(public_lists.load_zxcvbn_list("surnames"))
    generators = [fold_words(words) for words in public_lists.load_passphrase_lists()]
    names = [fold_words(words) for words in public_lists.load_locale_names()]
    common_words = [fold_words(words) for words in public_lists.load_locale_words()]
    syllables, chinese = public_lists.load_pinyin()
    runs = Counter(run for password in popular for run in set(find_runs(password)))
    non_numeric = [password for password in popular if not password.isdigit()]
    other_languages = [words for name, words in languages.items() if name != "en"]
    mistyped = [
        fold_words(words)
        for words in _simulate_layout_errors(non_numeric[:_MISTYPED_PASSWORD_COUNT])
    ]
    russian = languages["ru"] + [name for locale in names for name in locale if name[0] in _RUSSIAN]
    reversed_words = [
        [word[::-1] for word in words[:_REVERSED_WORD_COUNT] if len(word) > 3]
        for words in (non_numeric, english_words, *first_names)
    ]

    sources = {
        "passwords": Source(kinds.COMMON, _weight_by_rank([non_numeric], 30), preserves_kinds=True),
        "password_words": Source(
            kinds.COMMON,
            normalize_weights({run: n for run, n in runs.items() if run.isalpha()}),
            True,
        ),
        "english": Source(kinds.WORD, _weight_by_rank([english_words, languages["en"]], 300)),
        "first_names": Source(kinds.NAME, _weight_by_rank(first_names, 30)),
        "surnames": Source(kinds.NAME, _weight_by_rank([surnames], 100)),
        "world_names": Source(kinds.NAME, _weight_uniformly(_filter_by_script(names, True))),
        "languages": Source(
            kinds.WORD, _weight_by_rank(_filter_by_script(other_languages, True), 300)
        ),
        "everyday": Source(
            kinds.WORD, _weight_uniformly(_filter_by_script(common_words + generators, True))
        ),
        "other_scripts": Source(
            kinds.WORD, _weight_by_rank(_filter_by_script(other_languages, False), 100)
        ),
        "other_script_lists": Source(
            kinds.WORD,
            _weight_uniformly(
                _filter_by_script([*names, *common_words, *generators, [*chinese]], False)
            ),
        ),
        "mistyped": Source(kinds.COMMON, _weight_by_rank(mistyped, 10), preserves_kinds=True),
        "russian_in_latin": Source(
            kinds.WORD, _weight_by_rank(map(fold_words, _transliterate_russian(russian)), 300)
        ),
        "pinyin_syllables": Source(kinds.WORD, _weight_by_rank([fold_words(syllables)], 30)),
        "pinyin_words": Source(
            kinds.WORD,
            normalize_weights(Counter(p for text, p in chinese.items() if len(text) == 2)),
        ),
        "pinyin_names": Source(kinds.NAME, _weight_by_rank(_generate_pinyin_names(), 100)),
        "password_terms": Source(kinds.COMMON, _weight_uniformly(terms)),
        "famous": Source(kinds.FAMOUS, _weight_by_rank(famous, 300), preserves_kinds=True),
        "key_rows": Source(kinds.KEYBOARD_ROW, _weight_uniformly(rows)),
        "alphabets": Source(kinds.ALPHABET, _weight_uniformly(alphabets)),
        "addresses": Source(
            kinds.WORD, normalize_weights(Counter(public_lists.iter_address_parts()))
        ),
        "series_terms": Source(kinds.WORD, _weight_uniformly(map(fold_words, all_series))),
        "series": Source(
            kinds.SERIES,
            _weight_uniformly(map(fold_words, map(series.generate_term_runs, all_series))),
        ),
        "reversed": Source(kinds.REVERSED, _weight_by_rank(reversed_words, 30)),
        "numbers": Source(kinds.NUMBER, _weight_by_rank([list(filter(str.isdigit, popular))], 10)),
        "famous_numbers": Source(kinds.NUMBER, _weight_uniformly(series.generate_famous_numbers())),
        "password_numbers": Source(
            kinds.NUMBER, normalize_weights({run: n for run, n in runs.items() if run.isdigit()})
        ),
    }

    ranked_lists = [
        words[: _MAX_PASSPHRASE_RANKS.get(n, _DEFAULT_MAX_PASSPHRASE_RANK)]
        for n, words in languages.items()
    ]
    months = fold_words(series.iter_month_names())
    return Vocabulary(
        sources,
        _compute_passphrase_ranks(
            [english_words[: _MAX_PASSPHRASE_RANKS["en"]], *ranked_lists], generators
        ),
        sorted(set().union(*generators)),
        [*filter(str.isalpha, months)],
        _choose_reported_kinds(english_words, generators[0], first_names, popular),
    )


def _choose_reported_kinds(
    english_words: list[str],
    passphrase_words: list[str],
    first_names: list[list[str]],
    popular: Sequence[str],
) -> dict[int, list[str]]:
    """Call an entry what its user would: "stone" a word, "dragon" a password, "charlie" a name."""
    words = [*english_words[:_COMMON_WORD_COUNT], *passphrase_words]
    names = [name for names in first_names for name in names[:_COMMON_NAME_COUNT]]
    names += public_lists.load_english_first_names()
    function_words = set(english_words[:_COMMON_NAME_COUNT])  # "will", "may"
    return {
        kinds.WORD: words,
        kinds.COMMON: [text for text in popular[:_COMMON_PASSWORD_COUNT] if text.isalpha()],
        kinds.NAME: [name for name in names if name not in function_words],
    }


def _compute_passphrase_ranks(
    ranked_lists: list[list[str]], generators: list[list[str]]
) -> dict[str, int]:
    ranked_words = [(rank, word) for words in ranked_lists for rank, word in enumerate(words, 1)]
    ranked_words += [(len(words), word) for words in generators for word in words]
    return {
        word: max(rank, _MIN_PASSPHRASE_RANK) for rank, word in sorted(ranked_words, reverse=True)
    }


def _weight_by_rank(lists: Iterable[Sequence[str]], rank_offset: int) -> dict[str, float]:
    """Weight the lists equally, and each list's words by 1 / (rank + `rank_offset`)."""
    total: Counter[str] = Counter()
    for words in lists:
        total.update(
            normalize_weights(
                {word: 1 / (rank + rank_offset) for rank, word in enumerate(words, 1)}
            )
        )
    return normalize_weights(total)


def _weight_uniformly(lists: Iterable[Sequence[str]]) -> dict[str, float]:
    return _weight_by_rank(lists, 10**9)


def _filter_by_script(lists: Iterable[Sequence[str]], is_ascii: bool) -> list[list[str]]:
    return [[word for word in words if word.isascii() == is_ascii] for words in lists]


def _transliterate_russian(russian: Sequence[str]) -> Iterator[list[str]]:
    """Yield the words as typed on a QWERTY layout, and as transliterated phonetically."""
    spellings = dict(zip(map(ord, _RUSSIAN), _ROMANISED.split(" "), strict=True))
    for table in (str.maketrans(_JCUKEN, _QWERTY), spellings):
        yield [word.translate(table) for word in russian[:8000] if len(word) > 3]


def _simulate_layout_errors(passwords: Sequence[str]) -> Iterator[list[str]]:
    """Yield the passwords as typed on a Russian layout, or shifted one key left or right."""
    letters = _QWERTY[_QWERTY.index("q") :]
    left, right = letters[:-1], letters[1:]
    for intended, typed in (_QWERTY, _JCUKEN), (left, right), (right, left):
        mistyped = (password.translate(str.maketrans(intended, typed)) for password in passwords)
        yield [text for text in mistyped if " " not in text]


def _generate_name_forms(name: str) -> Iterator[str]:
    """Yield `name` without separators, which the search skips, and without a leading article."""
    words = re.findall(r"[^\W_]+", re.sub(r"['’]", "", name.replace("&", " and ")))
    yield "".join(words)
    if len(words) > 1 and words[0].lower() in ("the", "a", "an"):
        yield "".join(words[1:])


def _generate_pinyin_names() -> Iterator[list[str]]:
    """Yield family names with a one-syllable given name, then two-syllable given names."""
    surnames, syllables = public_lists.load_pinyin_names()
    for prefixes in (surnames[:_PINYIN_NAME_COUNT], syllables[:_PINYIN_NAME_COUNT]):
        pairs = product(enumerate(prefixes, 5), enumerate(syllables[: 2 * _PINYIN_NAME_COUNT], 5))
        yield [name for _, name in sorted((i * j, a + b) for (i, a), (j, b) in pairs)]
