"""Distribution-free confidence bounds on the optimal attacker's success rate.

They follow Blocki and Liu, "Towards a Rigorous Statistical Analysis of Empirical Password
Datasets", and assume only that accounts choose their passwords independently.

No G passwords cover more of the corpus than its own top G, which gives an upper bound. An attacker
trained on some accounts and tested on the rest gives a lower bound. Where counts are too small for
either, the linear programs in `histograms` give both.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pwdist.errors import SettingError
from pwdist.fitting.checks import require_total
from pwdist.fitting.coverage import is_top_list
from pwdist.fitting.duplication import estimate_duplication
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.fits import Fit
from pwdist.guessing.histograms import ExcessRange
from pwdist.proportions import compute_lower_limit, compute_upper_limit
from pwdist.spectrum import Counted, Floats, Seed

type RelativePosition = Literal["below", "within", "above"]

_HELD_OUT_SHARE = 0.3


@dataclass(frozen=True)
class BoundComparison:
    """A law's success rate compared with the bounds, at one guess count.

    Attributes:
        guesses: The number of guesses per account.
        lower: The lower bound.
        upper: The upper bound.
        law_share: The law's P(guesses).
        law_is: The position of `law_share` relative to the bounds.
    """

    guesses: int
    lower: float
    upper: float
    law_share: float
    law_is: RelativePosition


class Bounds:
    """Bounds on the optimal attacker's success rate, simultaneous over all guess counts.

    Args:
        observed: The corpus's empirical CDF.
        confidence: The probability that the true curve lies between the bounds.
        rng: A seed or a random generator.
    """

    def __init__(self, observed: EmpiricalCdf, confidence: float = 0.99, rng: Seed = 0) -> None:
        self.confidence = confidence
        self._observed = observed
        self._alpha = (1 - confidence) / 3  # for each of the three methods
        self._attack = _run_held_out_attack(observed, self._alpha, np.random.default_rng(rng))
        self._excess = (
            ExcessRange.from_empirical_cdf(observed, self._alpha) if observed.is_complete else None
        )

    def lower(self, guesses: ArrayLike) -> Floats:
        """Evaluate the lower bound.

        Args:
            guesses: One or more guess counts per account.

        Returns:
            The minimum share of accounts that the optimal attacker compromises.

        Raises:
            SettingError: A guess count is negative or not finite.
        """
        guess_counts = _validate_guess_counts(guesses)
        # The true curve is concave, so it lies above its chords.
        shares = np.interp(guess_counts, *self._attack)
        return np.maximum(
            shares, self._excess.compute_lower_bound(guess_counts) if self._excess else 0
        )

    def upper(self, guesses: ArrayLike) -> Floats:
        """Evaluate the upper bound.

        Args:
            guesses: One or more guess counts per account.

        Returns:
            The maximum share of accounts that the optimal attacker compromises.

        Raises:
            SettingError: A guess count is negative or not finite.
        """
        guess_counts, observed = _validate_guess_counts(guesses), self._observed
        spectrum, accounts = observed.spectrum, observed.accounts
        unlisted = np.maximum(guess_counts - spectrum.distinct, 0) * spectrum.frequencies[-1]
        hits = np.minimum(observed.get_cumulative_accounts(guess_counts) + unlisted, accounts)
        shares = compute_upper_limit(hits, accounts, _allocate_alpha(hits, accounts, self._alpha))
        return np.minimum(
            shares, self._excess.compute_upper_bound(guess_counts) if self._excess else 1
        )

    def beside(self, fit: Fit) -> list[BoundComparison]:
        """Compare a law with the bounds.

        Args:
            fit: A law fitted to the corpus.

        Returns:
            A comparison at each power of ten, up to at least 100 times the account count.
        """
        guesses = 10.0 ** np.arange(math.ceil(math.log10(self._observed.accounts)) + 3)
        columns = guesses, self.lower(guesses), self.upper(guesses), fit.cdf(guesses)
        return [
            BoundComparison(int(guess_counts), low, high, share, _classify_share(share, low, high))
            for guess_counts, low, high, share in np.column_stack(columns).tolist()
        ]


def compare_fit_with_bounds(fit: Fit, rng: Seed = 0) -> list[BoundComparison]:
    """Apply `Bounds.beside` to a fit's own corpus.

    Args:
        fit: A law fitted to the corpus.
        rng: A seed or a random generator.

    Returns:
        The comparisons. Empty where the bounds are invalid: for a top-N list of unknown total, and
        for duplicated rows.
    """
    lacks_total = fit.observed.is_complete and is_top_list(fit.observed.spectrum)
    if lacks_total or fit.duplication.factor > 1:
        return []
    return Bounds(fit.observed, rng=rng).beside(fit)


def bounds(
    corpus: Counted, *, confidence: float = 0.99, total_accounts: int | None = None, rng: Seed = 0
) -> Bounds:
    """Compute distribution-free bounds on the optimal attacker's success rate.

    Duplicated rows cause a `PwdistWarning`, because they are not independent.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        confidence: The simultaneous confidence level, in (0, 1).
        total_accounts: The site's account count, if the corpus is a top-N list.
        rng: A seed or a random generator.

    Returns:
        The bounds.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus is a top-N list without a total.
        SettingError: The corpus is empty, or `confidence` or `total_accounts` is out of range.
    """
    if not 0 < confidence < 1:
        raise SettingError(f"confidence must be in (0, 1), such as 0.99, got {confidence}.")
    if not corpus.spectrum.accounts:
        raise SettingError("corpus must have at least one account, got 0.")
    require_total(corpus.spectrum, total_accounts)
    consequence = "The bounds assume independent accounts, so the lower one may be too high."
    estimate_duplication(corpus).warn(consequence)
    return Bounds(EmpiricalCdf(corpus.spectrum, total_accounts), confidence, rng)


def _validate_guess_counts(guesses: ArrayLike) -> Floats:
    guess_counts = np.asarray(guesses, float)
    if not (np.isfinite(guess_counts) & (guess_counts >= 0)).all():
        raise SettingError(f"guesses must be finite and at least 0, got {guess_counts}.")
    return guess_counts


def _classify_share(share: float, low: float, high: float) -> RelativePosition:
    if share < low:
        return "below"
    return "above" if share > high else "within"


def _allocate_alpha(hits: Floats, trials: int, alpha: float) -> Floats:
    """Divide `alpha` among all possible hit counts, in proportion to 1 / (hits + 1).

    An attacker's guesses are nested sets, so limits for each hit count hold for every G.
    """
    return alpha / ((hits + 1) * (1 + math.log(trials + 1)))


def _run_held_out_attack(
    observed: EmpiricalCdf, alpha: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Guess in the order of the training counts. Return guess counts and their lower limits."""
    spectrum = observed.spectrum
    frequencies, training_counts, passwords = spectrum.thin_accounts(1 - _HELD_OUT_SHARE, rng)
    held_out_counts = (frequencies - training_counts) * passwords
    trials = int(
        held_out_counts.sum() + rng.binomial(observed.accounts - spectrum.accounts, _HELD_OUT_SHARE)
    )
    # A password below a top-N list's cut could have reached the counts up to the list's last.
    is_usable = training_counts > (0 if observed.is_complete else spectrum.frequencies[-1])
    _, group_indices = np.unique(-training_counts[is_usable], return_inverse=True)
    guesses, hits = (
        np.bincount(group_indices, column[is_usable]).cumsum()
        for column in (passwords, held_out_counts)
    )
    shares = compute_lower_limit(hits, trials, _allocate_alpha(hits, trials, alpha))
    return np.append(0.0, guesses), np.append(0.0, shares)
