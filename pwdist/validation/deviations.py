"""Deviations of observed counts from a fit, and synthetic corpora with controlled deviations."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from pwdist.fitting.fits import Fit
from pwdist.spectrum import Floats, Spectrum

MAX_DEVIATED_RANK = 100
"""The last rank that the absolute metric modifies."""


@dataclass(frozen=True)
class PointDeviation:
    """The paper's Definition 1: the relative deviation at one rank.

    Attributes:
        rank: The rank, from 1.
        observed: The observed account count.
        expected: The fit's expected account count.
        deviation: (observed - expected) / expected.
    """

    rank: int
    observed: int
    expected: float
    deviation: float


@dataclass(frozen=True)
class IntervalDeviation:
    """The paper's Definition 2: the deviation of a run of ranks with one sign.

    Attributes:
        first: The run's first rank.
        last: Its last rank, inclusive.
        deviation: Its point deviation of smallest magnitude.
    """

    first: int
    last: int
    deviation: float


def compute_point_deviations(fit: Fit) -> list[PointDeviation]:
    """Compare a corpus's top counts with its fit.

    Args:
        fit: A law fitted to the corpus.

    Returns:
        The deviation at each rank up to `MAX_DEVIATED_RANK` that has a positive expected count.
    """
    ranks = np.arange(min(MAX_DEVIATED_RANK, fit.observed.spectrum.distinct) + 1)
    expected = np.diff(fit.sample_cdf(ranks)) * fit.accounts
    observed = fit.observed.spectrum.get_count_at_rank(ranks[1:])
    return [
        # Round off floating-point error, whose sign would start a new run among equal counts.
        PointDeviation(rank, count, mean, round(count / mean - 1, 9))
        for rank, (count, mean) in enumerate(
            zip(observed.tolist(), expected.tolist(), strict=True), 1
        )
        if mean > 0
    ]


def compute_interval_deviations(points: list[PointDeviation]) -> list[IntervalDeviation]:
    """Group point deviations into runs of one sign. As in the paper, rank 1 is its own run.

    Args:
        points: Point deviations, by ascending rank.

    Returns:
        The deviation of each run.
    """
    runs = [
        list(run)
        for _, run in groupby(points, lambda point: (point.rank == 1, point.deviation >= 0))
    ]
    return [
        IntervalDeviation(
            run[0].rank, run[-1].rank, min((point.deviation for point in run), key=abs)
        )
        for run in runs
    ]


def compute_absolute_factors(points: list[PointDeviation], top: int, degree: float) -> Floats:
    """Compute Equation 8's factors, 1 + sign * degree, clipped to the observed deviation.

    Args:
        points: Point deviations, by ascending rank.
        top: The number of top ranks to modify.
        degree: The maximum relative change of a count.

    Returns:
        A factor for each rank up to `MAX_DEVIATED_RANK`.
    """
    factors = np.ones(MAX_DEVIATED_RANK)
    for run in compute_interval_deviations(points[:top]):
        factors[run.first - 1 : run.last] += np.clip(run.deviation, -degree, degree)
    return factors


class AlignedSpectra:
    """Two spectra, aligned on ranges of ranks within which both counts are constant.

    Args:
        drawn: A synthetic spectrum.
        real: The observed spectrum.
    """

    def __init__(self, drawn: Spectrum, real: Spectrum) -> None:
        vertices = [
            np.arange(1, MAX_DEVIATED_RANK + 1),
            *(spectrum.multiplicities.cumsum() for spectrum in (drawn, real)),
        ]
        self._ends = np.unique(np.concatenate(vertices))
        self._widths = np.diff(self._ends, prepend=0)
        self._drawn = drawn.get_count_at_rank(self._ends)
        self._real = real.get_count_at_rank(self._ends)

    def scale_counts(self, factors: Floats, rng: np.random.Generator) -> Spectrum:
        """Multiply the top counts of the synthetic spectrum.

        Args:
            factors: A factor for each rank up to `MAX_DEVIATED_RANK`.
            rng: The random generator for rounding.

        Returns:
            The modified spectrum.
        """
        return self._round_randomly(
            np.append(self._drawn[:MAX_DEVIATED_RANK] * factors, self._drawn[MAX_DEVIATED_RANK:]),
            rng,
        )

    def interpolate_counts(self, top: float, degree: float, rng: np.random.Generator) -> Spectrum:
        """Interpolate from the synthetic counts towards the observed ones, as in Equation 9.

        Args:
            top: The number of top ranks to modify, or infinity for all.
            degree: The weight of the observed counts, in [0, 1].
            rng: The random generator for rounding.

        Returns:
            The modified spectrum.
        """
        shifts = (self._real - self._drawn) * degree * (self._ends <= top)
        return self._round_randomly(self._drawn + shifts, rng)

    def _round_randomly(self, counts: Floats, rng: np.random.Generator) -> Spectrum:
        """Round without bias: deterministic rounding would itself be a large deviation."""
        fractions, floors = np.modf(counts)
        rounded_up_counts = rng.binomial(self._widths, fractions)
        return Spectrum(
            np.append(floors, floors + 1),
            np.append(self._widths - rounded_up_counts, rounded_up_counts),
        )
