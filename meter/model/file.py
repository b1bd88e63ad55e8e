"""The model file: a fixed-size prefix, then one NumPy record whose fields are the arrays."""

import hashlib
import io
import mmap
import os
import struct
import tokenize
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from meter.errors import ModelError

type Arrays = dict[str, NDArray[Any]]

DEFAULT_PATH = Path(__file__).parents[1] / "default.pwm"

FORMAT_VERSION = 3
_MAGIC = b"pwdist model\r\n\x1a\n"
# The magic, the format version, and the SHA-256 of all that follows: 64 bytes, to keep alignment.
_PREFIX = struct.Struct("<16s16s32s")
_MAX_HEADER_SIZE = 65_535


def write_arrays(path: str | os.PathLike[str], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write a model file that only its owner can read.

    Args:
        path: Path of the file.
        arrays: The arrays, by name.

    Raises:
        OSError: If `path` cannot be written.
    """
    from pwdist.files import open_private_output  # deferred: it imports tempfile

    # Widest items first, so that every field is aligned without padding.
    names = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name))
    fields = [(name, arrays[name].dtype.newbyteorder("<"), arrays[name].shape) for name in names]
    record = np.zeros((), fields)
    for name in names:
        record[name] = arrays[name]
    body = io.BytesIO()
    npy.write_array(body, record, version=(1, 0), allow_pickle=False)
    with open_private_output(path) as file:
        digest = hashlib.sha256(body.getbuffer()).digest()
        file.write(_PREFIX.pack(_MAGIC, _encode_version(FORMAT_VERSION), digest))
        file.write(body.getbuffer())


def read_arrays(path: str | os.PathLike[str], *, trusted: bool = False) -> tuple[int, Arrays]:
    """Read a model file.

    Args:
        path: Path of the file.
        trusted: Memory-map the file and skip its checksum. Use it only for immutable files:
            overwriting a mapped file crashes the process.

    Returns:
        The format version and the read-only arrays.

    Raises:
        ModelError: If the file is not a model, is corrupt, or has a newer format.
        OSError: If `path` cannot be read.
    """
    with Path(path).open("rb", buffering=0) as file:
        _parse_prefix(path, file.read(_PREFIX.size))  # reject other files before a full read
        file.seek(0)
        content = memoryview(
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if trusted else file.read()
        )
    version, digest = _parse_prefix(path, bytes(content[: _PREFIX.size]))
    if not trusted and hashlib.sha256(content[_PREFIX.size :]).digest() != digest:
        raise ModelError(f"{path} is truncated or altered. Copy it again, or rebuild it.")
    try:
        header = io.BytesIO(content[_PREFIX.size : _PREFIX.size + _MAX_HEADER_SIZE])
        npy.read_magic(header)
        dtype = npy.read_array_header_1_0(header, max_header_size=_MAX_HEADER_SIZE)[2]
        record = np.frombuffer(content, dtype, count=1, offset=_PREFIX.size + header.tell())
        return version, {name: record[name][0, ...] for name in dtype.names or ()}
    except ValueError, TypeError, SyntaxError, tokenize.TokenError:
        raise ModelError(f"{path} is corrupt: its array header cannot be parsed.") from None


def _encode_version(version: int) -> bytes:
    return version.to_bytes(16, "little")


def _parse_prefix(path: str | os.PathLike[str], prefix: bytes) -> tuple[int, bytes]:
    if not prefix.startswith(_MAGIC):
        raise ModelError(f"{path} is not a pwdist model. Make one with `pwdist build`.")
    _, version_field, digest = _PREFIX.unpack(prefix.ljust(_PREFIX.size, b"\0"))
    version = int.from_bytes(version_field, "little")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format {version}, newer than the {FORMAT_VERSION} that this release "
            "reads. Upgrade pwdist."
        )
    if version < 1:
        raise ModelError(f"{path} is truncated or altered. Copy it again, or rebuild it.")
    return version, digest
