"""A set of passwords to refuse, stored as eight-byte hashes."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from hashlib import sha1
from os import PathLike
from typing import Any, BinaryIO, Self
from unicodedata import normalize

from meter.limits import require_iterable

type ListSetting = Iterable[str] | PathLike[str] | BinaryIO
"""Lines, an open file or a path."""

_KEY_BYTES = 8


class Blocklist:
    """A set of passwords that ignores case, character width and surrounding whitespace.

    Args:
        keys: The sorted 64-bit hashes, as `deconstruct` returns them.
    """

    def __init__(self, keys: bytes | bytearray = b"") -> None:
        self._keys = memoryview(keys).cast("q")

    @classmethod
    def from_sources(cls, *sources: ListSetting | Blocklist, setting: str = "blocklist") -> Self:
        """Read and merge lists.

        Args:
            sources: Each is lines, an open file, a path or a `Blocklist`.
            setting: The setting's name, for error messages.

        Raises:
            SettingError: A source can't be read as a list of passwords.
        """
        keys = bytearray()
        for source in sources:
            if isinstance(source, Blocklist):
                keys += source._keys
            else:
                for passwords in read_entries(source, setting):
                    keys += _hash_passwords(passwords)
        return cls._from_unsorted(keys)

    @classmethod
    def from_passwords(cls, passwords: Iterable[str]) -> Self:
        """Return a blocklist of exactly `passwords`, which are not parsed as a file's lines."""
        return cls._from_unsorted(bytearray(_hash_passwords(passwords)))

    @classmethod
    def _from_unsorted(cls, keys: bytearray) -> Self:
        if keys:
            import numpy as np  # `--help` creates a policy, and must not import numpy

            np.frombuffer(keys, np.int64).sort()
        return cls(keys)

    def __contains__(self, password: str) -> bool:
        (key,) = array("q", _hash_key(_normalize_password(password)))
        index = bisect_left(self._keys, key)
        return index < len(self._keys) and self._keys[index] == key

    def __len__(self) -> int:
        return len(self._keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blocklist) and self._keys == other._keys

    def __hash__(self) -> int:
        return len(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocklist, (self._keys.tobytes(),)

    def deconstruct(self) -> tuple[str, tuple[bytes], dict[str, Any]]:
        """Describe this list for a Django migration."""
        return "meter.blocklist.Blocklist", (self._keys.tobytes(),), {}


def read_entries(source: ListSetting, setting: str) -> Iterator[list[str]]:
    """Yield the entries of a list in batches.

    Args:
        source: Lines, an open file or a path.
        setting: The setting's name, for error messages.

    Raises:
        InputError: `source` is one `str`, or is not iterable.
        SettingError: `source` can't be read as a list. The message names `setting`.
    """
    if not isinstance(source, PathLike):
        require_iterable(source, setting)
    if not isinstance(source, tuple | list) or source:
        from pwdist.reading.lists import read_list  # `--help` must not import numpy

        yield from read_list(source, setting)


def _hash_passwords(passwords: Iterable[str]) -> bytes:
    return b"".join(map(_hash_key, filter(None, map(_normalize_password, passwords))))


def _normalize_password(password: str) -> str:
    """Apply NFKC and case folding, and remove byte order marks and surrounding whitespace."""
    return normalize("NFKC", password).casefold().replace("\ufeff", "").strip()


def _hash_key(normalized: str) -> bytes:
    return sha1(normalized.encode("utf-8", "surrogatepass")).digest()[:_KEY_BYTES]
