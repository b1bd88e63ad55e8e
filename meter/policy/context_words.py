"""Finding a site word or a user input as a substring of a password, regardless of its strength."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from meter.feedback import Reason
from meter.model.characters import FOLDED_MASK, TABLE_SIZE
from meter.model.costs import BIT
from meter.model.entries import LexiconEntries
from meter.model.file import Arrays
from meter.model.trie import FIRST_NODE, PAYLOAD_BITS, PAYLOAD_MASK
from meter.scoring.substitution_table import SKELETONS
from meter.scoring.transliteration import append_transliterations

_MIN_LENGTH = 3
_FIRST_IDEOGRAPH = "\u2e80"  # from this code point, a word may have two characters
_MAX_SITE_WORD_COST = 3 * BIT

_SKELETON = str.maketrans(SKELETONS)
_remove_domains = re.compile(r"(?<=[^\s\0])@[\w-]+(?:\.[\w-]+)+(?=\0)").sub
_split_camel_case = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])").sub
_find_letter_runs = re.compile(r"[^\W\d_]+").findall


class WordIndex:
    """Finds the longest word in a text, by a binary search at each position.

    Args:
        words: Case-folded words. Those too short to count are dropped.
    """

    def __init__(self, words: Iterable[str]) -> None:
        skeletons = {
            word.translate(_SKELETON)
            for word in words
            if len(word) >= _MIN_LENGTH or (len(word) > 1 and min(word) >= _FIRST_IDEOGRAPH)
        }
        self._key_length = min([_MIN_LENGTH, *map(len, skeletons)])
        # By their first characters: the sorted words, and for each the words that are its
        # prefixes, itself included, shortest first.
        self._buckets: dict[str, tuple[list[str], list[tuple[str, ...]]]] = {}
        prefixes: tuple[str, ...] = ()
        for word in sorted(skeletons):
            prefixes = (*prefixes[: _count_prefixes(word, prefixes)], word)
            bucket = self._buckets.setdefault(word[: self._key_length], ([], []))
            bucket[0].append(word)
            bucket[1].append(prefixes)

    def find_longest(self, text: str) -> tuple[int, int] | None:
        """Return the span of the first of the longest words in `text`, or None if it has none."""
        buckets, key_length, span, longest = self._buckets, self._key_length, None, 0
        for start in range(len(text) - 1 if buckets else 0):
            if bucket := buckets.get(text[start : start + key_length]):
                # A word that begins `suffix` also begins its predecessor in sorted order.
                suffix = text[start:]
                prefixes = bucket[1][bisect_right(bucket[0], suffix, 1) - 1]
                if len(prefixes[-1]) > longest and suffix.startswith(prefixes[0]):
                    length = len(prefixes[_count_prefixes(suffix, prefixes) - 1])
                    if length > longest:
                        span, longest = (start, start + length), length
        return span


def _count_prefixes(text: str, nested: tuple[str, ...]) -> int:
    """Return how many of `nested`, each of which is a prefix of the next, begin `text`."""
    if not nested or not text.startswith(nested[0]):
        return 0
    return bisect_left(nested, True, 1, key=lambda word: not text.startswith(word))


class ContextWords:
    """Matches context words regardless of case, accents, width or homoglyphs.

    Args:
        model: The model, for its site words and character table.
    """

    def __init__(self, model: Arrays) -> None:
        self._folding_table = _FoldingTable(model["characters"])
        self._site_words = WordIndex(_decode_site_words(model["site_words"]))

    def index_user_words(self, inputs: str) -> WordIndex:
        """Index each input and its runs of letters, romanised too, but not a mail domain.

        Args:
            inputs: The user inputs, each of which ends in a NUL.
        """
        romanized = append_transliterations(_remove_domains("", inputs))
        full_inputs = [
            item.strip().translate(self._folding_table) for item in romanized.split("\0")
        ]
        spaced = _split_camel_case(" ", romanized.replace("\0", " "))
        return WordIndex({*full_inputs, *_find_letter_runs(spaced.translate(self._folding_table))})

    def find_reasons(self, password: str, user_words: WordIndex | None) -> list[Reason]:
        """Return a reason for the longest user word and the longest site word in `password`."""
        text = password.translate(self._folding_table).translate(_SKELETON)
        return [
            (code, span, {})
            for code, words in (("user_input", user_words), ("site_word", self._site_words))
            if words and (span := words.find_longest(text))
        ]


class _FoldingTable(dict[int, int]):
    """The model's folding of characters, as a table for `str.translate`."""

    def __init__(self, characters: NDArray[np.int64]) -> None:
        super().__init__(enumerate((characters[:128] & FOLDED_MASK).tolist()))
        self._characters = characters

    def __missing__(self, code_point: int) -> int:
        return (
            self._characters.item(code_point) & FOLDED_MASK
            if code_point < TABLE_SIZE
            else code_point
        )


def _decode_site_words(table: NDArray[np.int64]) -> list[str]:
    """Return a trie's site words and their parts, without variations or `word_list` entries."""
    parents, symbols = (array.tolist() for array in np.divmod(table >> PAYLOAD_BITS, TABLE_SIZE))
    entries, costs = LexiconEntries.from_payloads(table & PAYLOAD_MASK), {}
    for slot in np.flatnonzero(entries.kind).tolist():
        text, node = "", slot
        while 0 <= node < len(table) and len(text) < len(table):  # a corrupt trie may have a cycle
            text, node = chr(symbols[node]) + text, parents[node] - FIRST_NODE
        costs[text] = entries.cost.item(slot)
    # In format 1 a word's cost grew with their number, but it was always below its reverse's.
    return [
        text
        for text, cost in costs.items()
        if cost <= _MAX_SITE_WORD_COST or cost < costs.get(text[::-1], 0)
    ]
