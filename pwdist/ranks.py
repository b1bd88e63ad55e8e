"""Rank statistics: weighted Spearman for accuracy, and AUC for privacy."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pwdist.errors import SettingError
from pwdist.spectrum import Floats


def weighted_spearman(a: ArrayLike, b: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Compute the weighted Pearson correlation of the weighted ranks of two samples.

    Args:
        a: The first sample.
        b: The second sample, paired with `a`.
        weights: A positive weight for each pair. By default, 1.

    Returns:
        The correlation, or NaN if either sample is empty or constant.

    Raises:
        SettingError: The lengths differ, a value is NaN, or a weight is not positive and finite.
    """
    first, second = _as_vector(a), _as_vector(b)
    mass = np.ones(len(first)) if weights is None else _as_vector(weights)
    if not len(first) == len(second) == len(mass):
        raise SettingError(
            "a, b and weights must be equally long, "
            f"got lengths {len(first)}, {len(second)} and {len(mass)}."
        )
    if not np.all(np.isfinite(mass) & (mass > 0)):
        raise SettingError(
            f"weights must be positive and finite, got {mass.min()} to {mass.max()}."
        )
    if len(first) == 0 or first.min() == first.max() or second.min() == second.max():
        return math.nan
    # Weighted ranks always average half the total weight.
    x = _compute_weighted_ranks(first, mass) - mass.sum() / 2
    y = _compute_weighted_ranks(second, mass) - mass.sum() / 2
    return float((mass * x) @ y / math.sqrt(((mass * x) @ x) * ((mass * y) @ y)))


def auc(positives: ArrayLike, negatives: ArrayLike) -> float:
    """Compute the area under the ROC curve.

    Args:
        positives: The scores of the positive class.
        negatives: The scores of the negative class.

    Returns:
        The probability that a positive scores above a negative, with ties counted as half.

    Raises:
        SettingError: An argument is empty, is not one-dimensional, or contains NaN.
    """
    positive_scores, negative_scores = _as_vector(positives), _as_vector(negatives)
    if len(positive_scores) == 0 or len(negative_scores) == 0:
        raise SettingError(
            "AUC needs at least one positive and one negative, "
            f"got {len(positive_scores)} and {len(negative_scores)}."
        )
    scores = np.concatenate([positive_scores, negative_scores])
    ranks = _compute_weighted_ranks(scores, np.ones(len(scores)))[: len(positive_scores)]
    # The positives' ranks among themselves add up to n^2 / 2; the rest comes from negatives.
    return float(
        (ranks.sum() - len(positive_scores) ** 2 / 2)
        / (len(positive_scores) * len(negative_scores))
    )


def _compute_weighted_ranks(values: Floats, weights: Floats) -> Floats:
    """Rank a value by the weight below it plus half the weight tied with it."""
    _, group = np.unique(values, return_inverse=True)
    group_weights = np.bincount(group, weights)
    return (np.cumsum(group_weights) - group_weights / 2)[group]


def _as_vector(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != 1 or np.isnan(array).any():
        raise SettingError(
            "Values to rank must be a flat list of numbers, without NaN, "
            f"got shape {array.shape} with {np.isnan(array).sum()} NaN."
        )
    return array
