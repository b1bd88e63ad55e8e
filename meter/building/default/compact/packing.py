"""Encodes tables and tries as the columns that `ModelUnpacker` decodes."""

import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from meter.browser.compact_model import PackedModel
from meter.browser.unpacker import PREFIX_LENGTHS, SHORT_INDEX_COUNT, SUFFIXES, TRIES, Column
from meter.model.characters import PackedStrings
from pwdist.spectrum import Ints

_MAX_PALETTE_SIZE = SHORT_INDEX_COUNT + (256 - SHORT_INDEX_COUNT) * 256
_TRIE_LOAD = 0.55
_PYTHON_ONLY_ARRAYS = {"info", "popular", "law"}


def encode_column(values: ArrayLike) -> Column:
    """Encode integers as they are or as differences, whichever has fewer distinct values.

    Args:
        values: A one-dimensional sequence of integers.

    Returns:
        The column.

    Raises:
        ValueError: If two bytes cannot index the distinct values.
    """
    plain = np.asarray(values, np.int64)
    candidates = plain, np.diff(plain, prepend=0)
    is_delta = len(np.unique(candidates[1])) < len(np.unique(plain))
    palette, inverse, counts = np.unique(
        candidates[is_delta], return_inverse=True, return_counts=True
    )
    if len(palette) > _MAX_PALETTE_SIZE:
        raise ValueError(
            f"values must have at most {_MAX_PALETTE_SIZE} distinct items, got {len(palette)}"
        )
    order = np.argsort(-counts, kind="stable")
    order[SHORT_INDEX_COUNT:].sort()  # an ascending palette compresses better
    indexes = np.argsort(order)[inverse]
    is_long = indexes >= SHORT_INDEX_COUNT
    high, low = np.divmod(indexes - SHORT_INDEX_COUNT, 256)
    first_bytes = np.where(is_long, SHORT_INDEX_COUNT + high, indexes)
    encoded = np.insert(first_bytes, np.flatnonzero(is_long) + 1, low[is_long])
    return Column(encoded.astype(np.uint8), palette[order], is_delta)


def pack_tries(tries: Mapping[str, Mapping[str, int]]) -> tuple[dict[str, Column], dict[str, int]]:
    """Encode tries as one sorted, front-coded list of strings and a column of payloads for each.

    Args:
        tries: For each key of `TRIES`, the payload of each non-empty string.

    Returns:
        The columns, and the number of slots in each table.
    """
    strings = sorted(set().union(*tries.values()))
    texts = PackedStrings.from_strings(strings)
    lengths, prefix_lengths = np.diff(texts.offsets), _compute_prefix_lengths(texts)
    masks = np.zeros(len(strings), np.int64)
    columns: dict[str, Column] = {}
    sizes: dict[str, int] = {}
    for bit, (name, (table_name, _)) in enumerate(TRIES.items()):
        rows = np.flatnonzero([*map(tries[name].__contains__, strings)])
        masks[rows] |= 1 << bit
        columns[name] = encode_column([tries[name][strings[row]] for row in rows.tolist()])
        # Two strings share the shortest of the prefixes between them.
        shared_lengths = np.minimum.reduceat(np.append(prefix_lengths, 0), rows + 1)[:-1]
        node_count = lengths[rows].sum() - shared_lengths.sum()
        sizes[table_name] = sizes.get(table_name, 0) + int(node_count / _TRIE_LOAD) + 1
    suffix_starts = np.repeat(texts.offsets[:-1] + prefix_lengths, lengths)
    suffixes = texts.symbols[np.arange(len(texts.symbols)) >= suffix_starts]
    columns[SUFFIXES] = encode_column(
        np.insert(suffixes, np.cumsum(lengths - prefix_lengths), -masks)
    )
    columns[PREFIX_LENGTHS] = encode_column(prefix_lengths)
    return columns, sizes


def _compute_prefix_lengths(texts: PackedStrings) -> Ints:
    """Return how many leading symbols each string shares with its predecessor."""
    starts, lengths = texts.offsets[:-1], np.diff(texts.offsets)
    prefix_lengths = np.zeros(len(starts), np.int64)
    active = np.arange(1, len(starts))
    for depth in range(lengths.max(initial=0)):
        active = active[np.minimum(lengths[active], lengths[active - 1]) > depth]
        symbols, previous_symbols = texts.symbols[starts[[active, active - 1]] + depth]
        active = active[symbols == previous_symbols]
        prefix_lengths[active] += 1
    return prefix_lengths


def measure_gzipped_size(packed: PackedModel) -> int:
    """Measure what a model adds to a download.

    Args:
        packed: The packed model.

    Returns:
        The compressed size, in bytes, of the columns and of the arrays that the kernel reads.
    """
    arrays = [packed.arrays[name] for name in sorted(packed.arrays.keys() - _PYTHON_ONLY_ARRAYS)]
    for _, column in sorted(packed.columns.items()):
        arrays += column.indexes, column.palette
    return len(zlib.compress(b"".join(array.tobytes() for array in arrays)))
