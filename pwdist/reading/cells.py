"""A table column stored as spans of one buffer, with no Python object for each row."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pwdist.errors import CorpusError
from pwdist.reading.hexcode import to_bytes
from pwdist.spectrum import Ints

_WORD_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_HASHED_BYTES = 256  # for each cell
# 1.000 is refused: it is one or a thousand, depending on the locale.
_PLAIN = r"\d{1,12}(?:\.00?|\.0{4,})?"
_GROUPED = r"[1-9]\d{0,2}(?:[ ,'\xa0\u202f]\d{3}){1,3}"
# The notation of R and numpy. A spreadsheet's 1.23E+05 has lost digits, and is refused.
_SCIENTIFIC = [r"\de\+0?\d", *(rf"\d\.\d{{{power}}}0*e\+0?{power}" for power in range(10))]
_INTEGER = re.compile("|".join([_PLAIN, _GROUPED, *_SCIENTIFIC]), re.ASCII | re.IGNORECASE)


def parse_integer(cell: str) -> int | None:
    """Return the non-negative integer in `cell`, or None if it is malformed or ambiguous."""
    if not _INTEGER.fullmatch(cell.strip()):
        return None
    return round(float(re.sub(r"[\s,']", "", cell)))


@dataclass(frozen=True, repr=False)
class Cells:
    """A column whose cell `i` is `text[starts[i] : ends[i]]`.

    Attributes:
        text: The buffer.
        starts: The offset of each cell.
        ends: The exclusive end offset of each cell.
        first_line: The file's line number at the start of `text`, or 0 if there are no lines.
        has_decimal_comma: Whether a comma in a number may be a decimal separator.
    """

    text: bytes
    starts: Ints
    ends: Ints
    first_line: int = 0
    has_decimal_comma: bool = False

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> Self:
        """Return a column of `strings`."""
        cells = [*map(to_bytes, strings)]
        lengths = np.array([*map(len, cells)], np.int64)
        return cls(b"".join(cells), lengths.cumsum() - lengths, lengths.cumsum())

    @cached_property
    def lengths(self) -> Ints:
        """The length of each cell in bytes."""
        return self.ends - self.starts

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Any) -> Self:
        """Return the cells that the numpy index `rows` selects. The buffer is shared."""
        return replace(self, starts=self.starts[rows], ends=self.ends[rows])

    def tolist(self) -> list[bytes]:
        """Return the cells as bytes."""
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.text[start:end] for start, end in spans]

    def to_strings(self) -> list[str]:
        """Return the cells as text, with surrogate escapes for bytes that are not UTF-8."""
        return [cell.decode("utf-8", "surrogateescape") for cell in self.tolist()]

    def describe_location(self, row: int) -> str:
        """Return the location of cell `row` for an error message, such as "Line 7"."""
        line = self.first_line + self.text.count(b"\n", 0, self.starts[row])
        return f"Line {line:,}" if self.first_line else "A row"

    def find_prefix_rows(self, prefix: bytes) -> Ints:
        """Return the indexes of the cells that start with `prefix`."""
        if prefix[:1] not in self.text:
            return np.zeros(0, np.int64)
        data, rows = np.frombuffer(self.text, np.uint8), np.flatnonzero(self.lengths >= len(prefix))
        for offset, byte in enumerate(prefix):
            rows = rows[data[offset:][self.starts[rows]] == byte]
        return rows

    def find_equal_rows(self, value: bytes) -> Ints:
        """Return the indexes of the cells that equal `value`."""
        rows = np.flatnonzero(self.lengths == len(value))
        return rows[self.take(rows).find_prefix_rows(value)]

    def find_covering_rows(self, offsets: Ints) -> Ints:
        """Return the indexes of the cells that contain any of the `offsets` in `text`."""
        rows = self.ends.searchsorted(offsets, "right")
        return np.unique(rows[np.append(self.starts, len(self.text))[rows] <= offsets])

    def rewrite_rows(self, rows: Ints, transform: Callable[[bytes], bytes]) -> Self:
        """Return a copy in which some cells are transformed.

        Args:
            rows: The indexes of those cells.
            transform: Maps a cell to its replacement, which must not be longer.
        """
        if not len(rows):
            return self
        text, ends = bytearray(self.text), self.ends.copy()
        for row, cell in zip(rows, map(transform, self.take(rows).tolist()), strict=True):
            ends[row] = self.starts[row] + len(cell)
            text[self.starts[row] : ends[row]] = cell
        return replace(self, text=bytes(text), ends=ends)

    def parse_integers(self, role: str) -> Ints:
        """Return the cells as integers. Each distinct cell is parsed once.

        Args:
            role: The column's role, for the error message.

        Raises:
            CorpusError: A cell is not a non-negative integer.
        """
        unique_hashes = np.unique(hashes := self.compute_hashes())
        inverse, example_rows = (
            unique_hashes.searchsorted(hashes),
            np.empty(len(unique_hashes), np.int64),
        )
        example_rows[inverse] = np.arange(len(self))
        cells = (cell.decode("utf-8", "replace") for cell in self.take(example_rows).tolist())
        parsed = [None if self.has_decimal_comma and "," in x else parse_integer(x) for x in cells]
        if None in parsed:
            location = self.describe_location(
                int(np.array([x is None for x in parsed])[inverse].argmax())
            )
            raise CorpusError(f"{location} has no integer {role}. Write it like 1234.")
        return np.array(parsed, np.int64)[inverse]

    def compute_hashes(self) -> NDArray[np.uint64]:
        """Return a 64-bit hash of each cell. The high bits are the best mixed."""
        # The eight bytes from each position, as one integer.
        words: Any = np.ndarray(len(self.text) + 1, "<u8", self.text + bytes(8), strides=[1])
        hashes = self.lengths.astype(np.uint64) * _HASH_MULTIPLIER
        rows: Any = slice(None)
        for offset in range(0, min(int(self.lengths.max(initial=0)), _MAX_HASHED_BYTES), 8):
            remaining = (self.lengths[rows] - offset).clip(max=8)
            mixed = (
                hashes[rows] ^ words[self.starts[rows] + offset] & _WORD_MASKS[remaining]
            ) * _HASH_MULTIPLIER
            hashes[rows] = (mixed ^ mixed >> np.uint64(32)) * _HASH_MULTIPLIER
            rows = np.flatnonzero(self.lengths > offset + 8)
        return hashes


type CountedKeys = tuple[Cells, Ints]
"""Keys and their counts. A digest's count is negated, to distinguish it from an equal password."""
