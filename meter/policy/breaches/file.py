"""Looking a password up in a breach file."""

import logging
import os
import weakref
from bisect import bisect_right
from collections.abc import Iterable
from hashlib import sha1
from pathlib import Path
from time import monotonic
from typing import Any, Literal, NamedTuple, Self
from unicodedata import normalize

import numpy as np

from meter.errors import BreachFileError
from meter.model.fingerprints import ABSENT, INDEX_OFFSET
from meter.native.library import NativeLibrary
from meter.policy.breaches.header import (
    CORRUPT_FILE_MESSAGE,
    MIN_COUNTS_BY_CLASS,
    read_at,
    read_header,
)
from meter.policy.breaches.kernel import CORRUPT, SIZE_BITS, BlockIndex, bind_native
from pwdist.errors import SettingError

PREFIX_DIGITS = 5
"""The number of leading hex digits of a SHA-1 that identify its range."""

type UnicodeForm = Literal["NFC", "NFKC", "NFD", "NFKD"]

_ALL_FORMS: tuple[UnicodeForm, ...] = "NFC", "NFKC", "NFD", "NFKD"
_SIZE_MASK = (1 << SIZE_BITS) - 1
_RELOAD_INTERVAL_SECONDS = 5

_log = logging.getLogger("pwdist")


class Breach(NamedTuple):
    """A password's count class in a breach file.

    Attributes:
        min_count: The lower bound of the class's breach counts.
        rank: The median rank of the class.
    """

    min_count: int
    rank: int


def compute_digests(password: str, forms: Iterable[UnicodeForm] = _ALL_FORMS) -> list[bytes]:
    """Return the distinct SHA-1 digests of `password` as given and in the Unicode `forms`."""
    if password.isascii():
        return [sha1(password.encode()).digest()]
    texts = dict.fromkeys([password, *(normalize(form, password) for form in forms)])
    return [sha1(text.encode("utf-8", "surrogatepass")).digest() for text in texts]


