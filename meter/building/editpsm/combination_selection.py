"""Selects the `Combination` that best ranks held-out passwords."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from meter.editpsm.combination import Combination, compute_rating_cost, is_applicable
from meter.editpsm.rating import Ratings
from pwdist.ranks import weighted_spearman
from pwdist.spectrum import Floats

WEIGHTS = (0.1, 0.25, 0.5)
MIN_SIMILARITIES = (0.95, 0.85, 0.7, 0.5)
PRIOR_WEIGHTS = (0.0, 0.5, 1.0)
FOLD_COUNT = 10
QUANTILES = np.linspace(0.01, 0.99, 50)


def choose_combination(
    ratings: Ratings, mixture_log10: Floats, counts: NDArray[np.int64]
) -> Combination:
    """Return the candidate with the highest gain in weighted Spearman, minus one standard error.

    The margin prevents the selection of a candidate whose gain is only sampling noise.

    Args:
        ratings: The network's ratings of the held-out passwords.
        mixture_log10: The mixture's log10 guesses for them.
        counts: Their account counts, which give the reference ranking and its weights.
    """
    folds = [slice(fold, None, FOLD_COUNT) for fold in range(FOLD_COUNT)]

    def compute_fold_correlations(guesses: Floats) -> Floats:
        return np.nan_to_num([weighted_spearman(-counts[f], guesses[f], counts[f]) for f in folds])

    baseline = compute_fold_correlations(mixture_log10)

    def compute_gain_lower_bound(combination: Combination) -> float:
        gains = compute_fold_correlations(combination.apply(ratings, mixture_log10)) - baseline
        return float(gains.mean() - gains.std(ddof=1) / np.sqrt(FOLD_COUNT))

    return max(_iter_candidates(ratings, mixture_log10), key=compute_gain_lower_bound)


def _iter_candidates(ratings: Ratings, mixture_log10: Floats) -> Iterator[Combination]:
    yield Combination(0, 1, 0, np.zeros(1), np.zeros(1))  # the mixture alone
    for weight, similarity, prior_weight in product(WEIGHTS, MIN_SIMILARITIES, PRIOR_WEIGHTS):
        mask = is_applicable(ratings, similarity)
        if mask.any():
            costs = np.quantile(compute_rating_cost(ratings[mask], prior_weight), QUANTILES)
            guesses = np.quantile(mixture_log10[mask], QUANTILES)
            yield Combination(weight, similarity, prior_weight, costs, guesses)
