"""The compact public model: its packed form, its file, and its expansion to a model's arrays."""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meter.browser.unpacker import PREFIX_LENGTHS, SUFFIXES, TABLES, TRIES, Column, ModelUnpacker
from meter.model.file import DEFAULT_PATH, Arrays, read_arrays
from meter.model.schema import create_empty_model, decode_json, encode_json
from meter.native.library import NativeLibrary

COMPACT_PATH = DEFAULT_PATH.with_name("compact.pwm")

_COLUMN_NAMES = *TABLES, *TRIES, PREFIX_LENGTHS, SUFFIXES
_TARGET_NAMES = *TABLES, *dict.fromkeys(table_name for table_name, _ in TRIES.values())
_LAYOUT = "layout"


class PackedModel(NamedTuple):
    """A model in the form that a page downloads.

    Attributes:
        arrays: The arrays that are stored as they are. A missing one is empty.
        columns: The columns that `ModelUnpacker` reads.
        sizes: The length of each array that `ModelUnpacker` fills.
    """

    arrays: Arrays
    columns: dict[str, Column]
    sizes: dict[str, int]


def create_empty_packed_model() -> PackedModel:
    """Create a packed model with a real one's types and no data, to compile the unpacker.

    Returns:
        The packed model.
    """
    column = Column(np.zeros(0, np.uint8), np.zeros(0, np.int64), False)
    model = create_empty_model()
    sizes = {name: len(model[name]) for name in _TARGET_NAMES}
    return PackedModel({}, dict.fromkeys(_COLUMN_NAMES, column), sizes)


def serialize_packed_model(packed: PackedModel) -> Arrays:
    """Convert a packed model to the arrays of its file.

    Args:
        packed: The packed model.

    Returns:
        The arrays for `write_arrays`. Each column's indexes are compressed.
    """
    is_delta = {name: column.is_delta for name, column in packed.columns.items()}
    stored = packed.arrays | {_LAYOUT: encode_json({"sizes": packed.sizes, "is_delta": is_delta})}
    for name, column in packed.columns.items():
        stored[f"{name}.indexes"] = np.frombuffer(zlib.compress(column.indexes.data), np.uint8)
        stored[f"{name}.palette"] = column.palette
    return stored


def load_packed_model(path: Path = COMPACT_PATH) -> PackedModel:
    """Read a compact model's file. Like the installed code, its contents are trusted.

    Args:
        path: A file that the package's build wrote.

    Returns:
        The packed model.

    Raises:
        ModelError: If the file is corrupt, or is not a compact model.
        OSError: If `path` cannot be read.
    """
    stored = read_arrays(path)[1]
    layout = decode_json(stored.pop(_LAYOUT, None), dict)
    columns = {
        name: Column(
            np.frombuffer(zlib.decompress(stored.pop(f"{name}.indexes").data), np.uint8),
            stored.pop(f"{name}.palette"),
            is_delta,
        )
        for name, is_delta in layout["is_delta"].items()
    }
    return PackedModel(stored, columns, layout["sizes"])


def allocate_model(packed: PackedModel) -> tuple[Arrays, ModelUnpacker]:
    """Allocate a packed model's tables without filling them.

    Args:
        packed: The packed model.

    Returns:
        The model's arrays, with the shared tables, and the kernel object that fills the zeroed
        ones. A scorer may be constructed on the arrays before they are filled.
    """
    model = create_empty_model() | packed.arrays
    model |= {name: np.zeros(size, model[name].dtype) for name, size in packed.sizes.items()}
    return model, ModelUnpacker(model, packed.columns)


def unpack_model(packed: PackedModel) -> Arrays:
    """Expand a packed model with the kernel class that a browser runs.

    Args:
        packed: The packed model.

    Returns:
        The model's arrays, with the shared tables.
    """
    model, unpacker = allocate_model(packed)
    code = NativeLibrary.loaded
    unpack_tables = code.bind(unpacker.unpack_tables) if code else unpacker.unpack_tables
    unpack_tables()
    return model
