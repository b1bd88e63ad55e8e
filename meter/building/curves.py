"""The curves from cost to guess number, and from guess number to cracked share."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meter.building.tallies import BIN_BITS, BIN_COUNT
from meter.model.costs import BIT, MILLI
from meter.model.schema import CURVE_SIZE, LAW_DECADES, LAW_STEPS_PER_DECADE
from pwdist.errors import require_extra
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.interpolate import PchipInterpolator

POPULAR_COUNT = 10_000
"""How many popular passwords every attack tries first."""

_MIN_BIN_SHARE = 1e-3  # share of accounts; a bin without samples is not assumed to be empty
_MIN_EMPIRICAL_COUNT = 100  # accounts
_MIN_GROUP_SIZE, _MAX_GROUP_COUNT = 10, 200  # of rare passwords
_ROUNDING = 0.02  # decades


def estimate_guesses_by_cost(shares: Floats, listed_costs: NDArray[np.int64]) -> Floats:
    """Estimate guess numbers by Dell'Amico and Filippone's Monte Carlo method.

        guesses(p) = 1 + listed passwords above p + sum over samples with p_i > p of 1 / (n p_i)

    The samples are held-out accounts instead of draws from the model, so the builder needs no
    password generator.

    Args:
        shares: Share of all accounts in each cost bin.
        listed_costs: Costs of the listed passwords.

    Returns:
        The guess number at each cost below `CURVE_SIZE`.
    """
    shares = np.where(
        np.arange(BIN_COUNT) > shares.argmax(), np.maximum(shares, _MIN_BIN_SHARE), shares
    )
    costs = np.arange(CURVE_SIZE)
    density = np.interp(costs / (BIN_BITS * BIT), np.arange(BIN_COUNT) + 0.5, shares) / (
        BIN_BITS * BIT
    )
    listed = np.bincount(np.minimum(listed_costs, CURVE_SIZE), minlength=CURVE_SIZE + 1)[:-1]
    password_counts = listed + density * np.exp2(costs / BIT)
    return np.cumsum(np.append(1.0, password_counts[:-1]), dtype=np.float64)


def calibrate_guesses(guesses: Floats, knots: Sequence[Sequence[float]]) -> NDArray[np.int64]:
    """Map one model's guess numbers to those of attackers who run several models in parallel.

    The curve is a monotone cubic through the knots, in log10. After the last, its slope is 1.

    Args:
        guesses: Estimated guess numbers.
        knots: The result of `fit_calibration`.

    Returns:
        log10 of the calibrated guess numbers, times `MILLI`.
    """
    guesses_log10 = np.log10(guesses)
    # Two more knots on a line of slope 1 make the cubic join that line smoothly.
    extension = np.array(knots[-1]) + np.array([[1], [CURVE_SIZE / BIT]])
    calibrated = PchipInterpolator(*np.vstack([knots, extension]).T)(guesses_log10)
    curve: NDArray[np.int64] = np.floor(calibrated * MILLI).astype(np.int64)
    return curve


def tabulate_law(
    cdf: Callable[[Floats], Floats], top_counts: ArrayLike = (), accounts: int = 1
) -> Floats:
    """Tabulate a law's CDF, using empirical shares at the top ranks, where laws fit poorly.

    Args:
        cdf: Cumulative share of accounts, as a function of rank.
        top_counts: Account counts of the most frequent passwords, descending.
        accounts: Total number of accounts.

    Returns:
        The cracked share on the logarithmic grid of the model's "law" array.
    """
    ranks = np.logspace(0, LAW_DECADES, LAW_STEPS_PER_DECADE * LAW_DECADES + 1)
    shares = cdf(ranks)
    counts = np.asarray(top_counts)
    observed = np.cumsum(counts[counts >= _MIN_EMPIRICAL_COUNT]) / accounts
    if last_rank := len(observed):
        # Beyond the empirical ranks, the residual at the last of them decays as 1 / rank.
        corrected = shares + (observed[-1] - cdf(np.array([float(last_rank)]))) * last_rank / ranks
        shares = np.where(
            ranks <= last_rank, np.interp(ranks, np.arange(1, last_rank + 1), observed), corrected
        )
    return np.clip(np.maximum.accumulate(shares), 0, 1)


def tabulate_measured_shares(
    guesses_log10: Floats, accounts: Floats, is_popular: NDArray[np.bool_]
) -> tuple[Floats, float]:
    """Tabulate the empirical cracked share by guess number.

    A step at a rare password's guess number would identify it. So rare passwords are grouped, and
    the share is interpolated between the groups' rounded upper ends.

    Args:
        guesses_log10: log10 of each password's guess number.
        accounts: Account count of each password.
        is_popular: Whether each password may have a step of its own.

    Returns:
        The share on the grid of the "law" array, and the largest observed log10 guess number.
    """
    grid = np.linspace(0, LAW_DECADES, LAW_STEPS_PER_DECADE * LAW_DECADES + 1)
    order = np.argsort(guesses_log10, kind="stable")
    popular, rare = order[is_popular[order]], order[~is_popular[order]]
    cracked = np.append(0, np.cumsum(accounts[popular]))
    cracked = cracked[np.searchsorted(guesses_log10[popular], grid, side="right")]
    seen_log10 = guesses_log10[popular].max(initial=0)
    if len(rare):
        group_ends = np.arange(
            _MIN_GROUP_SIZE,
            len(rare) - _MIN_GROUP_SIZE,
            max(_MIN_GROUP_SIZE, len(rare) // _MAX_GROUP_COUNT),
        )
        ends = np.round(guesses_log10[rare[group_ends]] / _ROUNDING) * _ROUNDING
        cumulative = np.cumsum(accounts[rare])
        start = ends[0] - 1 if len(ends) else 0
        cracked = cracked + np.interp(
            grid, [start, *ends, LAW_DECADES], [0, *cumulative[group_ends], cumulative[-1]]
        )
        seen_log10 = ends.max(initial=seen_log10)
    return np.minimum(cracked / accounts.sum(), 1), float(seen_log10)
