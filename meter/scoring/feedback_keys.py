"""A hash key for each row of a batch, so that equal feedback is rendered only once."""

from collections.abc import Mapping
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from meter.model.fingerprints import extend_hash

KEYED_PIECES = 6
NO_KEY = -1
"""The key of a row with more pieces than a key covers, or with a `too_long` limit of its own."""


def compute_feedback_keys(
    rows: NDArray[np.void],
    is_short: NDArray[np.bool_],
    is_weak: NDArray[np.bool_],
    broken_rules: Mapping[str, NDArray[np.bool_]],
) -> NDArray[np.int64]:
    """Hash everything that a result's feedback codes depend on.

    Args:
        rows: A batch's scores, with `KEYED_PIECES` pieces each.
        is_short: Whether each password is under the policy's minimum length.
        is_weak: Whether each is under the policy's minimum guess number.
        broken_rules: Which passwords violate each other rule, by feedback code.

    Returns:
        A key for each row, or `NO_KEY`. Keys are comparable across batches.
    """
    keys = extend_hash(extend_hash(np.ones(len(rows), np.int64), rows["flags"]), rows["bound_kind"])
    for piece in rows["pieces"].T:
        keys = extend_hash(keys, piece["kind"] << 16 | piece["end"])
    keys = extend_hash(keys * is_weak, 2 * is_short + is_weak)
    for code, is_broken in broken_rules.items():
        keys ^= is_broken * crc32(code.encode())
    is_unkeyed = is_weak & (rows["piece_count"] > KEYED_PIECES)
    return np.where(is_unkeyed | broken_rules.get("too_long", False), NO_KEY, keys)
