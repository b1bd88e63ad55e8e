"""Estimators of a law's search point, by KS distance or by likelihood."""

from typing import Literal

import numpy as np

from pwdist.errors import SettingError
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.minimizers import (
    minimize_golden_section,
    minimize_least_squares,
    minimize_max_residual,
)
from pwdist.fitting.spectrum_likelihood import FrequencyClasses
from pwdist.laws import Law
from pwdist.laws.spline import KNOT_SPACING, SPLINE
from pwdist.spectrum import Floats

type Method = Literal["minimax", "golden", "likelihood"]

# The spline's prior: standard deviations of the differences of its log slopes between knots.
_FIRST_DIFFERENCE_STD, _SECOND_DIFFERENCE_STD = 0.2, 0.1
_ANCHOR_RANKS = np.unique(np.round(1.5 ** np.arange(60)))


def estimate_point(
    observed: EmpiricalCdf, law: Law, method: Method = "minimax", start: Floats | None = None
) -> Floats:
    """Find the search point at which a law best fits a corpus.

    Args:
        observed: The corpus's empirical CDF.
        law: The law.
        method: The estimator: "minimax", "golden" or "likelihood".
        start: A point near the optimum, if one is known. The golden method ignores it.

    Returns:
        The optimal point.

    Raises:
        SettingError: `method` is unknown, or is "golden" for the spline.
    """
    if method == "golden":
        return _estimate_by_golden_section(observed, law)
    if start is None:
        start = _find_initial_point(observed, law)
    if method == "likelihood":
        return _estimate_by_likelihood(observed, law, estimate_point(observed, law, start=start))
    if method != "minimax":
        raise SettingError(f"method must be minimax, golden or likelihood, got {method!r}.")
    if law.name == SPLINE:
        point = _estimate_anchored_spline(observed, law, start)
        # The likelihood is unreliable on a spectrum that no law generates, as with duplicated rows.
        if observed.compute_ks_distance_at(law, point) < 0.01 + observed.accounts**-0.5:
            return point
    return minimize_max_residual(
        lambda points: observed.compute_gaps(observed.compute_expected_spectra(law, points)),
        start,
        law.box,
    )


def _compute_one_sided_distances(observed: EmpiricalCdf, law: Law, points: Floats) -> Floats:
    """Return two rows: each point's maximum gap above the data, and its maximum gap below."""
    gaps = observed.compute_gaps(observed.compute_expected_spectra(law, points))
    distances: Floats = gaps.reshape(len(points), 2, -1).max(axis=2).T
    return distances


def _find_initial_point(observed: EmpiricalCdf, law: Law) -> Floats:
    """Try six shapes. For each, bisect for the spread that is as far above the data as below."""
    low, high = np.array(law.box, dtype=float).T
    points = np.linspace(low, high, 13)[1::2]
    points[:, 0], step = (low[0] + high[0]) / 2, (high[0] - low[0]) / 2
    for _ in range(10):
        above, below = _compute_one_sided_distances(observed, law, points)
        step /= 2
        points[:, 0] += np.where(above > below, step, -step)
    best: Floats = points[np.maximum(above, below).argmin()]
    return best


def _estimate_by_golden_section(observed: EmpiricalCdf, law: Law) -> Floats:
    if law.name == SPLINE:
        raise SettingError(
            f"method 'golden' needs a law of one or two parameters, got {law.name!r}."
        )

    def compute_objective(point: Floats) -> float:
        above, below = _compute_one_sided_distances(observed, law, point[np.newaxis])[:, 0]
        tie_breaker = 1e-8 * point[0]  # gives the objective a slope where the distance is flat
        return float(max(above - tie_breaker, below + tie_breaker))

    return minimize_golden_section(compute_objective, law.box)[1]


def _estimate_by_likelihood(observed: EmpiricalCdf, law: Law, start: Floats) -> Floats:
    """Minimise the spectrum's deviance, and for the spline its roughness too."""
    classes = FrequencyClasses(observed)

    def compute_residuals(points: Floats) -> Floats:
        deviances = classes.compute_deviance_residuals(
            observed.compute_expected_spectra(law, points)
        )
        if law.name == SPLINE:
            return np.hstack([deviances, _compute_roughness_penalty(observed, points)])
        return deviances

    return minimize_least_squares(compute_residuals, start, law.box)


def _estimate_anchored_spline(observed: EmpiricalCdf, spline: Law, start: Floats) -> Floats:
    """Minimize the deviance, the roughness and the CDF's error at `_ANCHOR_RANKS`.

    The anchors are needed because the likelihood weights the top password like any other.
    """
    classes = FrequencyClasses(observed)
    ranks = _ANCHOR_RANKS[max(int(observed.count_passwords_at_least(2)), 1) >= _ANCHOR_RANKS]
    cumulative_accounts = observed.get_cumulative_accounts(ranks)

    def compute_residuals(points: Floats) -> Floats:
        expected = observed.compute_expected_spectra(spline, points)
        curves = [
            np.interp(ranks, *curve) for curve in zip(*expected.compute_cdf_vertices(), strict=True)
        ]
        anchor_residuals = (np.array(curves) - cumulative_accounts) / np.sqrt(cumulative_accounts)
        return np.hstack(
            [
                classes.compute_deviance_residuals(expected),
                anchor_residuals,
                _compute_roughness_penalty(observed, points),
            ]
        )

    return minimize_least_squares(compute_residuals, start, spline.box)


def _compute_roughness_penalty(observed: EmpiricalCdf, points: Floats) -> Floats:
    """Return a spline's z-scores under its prior, which determines the unobserved tail."""
    log_slopes = points[:, 1:]
    knots = np.exp(KNOT_SPACING * np.arange(log_slopes.shape[1]))
    # Smooth less where counts exceed 1, or the Monte Carlo test would reject a true spline.
    weights = np.where(knots <= observed.count_passwords_at_least(2), 0.1, 1)
    first_differences, second_differences = (
        np.diff(log_slopes) / _FIRST_DIFFERENCE_STD,
        np.diff(log_slopes, 2) / _SECOND_DIFFERENCE_STD,
    )
    return np.hstack([first_differences * weights[1:], second_differences * weights[1:-1]])
