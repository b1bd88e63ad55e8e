"""The memory layout of kernel objects: one 64-bit word per attribute, in definition order.

An int attribute is stored by value. A buffer or another kernel object is stored by address.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type IntBuffer = memoryview
"""A flat integer array. Items read as Python ints, and an index past the end raises."""

VECTOR_SIZE = 128


def as_buffer(values: ArrayLike) -> IntBuffer:
    """Flatten an array into a buffer, without a copy if it is contiguous.

    Args:
        values: An integer array or sequence.

    Returns:
        A one-dimensional view.
    """
    return np.ascontiguousarray(values).reshape(-1).data


def allocate_buffer(size: int) -> IntBuffer:
    """Allocate working memory for a kernel object.

    Args:
        size: Number of items.

    Returns:
        A zero-filled int64 buffer.
    """
    return np.zeros(size, np.int64).data


def as_pointer(array: NDArray[np.int64]) -> Any:
    """Wrap an array for use as an argument of a kernel entry point.

    Args:
        array: A writable contiguous array.

    Returns:
        A view that plain Python can index and that ctypes passes as a pointer.
    """
    return np.ctypeslib.as_ctypes(array)


def count_bits(number: int) -> int:
    """Compute the population count.

    Args:
        number: A value, read as a 64-bit two's complement word.

    Returns:
        The number of set bits.
    """
    return (number & (1 << 64) - 1).bit_count()


def compute_dot_product(first: IntBuffer, second: IntBuffer, offset: int) -> int:
    """Multiply two vectors of `VECTOR_SIZE` 16-bit items. Native code uses SIMD instructions.

    Args:
        first: A vector.
        second: The buffer that holds the other.
        offset: Index of the other's first item.

    Returns:
        The sum of the products, which must fit in 32 bits.
    """
    return int(np.array(first, np.int32) @ np.array(second[offset : offset + VECTOR_SIZE]))


def prefetch_item(array: IntBuffer, index: int) -> None:
    """Prefetch an item into the CPU cache. In plain Python this is a no-op.

    Args:
        array: The buffer to read later.
        index: Index of the item.
    """


class Records:
    """The native records of a kernel object and of every object that it references.

    Ints are copied and buffers are shared, so native code returns its results through buffers.

    Args:
        root: The kernel object.
    """

    def __init__(self, root: object) -> None:
        self._root = root  # keeps the buffers alive while their addresses are in use
        self._words: dict[int, NDArray[np.int64]] = {}
        self._encode_word(root)

    def get_address(self, instance: object) -> int:
        """Locate a record.

        Args:
            instance: `root`, or a kernel object that it references.

        Returns:
            The address of its record.
        """
        return self._words[id(instance)].ctypes.data

    def _encode_word(self, value: Any) -> int:
        if isinstance(value, int):
            return value
        if isinstance(value, memoryview):
            return np.asarray(value).ctypes.data
        if id(value) not in self._words:
            self._words[id(value)] = np.array(
                [*map(self._encode_word, vars(value).values())], np.int64
            )
        return self.get_address(value)
