"""Lexicon entries, and insertion of site words into a model."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from meter.limits import normalize_text, require_iterable
from meter.model import kinds
from meter.model.characters import PackedStrings, fold_strings
from meter.model.costs import BIT, MAX_COST, compute_probability
from meter.model.file import Arrays
from meter.model.trie import COST_MASK, KIND_MASK, KIND_SHIFT, PASSPHRASE_SHIFT, SITE_WORDS, Trie

_MIN_TOKEN_LENGTH = 3
_MIN_EDITABLE_LENGTH = 5
# Costs are independent of the word count, so adding a word never raises a password's score.
_SITE_WORD_COST = 2 * BIT
_LISTED_WORD_COST = 10 * BIT
_VARIANT_COST = 3 * BIT

_find_tokens = re.compile(r"[^\W_]+").findall


class LexiconEntries(NamedTuple):
    """The unpacked bit fields of lexicon payloads.

    Attributes:
        cost: Cost of each entry.
        kind: Kind number, or 0 where there is no entry.
        passphrase_cost: log2 of the rank in a passphrase word list, in half bits, or 0.
    """

    cost: NDArray[np.int64]
    kind: NDArray[np.int64]
    passphrase_cost: NDArray[np.int64]

    @classmethod
    def from_payloads(cls, payloads: NDArray[np.int64]) -> Self:
        """Unpack trie payloads.

        Args:
            payloads: Payloads from a lexicon trie.

        Returns:
            The entries. A missing one has `MAX_COST`.
        """
        kind = payloads >> KIND_SHIFT & KIND_MASK
        return cls(
            np.where(kind, payloads & COST_MASK, MAX_COST), kind, payloads >> PASSPHRASE_SHIFT
        )

    def compute_probabilities(self) -> NDArray[np.float64]:
        """Convert the costs to probabilities.

        Returns:
            The probabilities; 0 for a missing entry, and for an EDITED one, whose cost is that of
            the unedited string.
        """
        return np.where(np.isin(self.kind, (0, kinds.EDITED)), 0, compute_probability(self.cost))

    def to_payloads(self) -> NDArray[np.int64]:
        """Pack the bit fields.

        Returns:
            One trie payload per entry.
        """
        payloads: NDArray[np.int64] = (
            np.minimum(self.cost, MAX_COST)
            | self.kind << KIND_SHIFT
            | self.passphrase_cost << PASSPHRASE_SHIFT
        )
        return payloads


def generate_deletions(word: str, *, include_ends: bool = False) -> Iterator[str]:
    """Generate single-character deletions. With one skip in the search, they match substitutions.

    Args:
        word: The word; one shorter than five characters has no deletions.
        include_ends: Whether to delete the first and last characters too.

    Yields:
        `word` without each character in turn.
    """
    if len(word) >= _MIN_EDITABLE_LENGTH:
        yield from (
            word[:index] + word[index + 1 :]
            for index in range(not include_ends, len(word) - (not include_ends))
        )


def add_site_words(arrays: Arrays, site_words: Iterable[str], word_list: Iterable[str]) -> Arrays:
    """Add site words and listed words to a model.

    Args:
        arrays: The model's arrays.
        site_words: Words that are added with their tokens, reversals and deletions.
        word_list: Words that are added whole.

    Returns:
        A copy of `arrays` with a new "site_words" trie, or `arrays` if there are no words.

    Raises:
        TypeError: If an argument is a single string, or a word is not a string.
        ModelError: If the trie would exceed `MAX_SLOTS`.
    """
    names, listed = (
        [normalize_text(word, "site word") for word in require_iterable(words, name)]
        for words, name in ((site_words, "site_words"), (word_list, "word_list"))
    )
    if not names and not listed:
        return arrays
    names += [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) for name in names]
    words = {
        word
        for name in fold_strings(names, arrays["characters"])
        for word in _expand_site_word(name)
    }
    variants = (
        variant
        for word in words
        for variant in (word[::-1], *generate_deletions(word, include_ends=True))
    )
    terms = (
        term
        for word in fold_strings(listed, arrays["characters"])
        for term in _expand_separators(word)
    )
    costs = (
        dict.fromkeys(terms, _LISTED_WORD_COST)
        | dict.fromkeys(variants, _SITE_WORD_COST + _VARIANT_COST)
        | dict.fromkeys(words, _SITE_WORD_COST)
    )
    texts = sorted(costs)
    trie = Trie(arrays["site_words"].copy())
    slots = trie.insert_strings(SITE_WORDS, PackedStrings.from_strings(texts))
    existing = LexiconEntries.from_payloads(trie.get_payloads(slots))
    new_cost = np.minimum(existing.cost, np.array([costs[text] for text in texts], np.int64))
    trie.set_payloads(
        slots,
        LexiconEntries(
            new_cost, np.full(len(texts), kinds.SITE_WORD), existing.passphrase_cost
        ).to_payloads(),
    )
    return arrays | {"site_words": trie.compact_table()}


def _expand_site_word(name: str) -> set[str]:
    tokens = _find_tokens(name)
    pairs = map("".join, pairwise(tokens))
    pieces = {*tokens, *pairs, *re.findall(r"[^\W\d_]+", name)}
    long_pieces = {piece for piece in pieces if len(piece) >= _MIN_TOKEN_LENGTH}
    return _expand_separators(name) | long_pieces


def _expand_separators(name: str) -> set[str]:
    """Return `name` stripped, without whitespace, and with only its letters and digits."""
    return {name.strip(), "".join(name.split()), "".join(_find_tokens(name))} - {""}
