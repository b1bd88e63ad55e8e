"""A collection's tallies: accounts by length and strength, and passwords by structure."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meter import Meter
from meter.building.tallies import TALLY_SIZE, TalliedCorpus, count_structures
from meter.limits import MAX_PASSWORD_LENGTH, normalize_passwords
from pwdist.corpus import Corpus
from pwdist.errors import CorpusError, SettingError
from pwdist.files import open_private_output
from pwdist.spectrum import MAX_ACCOUNTS

# Each class runs from its edge up to the next. The edges are part of the stored format.
LENGTH_EDGES = (0, 6, 8, 10, 12, 15, 20)
GUESSES_LOG10_EDGES = tuple(range(17))
SHAPE = len(LENGTH_EDGES), len(GUESSES_LOG10_EDGES)
CLASS_COUNT = math.prod(SHAPE)

UNRECORDED_MODEL_ID = "unrecorded"
"""The id of the default model of the release that stored no `model_counts`."""

_FILE_HEADER = {
    "format": "pwdist strengths 2",
    "length_edges": list(LENGTH_EDGES),
    "guesses_log10_edges": list(GUESSES_LOG10_EDGES),
}
_FORMAT_1_HEADER = _FILE_HEADER | {"format": "pwdist strengths 1"}
_MAX_FILE_BYTES = 1 << 20
# A longer list would be scored on a thread pool, which cannot start during interpreter shutdown.
_SCORING_BATCH_SIZE = 1000


@dataclass(frozen=True)
class RefusalShares:
    """The share of accounts that a policy refuses, and its three disjoint parts.

    Attributes:
        total: The sum of the other three.
        only_too_short: Below `min_length` only.
        only_too_guessable: Below `min_guesses` only.
        both: Below both thresholds.
    """

    total: float
    only_too_short: float
    only_too_guessable: float
    both: float


@dataclass(frozen=True, repr=False)
class Strengths:
    """A histogram of accounts by password length and by the default model's guess number.

    Attributes:
        counts: A row for each of `LENGTH_EDGES`, and a column for each of `GUESSES_LOG10_EDGES`.
        structure_counts: The tally of how the distinct passwords are built, from which a site model
            learns. A collection's cells are 0 or at least the minimum account count.
        model_counts: The number of accounts that each release's default model rated, by its id.
    """

    counts: tuple[tuple[int, ...], ...]
    structure_counts: tuple[int, ...] = (0,) * TALLY_SIZE
    model_counts: dict[str, int] = field(default_factory=dict, hash=False)

    @classmethod
    def from_counts(cls, counts: ArrayLike) -> Self:
        """Create a histogram from `counts`, either a `SHAPE` matrix or flat by class index."""
        return cls(tuple(map(tuple, np.reshape(counts, SHAPE).tolist())))

    @property
    def accounts(self) -> int:
        """The number of accounts in the histogram. The collection may have more."""
        return sum(map(sum, self.counts))

    @property
    def model_shares(self) -> dict[str, float]:
        """The share of `accounts` that each default model rated, by its id."""
        # `model_counts` includes the newest accounts, which the histogram may still lack.
        total = max(self.accounts, recorded_count := sum(self.model_counts.values()))
        counts = self.model_counts | {UNRECORDED_MODEL_ID: total - recorded_count}
        return {model_id: count / total for model_id, count in counts.items() if count}

    def attach_tallies(self, corpus: Corpus) -> TalliedCorpus:
        """Combine these tallies with the same collection's counts.

        Args:
            corpus: The collection's export.

        Returns:
            A corpus from which `Meter.build` also learns the tallies.
        """
        return TalliedCorpus.from_corpus(
            corpus, np.array(self.structure_counts), np.sum(self.counts, axis=0)
        )

    def refused_share(self, min_length: int = 8, min_guesses: float = 1e8) -> RefusalShares:
        """Compute the exact share of accounts that two thresholds refuse.

        Args:
            min_length: One of `LENGTH_EDGES`.
            min_guesses: A power of ten from 1 to 10^16.

        Returns:
            The share, and its parts by reason.

        Raises:
            SettingError: A threshold is not a class edge.
            CorpusError: The histogram is empty.
        """
        if min_length not in LENGTH_EDGES:
            raise SettingError(
                f"With a collection's strengths, min_length must be one of {LENGTH_EDGES}, "
                f"got {min_length!r}."
            )
        guess_edges = [10**edge for edge in GUESSES_LOG10_EDGES]
        if min_guesses not in guess_edges:
            raise SettingError(
                "With a collection's strengths, min_guesses must be a power of ten in "
                f"[1, 10^{GUESSES_LOG10_EDGES[-1]}], got {min_guesses!r}."
            )
        if not self.accounts:
            raise CorpusError("strengths has no accounts: none has been counted yet.")
        short_rows, long_rows = np.split(np.array(self.counts), [LENGTH_EDGES.index(min_length)])
        column = guess_edges.index(min_guesses)
        parts = [
            int(part.sum())
            for part in (short_rows[:, column:], long_rows[:, :column], short_rows[:, :column])
        ]
        return RefusalShares(*(part / self.accounts for part in (sum(parts), *parts)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tallies as JSON. They contain no password, digest or account id.

        Args:
            path: The output file, which only its owner can read.
        """
        with open_private_output(path) as file:
            file.write(json.dumps(_FILE_HEADER | vars(self)).encode() + b"\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote, in this release or an earlier one.

        Args:
            path: The file. At most 1 MiB of it is read.

        Returns:
            The tallies.

        Raises:
            CorpusError: The file has another format.
            OSError: The file cannot be read.
        """
        with Path(path).open("rb") as file:
            content = file.read(_MAX_FILE_BYTES)
        try:
            return cls._parse_fields(dict(json.loads(content)))
        except ValueError, TypeError, KeyError, RecursionError:
            pass  # raised outside the handler, since the cause may quote a password
        raise CorpusError(f"{path} is not a file that `pwdist collect --strengths` wrote.")

    @classmethod
    def _parse_fields(cls, fields: dict[str, Any]) -> Self:
        strengths = cls.from_counts(_validate_counts(fields.pop("counts"), SHAPE))
        if fields == _FORMAT_1_HEADER:
            return strengths
        structure_counts = _validate_counts(fields.pop("structure_counts"), (TALLY_SIZE,))
        model_counts = dict(fields.pop("model_counts"))
        _validate_counts([0, *model_counts.values()], (1 + len(model_counts),))
        if fields != _FILE_HEADER:
            raise ValueError("The header is unknown.")
        return replace(
            strengths, structure_counts=tuple(structure_counts.tolist()), model_counts=model_counts
        )

    def __repr__(self) -> str:
        return f"Strengths(accounts={self.accounts})"


@cache
def get_default_model_id() -> str:
    """Return the digest of the sources of the installed default model and its scoring code."""
    return str(Meter.default().info["builder"])


def compute_model_margin(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    """Bound the difference of two refused shares that a change of default model alone can cause.

    A rare password cannot be rated again. In the worst case, the verdict changes for every account
    that was not rated by the model that both sides have in common.

    Args:
        first: The `model_shares` of one set of accounts.
        second: Those of the other.

    Returns:
        A share in [0, 1]: 0 if one model rated all accounts, and 1 if no model rated both sets.
    """
    return min([1.0, *(2 - share - second.get(model_id, 0) for model_id, share in first.items())])


def tally_structures(passwords: Sequence[str]) -> NDArray[np.int64]:
    """Normalize the distinct `passwords` and apply `count_structures`, in this thread."""
    texts = [normalize("NFC", password)[:MAX_PASSWORD_LENGTH] for password in passwords]
    return sum(map(count_structures, _split_batches(texts)), np.zeros(TALLY_SIZE, np.int64))


def classify_passwords(passwords: Sequence[str], meter: Meter) -> NDArray[np.intp]:
    """Score passwords and assign each to a class of the histogram.

    Args:
        passwords: The passwords. Each is truncated to `MAX_PASSWORD_LENGTH`.
        meter: The meter that scores them.

    Returns:
        Each password's class index.
    """
    # Score the unnormalized text, since normalization can exceed the meter's length limit.
    texts = [password[:MAX_PASSWORD_LENGTH] for password in passwords]
    scores = (meter.check_many(batch).guesses_log10 for batch in _split_batches(texts))
    guesses_log10 = np.concatenate([np.zeros(0), *scores])
    return compute_class_indices(list(map(len, normalize_passwords(texts))), guesses_log10)


def compute_class_indices(lengths: ArrayLike, guesses_log10: ArrayLike) -> NDArray[np.intp]:
    """Map lengths and guess numbers to classes of the histogram.

    Args:
        lengths: Each password's normalized length.
        guesses_log10: Each password's log10 guess number.

    Returns:
        Row-major indices in [0, `CLASS_COUNT`).
    """
    rows = np.searchsorted(LENGTH_EDGES[1:], np.asarray(lengths), "right")
    columns = np.searchsorted(GUESSES_LOG10_EDGES[1:], np.asarray(guesses_log10), "right")
    return rows * len(GUESSES_LOG10_EDGES) + columns


def _split_batches(passwords: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(passwords), _SCORING_BATCH_SIZE):
        yield passwords[start : start + _SCORING_BATCH_SIZE]


def _validate_counts(values: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.int64]:
    counts = np.array(values)
    is_integer_array = counts.shape == shape and counts.dtype.kind == "i"
    if not is_integer_array or not 0 <= counts.min() <= counts.max() <= MAX_ACCOUNTS:
        raise ValueError(f"Expected integers in [0, {MAX_ACCOUNTS}] with the shape {shape}.")
    return counts
