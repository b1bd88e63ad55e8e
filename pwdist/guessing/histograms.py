"""Bounds from every distribution that could have given a spectrum, by linear programming.

A distribution is a histogram: the share of accounts at each probability of a mesh. The number of
passwords expected k times or more is linear in it, and must lie close to the number observed.
The best attacker's share after G guesses is

    min over t of  G t + excess(t),    where excess(t) = sum over passwords of max(p - t, 0),

and the excess is linear too. So its minimum and maximum at each t bound every G at once.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pwdist.errors import require_extra
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.optimize import LinearConstraint, milp
    from scipy.special import betainc, lambertw

_COUNTS = np.array([1.0, 2, 3, 4, 6, 9, 16])
# The mesh, in expected counts per password. It is finest where `_COUNTS` are informative.
_MIN_RATE, _FINE_MIN_RATE, _FINE_MAX_RATE = 1e-5, 0.01, 40
_FINE_STEP, _COARSE_STEP = 1.06, 1.6
_TOLERANCE = 1e-7  # the solver's feasibility tolerance
_INFEASIBLE = 2  # the status code of `milp`


@dataclass(frozen=True)
class ExcessRange:
    """The range of excess(t) over all distributions consistent with a spectrum.

    Attributes:
        thresholds: Ascending probabilities t.
        min_excess: The minimum excess at each threshold.
        max_excess: The maximum excess at each threshold.
    """

    thresholds: Floats
    min_excess: Floats
    max_excess: Floats

    @classmethod
    def from_empirical_cdf(cls, observed: EmpiricalCdf, alpha: float) -> Self | None:
        """Solve the two linear programs at each threshold.

        Args:
            observed: The corpus's empirical CDF.
            alpha: The maximum probability that the constraints exclude the true distribution.

        Returns:
            The range, or None if no distribution is feasible, as with duplicated rows.
        """
        mesh = _build_mesh(observed.accounts)
        constraints = _build_constraints(observed, mesh, alpha)
        thresholds = mesh[mesh <= observed.spectrum.frequencies[0] / observed.accounts][::2]
        min_excess, max_excess = np.zeros(len(thresholds)), np.ones(len(thresholds))
        for row, threshold in enumerate(thresholds):
            excess = np.append(0, np.maximum(1 - threshold / mesh, 0))
            for extrema, sign in (min_excess, 1), (max_excess, -1):
                solution = milp(sign * excess, constraints=constraints, options={"presolve": False})
                if solution.status == _INFEASIBLE:
                    return None
                if solution.success and solution.fun is not None:
                    extrema[row] = sign * (solution.fun - _TOLERANCE)
        return cls(thresholds, min_excess, max_excess)

    def compute_lower_bound(self, guesses: Floats) -> Floats:
        """Bound the optimal attacker's success rate from below.

        Between two thresholds, G t is smallest at the first and the excess at the second.

        Args:
            guesses: Guess counts per account.

        Returns:
            The bound for each guess count.
        """
        steps = np.multiply.outer(guesses, np.append(0, self.thresholds))
        shares: Floats = (steps + np.append(self.min_excess, 0)).min(axis=-1)
        return shares

    def compute_upper_bound(self, guesses: Floats) -> Floats:
        """Bound the optimal attacker's success rate from above.

        Args:
            guesses: Guess counts per account.

        Returns:
            The bound for each guess count.
        """
        shares: Floats = (np.multiply.outer(guesses, self.thresholds) + self.max_excess).min(
            axis=-1
        )
        return shares


def _build_mesh(accounts: int) -> Floats:
    spans = [
        (_MIN_RATE, _FINE_MIN_RATE, _COARSE_STEP),
        (_FINE_MIN_RATE, _FINE_MAX_RATE, _FINE_STEP),
        (_FINE_MAX_RATE, max(accounts, _FINE_MAX_RATE), _COARSE_STEP),
    ]
    rates = np.exp(np.concatenate([np.arange(*np.log(span)) for span in spans]))
    return np.append(rates[rates < accounts] / accounts, 1)


def _build_constraints(observed: EmpiricalCdf, mesh: Floats, alpha: float) -> LinearConstraint:
    """The first unknown is the share in passwords too rare for the mesh: each is seen once."""
    accounts = observed.accounts
    counts = _COUNTS[accounts >= _COUNTS, np.newaxis]

    def compute_tail_probabilities(probabilities: Floats) -> Floats:
        return np.asarray(betainc(counts, accounts - counts + 1, probabilities), float)

    # The maximum error of interpolating a probability between two mesh nodes.
    at_nodes = compute_tail_probabilities(mesh)
    interpolation_errors = np.abs(
        compute_tail_probabilities((mesh[1:] + mesh[:-1]) / 2)
        - (at_nodes[:, 1:] + at_nodes[:, :-1]) / 2
    )
    slack = np.maximum(
        np.pad(interpolation_errors, ((0, 0), (1, 0))),
        np.pad(interpolation_errors, ((0, 0), (0, 1))),
    )
    min_coefficients, max_coefficients = (
        np.hstack([accounts * (counts == 1), (at_nodes + side * slack) / mesh]) for side in (-1, 1)
    )
    low, high = _bound_expected_counts(
        observed.count_passwords_at_least(counts[:, 0]), accounts, alpha
    )
    unbounded = np.full(len(counts), np.inf)
    # Scale each row to about 1, so that small rows exceed the solver's tolerance.
    return LinearConstraint(
        np.vstack(
            [
                min_coefficients / high[:, np.newaxis],
                max_coefficients / high[:, np.newaxis],
                np.ones(len(mesh) + 1),
            ]
        ),
        np.concatenate([-unbounded, low / high, [1]]),
        np.concatenate([np.ones(len(counts)), unbounded, [1]]),
    )


def _bound_expected_counts(passwords: Floats, accounts: int, alpha: float) -> tuple[Floats, Floats]:
    """Bound how many passwords are expected to reach each count, given how many did.

    Multinomial counts are negatively associated, so Chernoff's bound holds. One account moves
    each number by 1 at most, so McDiarmid's does too, and is tighter for a large number.
    """
    log_inverse_alpha = math.log(4 * len(passwords) / alpha)
    observed_counts = np.maximum(passwords, 1)
    low, high = (
        -observed_counts * lambertw(-np.exp(-1 - log_inverse_alpha / observed_counts), side).real
        for side in (0, -1)
    )
    margin = math.sqrt(accounts * log_inverse_alpha / 2)
    low = np.maximum(low * (passwords > 0), passwords - margin)
    return low, np.minimum(high, passwords + margin)
