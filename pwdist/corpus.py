"""A counted corpus: the account count of each password."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, overload

import numpy as np

from pwdist.spectrum import Ints, Seed, Spectrum, count_from_share, validate_sample_size

_DECODE_BATCH_SIZE = 1 << 16


class PackedPasswords(Sequence[str]):
    """Strings packed in one buffer, which takes about a third of the memory of a list.

    Args:
        data: The concatenated UTF-8 bytes.
        offsets: The start of each row in `data`, followed by the end of the last.
        rows: The row of each item. By default, every row in order.
    """

    def __init__(self, data: bytes | bytearray, offsets: Ints, rows: Ints | None = None) -> None:
        self._data = data
        self._offsets = offsets
        self.rows = np.arange(len(offsets) - 1) if rows is None else rows

    @classmethod
    def pack(cls, passwords: Sequence[bytes]) -> Self:
        """Copy passwords into a new buffer.

        Args:
            passwords: The UTF-8 bytes of each password.

        Returns:
            The passwords, in the same order.
        """
        lengths = np.fromiter(map(len, passwords), np.int64, len(passwords))
        return cls(b"".join(passwords), np.append(0, lengths.cumsum()))

    def take(self, indices: Ints) -> PackedPasswords:
        """Select passwords without copying the buffer.

        Args:
            indices: Indices into this sequence.

        Returns:
            The passwords at `indices`.
        """
        return PackedPasswords(self._data, self._offsets, self.rows[indices])

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        rows = np.atleast_1d(self.rows[index])
        spans = zip(self._offsets[rows].tolist(), self._offsets[rows + 1].tolist(), strict=True)
        data = self._data
        texts = [data[start:end].decode("utf-8", "surrogateescape") for start, end in spans]
        return texts if isinstance(index, slice) else texts[0]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _DECODE_BATCH_SIZE):
            yield from self[start : start + _DECODE_BATCH_SIZE]

    def __repr__(self) -> str:
        return f"<{len(self):,} passwords>"


@dataclass
class ReadSummary:
    """What the reader found in its input.

    Attributes:
        format: The detected or specified input format.
        files: The number of files read.
        columns: Descriptions of the table columns that were used.
        skipped_files: The paths of the files that were not read.
        skipped: The number of skipped lines, by reason.
        notes: Messages about anomalies in the input.
    """

    format: str = "memory"
    files: int = 0
    columns: list[str] = field(default_factory=list)
    skipped_files: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """The spectrum of a site's passwords, and their plaintext where it is known.

    Attributes:
        spectrum: The spectrum of all passwords, including those known only by a digest.
        passwords: The plaintext passwords by descending count, with ties in byte order. None if no
            plaintext is known.
        counts: The account count of each of `passwords`.
        ranked: Whether the source has an order but no counts. Each count is then 1.
        public: Whether the caller declared that a ranked corpus holds no secret.
        reading: What the reader found in its input.
    """

    spectrum: Spectrum
    passwords: PackedPasswords | None = None
    counts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    ranked: bool = False
    public: bool = False
    reading: ReadSummary = field(default_factory=ReadSummary)

    @classmethod
    def from_table(
        cls, passwords: PackedPasswords, counts: Ints, digest_only: Spectrum | None = None
    ) -> Self:
        """Build a corpus by sorting distinct passwords by descending count.

        Ties keep the buffer's order. Otherwise their order in one part of a split would leak the
        other part's counts.

        Args:
            passwords: Distinct passwords.
            counts: The account count of each. Passwords with a count below 1 are dropped.
            digest_only: The spectrum of further passwords whose plaintext is unknown.

        Returns:
            The corpus.
        """
        order = passwords.rows.argsort(kind="stable")
        repeated = order[(counts > 1)[order]]
        singletons = order[(counts == 1)[order]]  # the majority, which need no sorting
        order = np.append(repeated[(-counts[repeated]).argsort(kind="stable")], singletons)
        spectra = [Spectrum.from_counts(counts[repeated]), Spectrum([1], [len(singletons)])]
        spectrum = join_spectra([*spectra, digest_only] if digest_only else spectra)
        return cls(spectrum, passwords.take(order), counts[order])

    @property
    def accounts(self) -> int:
        """The number of accounts."""
        return self.spectrum.accounts

    @property
    def distinct(self) -> int:
        """The number of distinct passwords."""
        return self.spectrum.distinct

    def drop_plaintext(self) -> Corpus:
        """Return a copy that has the spectrum but no plaintext."""
        return Corpus(self.spectrum, ranked=self.ranked, reading=self.reading)

    def drop_top_password(self) -> Corpus:
        """Return a copy without the most frequent password, which must be `passwords[0]` if any."""
        multiplicities = self.spectrum.multiplicities.copy()
        multiplicities[0] -= 1
        spectrum = Spectrum(self.spectrum.frequencies, multiplicities)
        passwords = self.passwords and self.passwords.take(np.arange(1, len(self.passwords)))
        return replace(self, spectrum=spectrum, passwords=passwords, counts=self.counts[1:])

    def subsample(self, accounts: int, *, rng: Seed = None) -> Corpus:
        """Draw accounts uniformly, without replacement.

        Args:
            accounts: The exact sample size.
            rng: A seed or a random generator.

        Returns:
            The corpus of the drawn accounts.

        Raises:
            SettingError: `accounts` is not in [0, `self.accounts`].
        """
        return next(
            self._partition_accounts(
                validate_sample_size(accounts, self.accounts), np.random.default_rng(rng)
            )
        )

    def split(self, share: float, *, rng: Seed = None) -> tuple[Corpus, Corpus]:
        """Partition the accounts uniformly at random.

        Args:
            share: The share of accounts in the first part.
            rng: A seed or a random generator.

        Returns:
            The first part and the remainder.

        Raises:
            SettingError: `share` is not in [0, 1].
        """
        first, rest = self._partition_accounts(
            count_from_share(self.accounts, share), np.random.default_rng(rng)
        )
        return first, rest

    def _partition_accounts(self, accounts: int, rng: np.random.Generator) -> Iterator[Corpus]:
        if self.passwords is None:
            yield from map(Corpus, self.spectrum.partition_accounts(accounts, rng))
            return
        passwords, counts, digest_only = self.passwords, self.counts, self._digest_only_spectrum
        drawn = _draw_hypergeometric(np.append(counts, digest_only.accounts), accounts, rng)
        digest_only_parts = digest_only.partition_accounts(drawn[-1], rng)
        for plaintext, digest_only_part in zip(
            (drawn[:-1], counts - drawn[:-1]), digest_only_parts, strict=True
        ):
            part = Corpus.from_table(passwords, plaintext, digest_only_part)
            yield replace(part, ranked=self.ranked, public=self.public)

    @property
    def _digest_only_spectrum(self) -> Spectrum:
        frequencies, multiplicities = self.spectrum.frequencies, self.spectrum.multiplicities.copy()
        plaintext = Spectrum.from_counts(self.counts)
        multiplicities[np.searchsorted(-frequencies, -plaintext.frequencies)] -= (
            plaintext.multiplicities
        )
        return Spectrum(frequencies, multiplicities)

    def summary(self) -> dict[str, Any]:
        """Return the corpus's size and `reading` as JSON-serializable values."""
        return {
            "format": self.reading.format,
            "files": self.reading.files,
            "accounts": self.accounts,
            "distinct": self.distinct,
            "columns": list(dict.fromkeys(self.reading.columns)),
            "passed_over": list(self.reading.skipped_files),
            "skipped": dict(+self.reading.skipped),
            "notes": list(self.reading.notes),
        }

    def __repr__(self) -> str:
        return f"Corpus(accounts={self.accounts}, distinct={self.distinct})"


def join_spectra(parts: Sequence[Spectrum]) -> Spectrum:
    """Merge the spectra of corpora that have no password in common.

    Args:
        parts: The spectra, possibly none.

    Returns:
        The spectrum of the union.
    """
    parts = [Spectrum([], []), *parts]
    return Spectrum(
        np.concatenate([part.frequencies for part in parts]),
        np.concatenate([part.multiplicities for part in parts]),
    )


def _draw_hypergeometric(counts: Ints, accounts: int, rng: np.random.Generator) -> Ints:
    """Draw from the multivariate hypergeometric distribution, past numpy's limit of 10^9.

    A binomial draw selects about `accounts`, and random accounts then correct the difference.
    """
    drawn = rng.binomial(counts, accounts / (counts.sum() or 1))
    surplus = int(drawn.sum()) - accounts
    ends = np.cumsum(drawn if surplus > 0 else counts - drawn)
    moved = rng.choice(ends[-1], abs(surplus), replace=False)
    np.subtract.at(drawn, np.searchsorted(ends, moved, side="right"), np.sign(surplus))
    return drawn
