"""Table-based logarithms, so that plain Python and native code give identical results."""

import numpy as np

from meter.model.costs import BIT, MILLI
from meter.native.records import as_buffer

INFINITE_COST = 1 << 40  # the cost of probability 0
MICRO_DECADES_PER_BIT = 301_029

_MAX_ARGUMENT = 4096
_MAX_DIFFERENCE = 8 * BIT
_LOGS = np.log2(np.maximum(np.arange(_MAX_ARGUMENT + 1), 1)) * BIT
_CORRECTIONS = np.log2(1 + np.exp2(-np.arange(_MAX_DIFFERENCE) / BIT)) * BIT


class LogTable:
    """Kernel class for fixed-point logarithms.

    log2[n] = floor(log2(n) * BIT)
    log2_factorial[n] = floor(log2(n!) * BIT)
    """

    def __init__(self) -> None:
        # Rounded down, so that an upper bound is never overestimated.
        self.log2 = as_buffer(_LOGS.astype(np.int16))
        self.log2_factorial = as_buffer(np.cumsum(_LOGS).astype(np.int32))
        self.corrections = as_buffer(np.rint(_CORRECTIONS).astype(np.int16))

    def compute_binomial_cost(self, n: int, k: int) -> int:
        """Compute the cost of choosing a subset.

        Args:
            n: Size of the set.
            k: Size of the subset.

        Returns:
            log2(C(n, k)) * BIT.
        """
        return max(self.log2_factorial[n] - self.log2_factorial[k] - self.log2_factorial[n - k], 0)

    def add_probabilities(self, first_cost: int, second_cost: int) -> int:
        """Add two probabilities that are given as costs.

        Args:
            first_cost: Cost of one probability.
            second_cost: Cost of the other.

        Returns:
            The cost of their sum, at least 0.
        """
        difference = abs(first_cost - second_cost)
        return max(
            min(first_cost, second_cost)
            - (self.corrections[difference] if difference < _MAX_DIFFERENCE else 0),
            0,
        )


def convert_to_guesses(cost: int) -> int:
    """Convert the size of a search to the unit of guess numbers.

    Args:
        cost: log2(size) * BIT.

    Returns:
        log10(size) * MILLI.
    """
    return cost * MICRO_DECADES_PER_BIT // (BIT * MILLI)
