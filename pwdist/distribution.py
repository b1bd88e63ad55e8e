"""A law with fixed parameters: its CDF over ranks, and samples from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pwdist.errors import SettingError
from pwdist.expectation import (
    MAX_RARE_COUNT,
    ExpectedSpectra,
    compute_expected_spectra,
    get_rank_bins,
)
from pwdist.laws import evaluate_law_cdf
from pwdist.sampling import MAX_SAMPLE_SIZE, Sampler
from pwdist.spectrum import MAX_ACCOUNTS, Floats, Seed, Spectrum

_LOG_MAX_RANK = np.log(1e300)


@dataclass(frozen=True)
class Distribution:
    """The probabilities of a site's passwords, by rank.

    Attributes:
        law: A name from `LAWS`.
        params: The law's parameters, by name.
        accounts: The site's account count.

    Raises:
        SettingError: `law` is unknown, or `params` or `accounts` is out of range.
    """

    law: str
    params: dict[str, float]
    accounts: int

    def __post_init__(self) -> None:
        _validate_account_count(self.accounts, MAX_ACCOUNTS)
        self.cdf(1)

    def cdf(self, rank: ArrayLike) -> Floats:
        """Evaluate P(r).

        Args:
            rank: One or more ranks, from 1.

        Returns:
            The share of accounts that use one of the `rank` most probable passwords.
        """
        return evaluate_law_cdf(self.law, self.params, rank, accounts=self.accounts)

    def rank_at(self, share: ArrayLike) -> Floats:
        """Invert `cdf`, by bisection on the log of the rank.

        Args:
            share: One or more shares of accounts.

        Returns:
            The smallest real rank, from 1, at which `cdf` reaches `share`.

        Raises:
            SettingError: `share` is not in [0, 1].
        """
        shares = np.asarray(share, dtype=float)
        if not ((shares >= 0) & (shares <= 1)).all():
            raise SettingError(f"share must be in [0, 1], got {shares}.")
        log_lower_rank, step = np.zeros_like(shares), _LOG_MAX_RANK
        for _ in range(56):
            step /= 2
            log_lower_rank += step * (self.cdf(np.exp(log_lower_rank + step)) < shares)
        ranks: Floats = np.exp(log_lower_rank + step * (self.cdf(1) < shares))
        return ranks

    @property
    def has_mode_at_first_rank(self) -> bool:
        """False for a narrow lognormal, whose later mode makes P(r) understate an attack."""
        bins = get_rank_bins(self.accounts)
        rates = bins.compute_rates(self.cdf(bins.ends))
        return bool(rates.max() <= 2 * rates[0])

    def compute_expected_spectra(self, accounts: int | None = None) -> ExpectedSpectra:
        """Compute the expected spectrum of a sample.

        Args:
            accounts: The sample size. By default, the site's.

        Returns:
            The spectrum, as a single row.
        """
        bins = get_rank_bins(accounts or self.accounts)
        return compute_expected_spectra(bins, self.cdf(bins.ends)[np.newaxis])

    def sample_cdf(self, rank: ArrayLike) -> Floats:
        """Evaluate the expected empirical CDF, in which a sample is ranked by its own counts.

        Observed data follow this curve, not `cdf`.

        Args:
            rank: One or more ranks, from 1.

        Returns:
            The expected share of a sample's accounts in its top `rank` passwords.
        """
        ranks, cumulative_accounts = self.compute_expected_spectra().compute_cdf_vertices()
        shares: Floats = np.interp(
            np.asarray(rank, float), ranks[0], cumulative_accounts[0] / self.accounts
        )
        return shares

    def smoothed_counts(self, seen: ArrayLike) -> Floats:
        """Apply Good-Turing smoothing, (k + 1) m_(k+1) / m_k, with the expected spectrum.

        Past the last count k with m_k >= 1, the discount stays constant.

        Args:
            seen: One or more observed counts k.

        Returns:
            The expected true count n p of a password with each observed count.
        """
        multiplicities = self.compute_expected_spectra().multiplicities[
            0, : -MAX_RARE_COUNT - 1 : -1
        ]
        counts = np.arange(1.0, MAX_RARE_COUNT)
        estimates = (counts + 1) * multiplicities[1:] / np.maximum(multiplicities[:-1], 1e-300)
        is_reliable = np.minimum.accumulate(multiplicities[:-1]) >= 1
        counts, estimates = np.append(0, counts[is_reliable]), np.append(0, estimates[is_reliable])
        seen = np.asarray(seen, dtype=float)
        smoothed: Floats = np.interp(seen, counts, estimates) + np.maximum(seen - counts[-1], 0)
        return smoothed

    def sample(self, accounts: int | None = None, *, rng: Seed = None) -> Spectrum:
        """Draw a synthetic corpus.

        Args:
            accounts: The exact sample size. By default, the site's.
            rng: A seed or a random generator.

        Returns:
            The sample's spectrum.

        Raises:
            SettingError: The sample size is not an integer in [1, 10^11].
        """
        size = (
            self.accounts
            if accounts is None
            else _validate_account_count(accounts, MAX_SAMPLE_SIZE)
        )
        return Sampler(self.cdf, size).draw(np.random.default_rng(rng))


def simulate(law: str, params: dict[str, float], accounts: int, *, rng: Seed = None) -> Spectrum:
    """Draw a synthetic corpus from a law.

    Args:
        law: A name from `LAWS`.
        params: The law's parameters, by name.
        accounts: The exact sample size, in [1, 10^11].
        rng: A seed or a random generator.

    Returns:
        The sample's spectrum.

    Raises:
        SettingError: `law` is unknown, or `params` or `accounts` is out of range.
    """
    return Distribution(law, params, _validate_account_count(accounts, MAX_SAMPLE_SIZE)).sample(
        rng=rng
    )


def _validate_account_count(accounts: int, maximum: int) -> int:
    if not 1 <= accounts <= maximum or accounts % 1:
        raise SettingError(f"accounts must be an integer in [1, {maximum:,}], got {accounts}.")
    return int(accounts)
