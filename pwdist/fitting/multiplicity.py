"""Fits a model of duplicated rows to a spectrum, to find the largest multiplicity.

`t[k]` passwords have `k` real accounts, and a share `q[j]` of the data is present `j` times. With
`Q(z) = sum(q[j] z^j)`, the generating function of the observed spectrum is

    sum(t[k] Q(z)^k)    if rows are duplicated independently, and
    sum(t[k] Q(z^k))    if whole passwords' counts are multiplied.

`log t` is piecewise linear in `log k`, with a prior on each slope. The model is what separates a
multiplicity of 4 from the peak at 4 that doubled two-account passwords make.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from pwdist.fitting.minimizers import minimize_least_squares
from pwdist.spectrum import Floats, Ints, Spectrum

type Mechanism = Callable[[Floats, Floats, Ints], Floats]

_KNOTS = (1, 2, 3, 5, 12, np.inf)
# The exponent of `t` between those knots: its mean and spread over real sites.
_SLOPE_MEANS = np.array([3.7, 3.2, 2.7, 2.2, 2.0])
_SLOPE_DEVIATIONS = np.array([0.6, 0.7, 0.5, 0.4, 0.3])
_MODEL_ERROR = 0.03  # relative, in each `m[c]`: a large corpus would otherwise reject any model
_PENALTY = 3  # in deviance, for each multiplicity that a model allows and each count it ignores
_SMALL_MULTIPLICITIES = np.arange(1, 9)
_MAX_MODELLED_MULTIPLICITY = 64
_MAX_PEAK_COUNT = 3
# Passwords of 2 to 8 accounts make lower peaks, at those multiples of a multiplicity.
_MAX_HARMONIC_HEIGHT, _MAX_HARMONIC_ORDER = 0.2, 8
_MAX_MULTIPLE_RISE = 1.5
_MIN_ADVANTAGE = 10  # in penalised deviance, of duplication over a top-N cut
_MAX_EXCESS_DEVIANCE = 40  # over the number of counts: past it, the model describes no such site


def estimate_max_multiplicity(spectrum: Spectrum, peaks: Ints) -> int:
    """Return the largest multiplicity in the best model of a spectrum that has duplicated rows.

    Args:
        spectrum: The observed spectrum.
        peaks: Its counts that have an excess of passwords, the highest peak first.

    Returns:
        The estimated maximum number of rows per account.
    """
    multiplicity = int(peaks[0])
    heights = np.array([spectrum.count_with_frequency(count) for count in peaks])
    is_modelled = peaks <= _MAX_MODELLED_MULTIPLICITY
    if is_modelled[0]:
        # Multiplied counts leave a peak at every multiple, each about as high as the one before.
        earlier = np.array([spectrum.count_with_frequency(count) for count in peaks - multiplicity])
        is_multiple = (peaks % multiplicity == 0) & (heights <= _MAX_MULTIPLE_RISE * earlier)
        is_large = is_modelled & ~is_multiple & (peaks > _SMALL_MULTIPLICITIES[-1])
        large = peaks[is_large][:_MAX_PEAK_COUNT]
        candidates = np.union1d(_SMALL_MULTIPLICITIES, large)
        lowest, observed = (
            int(spectrum.frequencies[-1]),
            _tabulate_multiplicities(spectrum, candidates),
        )
        cuts = (0, lowest) if lowest > 1 else (0,)
        _, multiplicity = min(_select_model(observed, candidates, cut) for cut in cuts)
    # Past the model's range a peak is a multiplicity, unless shared passwords could have made it.
    is_harmonic = (heights < _MAX_HARMONIC_HEIGHT * heights[0]) & (
        peaks <= _MAX_HARMONIC_ORDER * multiplicity
    )
    return int(peaks[~is_modelled & ~is_harmonic].max(initial=multiplicity))


def is_duplicated_rather_than_truncated(spectrum: Spectrum) -> bool:
    """Distinguish duplicated rows from truncation at count 1, by a likelihood ratio.

    A top-N list that ends among the single-account passwords also has a peak at count 2, but its
    higher counts differ.

    Args:
        spectrum: A spectrum with a peak at count 2.

    Returns:
        Whether duplication explains the peak significantly better.
    """
    observed = _tabulate_multiplicities(spectrum, _SMALL_MULTIPLICITIES)
    duplicated, _ = _select_model(observed, _SMALL_MULTIPLICITIES[:4], cut=0)
    cut = _fit_deviance(observed, _SMALL_MULTIPLICITIES[:1], _multiply_counts, cut=1)
    return duplicated < len(observed) + _MAX_EXCESS_DEVIANCE and cut - duplicated > _MIN_ADVANTAGE


def _tabulate_multiplicities(spectrum: Spectrum, candidates: Ints) -> Floats:
    """Return `m[c]` from count 1 to the counts of three-account passwords under `candidates`."""
    max_count = min(spectrum.frequencies[-1], _MAX_MODELLED_MULTIPLICITY) + 3 * candidates[-1]
    return np.array(
        [spectrum.count_with_frequency(count) for count in range(1, max_count + 1)], float
    )


def _select_model(observed: Floats, candidates: Ints, cut: int) -> tuple[float, int]:
    """Return the least penalised deviance, and the largest multiplicity of that model."""
    return min(
        (
            _fit_deviance(observed, candidates[:size], mechanism, cut) + _PENALTY * (size + cut),
            int(candidates[size - 1]),
        )
        for mechanism in (_duplicate_rows, _multiply_counts)
        for size in range(2, len(candidates) + 1)
    )


def _fit_deviance(observed: Floats, multiplicities: Ints, mechanism: Mechanism, cut: int) -> float:
    """Return the least deviance of a model from `observed`, which is `m[c]` from count 1.

    A top-N list may lack passwords with counts up to `cut`, so those entries are lower bounds.
    """
    counts = np.arange(1, len(observed) + 1)
    basis = np.log([np.clip(counts, start, end) / start for start, end in pairwise(_KNOTS)])
    weights = 2 / np.sqrt(1 + _MODEL_ERROR**2 * observed)
    max_residuals = np.where(counts <= cut, 0, np.inf)

    def compute_residuals(points: Floats) -> Floats:
        log_singletons, slopes, roots = np.split(points, [1, len(_KNOTS)], axis=1)
        real = np.exp(log_singletons - slopes @ basis)
        norms = (roots**2).sum(axis=1, keepdims=True)
        expected = mechanism(real, roots**2 / norms, multiplicities)
        errors = weights * (np.sqrt(expected + 0.375) - np.sqrt(observed + 0.375))  # Anscombe's
        prior = (slopes - _SLOPE_MEANS) / _SLOPE_DEVIATIONS
        return np.hstack([np.minimum(errors, max_residuals), prior, norms - 1])

    shares = observed[multiplicities - 1] + 1
    start = np.array([np.log(observed.sum()), *_SLOPE_MEANS, *np.sqrt(shares / shares.sum())])
    box = [(0, 40), *[(0, 10)] * len(_SLOPE_MEANS), *[(1e-4, 2)] * len(multiplicities)]
    point = minimize_least_squares(compute_residuals, start, box)
    return float((compute_residuals(point[np.newaxis]) ** 2).sum())


def _duplicate_rows(real: Floats, shares: Floats, multiplicities: Ints) -> Floats:
    """Return the expected spectra, from count 1, if each row draws its own multiplicity."""
    max_count = real.shape[1]
    # Evaluate inside the unit circle, so that the higher counts don't alias onto these.
    length = 4 * max_count
    radius = 1e-12 ** (1 / length)
    z = radius * np.exp(-2j * np.pi * np.arange(length // 2 + 1) / length)
    per_account = shares @ z ** multiplicities[:, np.newaxis]
    values = np.zeros_like(per_account)
    for password_counts in real.T[::-1]:
        values = (values + password_counts[:, np.newaxis]) * per_account
    expected = np.fft.irfft(values, length)[:, 1 : max_count + 1]
    spectra: Floats = np.maximum(expected / radius ** np.arange(1, max_count + 1), 0)
    return spectra


def _multiply_counts(real: Floats, shares: Floats, multiplicities: Ints) -> Floats:
    """Return the expected spectra, from count 1, if each password draws one multiplicity."""
    expected = np.zeros_like(real)
    for multiplicity, share in zip(multiplicities, shares.T, strict=True):
        multiples = expected[:, multiplicity - 1 :: multiplicity]
        multiples += share[:, np.newaxis] * real[:, : multiples.shape[1]]
    return expected
