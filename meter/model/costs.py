"""Fixed-point costs: cost = round(-log2(probability) * BIT)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

BIT = 32
MAX_COST = 64 * BIT - 1  # of one table entry
NGRAM_COST_STEP = 4  # quantization step of the dense n-gram table, which has one byte per entry
MILLI = 1000  # a guess number is stored as the integer log10(guesses) * MILLI


def compute_cost(probability: ArrayLike) -> NDArray[np.int64]:
    """Convert probabilities to costs.

    Args:
        probability: A scalar or an array.

    Returns:
        Costs, clipped to [0, MAX_COST].
    """
    bits = -np.log2(np.clip(np.asarray(probability, float), 2.0 ** (-MAX_COST / BIT), 1))
    costs: NDArray[np.int64] = np.rint(bits * BIT).astype(np.int64)
    return costs


def compute_probability(cost: ArrayLike) -> NDArray[np.float64]:
    """Convert costs to probabilities.

    Args:
        cost: A scalar or an array.

    Returns:
        2 ** (-cost / BIT).
    """
    return np.exp2(-np.asarray(cost, np.float64) / BIT)
