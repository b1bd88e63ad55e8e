"""A corpus's empirical CDF over ranks, and its Kolmogorov-Smirnov distance from a law."""

import math

import numpy as np

from pwdist.expectation import ExpectedSpectra, compute_expected_spectra, get_rank_bins
from pwdist.laws import Law
from pwdist.spectrum import Floats, Spectrum


class EmpiricalCdf:
    """The piecewise linear CDF of a spectrum over ranks.

    Args:
        spectrum: The corpus's spectrum.
        accounts: The site's account count, if `spectrum` is a top-N list.

    Attributes:
        is_complete: Whether the spectrum holds every account of the site.
        last_rank: The last rank at which CDFs are compared.
        ranks: The rank of each vertex, from 0.
        cumulative_accounts: The account count up to each vertex.
    """

    def __init__(self, spectrum: Spectrum, accounts: int | None = None) -> None:
        self.spectrum = spectrum
        self.accounts = accounts or spectrum.accounts
        self.is_complete = self.accounts == spectrum.accounts
        self.last_rank = math.inf if self.is_complete else spectrum.distinct
        self.bins = get_rank_bins(self.accounts)
        self.ranks = np.append(0.0, spectrum.multiplicities).cumsum()
        self.cumulative_accounts = np.append(
            0.0, spectrum.frequencies * spectrum.multiplicities
        ).cumsum()
        self._negated_frequencies = -spectrum.frequencies.astype(float)

    def compute_expected_spectra(self, law: Law, points: Floats) -> ExpectedSpectra:
        """Compute the spectra that a law predicts for a site of this size.

        Args:
            law: The law.
            points: Search points, one per row.

        Returns:
            One spectrum for each point.
        """
        return compute_expected_spectra(
            self.bins, law.evaluate_cdfs(points, self.bins.ends, self.accounts)
        )

    def get_cumulative_accounts(self, ranks: Floats) -> Floats:
        """Interpolate the CDF, in accounts.

        Args:
            ranks: Ranks, from 1.

        Returns:
            The number of accounts that use a password up to each rank.
        """
        accounts: Floats = np.interp(ranks, self.ranks, self.cumulative_accounts)
        return accounts

    def count_passwords_at_least(self, counts: Floats | float) -> Floats:
        """Count the passwords whose account count reaches a threshold.

        Args:
            counts: One or more thresholds.

        Returns:
            The password count for each threshold.
        """
        rows = self._negated_frequencies.searchsorted(-np.asarray(counts), side="right")
        return np.asarray(self.ranks[rows])

    def compute_gaps(self, expected: ExpectedSpectra) -> Floats:
        """Compute the differences between CDFs at every rank where their maximum can occur.

        Both CDFs are concave and piecewise linear. So the expected one is furthest above at one of
        its own vertices, and furthest below, on each of its segments, where the observed slope
        drops below the segment's.

        Args:
            expected: Expected spectra, one per row.

        Returns:
            A row of shares for each spectrum: the gaps above, then the gaps below. A row's maximum
            is the KS distance.
        """
        ranks, accounts = expected.compute_cdf_vertices(self.last_rank)
        starts, ends = ranks[:, :-1], ranks[:, 1:]
        crossing_ranks = np.minimum(
            np.maximum(self.count_passwords_at_least(expected.frequencies), starts), ends
        )
        above = accounts[:, 1:] - self.get_cumulative_accounts(ends)
        below = (
            self.get_cumulative_accounts(crossing_ranks)
            - accounts[:, :-1]
            - (crossing_ranks - starts) * expected.frequencies
        )
        return np.asarray(np.concatenate([above, below], axis=1) / self.accounts)

    def compute_ks_distance(self, expected: ExpectedSpectra) -> float:
        """Compute the KS distance from an expected spectrum.

        Args:
            expected: A single expected spectrum.

        Returns:
            The distance, as a share of accounts.
        """
        return float(self.compute_gaps(expected).max())

    def compute_ks_distance_at(self, law: Law, point: Floats) -> float:
        """Compute the KS distance from a law at one search point.

        Args:
            law: The law.
            point: A point in the law's search space.

        Returns:
            The distance, as a share of accounts.
        """
        return self.compute_ks_distance(self.compute_expected_spectra(law, point[np.newaxis]))

    def split(self, share: float, rng: np.random.Generator) -> tuple[EmpiricalCdf, EmpiricalCdf]:
        """Partition the accounts at random. Each part of a top-N list keeps N / 2 ranks.

        Args:
            share: The share of accounts in the first part.
            rng: The random generator.

        Returns:
            The CDFs of the first part and of the remainder.
        """
        part, rest = self.spectrum.split(share, rng=rng)
        if self.is_complete:
            return EmpiricalCdf(part), EmpiricalCdf(rest)
        # Passwords from below the cut would have entered the lower ranks of each part.
        reliable_rank_count, size = self.spectrum.distinct // 2, round(share * self.accounts)
        return (
            EmpiricalCdf(part.keep_top_passwords(reliable_rank_count), max(size, part.accounts)),
            EmpiricalCdf(
                rest.keep_top_passwords(reliable_rank_count),
                max(self.accounts - size, rest.accounts),
            ),
        )