class Breaches:
    """A file from `pwdist breaches`. It is thread-safe and fork-safe, and reloads if replaced.

    Args:
        path: The breach file.

    Raises:
        BreachFileError: The file is unreadable, corrupt or of a newer format.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = str(Path(path).absolute())
        self._file = _BreachFileReader(self._path)
        self._next_reload_time = monotonic() + _RELOAD_INTERVAL_SECONDS

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a breach file. This reads its header; each lookup reads a few hundred bytes.

        Args:
            path: The breach file.

        Raises:
            BreachFileError: The file is unreadable, corrupt or of a newer format.
        """
        return cls(path)

    def find(self, password: str, min_count: int = 1) -> Breach | None:
        """Look a password up, as given and in each Unicode normalisation form.

        Args:
            password: The password.
            min_count: Ignore the classes whose counts are all lower. A file without counts
                matches at any `min_count`.

        Returns:
            The highest class of any form, or None if there is no match.

        Raises:
            BreachFileError: If a block that would hold the password is corrupt.
        """
        if monotonic() > self._next_reload_time:
            self._reload_if_replaced()
        max_class = ABSENT
        for digest in compute_digests(password):
            if (count_class := self._file.find_count_class(digest)) == CORRUPT:
                count_class = self._reopen_and_find(digest)
            if count_class > max_class:
                max_class = count_class
        if max_class == ABSENT or (
            max_class < _get_count_class(min_count) and self._file.has_counts
        ):
            return None
        return self._file.breaches_by_class[max_class]

    def validate_min_count(self, min_count: int) -> None:
        """Check a policy's `min_breach_count`, and log a warning if `find` must round it down.

        Raises:
            SettingError: If `min_count` is above 1 and the file has no counts.
        """
        if min_count > 1 and not self._file.has_counts:
            raise SettingError(
                f"min_breach_count is {min_count}, but every count in {self._path} is 1. "
                "Remove min_breach_count, or rebuild the file from a source with counts."
            )
        if min_count not in MIN_COUNTS_BY_CLASS:
            _log.warning(
                "min_breach_count is %d, but %s refuses from %d: it stores only the classes %s.",
                min_count,
                self._path,
                MIN_COUNTS_BY_CLASS[_get_count_class(min_count)],
                ", ".join(map(str, MIN_COUNTS_BY_CLASS)),
            )

    def use_native_kernel(self) -> None:
        """Switch lookups to the native kernel, if it was loaded after the file was opened."""
        if not self._file.is_native:
            self._file = _BreachFileReader(self._path)

    def __contains__(self, password: str) -> bool:
        return self.find(password) is not None

    @property
    def hashes(self) -> int:
        """The number of hashes in the file."""
        return self._file.hash_count

    def __fspath__(self) -> str:
        return self._path

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Breaches) and self._path == other._path

    def __hash__(self) -> int:
        return hash(self._path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Breaches, (self._path,)

    def __repr__(self) -> str:
        return f"<Breaches of {self.hashes:,} hashes>"

    def _reload_if_replaced(self) -> None:
        """Open the file that replaced this one. If it is invalid, keep the current one."""
        self._next_reload_time = monotonic() + _RELOAD_INTERVAL_SECONDS
        try:
            if not os.path.samestat(Path(self._path).stat(), self._file.stat_result):
                self._file = _BreachFileReader(self._path)
        except (OSError, BreachFileError) as error:
            _log.warning("The old breach file stays, since no new one can be used. %s", error)

    def _reopen_and_find(self, digest: bytes) -> int:
        """Retry a lookup that read a corrupt block: the file may have been overwritten in place."""
        self._file = _BreachFileReader(self._path)
        if (count_class := self._file.find_count_class(digest)) == CORRUPT:
            raise BreachFileError(CORRUPT_FILE_MESSAGE.format(self._path))
        return count_class


def as_breaches(setting: object) -> Breaches | None:
    """Convert a `breaches` setting to an open file.

    Args:
        setting: A path, `Breaches` or None. The last two are returned unchanged.

    Raises:
        SettingError: `setting` has another type.
        BreachFileError: The file is unreadable or corrupt.
    """
    if isinstance(setting, Breaches | None):
        return setting
    if not isinstance(setting, str | os.PathLike):
        raise SettingError("breaches must be a breach file's path, or Breaches.load(path).")
    return Breaches(setting)


def _get_count_class(count: int) -> int:
    return bisect_right(MIN_COUNTS_BY_CLASS, count) - 1


class _BreachFileReader:
    def __init__(self, path: str) -> None:
        try:
            self._descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
            weakref.finalize(self, os.close, self._descriptor).atexit = False
            self.stat_result = os.fstat(self._descriptor)
            header = read_header(self._descriptor, path)
        except OSError as error:
            raise BreachFileError(f"Can't read the breach file {path}: {error.strerror}.") from None
        self.hash_count = sum(header.class_sizes)
        self.has_counts = any(header.class_sizes[1:])
        self.breaches_by_class = [
            Breach(count, sum(header.class_sizes[index + 1 :]) + header.class_sizes[index] // 2 + 1)
            for index, count in enumerate(MIN_COUNTS_BY_CLASS)
        ]
        self.is_native = NativeLibrary.loaded is not None
        self._block_index = BlockIndex(header.shards)
        self._locate_block = bind_native(self._block_index.locate_block)
        self._find_count_class = bind_native(self._block_index.find_count_class)

    def find_count_class(self, digest: bytes) -> int:
        try:
            if (location := self._locate_block(digest)) < 0:
                self._read_index(-1 - location)
                if (location := self._locate_block(digest)) < 0:
                    return CORRUPT
            block = read_at(self._descriptor, location & _SIZE_MASK, location >> SIZE_BITS)
        except OSError:  # on NFS, the descriptor of a replaced file becomes stale
            return CORRUPT
        return self._find_count_class(digest, block, len(block))

    def _read_index(self, shard: int) -> None:
        """Load a shard's block offsets. A corrupt offset is detected by the block's checksum."""
        first, end = self._block_index.first_starts[shard : shard + 2]
        size, offset = 4 * (end - first), self._block_index.offsets[shard] + 4 * INDEX_OFFSET
        index = read_at(self._descriptor, size, offset).ljust(size, b"\0")
        np.asarray(self._block_index.starts)[first:end] = np.frombuffer(index, "<u4")
