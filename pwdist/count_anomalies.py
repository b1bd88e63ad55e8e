"""Tests of a spectrum's shape: for duplicated rows, and for numbers that are not counts.

If accounts choose passwords independently, from any distribution, the number `m[c]` of passwords
with count `c` is a mixture of Poisson laws. Then `c! m[c]` is log-convex:

    m[c]^2 <= (c + 1) / c * m[c - 1] * m[c + 1]

Duplication moves the many single-account passwords to the count of their copies, which violates
that inequality there. So does the cut of a top-N list, but only beside its lowest count.
"""

import math

import numpy as np

from pwdist.errors import CorpusError
from pwdist.spectrum import Floats, Ints, Spectrum

_MIN_PASSWORD_COUNT = 20
_MIN_DEVIANCE = 16  # at count 2: four standard errors
_MIN_PEAK_SHARE = 0.01  # of distinct passwords, above what the inequality allows
# `m[c]` falls as a power of `c`. From count 2 on, large samples of real sites have the slope of an
# exponent up to 4.1, and the curvature of an exponent up to 6.3.
_MAX_SLOPE_EXPONENT, _MAX_CURVATURE_EXPONENT = 4.5, 6.5

# Of the rarest three quarters of a list's passwords, the share in the lower half of their counts.
_DECREASING_SHARE, _UNIFORM_SHARE = 0.72, 0.58
_MIN_UNIFORM_MEDIAN = 8
_BIN_COUNT = 8
# The sparsest bin of those counts, relative to a uniform distribution's.
_SPARSE_BIN, _UNIFORM_BIN = 0.6, 0.9


def find_common_factor(spectrum: Spectrum) -> int:
    """Find the factor by which every count was multiplied.

    Args:
        spectrum: The corpus's spectrum.

    Returns:
        The counts' greatest common divisor, or 1 if they are too few to rule out chance.
    """
    if spectrum.distinct < _MIN_PASSWORD_COUNT:
        return 1
    return int(np.gcd.reduce(spectrum.frequencies))


