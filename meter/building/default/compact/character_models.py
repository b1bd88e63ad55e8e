"""Reduces the order and the precision of the character models."""

from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY
from meter.model.costs import BIT, NGRAM_COST_STEP, compute_cost, compute_probability
from meter.model.schema import NGRAM_ORDER
from pwdist.spectrum import Floats, Ints

_MAX_SIMULATED_LENGTH = 32
_NGRAM_STEP = BIT // 2


def round_up(costs: NDArray[np.integer], step: int) -> Ints:
    """Quantize costs, without making any string likelier than the default model does.

    Args:
        costs: The costs.
        step: The quantization step.

    Returns:
        The least multiple of `step` at or above each cost.
    """
    rounded: Ints = -(-costs.astype(np.int64) // step) * step
    return rounded


def compute_ngram_counts(grams: NDArray[np.uint8]) -> Floats:
    """Compute how often each n-gram occurs in a password that the n-gram model generates.

    Args:
        grams: A model's dense table of n-gram costs.

    Returns:
        The expected counts, indexed as `grams`.
    """
    size = NGRAM_ALPHABET_SIZE
    probabilities = compute_probability(grams * float(NGRAM_COST_STEP)).reshape(size, -1, size)
    contexts = np.zeros(probabilities.shape[:2])
    contexts[-1, -1] = 1  # all boundaries
    context_counts = np.zeros_like(contexts)
    for _ in range(_MAX_SIMULATED_LENGTH):
        context_counts += contexts
        successors = np.einsum("ij,ijk->jk", contexts, probabilities)
        successors[:, NGRAM_BOUNDARY] = 0
        contexts = successors.reshape(size, -1)
    counts: Floats = (context_counts[..., None] * probabilities).ravel()
    return counts


def reduce_ngram_order(counts: Floats, order: int, letter_penalty: int) -> Ints:
    """Marginalize the dense n-grams over their earliest symbols.

    Args:
        counts: The result of `compute_ngram_counts`.
        order: The new order, from 1 to `NGRAM_ORDER`.
        letter_penalty: A cost to add to each letter. `SubstitutionDecoder` then leaves more
            look-alikes as typed, and so finds fewer readings that the default model does not try.

    Returns:
        One period of a "grams" table.
    """
    size = NGRAM_ALPHABET_SIZE
    marginal = counts.reshape(size ** (NGRAM_ORDER - order), -1, size).sum(axis=0)
    totals = marginal.sum(axis=1, keepdims=True)
    costs = compute_cost(np.divide(marginal, totals, out=np.zeros_like(marginal), where=totals > 0))
    costs[:, : len(ascii_lowercase)] += letter_penalty
    quantized: Ints = np.minimum(round_up(costs.ravel(), _NGRAM_STEP) // NGRAM_COST_STEP, 255)
    return quantized
