"""The kernel's output: the buffer that it fills, and the values that Python reads from it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meter.native.records import allocate_buffer
from meter.scoring.password_buffer import MAX_POSITIONS

# Bits of `RawScore.flags`.
IN_HEAD = 1
REWRITTEN = 2  # the pieces are those of the deobfuscated password
OBFUSCATED = 4  # the deobfuscation removed more than a word separator
SMALL_EDIT = 8  # set outside the kernel: EditPSM found a similar popular password
SUBSTITUTED = 16  # the deobfuscation replaced look-alike characters
NON_LATIN = 32  # the password has letters of another script, whose words are shorter

PIECE_SIZE = 4


class RawScore(NamedTuple):
    """One password's score, before a policy is applied.

    Attributes:
        guesses: log10 of the guess number, times `MILLI`.
        flags: Bit set of this module's flags, such as `IN_HEAD`.
        bound_kind: Kind of the search whose upper bound limited `guesses`, or 0.
        upper_bound: The smallest search size, in the unit of `guesses`.
        pieces: `PIECE_SIZE` integers per piece; see `iter_pieces`.
    """

    guesses: int
    flags: int
    bound_kind: int
    upper_bound: int
    pieces: list[int]

    def iter_pieces(self) -> Iterator[tuple[int, int, int, int]]:
        """Iterate over the pieces in password order.

        Returns:
            Tuples of start, end, kind number and share of `guesses`.
        """
        fields = iter(self.pieces)
        return zip(fields, fields, fields, fields)  # noqa: B905

    def write_row(self, row: np.void) -> None:
        """Overwrite the score and the pieces in a batch's row.

        Args:
            row: A row of `build_row_dtype`.
        """
        for name in self._fields[:_HEADER_SIZE]:
            row[name] = getattr(self, name)
        row["piece_count"] = len(self.pieces) // PIECE_SIZE
        pieces = list(self.iter_pieces())[: len(row["pieces"])]
        row["pieces"][:] = 0
        row["pieces"][: len(pieces)] = pieces


_HEADER_SIZE = len(RawScore._fields) - 1
_DETAIL_FIELDS = "cost", "listed_cost", "lattice_cost", "ngram_cost", "estimate", "piece_count"


def build_row_dtype(max_pieces: int) -> np.dtype[np.void]:
    """Build the dtype of a batch's rows.

    Args:
        max_pieces: Number of pieces that a row holds.

    Returns:
        The structured dtype that `ScoreBuffer.write_row` fills.
    """
    piece = [(name, np.int64) for name in ("start", "end", "kind", "guesses")]
    fields = [(name, np.int64) for name in (*RawScore._fields[:_HEADER_SIZE], *_DETAIL_FIELDS)]
    return np.dtype([*fields, ("pieces", piece, (max_pieces,))])


class ScoreBuffer:
    """Kernel class that accumulates a score and serializes it.

    share of a piece = guesses * its cost / sum of the pieces' costs
    """

    def __init__(self) -> None:
        self.guesses = self.flags = self.bound_kind = self.upper_bound = 0
        self.cost = self.listed_cost = self.lattice_cost = self.ngram_cost = self.estimate = 0
        self.is_personal = False  # whether a piece is a user input or a site word
        self.piece_count = 0
        # By piece, in reverse password order.
        self.ends = allocate_buffer(MAX_POSITIONS)
        self.kinds = allocate_buffer(MAX_POSITIONS)
        self.costs = allocate_buffer(MAX_POSITIONS)

    def reset_fields(self) -> None:
        """Clear the score and its pieces."""
        self.guesses = self.flags = self.bound_kind = self.upper_bound = 0
        self.cost = self.listed_cost = self.lattice_cost = self.ngram_cost = self.estimate = 0
        self.piece_count = 0

    def copy_costs(self, other: ScoreBuffer) -> None:
        """Overwrite the total cost and the cost of each component.

        Args:
            other: The buffer to copy from.
        """
        self.cost, self.listed_cost = other.cost, other.listed_cost
        self.lattice_cost, self.ngram_cost = other.lattice_cost, other.ngram_cost

    def add_piece(self, end: int, kind: int, cost: int) -> None:
        """Add a piece before those already added.

        Args:
            end: Index after the last character.
            kind: Kind number of the piece.
            cost: The piece's cost.
        """
        piece = self.piece_count
        self.ends[piece], self.kinds[piece], self.costs[piece] = end, kind, cost
        self.piece_count += 1

    def set_single_piece(self, end: int, kind: int) -> None:
        """Replace all pieces with one that starts at index 0.

        Args:
            end: Index after the last character.
            kind: Kind number of the piece.
        """
        self.piece_count = 0
        self.add_piece(end, kind, 1)

    def find_last_end(self, min_kind: int) -> int:
        """Find the last piece with a high kind number.

        Args:
            min_kind: The least kind number to look for.

        Returns:
            The index after that piece's last character, or 0 if there is none.
        """
        for piece in range(self.piece_count):
            if self.kinds[piece] >= min_kind:
                return self.ends[piece]
        return 0

    def relabel_piece(self, start: int, end: int, old_kind: int, new_kind: int) -> None:
        """Change the kind of the piece that contains a span, if it has `old_kind`.

        Args:
            start: Index of the span's first character.
            end: Index after its last character.
            old_kind: The kind to replace.
            new_kind: Its replacement.
        """
        for piece in range(self.piece_count):
            piece_start = self.ends[piece + 1] if piece + 1 < self.piece_count else 0
            if piece_start <= start < end <= self.ends[piece] and self.kinds[piece] == old_kind:
                self.kinds[piece] = new_kind

    def write_score(self, output: memoryview, offset: int) -> int:
        """Serialize the fields of a `RawScore`.

        Args:
            output: The destination buffer.
            offset: Index of the first item to write.

        Returns:
            The index after the last item written.
        """
        self._write_header(output, offset)
        return self._write_pieces(output, offset + _HEADER_SIZE, self.piece_count)

    def write_row(self, output: memoryview, offset: int, max_pieces: int) -> int:
        """Serialize one row of `build_row_dtype(max_pieces)`.

        Args:
            output: The destination buffer.
            offset: Index of the first item to write.
            max_pieces: Number of pieces that the row holds.

        Returns:
            The index after the row.
        """
        self._write_header(output, offset)
        output[offset + 4] = self.cost
        output[offset + 5] = self.listed_cost
        output[offset + 6] = self.lattice_cost
        output[offset + 7] = self.ngram_cost
        output[offset + 8] = self.estimate
        output[offset + 9] = self.piece_count
        offset += _HEADER_SIZE + len(_DETAIL_FIELDS)
        self._write_pieces(output, offset, min(self.piece_count, max_pieces))
        return offset + PIECE_SIZE * max_pieces

    def _write_header(self, output: memoryview, offset: int) -> None:
        output[offset] = self.guesses
        output[offset + 1] = self.flags
        output[offset + 2] = self.bound_kind
        output[offset + 3] = self.upper_bound

    def _write_pieces(self, output: memoryview, offset: int, count: int) -> int:
        total_cost = start = 0
        for piece in range(self.piece_count):
            total_cost += self.costs[piece]
        for piece in range(self.piece_count - 1, self.piece_count - 1 - count, -1):
            output[offset] = start
            output[offset + 1] = self.ends[piece]
            output[offset + 2] = self.kinds[piece]
            output[offset + 3] = self.guesses * self.costs[piece] // max(total_cost, 1)
            start = self.ends[piece]
            offset += PIECE_SIZE
        return offset
