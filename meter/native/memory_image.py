"""Lays out kernel objects in WebAssembly's linear memory, in the format of records.py."""

import ctypes
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np

STACK_END = 1 << 17
"""The module's constants start at address 0, and its stack grows down from this address."""

_WORD_SIZE = 8


class MemoryImage:
    """The initial memory of a kernel object and of everything that it references.

    Buffers that overlap in this process overlap in the image. Zero-filled ones come last, so that
    `data` omits them.

    Args:
        root: The kernel object.

    Attributes:
        data: The bytes from `STACK_END` on.
        size: The bytes of memory that the objects need.
    """

    def __init__(self, root: object) -> None:
        self._objects: dict[int, Any] = {}
        extents = _merge_extents(sorted(self._iter_extents(root)))
        self._host_starts = [start for start, _ in extents]
        contents = {start: ctypes.string_at(start, end - start) for start, end in extents}
        self._addresses: dict[int, int] = {}  # by an object's ID
        self._extent_addresses: dict[int, int] = {}  # by an extent's start in this process
        self.size = STACK_END
        for identifier, instance in self._objects.items():
            self._addresses[identifier] = self._allocate_block(_WORD_SIZE * len(vars(instance)))
        # In the order of traversal, since this process's addresses differ between runs.
        starts = dict.fromkeys(
            self._find_extent(value)
            for instance in self._objects.values()
            for value in vars(instance).values()
            if isinstance(value, memoryview) and value.nbytes
        )
        stored = {start: contents[start] for start in starts if contents[start].strip(b"\0")}
        for start in stored | starts:
            self._extent_addresses[start] = self._allocate_block(len(contents[start]))
        words = [
            value if isinstance(value, int) else self.get_address(value)
            for instance in self._objects.values()
            for value in vars(instance).values()
        ]
        self.data = np.array(words, "<i8").tobytes() + b"".join(
            content + bytes(-len(content) % _WORD_SIZE) for content in stored.values()
        )

    def get_address(self, value: object) -> int:
        """Locate a kernel object's record, or a buffer.

        Args:
            value: `root`, or something that it references.

        Returns:
            The address in linear memory. That of an empty buffer is 0.
        """
        if not isinstance(value, memoryview):
            return self._addresses[id(value)]
        if not value.nbytes:
            return 0
        start = self._find_extent(value)
        return self._extent_addresses[start] + _get_host_address(value) - start

    def find_attribute(self, name: str) -> list[int]:
        """Locate an attribute in every record that has it.

        Args:
            name: The attribute's name.

        Returns:
            The address of each such word.
        """
        return [
            self.get_address(instance) + _WORD_SIZE * list(vars(instance)).index(name)
            for instance in self._objects.values()
            if name in vars(instance)
        ]

    def _iter_extents(self, value: Any) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each buffer under `value`, and collect the objects."""
        if isinstance(value, memoryview):
            if value.nbytes:
                yield _get_host_address(value), _get_host_address(value) + value.nbytes
        elif not isinstance(value, int) and id(value) not in self._objects:
            self._objects[id(value)] = value
            for attribute in vars(value).values():
                yield from self._iter_extents(attribute)

    def _find_extent(self, buffer: memoryview) -> int:
        return self._host_starts[bisect_right(self._host_starts, _get_host_address(buffer)) - 1]

    def _allocate_block(self, size: int) -> int:
        address = self.size
        self.size += size + -size % _WORD_SIZE
        return address


def _get_host_address(buffer: memoryview) -> int:
    return np.asarray(buffer).ctypes.data


def _merge_extents(extents: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Merge those of the sorted (start, end) pairs that overlap."""
    merged: list[tuple[int, int]] = []
    for start, end in extents:
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
