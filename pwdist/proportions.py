"""Clopper-Pearson confidence limits for a binomial proportion."""

import numpy as np
from numpy.typing import ArrayLike

from pwdist.errors import require_extra
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.special import betaincinv


def compute_lower_limit(successes: ArrayLike, trials: float, alpha: ArrayLike) -> Floats:
    """Compute the one-sided lower confidence limit.

    Args:
        successes: One or more success counts.
        trials: The number of trials.
        alpha: The maximum probability that the true proportion is below the limit.

    Returns:
        The limit for each success count.
    """
    success_counts = np.asarray(successes, float)
    limit = betaincinv(
        np.maximum(success_counts, 1e-9), trials - success_counts + 1, np.asarray(alpha, float)
    )
    return np.where(success_counts > 0, limit, 0.0)


def compute_upper_limit(successes: ArrayLike, trials: float, alpha: ArrayLike) -> Floats:
    """Compute the one-sided upper confidence limit.

    Args:
        successes: One or more success counts.
        trials: The number of trials.
        alpha: The maximum probability that the true proportion is above the limit.

    Returns:
        The limit for each success count.
    """
    return 1 - compute_lower_limit(trials - np.asarray(successes, float), trials, alpha)
