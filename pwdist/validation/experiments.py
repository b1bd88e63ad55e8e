"""The paper's experiments on the corpus size and deviation at which a law is rejected."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np

from pwdist.distribution import Distribution
from pwdist.errors import FitError, require_extra
from pwdist.expectation import get_rank_bins
from pwdist.fitting import fits
from pwdist.fitting.checks import get_unfittable_reason
from pwdist.fitting.coverage import is_top_list
from pwdist.fitting.duplication import Duplication
from pwdist.fitting.fits import Fit
from pwdist.spectrum import Counted, Floats, Seed, Spectrum
from pwdist.validation.deviations import (
    MAX_DEVIATED_RANK,
    AlignedSpectra,
    IntervalDeviation,
    PointDeviation,
    compute_absolute_factors,
    compute_interval_deviations,
    compute_point_deviations,
)
from pwdist.validation.monte_carlo import compute_mean_pvalue, run_monte_carlo_test
from pwdist.validation.replicates import refit_replicate, run_replicates

with require_extra("full"):
    from scipy.special import ndtri

SIZES = (10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000)
_ABSOLUTE_TRIALS = tuple(product((1, 10, MAX_DEVIATED_RANK), (0.01, 0.05, 0.1, 0.25, 0.5)))
_RELATIVE_TRIALS = tuple(
    product((1, 10, MAX_DEVIATED_RANK, None), (0.01, 0.05, 0.1, 0.25, 0.5, 1.0))
)


@dataclass(frozen=True)
class SizeTrial:
    """The Monte Carlo test on a subsample, drawn without replacement.

    Attributes:
        accounts: The subsample's size.
        ks: Its KS distance from its own fit.
        pvalue: The test's p-value.
        null_min: The smallest KS distance of a replicate.
        null_max: The largest.
        bound: Theorem 1's bound on `null_max`.
    """

    accounts: int
    ks: float
    pvalue: float
    null_min: float
    null_max: float
    bound: float


@dataclass(frozen=True)
class DeviationTrial:
    """Algorithm 2: the Monte Carlo test on synthetic corpora that deviate from the law.

    Attributes:
        top: The number of top ranks modified, or None for all.
        degree: The magnitude of the deviation.
        ks: The mean KS distance.
        pvalue: The mean p-value.
    """

    top: int | None
    degree: float
    ks: float
    pvalue: float


@dataclass(frozen=True)
class Sensitivity:
    """The result of `sensitivity`.

    Attributes:
        law: The law's name.
        sizes: The test at each subsample size. The last is the whole corpus.
        points: The deviation at each top rank.
        intervals: The deviation of each run of ranks with one sign.
        absolute: The trials with counts scaled as in Equation 8.
        relative: The trials with counts interpolated as in Equation 9.
        duplication: The corpus's duplicated rows.
    """

    law: str
    sizes: list[SizeTrial]
    points: list[PointDeviation]
    intervals: list[IntervalDeviation]
    absolute: list[DeviationTrial]
    relative: list[DeviationTrial]
    duplication: Duplication

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON-serializable values."""
        return asdict(self)


def sensitivity(
    corpus: Counted,
    law: str = "cdf-zipf",
    *,
    sizes: Sequence[int] | None = None,
    replicates: int = 200,
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Sensitivity:
    """Run the subsample and deviation experiments on the Monte Carlo test.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        law: A name from `LAWS`.
        sizes: Subsample sizes. By default, those of `SIZES` that can be drawn and fitted.
        replicates: The number of synthetic corpora to draw and refit.
        rng: A seed or a random generator.
        threads: The worker thread count. It does not affect the result.
        progress: Show a progress bar on a terminal.

    Returns:
        The results of both experiments.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus is a top-N list, or it or a requested subsample cannot be fitted.
        SettingError: `law`, `sizes`, `replicates` or `threads` is invalid.
    """
    generator, real = np.random.default_rng(rng), corpus.spectrum
    if is_top_list(real):
        raise FitError("This looks like a top-N list, and the experiments need a whole corpus.")
    full_fit = fits.fit(real, law)
    requested_sizes = [size for size in SIZES if size < real.accounts] if sizes is None else sizes
    samples = [
        real.subsample(size, rng=generator)
        for size in sorted(set(requested_sizes) - {real.accounts})
    ]
    # Skip a default size that cannot be fitted, but raise for a requested one.
    for part in samples:
        if sizes is not None and (cause := get_unfittable_reason(part)):
            raise FitError(
                f"sizes: a subsample of {part.accounts:,} accounts cannot be fitted, so use a "
                f"larger size. {cause}"
            )
    subsample_fits = [fits.fit(part, law) for part in samples if not get_unfittable_reason(part)]
    options: dict[str, Any] = {"rng": generator, "threads": threads, "progress": progress}
    tests = [
        run_monte_carlo_test(fit, replicates, **options) for fit in (*subsample_fits, full_fit)
    ]
    size_trials = [
        SizeTrial(
            test.fit.accounts,
            test.statistic,
            test.pvalue,
            float(test.null_distribution.min()),
            float(test.null_distribution.max()),
            compute_noise_bound(test.fit),
        )
        for test in tests
    ]
    points = compute_point_deviations(full_fit)
    distances = _compute_deviated_distances(full_fit, points, replicates, options)
    trials = [
        DeviationTrial(
            top, degree, float(ks.mean()), compute_mean_pvalue(ks, tests[-1].null_distribution)
        )
        for (top, degree), ks in zip(_ABSOLUTE_TRIALS + _RELATIVE_TRIALS, distances.T, strict=True)
    ]
    absolute, relative = trials[: len(_ABSOLUTE_TRIALS)], trials[len(_ABSOLUTE_TRIALS) :]
    intervals = compute_interval_deviations(points)
    return Sensitivity(
        law, size_trials, points, intervals, absolute, relative, full_fit.duplication
    )


def compute_noise_bound(
    law: Distribution, *, confidence: float = 0.99, min_expected_count: float = 10
) -> float:
    """Evaluate Theorem 1 (Equation 21): 2 sqrt(P(N) / n) Phi^-1(1 - (1 - confidence) / 2N).

    Args:
        law: The distribution, with n accounts.
        confidence: The probability that the bound holds.
        min_expected_count: The expected count that defines the top N passwords. The theorem assumes
            that the others add no noise.

    Returns:
        The bound on the KS distance that sampling noise causes.
    """
    bins = get_rank_bins(law.accounts)
    head_size = max(
        bins.widths[bins.compute_rates(law.cdf(bins.ends)) >= min_expected_count].sum(), 1
    )
    return float(
        -2 * np.sqrt(law.cdf(head_size) / law.accounts) * ndtri((1 - confidence) / (2 * head_size))
    )


def _compute_deviated_distances(
    fit: Fit, points: list[PointDeviation], replicates: int, options: dict[str, Any]
) -> Floats:
    """Return the refitted KS distance of each replicate (rows) under each deviation (columns)."""
    factors = [compute_absolute_factors(points, top, degree) for top, degree in _ABSOLUTE_TRIALS]

    def compute_distances(drawn: Spectrum, rng: np.random.Generator) -> Floats:
        aligned = AlignedSpectra(drawn, fit.observed.spectrum)
        deviated = [aligned.scale_counts(rank_factors, rng) for rank_factors in factors]
        deviated += [
            aligned.interpolate_counts(top or math.inf, degree, rng)
            for top, degree in _RELATIVE_TRIALS
        ]
        return np.array([refit_replicate(fit, spectrum)[0] for spectrum in deviated])

    return run_replicates(fit, replicates, measure=compute_distances, **options)
