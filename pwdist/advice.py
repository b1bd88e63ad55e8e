"""Guessing metrics of a site, and the effect of a blocklist and a guess limit.

The metrics are those of Bonneau, "The Science of Guessing". The attacker knows the site's
distribution, and guesses the allowed passwords in order of decreasing probability.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pwdist.errors import SettingError, require_extra
from pwdist.fitting.coverage import compute_max_useful_blocklist_size, get_max_blocklist_size
from pwdist.fitting.duplication import Duplication
from pwdist.fitting.fits import Fit
from pwdist.guessing.curve import MAX_RANK, Basis, GuessingCurve, make_rank_grid
from pwdist.guessing.fit_selection import select_advice_fit
from pwdist.spectrum import Counted
from pwdist.targets import ONLINE_GUESSES, TARGET_LOSS

with require_extra("full"):
    from scipy.integrate import trapezoid

GUESSES = (1, 10, ONLINE_GUESSES, 1000)
BLOCKLISTS = (0, 100, 1000, 10_000, 100_000)
SHARES = (0.1, 0.25, 0.5)


@dataclass(frozen=True)
class Loss:
    """The share of accounts that online guessing compromises.

    Attributes:
        blocklist: The number of the corpus's top passwords that are blocked.
        guesses: The number of guesses per account.
        share: The estimate, in [0, 1].
        basis: The source of the estimate.
        low: The lower limit of its 95% interval.
        high: The upper limit.
    """

    blocklist: int
    guesses: int
    share: float
    basis: Basis
    low: float
    high: float


@dataclass(frozen=True)
class SuccessRate:
    """The beta-success rate.

    Attributes:
        guesses: Beta, the number of guesses per account.
        share: The share of accounts compromised.
        bits: The length of a uniform key with the same success rate.
        basis: The source of the estimate.
    """

    guesses: int
    share: float
    bits: float
    basis: Basis


@dataclass(frozen=True)
class Guesswork:
    """The alpha-guesswork.

    Attributes:
        share: Alpha, the share of accounts to compromise.
        work_factor: The maximum number of guesses per account.
        guesswork: The mean number of guesses per account.
        bits: The length of a uniform key with the same guesswork.
        basis: The source of the estimate.
    """

    share: float
    work_factor: int
    guesswork: float
    bits: float
    basis: Basis


@dataclass(frozen=True)
class Advice:
    """The result of `advise`.

    Attributes:
        law: The name of the fitted law.
        target: The acceptable share of compromised accounts.
        accounts: The site's account count, which is the denominator of every share.
        writable_blocklist: The size of the longest useful blocklist whose passwords all have the
            minimum account count.
        losses: The loss for each blocklist size and guess count.
        blocklist_needed: For each guess count, the shortest writable blocklist that meets `target`,
            if there is one.
        guesses_allowed: For each blocklist size, the largest guess count that meets `target`.
        min_entropy_bits: -log2 of the top password's probability.
        success_rates: The success rate for each guess count.
        guesswork: The guesswork for each requested share.
        unseen_share: The Good-Turing probability that the next account's password is new. None for
            a top-N list and for duplicated rows.
        duplication: The corpus's duplicated rows.
    """

    law: str
    target: float
    accounts: int
    writable_blocklist: int
    losses: list[Loss]
    blocklist_needed: list[Loss]
    guesses_allowed: list[Loss]
    min_entropy_bits: float
    success_rates: list[SuccessRate]
    guesswork: list[Guesswork]
    unseen_share: float | None
    duplication: Duplication

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON-serializable values."""
        return asdict(self)


