"""Trains character n-grams as dense tables, so that scoring needs no backoff."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import (
    NGRAM_ALPHABET_SIZE,
    NGRAM_BOUNDARY,
    NGRAM_CODES,
    NGRAM_OTHER,
    PackedStrings,
)
from meter.model.costs import NGRAM_COST_STEP, compute_cost
from pwdist.spectrum import Floats

type Discount = Callable[[NDArray[np.int64]], Floats]

_LETTER_COUNT = 26
_BACKOFF_PSEUDOCOUNT = 8  # added to each context, and distributed by the lower order


def encode_ngrams(texts: PackedStrings, order: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Encode the n-gram that ends at each character, and at each string's end boundary.

    Args:
        texts: Folded strings.
        order: Length of an n-gram.

    Returns:
        The n-grams as numbers in base `NGRAM_ALPHABET_SIZE`, and the index of each one's string.
    """
    lengths = np.diff(texts.offsets)
    text_indexes = np.repeat(np.arange(len(lengths)), lengths + 1)
    codes = np.where(texts.symbols < 128, NGRAM_CODES[texts.symbols % 128], NGRAM_OTHER)
    codes = np.insert(codes, texts.offsets[1:], NGRAM_BOUNDARY)
    ngrams = codes.copy()
    for distance in range(1, order):
        previous_codes = np.full(len(codes), NGRAM_BOUNDARY)
        previous_codes[distance:] = np.where(
            text_indexes[distance:] == text_indexes[:-distance], codes[:-distance], NGRAM_BOUNDARY
        )
        ngrams += previous_codes * NGRAM_ALPHABET_SIZE**distance
    return ngrams, text_indexes


def estimate_probabilities(texts: PackedStrings, order: int, discount: Discount) -> Floats:
    """Estimate n-gram probabilities by interpolated absolute discounting.

    An n-gram is counted once per string that contains it.

    Args:
        texts: Folded strings.
        order: Length of an n-gram.
        discount: Maps counts to discounted counts; the difference goes to the lower order.

    Returns:
        Conditional probabilities, indexed by [context, symbol].
    """
    ngrams, text_indexes = encode_ngrams(texts, order)
    probabilities = np.full((1, NGRAM_ALPHABET_SIZE), 1 / NGRAM_ALPHABET_SIZE)
    for length in range(1, order + 1):
        size = NGRAM_ALPHABET_SIZE**length
        pairs = np.sort(text_indexes * size + ngrams % size)
        distinct = pairs[np.diff(pairs, prepend=-1) > 0] % size
        counts = np.bincount(distinct, minlength=size).reshape(-1, NGRAM_ALPHABET_SIZE)
        discounted = discount(counts)
        totals = counts.sum(axis=1, keepdims=True) + _BACKOFF_PSEUDOCOUNT
        lower_order = np.tile(probabilities, (len(counts) // len(probabilities), 1))
        probabilities = (
            discounted + (totals - discounted.sum(axis=1, keepdims=True)) * lower_order
        ) / totals
    return probabilities


def condition_on_class(probabilities: Floats) -> Floats:
    """Renormalize separately over the letters and over the digits.

    Args:
        probabilities: Conditional probabilities, indexed by [context, symbol].

    Returns:
        The probabilities given the symbol's class; 1 for other symbols.
    """
    conditional = np.ones_like(probabilities)
    for symbols in (slice(_LETTER_COUNT), slice(_LETTER_COUNT, NGRAM_OTHER)):
        block = probabilities[:, symbols]
        conditional[:, symbols] = block / block.sum(axis=1, keepdims=True)
    return conditional


def quantize_costs(probabilities: Floats) -> NDArray[np.uint8]:
    """Convert probabilities to one-byte costs.

    Args:
        probabilities: An array of any shape.

    Returns:
        The flattened costs, in units of `NGRAM_COST_STEP`.
    """
    steps = np.rint(compute_cost(probabilities.ravel()) / NGRAM_COST_STEP)
    return np.minimum(steps, 255).astype(np.uint8)
