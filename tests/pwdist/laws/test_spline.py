import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pwdist.laws import evaluate_law_cdf, find_law


@given(st.floats(-2, 7), st.lists(st.floats(-5, 1), min_size=6, max_size=6))
def test_spline_probabilities_are_non_increasing(spread, log_slopes):
    params = find_law("spline", 6).to_params(np.array([spread, *log_slopes]))
    probabilities = np.diff(evaluate_law_cdf("spline", params, np.arange(5000)))
    assert (np.diff(probabilities) <= 1e-15).all()


def test_spline_knots_are_at_powers_of_four():
    params = {"z": -2, "slope_0": 0.2, "slope_1": 0.1, "slope_2": 0.3}
    ranks = np.array([1, 2, 4, 16, 1000])
    z_scores, shifted_z_scores = (
        stats.norm.ppf(evaluate_law_cdf("spline", params, ranks * factor))
        for factor in (1, 1.000001)
    )
    assert (shifted_z_scores - z_scores) * 1e6 == pytest.approx(
        [0.2, 0.15, 0.1, 0.3, 0.3], rel=1e-4
    )
