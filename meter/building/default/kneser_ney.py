"""Trains character n-grams on millions of passwords, with interpolated Kneser-Ney smoothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.building.default.known import find_run_starts, iter_batches
from meter.building.ngrams import encode_ngrams
from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY, PackedStrings
from meter.model.costs import compute_cost
from meter.model.fingerprints import build_fingerprint_table
from meter.model.schema import NGRAM_ORDER
from meter.model.shared import LONG_NGRAM_COST_STEP, MAX_NGRAM_ORDER, hash_ngram
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.spectrum import Floats, Ints

_MAX_CONTINUATION_COUNT = 4  # the most that a stored n-gram adds to its suffix's count
_DISCOUNT, _RARE_DISCOUNT = 1.4, 0.8
_MIN_GAIN_BITS = 4  # total saving that a highest-order n-gram needs to be stored
_FINGERPRINT_BITS, _VALUE_BITS = 11, 5

type _Counts = NDArray[np.int32]


class NgramCounts(NamedTuple):
    """The distinct n-grams of one order. The orders above `NGRAM_ORDER` omit the rare ones.

    Attributes:
        ngrams: The encoded n-grams, ascending.
        occurrences: Raw count of each.
        weights: Continuation count of each; the raw count at the highest order.
        context_totals: Sum of the weights of all n-grams with the same context, rare ones included.
    """

    ngrams: Ints
    occurrences: Floats
    weights: Floats
    context_totals: Floats


def build_ngram_tables(texts: Sequence[str]) -> tuple[Floats, NDArray[np.uint32]]:
    """Train n-grams of every order up to `MAX_NGRAM_ORDER`.

    Args:
        texts: Folded strings.

    Returns:
        P(symbol given context) for every n-gram of `NGRAM_ORDER`, and the fingerprint table of the
        higher orders.
    """
    dense = np.full(1, 1 / NGRAM_ALPHABET_SIZE)
    keys, costs = [], []
    ngrams: Ints = np.arange(1)
    probabilities = dense
    for order, counts in enumerate(reversed([*_count_ngrams(texts)]), 1):
        discounted, backoff_weights = _discount_counts(counts)
        lower_order = probabilities[
            np.searchsorted(ngrams, counts.ngrams % NGRAM_ALPHABET_SIZE ** (order - 1))
        ]
        ngrams, probabilities = counts.ngrams, discounted + backoff_weights * lower_order
        if order <= NGRAM_ORDER:
            context_backoff = np.ones(len(dense))
            context_backoff[ngrams // NGRAM_ALPHABET_SIZE] = backoff_weights
            dense = np.tile(dense, NGRAM_ALPHABET_SIZE) * np.repeat(
                context_backoff, NGRAM_ALPHABET_SIZE
            )
            dense[ngrams] = probabilities
        else:
            is_stored = (discounted > 0) & ~_has_start_boundary(ngrams, order - 1)
            if order == MAX_NGRAM_ORDER:  # lower orders are not pruned: lookups need every prefix
                is_stored &= (
                    counts.occurrences * np.abs(np.log2(probabilities / lower_order))
                    >= _MIN_GAIN_BITS
                )
            keys.append(hash_ngram(ngrams[is_stored], np.full(1, order)))
            costs.append(compute_cost(probabilities[is_stored]))
    quantized = np.rint(np.concatenate(costs) / LONG_NGRAM_COST_STEP).astype(np.int64)
    values = np.minimum(quantized, (1 << _VALUE_BITS) - 1)
    return dense, build_fingerprint_table(
        np.concatenate(keys), _FINGERPRINT_BITS, values, _VALUE_BITS
    )


def _discount_counts(counts: NgramCounts) -> tuple[Floats, Floats]:
    """Return each n-gram's discounted probability, and its context's backoff weight."""
    discounted = counts.weights - np.where(counts.weights > 2, _DISCOUNT, _RARE_DISCOUNT)
    discounted *= counts.occurrences >= MIN_ACCOUNT_COUNT
    context = np.cumsum(np.diff(counts.ngrams // NGRAM_ALPHABET_SIZE, prepend=-1) > 0) - 1
    totals = counts.context_totals + 1
    return discounted / totals, 1 - np.bincount(context, discounted)[context] / totals


def _count_ngrams(texts: Sequence[str]) -> Iterator[NgramCounts]:
    """Yield each order's counts, the highest first. This sets the build's peak memory."""
    ngrams, occurrences = _count_highest_order(texts)
    weights = occurrences
    for order in range(MAX_NGRAM_ORDER, 0, -1):
        is_stored = occurrences >= MIN_ACCOUNT_COUNT
        # A rare n-gram keeps no weight of its own, and is the suffix of no frequent one.
        yield _select_counts(ngrams, occurrences, weights, is_stored | (order <= NGRAM_ORDER))
        if order > 1:
            is_stored[is_stored] = ~_has_start_boundary(ngrams[is_stored], order - 1)
            weights = np.where(is_stored, np.minimum(weights, _MAX_CONTINUATION_COUNT), weights)
            ngrams %= NGRAM_ALPHABET_SIZE ** (order - 1)
            ngrams, occurrences, weights = _merge_duplicates(ngrams, occurrences, weights)


def _count_highest_order(texts: Sequence[str]) -> tuple[Ints, _Counts]:
    ngrams = np.concatenate(
        [
            encode_ngrams(PackedStrings.from_strings(batch), MAX_NGRAM_ORDER)[0]
            for batch in iter_batches(texts)
        ]
    )
    ngrams.sort()
    starts = find_run_starts(ngrams)
    return ngrams[starts], np.diff(starts, append=len(ngrams)).astype(np.int32)


def _select_counts(
    ngrams: Ints, occurrences: _Counts, weights: _Counts, mask: NDArray[np.bool_]
) -> NgramCounts:
    starts = find_run_starts(ngrams // NGRAM_ALPHABET_SIZE)
    totals = np.add.reduceat(weights, starts, dtype=np.int32)
    context_totals = totals[np.searchsorted(starts, np.flatnonzero(mask), "right") - 1]
    columns = occurrences[mask], weights[mask], context_totals
    return NgramCounts(ngrams[mask], *(column.astype(float) for column in columns))


def _merge_duplicates(
    ngrams: Ints, occurrences: _Counts, weights: _Counts
) -> tuple[Ints, _Counts, _Counts]:
    permutation = np.argsort(ngrams, kind="stable")  # fast, since `ngrams` is a few sorted runs
    ngrams[:] = ngrams[permutation]
    starts = find_run_starts(ngrams)
    return (
        ngrams[starts],
        np.add.reduceat(occurrences[permutation], starts, dtype=np.int32),
        np.add.reduceat(weights[permutation], starts, dtype=np.int32),
    )


def _has_start_boundary(ngrams: Ints, length: int) -> NDArray[np.bool_]:
    """Return whether each n-gram's suffix of `length` symbols starts with the boundary symbol."""
    is_boundary: NDArray[np.bool_] = (
        ngrams // NGRAM_ALPHABET_SIZE ** (length - 1) % NGRAM_ALPHABET_SIZE == NGRAM_BOUNDARY
    )
    return is_boundary & (length > 1)
