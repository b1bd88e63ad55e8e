"""The spline law: z = Phi^-1(P) is a monotone quadratic spline in ln r.

Its parameters are `z` at rank 1, and `slope_i`, the slope dz / d ln r at rank 4^i. The slope
changes linearly between those knots and is constant past the last. With equal slopes, it is the
lognormal.
"""

import math
from functools import cache

import numpy as np

from pwdist.errors import require_extra
from pwdist.laws.law import POSITIVE, REAL, Law
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.special import erfcx, ndtr

SPLINE = "spline"
KNOT_SPACING = math.log(4)


def compute_knot_count(accounts: int) -> int:
    """Choose a knot count that spans the ranks for which a corpus has information.

    Args:
        accounts: The account count.

    Returns:
        The knot count.
    """
    return math.ceil(math.log(accounts) / KNOT_SPACING) + 2


@cache
def build_spline_law(knots: int) -> Law:
    """Build the spline law, which is cached.

    Args:
        knots: The knot count, at least 2.

    Returns:
        A law with `knots + 1` parameters.
    """
    return Law(
        SPLINE,
        _evaluate_spline,
        {"z": REAL} | {f"slope_{knot}": POSITIVE for knot in range(knots)},
        [(-2, 7)] + [(-5, 1)] * knots,
        _compute_parameters,
    )


def _evaluate_spline(rank: Floats, _accounts: float, z: Floats, *slopes: Floats) -> Floats:
    position = np.log(rank)[..., np.newaxis] / KNOT_SPACING
    # The fraction of each segment between knots that lies below the rank.
    segment_fractions = np.clip(position - np.arange(len(slopes) - 1), 0, 1)
    # Each slope's weight is the integral of its hat function, with the end hats left open.
    weights = np.concatenate([np.minimum(position, 0), segment_fractions**2 / 2], axis=-1)
    weights[..., :-1] += segment_fractions - segment_fractions**2 / 2
    weights[..., -1:] += np.maximum(position - (len(slopes) - 1), 0)
    slope_integral: Floats = np.einsum("...k,...k", weights, np.stack(slopes, axis=-1))
    return ndtr(z + KNOT_SPACING * slope_integral)


def _compute_parameters(spread: Floats, *log_slopes: Floats) -> list[Floats]:
    """Cap each slope so that, at every point of the search, p_r never rises with r.

    The density is phi(z) s / r for a slope s, so it falls wherever s' <= s (1 + z s). Over a
    segment that bound is smallest at one of the two ends, with z taken at the start.
    """
    z = -spread
    # At this slope, the density at rank 1 equals the probability of rank 1.
    slope = _compute_soft_minimum(
        np.exp(log_slopes[0]), math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))
    )
    parameters = [z, slope]
    for requested_slope in np.exp(log_slopes[1:]):
        quadratic_term = KNOT_SPACING * np.maximum(-z, 1e-9)
        start_bound = slope * (1 + KNOT_SPACING - quadratic_term * slope)
        linear_term = KNOT_SPACING - 1
        end_bound = (linear_term + np.sqrt(linear_term**2 + 4 * quadratic_term * slope)) / (
            2 * quadratic_term
        )
        next_slope = _compute_soft_minimum(requested_slope, np.minimum(start_bound, end_bound))
        z, slope = z + KNOT_SPACING * (slope + next_slope) / 2, next_slope
        parameters.append(slope)
    return parameters


def _compute_soft_minimum(slope: Floats, cap: Floats) -> Floats:
    """Return a smooth minimum, because the optimizer stalls at a non-differentiable one."""
    return slope / (1 + (slope / cap) ** 8) ** (1 / 8)
