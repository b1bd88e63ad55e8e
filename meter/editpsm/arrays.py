"""Validates EditPSM's arrays, which come from a model file that may be corrupt."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Arrays = Mapping[str, NDArray[Any]]


def get_validated_array(
    arrays: Arrays, name: str, dtype: DTypeLike, *shape: int | None
) -> NDArray[Any]:
    """Return `arrays[name]` if it is non-empty, finite and of the expected type and shape.

    Args:
        arrays: EditPSM's arrays.
        name: The array's key.
        dtype: The expected element type.
        *shape: The expected size of each axis. None matches any size.

    Raises:
        ValueError: The array is missing or malformed.
    """
    if name not in arrays:
        raise ValueError(f"EditPSM's array {name!r} is missing.")
    array = np.asarray(arrays[name])
    require_valid_array(array.dtype == dtype and array.ndim == len(shape) and array.size > 0, name)
    require_valid_array(
        all(expected in (None, size) for expected, size in zip(shape, array.shape, strict=True)),
        name,
    )
    require_valid_array(np.isfinite(array).all(), name)
    return array


def require_valid_array(condition: object, name: str) -> None:
    """Raise `ValueError`, naming the array `name`, unless `condition` is true."""
    if not condition:
        raise ValueError(f"EditPSM's array {name!r} is malformed.")
