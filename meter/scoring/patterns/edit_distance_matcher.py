"""Matches a password prefix within a few edits of a user input or a dominant password."""

import numpy as np

from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import EDITED
from meter.native.records import IntBuffer, allocate_buffer, as_buffer, count_bits
from meter.scoring.lattice import Lattice
from meter.scoring.password_buffer import INPUTS_START
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.patterns.repeat_matcher import USER_INPUT

_MIN_LENGTH, _MAX_LENGTH = 6, 64  # RepeatMatcher covers longer texts
_MAX_EDITS = 3
_BASE_COST = 3 * BIT  # one of about 8 texts that the attacker has
_EDIT_COST = 6 * BIT  # one of about 8 positions, and one of 8 likely changes there
_SIGNATURE_BITS = 61  # a signature has bit (code point % _SIGNATURE_BITS) set for each character


class EditDistanceMatcher(Matcher):
    """Compares the password with each user input, such as an old password.

        cost = base cost + Levenshtein distance * edit cost

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.row = allocate_buffer(_MAX_LENGTH + _MAX_EDITS + 1)

    def add_edges(self, start: int) -> None:
        """Add the password's matching prefixes, if `start` is 0.

        Args:
            start: Index of the first character.
        """
        if start == 0 and self.text.length >= _MIN_LENGTH:
            self._match_inputs()

    def _match_inputs(self) -> None:
        first = INPUTS_START
        for end in range(INPUTS_START, self.text.inputs_end):
            if self.text.raw[end] == 0:
                max_edits = min(_MAX_EDITS, (end - first) // 3)
                self._match_prefixes(
                    self.text.folded, first, end, max_edits, USER_INPUT, _BASE_COST
                )
                first = end + 1

    def _match_prefixes(
        self, texts: IntBuffer, first: int, end: int, max_edits: int, kind: int, cost: int
    ) -> None:
        """Add each prefix within Levenshtein distance `max_edits` of `texts[first:end]`."""
        row, folded, size = self.row, self.text.folded, end - first
        length = min(self.text.length, size + max_edits)
        if not _MIN_LENGTH <= size <= min(_MAX_LENGTH, length + max_edits):
            return
        for i in range(length + 1):
            row[i] = i
        for source in range(first, end):
            diagonal = row[0]
            row[0] = min_distance = diagonal + 1
            for i in range(length):
                substitution = diagonal + (folded[i] != texts[source])
                diagonal = row[i + 1]
                row[i + 1] = min(substitution, diagonal + 1, row[i] + 1)
                min_distance = min(min_distance, row[i + 1])
            if min_distance > max_edits:
                return
        for stop in range(size - max_edits, length + 1):
            if row[stop] <= max_edits:
                self.lattice.add_edge(stop, kind, cost + row[stop] * _EDIT_COST)


class DominantPasswordMatcher(EditDistanceMatcher):
    """Compares the password with each of a site's dominant passwords instead.

        cost = base cost + log2(rank of the dominant password) + Levenshtein distance * edit cost

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        dominant = model["site.dominant"].astype(np.int64)
        offsets = np.append(0, np.flatnonzero(dominant == 0) + 1)
        self.dominant = as_buffer(dominant)
        self.offsets = as_buffer(offsets)
        self.dominant_count = len(offsets) - 1
        self.signatures = as_buffer(
            np.bitwise_or.reduceat((dominant > 0) << dominant % _SIGNATURE_BITS, offsets[:-1])
        )

    def add_edges(self, start: int) -> None:
        """Add the password's matching prefixes, if `start` is 0.

        Args:
            start: Index of the first character.
        """
        if start > 0 or self.text.length < _MIN_LENGTH:
            return
        signature = 0
        for index in range(self.text.length):
            signature |= 1 << self.text.folded[index] % _SIGNATURE_BITS
        for rank in range(self.dominant_count):
            # Each missing character needs an edit. Clearing bits is faster than counting them.
            missing = excess = self.signatures[rank] & ~signature
            for _ in range(_MAX_EDITS):
                excess &= excess - 1
            if excess:
                continue
            first, end = self.offsets[rank], self.offsets[rank + 1] - 1
            max_edits = min(_MAX_EDITS, (end - first) // 4)
            if count_bits(missing) <= max_edits:
                cost = _BASE_COST + self.log_table.log2[rank + 1]
                self._match_prefixes(self.dominant, first, end, max_edits, EDITED, cost)