def advise(
    source: Counted | Fit,
    *,
    guesses: Sequence[int] = GUESSES,
    blocklists: Sequence[int] | None = None,
    target: float = TARGET_LOSS,
    shares: Sequence[float] = SHARES,
) -> Advice:
    """Estimate a site's losses to online guessing, and the limits that meet a target.

    Args:
        source: A corpus, or a fit if the caller chooses the law.
        guesses: Guess counts per account, each in [1, 10^30].
        blocklists: Blocklist sizes, each in [0, 10^9]. They are clipped to the longest useful
            blocklist that the corpus provides.
        target: The acceptable share of compromised accounts, in (0, 1).
        shares: The shares of accounts for which to compute guesswork, each in (0, 1).

    Returns:
        The losses, the limits and the guessing metrics.

    Raises:
        SettingError: An argument is out of range.
        CorpusError: The corpus's numbers are not counts.
        FitError: No law can be fitted, or the fit would understate the risk.
    """
    if not all(1 <= k <= MAX_RANK for k in guesses):
        raise SettingError(f"guesses must each be in [1, 10^30], got {guesses!r}.")
    if not all(0 <= size <= 10**9 for size in blocklists or ()):
        raise SettingError(f"blocklists must each be in [0, 10^9], got {blocklists!r}.")
    if not all(0 < share < 1 for share in (target, *shares)):
        raise SettingError(
            f"target and shares must be in (0, 1), where 0.001 is 0.1%; "
            f"got target={target!r}, shares={shares!r}."
        )
    fit = select_advice_fit(source)
    curve, observed = GuessingCurve(fit), fit.observed
    max_useful_size = compute_max_useful_blocklist_size(observed)
    max_writable_size = get_max_blocklist_size(observed)
    requested_sizes = sorted([*BLOCKLISTS, max_writable_size]) if blocklists is None else blocklists
    sizes = list(dict.fromkeys(min(size, max_useful_size) for size in requested_sizes))
    min_blocklists = [_find_min_blocklist(curve, k, target, max_writable_size) for k in guesses]
    unseen_share = None
    if observed.is_complete and fit.duplication.factor == 1:
        unseen_share = observed.spectrum.count_with_frequency(1) / fit.accounts
    return Advice(
        law=fit.law,
        target=target,
        accounts=fit.accounts,
        writable_blocklist=max_writable_size,
        losses=[_build_loss(curve, size, k) for size in sizes for k in guesses],
        blocklist_needed=[loss for loss in min_blocklists if loss],
        guesses_allowed=[_find_max_guesses(curve, size, target) for size in sizes],
        min_entropy_bits=_compute_success_rate(curve, 1).bits,
        success_rates=[_compute_success_rate(curve, k) for k in guesses],
        guesswork=[_compute_guesswork(curve, share) for share in shares],
        unseen_share=unseen_share,
        duplication=fit.duplication,
    )


def _build_loss(curve: GuessingCurve, blocklist: int, guesses: int) -> Loss:
    share = float(curve.compute_loss(blocklist, guesses))
    basis = curve.get_basis(blocklist + max(guesses, 1))
    return Loss(blocklist, guesses, share, basis, *curve.compute_loss_interval(blocklist, guesses))


def _find_min_blocklist(
    curve: GuessingCurve, guesses: int, target: float, max_size: int
) -> Loss | None:
    def meets_target(size: int) -> bool:
        return bool(curve.compute_loss(size, guesses) <= target)

    if not meets_target(max_size):
        return None
    return _build_loss(curve, bisect_left(range(max_size), True, key=meets_target), guesses)


def _find_max_guesses(curve: GuessingCurve, blocklist: int, target: float) -> Loss:
    min_excessive = _find_min_guesses(lambda k: curve.compute_loss(blocklist, k) > target)
    return _build_loss(curve, blocklist, min_excessive - 1)


def _compute_success_rate(curve: GuessingCurve, guesses: int) -> SuccessRate:
    share = float(curve.compute_loss(0, guesses))
    bits = math.log2(guesses / max(share, math.ulp(1)))
    return SuccessRate(guesses, share, bits, curve.get_basis(guesses))


def _compute_guesswork(curve: GuessingCurve, share: float) -> Guesswork:
    """Integrate 1 - P(r) up to the work factor, by the trapezoidal rule."""
    work_factor = _find_min_guesses(lambda rank: curve.compute_loss(0, rank) >= share)
    ranks = make_rank_grid(work_factor, 20_000)
    survival = 1 - curve.compute_loss(0, ranks)
    success_rate = 1 - float(survival[-1])
    mean = float(trapezoid(survival, ranks)) + success_rate / 2
    bits = math.log2((2 * mean / success_rate - 1) / (2 - success_rate))
    return Guesswork(share, work_factor, mean, bits, curve.get_basis(work_factor))


def _find_min_guesses(predicate: Callable[[int], Any]) -> int:
    """Bisect for the smallest guess count in [1, `MAX_RANK`] that satisfies `predicate`."""
    low, high = 0, MAX_RANK
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if predicate(middle) else (middle, high)
    return high
