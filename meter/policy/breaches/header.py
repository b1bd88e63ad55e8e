"""A breach file's header: fixed fields, three integers for each shard, and a CRC-32 of both."""

import os
import struct
import threading
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.errors import BreachFileError
from meter.policy.breaches.kernel import PARTITION_BITS

FORMAT_VERSION = 1
MIN_COUNTS_BY_CLASS = 1, 2, 5, 20, 100, 1000, 10_000, 100_000
"""The lower bound of each count class."""

CORRUPT_FILE_MESSAGE = "{} is truncated or altered. Copy it again, or rebuild it."

_MAGIC = b"pwdist breaches\n"
# The magic, the version, the number of shards, the file's size, and the hashes in each class.
_HEADER = struct.Struct(f"<16sIIQ{len(MIN_COUNTS_BY_CLASS)}Q")
_FIELDS_PER_SHARD = 3
_CRC_BYTES = 4
_seek_lock = threading.Lock()


class Header(NamedTuple):
    """The contents of a breach file's header.

    Attributes:
        file_size: The size of the whole file in bytes.
        class_sizes: The number of hashes in each count class.
        shards: One row for each shard: its byte offset in the file, block count and salt.
    """

    file_size: int
    class_sizes: list[int]
    shards: NDArray[np.int64]

    def to_bytes(self) -> bytes:
        """Return the serialized header, with its CRC-32."""
        fields = _MAGIC, FORMAT_VERSION, len(self.shards), self.file_size, *self.class_sizes
        return _append_crc(_HEADER.pack(*fields) + self.shards.astype("<i8").tobytes())


def compute_header_size(shard_count: int) -> int:
    """Return the size in bytes of the header of a file with `shard_count` shards."""
    return _HEADER.size + shard_count * 8 * _FIELDS_PER_SHARD + _CRC_BYTES


def read_header(descriptor: int, name: str) -> Header:
    """Read and validate a breach file's header.

    Args:
        descriptor: The open file's descriptor.
        name: The file's name, for error messages.

    Raises:
        BreachFileError: The file is not a breach file, is corrupt, or has a newer format.
    """
    fixed_fields = read_at(descriptor, _HEADER.size, 0).ljust(_HEADER.size, b"\0")
    magic, version, shard_count, size, *class_sizes = _HEADER.unpack(fixed_fields)
    if magic != _MAGIC:
        raise BreachFileError(f"{name} is not a breach file. Make one with `pwdist breaches`.")
    if version > FORMAT_VERSION:
        raise BreachFileError(
            f"{name} has format {version}, newer than the {FORMAT_VERSION} that this release "
            "reads. Upgrade pwdist."
        )
    if (
        0 < shard_count <= 1 << PARTITION_BITS
        and compute_header_size(shard_count) < size == os.fstat(descriptor).st_size
    ):
        content = read_at(descriptor, compute_header_size(shard_count), 0).ljust(
            compute_header_size(shard_count), b"\0"
        )
        shards = np.frombuffer(content[_HEADER.size : -_CRC_BYTES], "<i8").reshape(shard_count, -1)
        header = Header(size, class_sizes, shards)
        if header.to_bytes() == content and _has_valid_bounds(shards, size):
            return header
    raise BreachFileError(CORRUPT_FILE_MESSAGE.format(name))


def _has_valid_bounds(shards: NDArray[np.int64], size: int) -> bool:
    """Check `shards` against the file's `size`: native code has no bounds checks."""
    offsets, block_counts, _ = shards.T
    is_valid = (offsets > 0) & (offsets < size) & (block_counts > 0) & (block_counts < 1 << 24)
    return bool(is_valid.all() and block_counts.sum() < size)


def _append_crc(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(_CRC_BYTES, "little")


def _seek_and_read(descriptor: int, size: int, offset: int) -> bytes:
    with _seek_lock:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, size)


# Not mmap: truncating a mapped file raises SIGBUS in its readers. Windows has no pread.
read_at = getattr(os, "pread", _seek_and_read)
