"""The expected spectrum of a law, in time nearly independent of the account count.

A sample is ranked by its own counts, and most passwords occur once, so its empirical CDF differs
from the law's P(r). The count of rank r is Poisson(n p_r). Summing over bins of ranks gives the
expected number of passwords with each count, and so the expected empirical CDF.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pwdist.spectrum import Floats

_POWER_BLOCK_SIZE = 8
MAX_RARE_COUNT = _POWER_BLOCK_SIZE**2
"""Counts up to this are computed individually. Higher counts are close to their means."""

_RARE_COUNTS = np.arange(1.0, MAX_RARE_COUNT + 1)
_FACTORIALS = np.cumprod(_RARE_COUNTS)
_MAX_RATE = 400  # a rare count has negligible probability here, and the powers stay finite


class RankBins(NamedTuple):
    """Ranges of ranks within which the probability is treated as constant.

    Attributes:
        accounts: The sample size n.
        ends: The last rank of each bin.
        widths: The number of ranks in each bin.
    """

    accounts: int
    ends: Floats
    widths: Floats

    def compute_rates(self, cdfs: Floats) -> Floats:
        """Compute the Poisson rate of a password in each bin.

        Args:
            cdfs: P(r) at `ends`, along the last axis.

        Returns:
            n p_r, in the shape of `cdfs`.
        """
        shares = cdfs.copy()
        shares[..., 1:] -= cdfs[..., :-1]
        return np.maximum(shares * (self.accounts / self.widths), 1e-200)


@lru_cache(maxsize=64)
def get_rank_bins(accounts: int) -> RankBins:
    """Return cached bins: single ranks, steps of 4% to rank n, then of 15% to 10,000 n.

    Args:
        accounts: The sample size n.

    Returns:
        Bins that end where repeated passwords are negligible.
    """
    log_accounts = math.log(accounts)
    log_ends = np.append(
        np.arange(0, log_accounts, 0.04),
        np.arange(log_accounts, log_accounts + math.log(1e4), 0.15),
    )
    ends = np.unique(np.exp(log_ends).round())
    return RankBins(accounts, ends, np.diff(ends, prepend=0))


class ExpectedSpectra(NamedTuple):
    """Real-valued spectra, one per row, with columns in rank order.

    Attributes:
        frequencies: The counts of the popular bins, then `MAX_RARE_COUNT` down to 1.
        multiplicities: The expected number of passwords with each of those counts.
        rates: The n p_r of every bin.
    """

    frequencies: Floats
    multiplicities: Floats
    rates: Floats

    def compute_cdf_vertices(self, last_rank: float = math.inf) -> tuple[Floats, Floats]:
        """Compute the vertices of each piecewise linear CDF, starting at the origin.

        Args:
            last_rank: The rank at which to truncate.

        Returns:
            The ranks and the cumulative account counts, with a row for each spectrum.
        """
        ranks = np.zeros((len(self.frequencies), self.frequencies.shape[1] + 1))
        accounts = ranks.copy()
        np.minimum(self.multiplicities.cumsum(axis=1), last_rank, out=ranks[:, 1:])
        accounts[:, 1:] = ((ranks[:, 1:] - ranks[:, :-1]) * self.frequencies).cumsum(axis=1)
        return ranks, accounts


def compute_expected_spectra(bins: RankBins, cdfs: Floats) -> ExpectedSpectra:
    """Compute the expected spectra of several distributions.

    Args:
        bins: The rank bins for the sample size.
        cdfs: P(r) at `bins.ends`, with a row for each distribution.

    Returns:
        One spectrum for each row of `cdfs`.
    """
    rates = bins.compute_rates(cdfs)
    rare = _compute_rare_multiplicities(bins.widths, rates)
    popular = np.maximum(-np.expm1(-rates) @ bins.widths - rare.sum(axis=1), 0)[:, np.newaxis]
    popular_accounts = bins.accounts * cdfs[:, -1] - rare @ _RARE_COUNTS
    rare[:, 0] += bins.accounts * (1 - cdfs[:, -1])

    head = slice(int(bins.ends.searchsorted(popular.max())) + 1)
    widths = np.minimum(bins.widths[head], np.maximum(popular - (bins.ends - bins.widths)[head], 0))
    # Ranking by observed count adds a nearly constant bias at every popular rank.
    selection_bias = popular_accounts - (widths * rates[:, head]).sum(axis=1)
    counts = np.empty((len(rates), widths.shape[1] + MAX_RARE_COUNT))
    counts[:, :-MAX_RARE_COUNT] = rates[:, head] + selection_bias[:, np.newaxis] / np.maximum(
        popular, 1e-4
    )
    counts[:, -MAX_RARE_COUNT:] = _RARE_COUNTS[::-1]
    return ExpectedSpectra(counts, np.concatenate([widths, rare[:, ::-1]], axis=1), rates)


def _compute_rare_multiplicities(widths: Floats, rates: Floats) -> Floats:
    """Return E[m_k] = sum of width * exp(-rate) * rate^k / k!, for k in [1, `MAX_RARE_COUNT`].

    With k = 8 i + j + 1, all 64 sums are one product of two matrices of 8 powers each.
    """
    rates = np.minimum(rates, _MAX_RATE)
    base = np.maximum(rates, 1e-12)
    low_powers = _compute_geometric_terms(widths * rates * np.exp(-rates), base)
    stride = base * base
    stride *= stride
    high_powers = _compute_geometric_terms(1.0, stride * stride)
    sums = high_powers.transpose(1, 0, 2) @ low_powers.transpose(1, 2, 0)
    multiplicities: Floats = sums.reshape(-1, MAX_RARE_COUNT) / _FACTORIALS
    return multiplicities


def _compute_geometric_terms(first: Floats | float, ratio: Floats) -> Floats:
    terms = np.empty((_POWER_BLOCK_SIZE, *ratio.shape))
    terms[0] = first
    for power in range(1, _POWER_BLOCK_SIZE):
        np.multiply(terms[power - 1], ratio, out=terms[power])
    return terms
