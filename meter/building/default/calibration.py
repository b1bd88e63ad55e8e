"""Calibrates the default model on passwords whose measured guess numbers are known.

scripts/tune_default.py stores the result, and the accuracy benchmark cross-validates it.
"""

from collections.abc import Sequence

import numpy as np

from meter.building.curves import POPULAR_COUNT
from meter.model.costs import MILLI
from meter.model.file import Arrays
from meter.scoring.engine import Engine
from pwdist.spectrum import Floats

IDENTITY = [[0.0, 0.0], [1.0, 1.0]]
"""The knots that leave estimates as they are."""

FALSE_ACCEPT_RATE = 0.018
"""Of the passwords that the real attacks found within the threshold, the share rated above it."""

_THRESHOLD_LOG10 = 8  # the default policy's


def estimate_guesses(arrays: Arrays, passwords: Sequence[str]) -> Floats:
    """Score passwords for `fit_calibration`.

    Args:
        arrays: A model that was built with the `IDENTITY` calibration, and its shared tables.
        passwords: Normalized passwords.

    Returns:
        log10 of each password's least guess number among the attackers, with no upper bound.
    """
    estimates: Floats = Engine(arrays).score_batch(passwords)["estimate"] / MILLI
    return estimates


def fit_calibration(estimated_log10: Floats, measured_log10: Floats) -> list[list[float]]:
    """Fit the knots of the curve from estimated to measured guess numbers.

    The popular passwords' ranks are exact, so the curve starts as the identity. It then falls
    behind the estimates, until the default policy's threshold has `FALSE_ACCEPT_RATE`, and keeps
    that distance. It absorbs the constant factor for running several attackers in turn.

    Args:
        estimated_log10: log10 of each password's guess number under an uncalibrated model.
        measured_log10: log10 of the guesses that real attacks took.

    Returns:
        The knots, as [estimated, measured] pairs, for `calibrate_guesses`.
    """
    popular_log10 = np.log10(POPULAR_COUNT)
    weak_estimates = estimated_log10[measured_log10 <= _THRESHOLD_LOG10]
    threshold_knot = np.quantile(weak_estimates, 1 - FALSE_ACCEPT_RATE), _THRESHOLD_LOG10
    knots = [(0, 0), (popular_log10, popular_log10), threshold_knot]
    rounded: list[list[float]] = np.round(knots, 3).tolist()
    return rounded
