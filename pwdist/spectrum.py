"""The frequency spectrum: the sufficient statistic of a corpus, which holds no password."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pwdist.errors import CorpusError, SettingError

type Ints = NDArray[np.int64]
type Floats = NDArray[np.float64]
type Seed = int | np.random.Generator | None

MAX_ACCOUNTS = 10**12


def _as_count_array(values: ArrayLike) -> Ints:
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise CorpusError(
            f"Counts must be a flat sequence of numbers, got shape {array.shape} "
            f"and dtype {array.dtype}."
        )
    in_range = not array.size or 0 <= array.min() <= array.max() <= MAX_ACCOUNTS
    if not in_range or (array.dtype.kind == "f" and (array % 1).any()):
        raise CorpusError(f"Counts must be integers in [0, {MAX_ACCOUNTS:,}].")
    return array.astype(np.int64, copy=False)


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Spectrum:
    """The number of distinct passwords with each account count.

    Rows may be given in any order. Equal frequencies are merged and empty rows are dropped, so the
    `frequencies` attribute descends strictly. Both arrays are read-only.

    Args:
        frequencies: Account counts.
        multiplicities: The number of distinct passwords with each of those counts.

    Raises:
        CorpusError: The arguments are not equally long sequences of non-negative integers, or they
            total more than `MAX_ACCOUNTS` accounts.
    """

    frequencies: Ints
    multiplicities: Ints

    def __init__(self, frequencies: ArrayLike, multiplicities: ArrayLike) -> None:
        counts, password_counts = _as_count_array(frequencies), _as_count_array(multiplicities)
        if len(counts) != len(password_counts):
            raise CorpusError(
                "frequencies and multiplicities must have equal lengths, "
                f"got {len(counts)} and {len(password_counts)}."
            )
        if (counts * password_counts.astype(float)).sum() > MAX_ACCOUNTS:
            raise CorpusError(f"A corpus may hold at most {MAX_ACCOUNTS:,} accounts.")
        is_nonempty = (counts > 0) & (password_counts > 0)
        counts, password_counts = counts[is_nonempty], password_counts[is_nonempty]
        order = (-counts).argsort(kind="stable")  # fast on a sample's presorted runs
        counts = counts[order]
        run_starts = _find_run_starts(counts)
        merged = np.add.reduceat(password_counts[order], run_starts)
        for name, column in ("frequencies", counts[run_starts]), ("multiplicities", merged):
            column.flags.writeable = False
            object.__setattr__(self, name, column)

    @classmethod
    def from_counts(cls, counts: ArrayLike) -> Self:
        """Build a spectrum from per-password counts.

        Args:
            counts: The account count of each password, in any order.

        Returns:
            The spectrum.

        Raises:
            CorpusError: `counts` is not a sequence of non-negative integers within `MAX_ACCOUNTS`.
        """
        return cls(*np.unique(_as_count_array(counts), return_counts=True))

    @cached_property
    def accounts(self) -> int:
        """The number of accounts."""
        return int(self.frequencies @ self.multiplicities)

    @cached_property
    def distinct(self) -> int:
        """The number of distinct passwords."""
        return int(self.multiplicities.sum())

    @property
    def spectrum(self) -> Self:
        """This object, so that it satisfies `Counted`."""
        return self

    def count_with_frequency(self, frequency: int) -> int:
        """Count the distinct passwords that have one frequency.

        Args:
            frequency: An account count.

        Returns:
            Its multiplicity, or 0 if it has no row.
        """
        return int(self.multiplicities[self.frequencies == frequency].sum())

    def get_count_at_rank(self, ranks: ArrayLike) -> Ints:
        """Look up account counts by rank.

        Args:
            ranks: Ranks, from 1.

        Returns:
            The count of the password at each rank, or 0 past the last rank.
        """
        row = np.searchsorted(np.cumsum(self.multiplicities), np.atleast_1d(ranks))
        return np.asarray(np.append(self.frequencies, 0)[row])

    def keep_top_passwords(self, passwords: int) -> Spectrum:
        """Truncate the spectrum to a top-N list.

        Args:
            passwords: N, the number of most frequent passwords to keep.

        Returns:
            The spectrum of those passwords.
        """
        ranks = np.minimum(np.cumsum(self.multiplicities), passwords)
        return Spectrum(self.frequencies, np.diff(ranks, prepend=0))

    def subsample(self, accounts: int, *, rng: Seed = None) -> Spectrum:
        """Draw accounts uniformly, without replacement.

        Args:
            accounts: The exact sample size.
            rng: A seed or a random generator.

        Returns:
            The spectrum of the drawn accounts.

        Raises:
            SettingError: `accounts` is not in [0, `self.accounts`].
        """
        return self.partition_accounts(accounts, np.random.default_rng(rng))[0]

    def split(self, share: float, *, rng: Seed = None) -> tuple[Spectrum, Spectrum]:
        """Partition the accounts uniformly at random.

        Args:
            share: The share of accounts in the first part.
            rng: A seed or a random generator.

        Returns:
            The first part and the remainder.

        Raises:
            SettingError: `share` is not in [0, 1].
        """
        return self.partition_accounts(
            count_from_share(self.accounts, share), np.random.default_rng(rng)
        )

    def drop_accounts(self, accounts: int, *, rng: Seed = None) -> Spectrum:
        """Remove random accounts, in time that grows with their number.

        Args:
            accounts: The number of accounts to remove.
            rng: A seed or a random generator.

        Returns:
            The spectrum of the remainder.
        """
        frequencies, multiplicities = self.frequencies, self.multiplicities
        rows, dropped_counts = _select_accounts(
            frequencies, multiplicities, accounts, np.random.default_rng(rng)
        )
        unchanged = multiplicities - np.bincount(rows, minlength=len(frequencies))
        return Spectrum(
            np.append(frequencies, frequencies[rows] - dropped_counts),
            np.append(unchanged, np.ones_like(rows)),
        )

    def partition_accounts(
        self, accounts: int, rng: np.random.Generator
    ) -> tuple[Spectrum, Spectrum]:
        """Partition the accounts by a binomial draw, then move random ones to reach an exact size.

        Conditional on its size, the subset is uniform after each step, so the draw is exact.

        Args:
            accounts: The size of the first part.
            rng: The random generator.

        Returns:
            The first part and the remainder.

        Raises:
            SettingError: `accounts` is not in [0, `self.accounts`].
        """
        if (accounts := validate_sample_size(accounts, self.accounts)) in (0, self.accounts):
            return (self, Spectrum([], [])) if accounts else (Spectrum([], []), self)
        frequencies, first_counts, multiplicities = self.thin_accounts(
            accounts / self.accounts, rng
        )
        surplus = int(first_counts @ multiplicities) - accounts
        rows, moved = _select_accounts(
            first_counts if surplus > 0 else frequencies - first_counts,
            multiplicities,
            abs(surplus),
            rng,
        )
        np.subtract.at(multiplicities, rows, 1)
        multiplicities = np.append(multiplicities, np.ones_like(rows))
        first_counts = np.append(first_counts, first_counts[rows] - np.sign(surplus) * moved)
        frequencies = np.append(frequencies, frequencies[rows])
        return Spectrum(first_counts, multiplicities), Spectrum(
            frequencies - first_counts, multiplicities
        )

    def thin_accounts(
        self, probability: float, rng: np.random.Generator
    ) -> tuple[Ints, Ints, Ints]:
        """Apply binomial thinning: keep each account independently.

        Args:
            probability: The probability of keeping an account.
            rng: The random generator.

        Returns:
            Three columns: original frequency, kept frequency, and multiplicity of that pair.
        """
        is_dense = 4 * self.multiplicities > self.frequencies
        frequencies = np.repeat(self.frequencies[~is_dense], self.multiplicities[~is_dense])
        parts = [
            np.stack(
                [frequencies, rng.binomial(frequencies, probability), np.ones_like(frequencies)]
            )
        ]
        for frequency, multiplicity in zip(
            self.frequencies[is_dense], self.multiplicities[is_dense], strict=True
        ):
            histogram = rng.multinomial(multiplicity, _compute_binomial_pmf(frequency, probability))
            kept = np.flatnonzero(histogram)
            parts.append(np.stack([np.full_like(kept, frequency), kept, histogram[kept]]))
        frequencies, kept, multiplicities = np.concatenate(parts, axis=1)
        return frequencies, kept, multiplicities

    def to_dict(self) -> dict[str, list[int]]:
        """Return `frequencies` and `multiplicities` as lists."""
        return {name: getattr(self, name).tolist() for name in ("frequencies", "multiplicities")}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Spectrum)
            and np.array_equal(self.frequencies, other.frequencies)
            and np.array_equal(self.multiplicities, other.multiplicities)
        )

    def __hash__(self) -> int:
        return hash((self.frequencies.tobytes(), self.multiplicities.tobytes()))

    def __repr__(self) -> str:
        return f"Spectrum(accounts={self.accounts}, distinct={self.distinct})"


class Counted(Protocol):
    """A `Corpus` or a `Spectrum`."""

    @property
    def spectrum(self) -> Spectrum:
        """The frequency spectrum."""


def validate_sample_size(accounts: int, population_size: int) -> int:
    """Check the size of a sample without replacement.

    Args:
        accounts: The sample size.
        population_size: The number of accounts available.

    Returns:
        `accounts` as an `int`.

    Raises:
        SettingError: `accounts` is not in [0, `population_size`].
    """
    if not 0 <= accounts <= population_size:
        raise SettingError(f"accounts must be in [0, {population_size:,}], got {accounts}.")
    return int(accounts)


def count_from_share(accounts: int, share: float) -> int:
    """Convert a share of accounts to a count.

    Args:
        accounts: The total account count.
        share: The share.

    Returns:
        The nearest integer count.

    Raises:
        SettingError: `share` is not in [0, 1].
    """
    if not 0 <= share <= 1:
        raise SettingError(f"share must be in [0, 1], got {share}.")
    return round(share * accounts)


def _find_run_starts(values: Ints) -> Ints:
    """Return the index at which each run of equal values begins."""
    is_run_start = np.ones(len(values), bool)
    is_run_start[1:] = values[1:] != values[:-1]
    return is_run_start.nonzero()[0]


def _compute_binomial_pmf(trials: int, probability: float) -> Floats:
    successes = np.arange(1, trials + 1)
    log_steps = np.log((trials + 1 - successes) / successes * probability / (1 - probability))
    log_pmf = np.append(0, np.cumsum(log_steps))
    pmf: Floats = np.exp(log_pmf - log_pmf.max())
    return pmf / float(pmf.sum())


def _select_accounts(
    counts: Ints, multiplicities: Ints, selection_size: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Select random accounts. Return each affected password's row and its selected count."""
    sizes = counts * multiplicities
    ends = np.cumsum(sizes)
    accounts = np.sort(rng.choice(sizes.sum(), selection_size, replace=False, shuffle=False))
    rows = np.arange(len(ends)).repeat(np.diff(accounts.searchsorted(ends), prepend=0))
    passwords = accounts - (accounts - (ends - sizes)[rows]) % counts[rows]
    run_starts = _find_run_starts(passwords)
    return rows[run_starts], np.diff(run_starts, append=selection_size)
