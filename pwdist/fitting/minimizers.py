"""Three box-constrained minimizers.

A Monte Carlo test repeats a fit of a few parameters 10,000 times. At that size, the overhead of a
general solver exceeds the whole cost of these searches.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from pwdist.laws.law import Interval
from pwdist.spectrum import Floats

type Residuals = Callable[[Floats], Floats]
"""Takes points as rows, and returns a row of residuals for each."""

_INVERSE_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_FINITE_DIFFERENCE_STEP = 1e-6
_MAX_ITERATIONS = 100


def minimize_golden_section(
    objective: Callable[[Floats], float], box: Sequence[Interval], tolerance: float = 1e-5
) -> tuple[float, Floats]:
    """Minimize a unimodal function by nested golden-section searches.

    Coordinate descent would stall, because the parameters are strongly correlated.

    Args:
        objective: The function of a point to minimize.
        box: The lower and upper bound of each coordinate.
        tolerance: The final bracket's width, relative to the box.

    Returns:
        The minimum value and its point.
    """

    def minimize_other_coordinates(last: float) -> tuple[float, Floats]:
        if len(box) == 1:
            return objective(point := np.array([last])), point
        value, rest = minimize_golden_section(
            lambda x: objective(np.append(x, last)), box[:-1], tolerance
        )
        return value, np.append(rest, last)

    low, high = box[-1]
    left, right = (
        minimize_other_coordinates(high - _INVERSE_GOLDEN_RATIO * (high - low)),
        minimize_other_coordinates(low + _INVERSE_GOLDEN_RATIO * (high - low)),
    )
    for _ in range(math.ceil(math.log(tolerance, _INVERSE_GOLDEN_RATIO))):
        if left[0] <= right[0]:
            high, right = right[1][-1], left
            left = minimize_other_coordinates(high - _INVERSE_GOLDEN_RATIO * (high - low))
        else:
            low, left = left[1][-1], right
            right = minimize_other_coordinates(low + _INVERSE_GOLDEN_RATIO * (high - low))
    return left if left[0] <= right[0] else right


def minimize_max_residual(residuals: Residuals, start: Floats, box: Sequence[Interval]) -> Floats:
    """Minimize the largest residual, by sequential linear programming in a trust region.

    Args:
        residuals: Maps points, as rows, to rows of residuals.
        start: The initial point.
        box: The lower and upper bound of each coordinate.

    Returns:
        The best point found.
    """
    low, high = np.array(box, dtype=float).T
    point, radius = start, (high - low) / 16
    values, jacobian = _linearize_residuals(residuals, point)
    for _ in range(_MAX_ITERATIONS):
        max_residual = values.max()
        step, predicted_max = _solve_minimax_step(
            values, jacobian, np.maximum(low - point, -radius), np.minimum(high - point, radius)
        )
        if max_residual - predicted_max <= 1e-4 * max_residual + 1e-12:
            break
        trial = _linearize_residuals(residuals, point + step)
        gain_ratio = (max_residual - trial[0].max()) / (max_residual - predicted_max)
        if gain_ratio > 0:
            point, (values, jacobian) = point + step, trial
        radius = radius * np.abs(step / radius).max() * (2.5 if gain_ratio > 0.5 else 0.4)
    return point


def minimize_least_squares(residuals: Residuals, start: Floats, box: Sequence[Interval]) -> Floats:
    """Minimize a sum of squared z-scores, by the Levenberg-Marquardt method.

    Args:
        residuals: Maps points, as rows, to rows of residuals.
        start: The initial point.
        box: The lower and upper bound of each coordinate.

    Returns:
        The best point found.
    """
    low, high = np.array(box, dtype=float).T
    point, damping = start, 1e-6
    values, jacobian = _linearize_residuals(residuals, point)
    for _ in range(_MAX_ITERATIONS):
        cost, gradient = values @ values, jacobian @ values
        is_at_bound = ((point <= low) & (gradient > 0)) | ((point >= high) & (gradient < 0))
        free_jacobian = jacobian * ~is_at_bound[:, np.newaxis]
        curvature = free_jacobian @ free_jacobian.T
        ridge = np.diag(damping * curvature.diagonal() + 1e-9)
        step = -np.linalg.solve(curvature + ridge, free_jacobian @ values)
        if -gradient @ step <= 1e-2 + 1e-6 * cost:
            break
        trial_point = np.clip(point + step / max(np.abs(step).max(), 1), low, high)
        trial = _linearize_residuals(residuals, trial_point)
        if trial[0] @ trial[0] < cost:
            point, (values, jacobian), damping = trial_point, trial, damping / 5
        else:
            damping = max(damping * 10, 1e-6)
    return point


def _linearize_residuals(residuals: Residuals, point: Floats) -> tuple[Floats, Floats]:
    """Return the residuals at a point, and a row of their derivatives for each coordinate."""
    rows = residuals(point + _FINITE_DIFFERENCE_STEP * np.eye(len(point) + 1, len(point), k=-1))
    return rows[0], (rows[1:] - rows[0]) / _FINITE_DIFFERENCE_STEP


def _solve_minimax_step(
    values: Floats, jacobian: Floats, low: Floats, high: Floats
) -> tuple[Floats, float]:
    """Minimize max(values + step @ jacobian) for a bounded step, by the dual simplex method.

    The unknowns are the step and an upper bound on all residuals. The basis holds the active
    constraints. In each iteration, the most violated constraint replaces one of them.
    """
    dimension, residual_count = jacobian.shape
    constraints = np.zeros((residual_count + 2 * dimension, dimension + 1))
    constraints[:residual_count, :-1], constraints[:residual_count, -1] = jacobian.T, -1
    constraints[residual_count : residual_count + dimension, :-1] = np.eye(dimension)
    constraints[residual_count + dimension :, :-1] = -np.eye(dimension)
    limits = np.concatenate([-values, high, -low])

    max_index = values.argmax()
    basis = np.append(
        residual_count + np.arange(dimension) + dimension * (jacobian[:, max_index] > 0), max_index
    )
    for _ in range(_MAX_ITERATIONS):
        inverse = np.linalg.inv(constraints[basis])
        solution = inverse @ limits[basis]
        violations = constraints @ solution - limits
        entering = violations.argmax()
        if violations[entering] <= 1e-5 * values[max_index] + 1e-13:
            break
        dual_values, shift = -inverse[-1], constraints[entering] @ inverse
        can_leave = shift > 1e-9 * np.abs(shift).max()
        basis[np.where(can_leave, dual_values / np.maximum(shift, 1e-200), np.inf).argmin()] = (
            entering
        )
    return np.clip(solution[:-1], low, high), float(solution[-1])
