"""Derives probabilities and edit costs from a ranked list of popular passwords."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from meter.edits.table import learn_edit_table
from meter.model.costs import compute_cost
from meter.model.file import Arrays

MAX_EDITED_PASSWORDS = 5_000


def compute_rank_probabilities(
    cdf: Callable[[NDArray[np.float64]], NDArray[np.float64]], length: int
) -> NDArray[np.float64]:
    """Assign probabilities to a list without counts: p(r) = cdf(r) - cdf(r - 1).

    Args:
        cdf: Cumulative share of accounts, as a function of rank.
        length: Number of ranks.

    Returns:
        Positive, non-increasing probabilities.
    """
    increments = np.diff(cdf(np.arange(length + 1.0)))
    return np.maximum(np.minimum.accumulate(increments), 1e-18)


def learn_edit_costs(passwords: Sequence[str], popular: Sequence[str]) -> Arrays:
    """Learn how often users insert or delete a character inside a popular password.

    Args:
        passwords: The training passwords.
        popular: Popular passwords, most frequent first.

    Returns:
        The model's "insertion" and "deletion" arrays.
    """
    table = learn_edit_table(passwords, popular[:MAX_EDITED_PASSWORDS])
    return {
        "insertion": compute_cost(table.interior_insert),
        "deletion": compute_cost([table.interior_delete]),
    }
