import numpy as np
import pytest
from scipy.optimize import linprog, lsq_linear

from pwdist.fitting.minimizers import (
    minimize_golden_section,
    minimize_least_squares,
    minimize_max_residual,
)


def test_golden_section_converges_with_correlated_coordinates():
    def compute_objective(point):
        return 100 * abs(point[0] - point[1]) + abs(point[0] + point[1] - 0.6)

    assert minimize_golden_section(compute_objective, [(-2, 2), (-1, 3)])[1] == pytest.approx(
        [0.3, 0.3], abs=0.005
    )


@pytest.mark.parametrize("seed", range(10))
def test_minimizers_match_scipy_with_and_without_active_bounds(seed):
    rng = np.random.default_rng(seed)
    jacobian, box = rng.normal(size=(40, 3)), [(-1, 1)] * 3
    values = jacobian @ rng.normal(size=3) + rng.normal(size=40) + 5

    def compute_residuals(points):
        return points @ jacobian.T + values

    constraints = np.column_stack([jacobian, -np.ones(40)])
    expected_max = linprog([0, 0, 0, 1], constraints, -values, bounds=[*box, (None, None)]).fun
    assert compute_residuals(
        minimize_max_residual(compute_residuals, np.zeros(3), box)
    ).max() == pytest.approx(expected_max, rel=1e-3)
    expected_cost = 2 * lsq_linear(jacobian, -values, bounds=(-1, 1)).cost
    actual_residuals = compute_residuals(
        minimize_least_squares(compute_residuals, np.zeros(3), box)
    )
    assert actual_residuals @ actual_residuals == pytest.approx(expected_cost, abs=0.05)
