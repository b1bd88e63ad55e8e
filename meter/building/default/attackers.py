"""Builds the curves of the attackers other than the general one, from the tuned parameters."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from meter.building import curves
from meter.building.tuning import Tuning
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.schema import CURVE_SIZE
from pwdist.spectrum import Floats

_MAX_RANK_LOG10, _RANK_STEPS = 12, 1200


def build_attacker_tables(tuning: Tuning, cdf: Callable[[Floats], Floats]) -> Arrays:
    """Build the shared tables that depend on the tuning.

    Args:
        tuning: The tuned parameters.
        cdf: The law of a typical site: the share of accounts within each rank.

    Returns:
        The "attacker_curves" and "sentence_costs" tables.
    """
    attacker_curves = [
        _build_curve(np.array(shares), tuning["calibration"])
        for shares in tuning["attacker_shares"]
    ]
    return {
        "attacker_curves": np.concatenate(attacker_curves).astype(np.int32),
        "sentence_costs": _build_sentence_costs(cdf, **tuning["sentence_bits"]),
    }


def _build_curve(shares: Floats, calibration: list[list[float]]) -> NDArray[np.int64]:
    """Count the attacker's candidates by cost. They follow the popular passwords."""
    total_share = shares.sum()
    candidates = curves.estimate_guesses_by_cost(shares / total_share, np.zeros(0, np.int64))
    return curves.calibrate_guesses(curves.POPULAR_COUNT + total_share * candidates, calibration)


def _build_sentence_costs(
    cdf: Callable[[Floats], Floats], mean: float, deviation: float
) -> NDArray[np.int32]:
    """Match the quantiles of published phrases' costs to those of the law.

    People's phrases follow the same law as their passwords. So an attacker who tries published
    phrases in the word model's order reaches the share S of them at the rank r where cdf(r) = S,
    and the law gives that rank its probability. S comes from a normal distribution of the costs.

    Beyond the median, the word model no longer tells a published phrase from a new sentence. The
    attacker then has to enumerate it, so each further bit doubles the guess number.
    """
    bits = np.arange(CURVE_SIZE) / BIT
    ranks = np.logspace(0, _MAX_RANK_LOG10, _RANK_STEPS)
    shares = cdf(ranks)
    rank_bits = -np.log2(np.diff(shares) / np.diff(ranks))
    matched = np.interp(ndtr((np.minimum(bits, mean) - mean) / deviation), shares[1:], rank_bits)
    piece_bits = np.minimum(bits, matched + np.maximum(bits - mean, 0))
    table: NDArray[np.int32] = np.rint(piece_bits * BIT).astype(np.int32)
    return table