def remove_common_factor(spectrum: Spectrum) -> Spectrum:
    """Divide the counts by `find_common_factor`.

    Args:
        spectrum: The corpus's spectrum.

    Returns:
        The reduced spectrum.
    """
    return Spectrum(spectrum.frequencies // find_common_factor(spectrum), spectrum.multiplicities)


def find_peaks(
    spectrum: Spectrum, *, min_share: float = _MIN_PEAK_SHARE, assume_uncut: bool = False
) -> Ints:
    """Return the counts that more passwords have than independent accounts can explain.

    Args:
        spectrum: A whole corpus's spectrum, or a top-N list's.
        min_share: The least excess at a count, as a share of the distinct passwords.
        assume_uncut: Include the peaks that a top-N cut could explain.

    Returns:
        The counts, those with the most passwords first.
    """
    if spectrum.distinct < _MIN_PASSWORD_COUNT:
        return np.zeros(0, np.int64)
    min_excess = min_share * spectrum.distinct
    counts = spectrum.frequencies[
        (spectrum.frequencies > 1) & (spectrum.multiplicities >= min_excess)
    ]
    if not len(counts):
        return counts
    rows = np.array(
        [[spectrum.count_with_frequency(count + step) for step in range(-1, 4)] for count in counts]
    )
    previous, current, following = rows.T[:3].astype(float)
    higher = rows[:, 3:].max(axis=1)
    step = 1 + 1 / counts
    is_peak = current - np.sqrt(step * previous * following) >= min_excess
    # Every count is tested, so each gets a share of the false positive rate that falls as 1/c^3.
    min_deviance = _MIN_DEVIANCE + 6 * np.log(counts / 2)
    is_peak &= _compute_deviance(rows[:, :3], [-1, 2, -1], step) > min_deviance

    # A top-N cut may have removed passwords at `count - 1`, so the higher counts must agree.
    is_beside_cut = counts - 1 <= spectrum.frequencies[-1]
    is_steep = _compute_deviance(rows[:, 1:3], [1, -1], step**_MAX_SLOPE_EXPONENT) > min_deviance
    # The tail of a single Poisson law is steep too, but it keeps falling ever faster.
    is_convex = current * (higher + 1) > following**2
    max_curvature = (1 + 1 / (counts * (counts + 2.0))) ** _MAX_CURVATURE_EXPONENT
    is_curved = _compute_deviance(rows[:, 1:4], [1, -2, 1], max_curvature) > min_deviance
    is_peak &= assume_uncut | ~is_beside_cut | is_curved | (is_steep & is_convex)
    peaks: Ints = counts[is_peak][np.argsort(-current[is_peak], kind="stable")]
    return peaks


def _compute_deviance(observed: Ints, exponents: list[int], bound: Floats) -> Floats:
    """Return each row's least Poisson deviance from means with `prod(mean**exponents) <= bound`.

    On the bound, the likeliest means are `observed - multiplier * exponents`.
    """
    powers = np.array(exponents, float)
    observed_floats = observed + 1e-9
    low = np.zeros(len(observed))
    high = (observed_floats[:, powers > 0] / powers[powers > 0]).min(axis=1)
    for _ in range(40):
        multiplier = (low + high) / 2
        means = observed_floats - np.outer(multiplier, powers)
        is_above = np.log(means) @ powers > np.log(bound)
        low, high = np.where(is_above, multiplier, low), np.where(is_above, high, multiplier)
    terms = observed_floats * np.log(observed_floats / means) + means - observed_floats
    deviances: Floats = 2 * terms.sum(axis=1)
    return deviances


def require_counts(spectrum: Spectrum) -> None:
    """Refuse numbers that are distributed uniformly, as ids, row numbers and years are.

    Counts of a small set of passwords, such as PINs, don't become sparser either once most of the
    set is in use. But they have a mode, with few passwords at one end of their range.

    Args:
        spectrum: The spectrum of the numbers that were read as counts.

    Raises:
        CorpusError: The numbers are not counts.
    """
    distinct = spectrum.distinct
    if distinct < _MIN_PASSWORD_COUNT:
        return
    lowest, median, upper = spectrum.get_count_at_rank(
        [distinct, distinct // 2, distinct // 4]
    ).tolist()
    value_count = np.count_nonzero(spectrum.frequencies <= upper)
    if median < _MIN_UNIFORM_MEDIAN or value_count < _BIN_COUNT:
        return
    edges = np.linspace(lowest - 0.5, upper + 0.5, _BIN_COUNT + 1)
    bins = np.diff([_count_passwords_below(spectrum, edge) for edge in edges])
    lower_half, total = bins[: _BIN_COUNT // 2].sum(), bins.sum()
    if lower_half > _UNIFORM_SHARE * total or not _is_below(lower_half, total, _DECREASING_SHARE):
        return
    end_bin, mean_bin = min(bins[0], bins[-1]), total / _BIN_COUNT
    has_mode = end_bin < _SPARSE_BIN * mean_bin or _is_below(
        end_bin, total, _UNIFORM_BIN / _BIN_COUNT
    )
    has_gap = _is_below(bins.min(), total, _SPARSE_BIN / _BIN_COUNT)  # as between multiplicities
    if median >= distinct or not (has_mode or has_gap):
        raise CorpusError(
            f"The numbers are not counts: they are spread evenly from {lowest:,} to {upper:,} and "
            "beyond, as ids, row numbers or years are. Name the count column with --count-column, "
            "or give --count-column none if each row is one account."
        )


def _count_passwords_below(spectrum: Spectrum, edge: float) -> float:
    """Treat a count of 7 as the interval from 6.5 to 7.5, so that `edge` can divide a row."""
    shares = np.clip(edge - spectrum.frequencies + 0.5, 0, 1)
    return float(shares @ spectrum.multiplicities)


def _is_below(successes: float, trials: float, probability: float) -> bool:
    """Return whether `successes` is three standard errors under its binomial mean."""
    error = math.sqrt(trials * probability * (1 - probability))
    return successes < trials * probability - 3 * error
