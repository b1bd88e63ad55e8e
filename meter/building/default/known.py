"""Builds the fingerprint table of leaked passwords. It stores no text, which may be personal."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import CLASS_COUNT, CLASS_SHIFT, SYMBOL, PackedStrings
from meter.model.fingerprints import build_fingerprint_table, hash_strings
from meter.model.shared import MIN_KNOWN_LENGTH

_FINGERPRINT_BITS = 22  # with at most five lookups, the false positive rate is below 1e-5
_BATCH_SIZE = 250_000


def iter_batches(passwords: Sequence[str]) -> Iterator[Sequence[str]]:
    """Split passwords into batches, to bound the size of temporary arrays.

    Args:
        passwords: Normalized passwords.

    Returns:
        Consecutive slices of `passwords`.
    """
    return (
        passwords[start : start + _BATCH_SIZE] for start in range(0, len(passwords), _BATCH_SIZE)
    )


def find_run_starts(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """Find where each run of equal values starts.

    Args:
        values: A non-empty array.

    Returns:
        The index of each run's first item.
    """
    return np.flatnonzero(np.append(True, values[1:] != values[:-1]))


def build_known_table(keys: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Build the model's "known" table.

    Args:
        keys: The result of `hash_known_passwords`.

    Returns:
        A fingerprint table without values.
    """
    keys = np.sort(keys)  # np.unique hashes, which is far slower on millions of distinct keys
    return build_fingerprint_table(keys[find_run_starts(keys)], _FINGERPRINT_BITS)


def hash_known_passwords(folded: Sequence[str], characters: NDArray[np.int64]) -> NDArray[np.int64]:
    """Hash passwords as `KnownPasswordMatcher` does.

    Args:
        folded: Folded passwords.
        characters: The model's character table.

    Returns:
        One key per password.
    """
    return np.concatenate(
        [
            _hash_alphanumerics(PackedStrings.from_strings(batch), characters)
            for batch in iter_batches(folded)
        ]
    )


def _hash_alphanumerics(texts: PackedStrings, characters: NDArray[np.int64]) -> NDArray[np.int64]:
    is_kept = characters[texts.symbols] >> CLASS_SHIFT & (CLASS_COUNT - 1) != SYMBOL
    alphanumeric_counts = np.diff(np.append(0, np.cumsum(is_kept))[texts.offsets])
    is_kept |= np.repeat(alphanumeric_counts < MIN_KNOWN_LENGTH, np.diff(texts.offsets))
    return hash_strings(
        PackedStrings(texts.symbols[is_kept], np.append(0, np.cumsum(is_kept))[texts.offsets])
    )
