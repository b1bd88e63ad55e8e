import numpy as np
import pytest

import pwdist
from pwdist import Spectrum
from pwdist.validation.deviations import (
    AlignedSpectra,
    PointDeviation,
    compute_absolute_factors,
    compute_interval_deviations,
    compute_point_deviations,
)

POINTS = [
    PointDeviation(rank, 0, 1, deviation)
    for rank, deviation in enumerate([-0.7, -0.3, -0.2, 0.05, 0.4], 1)
]


def test_interval_deviation_is_the_smallest_magnitude_in_its_run():
    runs = [(run.first, run.last, run.deviation) for run in compute_interval_deviations(POINTS)]
    assert runs == [(1, 1, -0.7), (2, 3, -0.2), (4, 5, 0.05)]
    assert compute_absolute_factors(POINTS, 4, 0.25)[:5] == pytest.approx([0.75, 0.8, 0.8, 1.05, 1])


def test_deviated_corpora_follow_equations_8_and_9():
    drawn, real = Spectrum([1000, 100, 1], [1, 2, 500]), Spectrum([200, 60, 1], [1, 2, 500])
    aligned, rng = AlignedSpectra(drawn, real), np.random.default_rng(0)
    scaled = aligned.scale_counts(compute_absolute_factors(POINTS, 2, 0.25), rng)
    assert scaled == Spectrum([750, 100, 75, 1], [1, 1, 1, 500])
    assert aligned.interpolate_counts(2, 0.5, rng) == Spectrum([600, 100, 80, 1], [1, 1, 1, 500])
    assert aligned.interpolate_counts(np.inf, 1, rng) == real


def test_rounding_error_among_singletons_starts_no_run():
    fit = pwdist.fit(Spectrum([3, 2, 1], [2, 4, 286]), "cdf-zipf")
    last = compute_interval_deviations(compute_point_deviations(fit))[-1]
    assert (last.first <= 12, last.last, last.deviation) == (True, 100, 0)
