"""The optimal attacker's success rate, with and without a blocklist."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pwdist.errors import FitError, require_extra
from pwdist.fitting.fits import Fit
from pwdist.guessing.uncertainty import LawUncertainty
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.optimize import brentq
    from scipy.special import expit, gammainc, logit

type Basis = Literal["observed", "fitted", "extrapolated"]
"""An estimate's source: large observed counts, or the law within or past the observed ranks."""

MAX_RANK = 10**30
_RANK_BIN_COUNT = 3000  # each bin is about 2% wider than the previous one
_Z_95 = 1.96


def make_rank_grid(max_rank: int, point_count: int) -> Floats:
    """Build a grid of integer ranks: consecutive at first, then in geometric steps.

    Args:
        max_rank: The last rank.
        point_count: The number of geometric points before rounding merges them.

    Returns:
        The ascending ranks, from 0.
    """
    return np.append(0.0, np.unique(np.geomspace(1, float(max_rank), point_count).round()))


class GuessingCurve:
    """P(r) from the observed counts while they are large, and from the law after that.

    A law can be wrong by a large factor at the top ranks, which dominate an online attack.

    Args:
        fit: A law fitted to the corpus.

    Attributes:
        rates: The expected account count of a password in each rank bin, descending.
        count_allowed_passwords: Maps a blocklist size to the unblocked password count of each bin.

    Raises:
        FitError: The law's mode is past rank 1, so it would understate the risk.
    """

    def __init__(self, fit: Fit) -> None:
        if not fit.has_mode_at_first_rank:
            raise FitError(f"On this corpus {fit.law} would understate the risk. Use another law.")
        self.fit = fit
        self._head_size = float(fit.observed.count_passwords_at_least(max(10, fit.accounts**0.25)))
        self._tail_mass = max(1 - float(fit.cdf(self._head_size)), 1e-300)

        ends = np.union1d(make_rank_grid(MAX_RANK, _RANK_BIN_COUNT), self._head_size)
        widths = np.diff(ends)
        rates = np.maximum(-np.diff(self.compute_survival(ends)), 0) * fit.accounts / widths
        order = np.argsort(-rates, kind="stable")
        # Rank bins, by descending expected count per password.
        self._widths: Floats = widths[order]
        self.rates: Floats = rates[order]
        self._uncertainty = LawUncertainty(fit.observed, self._widths, self.rates)
        self.count_allowed_passwords = lru_cache(maxsize=16)(self._count_allowed_passwords)

    def compute_survival(self, rank: ArrayLike) -> Floats:
        """Evaluate the survival function.

        Args:
            rank: One or more ranks, from 1.

        Returns:
            1 - P(rank).
        """
        ranks, fit = np.asarray(rank, dtype=float), self.fit
        in_head = (
            fit.observed.get_cumulative_accounts(np.minimum(ranks, self._head_size)) / fit.accounts
        )
        in_tail = np.where(ranks > self._head_size, (1 - fit.cdf(ranks)) / self._tail_mass, 1)
        return (1 - in_head) * in_tail

    def get_basis(self, rank: int) -> Basis:
        """Identify the source of the curve's value at a rank.

        Args:
            rank: A rank, from 1.

        Returns:
            The `Basis`.
        """
        if rank <= self._head_size:
            return "observed"
        return "fitted" if rank <= self.fit.observed.spectrum.distinct else "extrapolated"

    def compute_loss(self, blocklist: int, guesses: ArrayLike) -> Floats:
        """Compute the share of accounts compromised when the corpus's top passwords are blocked.

        Users of a blocked password are assumed to choose again from the remaining distribution.

        Args:
            blocklist: The number of top passwords that are blocked.
            guesses: One or more guess counts per account.

        Returns:
            The share for each guess count.
        """
        allowed = self.count_allowed_passwords(blocklist)
        accounts = np.append(0, np.cumsum(allowed * self.rates))
        compromised = np.interp(
            np.asarray(guesses, float), np.append(0, np.cumsum(allowed)), accounts
        )
        shares: Floats = compromised / self._count_unblocked_accounts(allowed)
        return shares

    def compute_loss_interval(self, blocklist: int, guesses: int) -> tuple[float, float]:
        """Compute a 95% interval for `compute_loss`, symmetric on the logit scale.

        Args:
            blocklist: The number of top passwords that are blocked.
            guesses: The number of guesses per account.

        Returns:
            The lower and upper limits.
        """
        share, allowed = (
            float(self.compute_loss(blocklist, guesses)),
            self.count_allowed_passwords(blocklist),
        )
        if not 0 < share < 1:
            return share, share
        ranks = np.cumsum(allowed)
        guessed = np.diff(np.minimum(ranks, float(guesses)), prepend=0)
        next_rate = self.rates.take(ranks.searchsorted(guesses + 0.5), mode="clip")
        error = self._uncertainty.compute_standard_error(guessed, float(next_rate))
        logit_error = error / (share * self._count_unblocked_accounts(allowed))
        low, high = expit(logit(share) + _Z_95 * logit_error * np.array([-1, 1])).tolist()
        return low, high

    def _count_unblocked_accounts(self, allowed: Floats) -> float:
        return max(self.fit.accounts - float((self._widths - allowed) @ self.rates), 1e-300)

    def _count_allowed_passwords(self, blocklist: int) -> Floats:
        """Return the expected number of unblocked passwords in each bin.

        A blocklist is ordered by observed count, not by true probability. A password is blocked
        with the Poisson probability that its count reaches the blocklist's threshold.
        """
        if not blocklist:
            return self._widths

        def count_blocked_passwords(threshold: float) -> Floats:
            count, fraction = divmod(threshold, 1)  # the fraction blocks some of the tied passwords
            reach, exceed = gammainc([[count], [count + 1]], self.rates)
            passwords: Floats = self._widths * (reach + fraction * (exceed - reach))
            return passwords

        def compute_excess_size(log_threshold: float) -> float:
            return float(count_blocked_passwords(math.exp(log_threshold)).sum()) - blocklist

        max_log_threshold = math.log(2 * self.rates[0] + 50)
        log_threshold = 0.0
        if compute_excess_size(0) > 0:
            log_threshold = brentq(compute_excess_size, 0, max_log_threshold, xtol=1e-9)
        return self._widths - count_blocked_passwords(math.exp(log_threshold))
