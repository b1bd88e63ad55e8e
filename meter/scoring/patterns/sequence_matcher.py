"""Matches arithmetic sequences of code points: abc, 9753, абв."""

from meter.model.costs import BIT
from meter.model.kinds import PATTERNS, Kind
from meter.scoring.patterns.matcher import Matcher

SEQUENCE = 23

_MAX_LENGTH = 96
_MAX_STRIDE = 5
_COMMON_STARTS = tuple(b"a1")
_COMMON_START_COST, _OTHER_START_COST = BIT, 4 * BIT  # one of those 2, or of about 16 others
_DESCENDING_COST = 2 * BIT  # 1 sequence in 4


class SequenceMatcher(Matcher):
    """Matches three or more characters with a constant stride.

    cost = start cost + direction cost + 2 * log2(abs(stride)) + log2(length - 1)
    """

    kinds = (Kind(SEQUENCE, "sequence", PATTERNS),)

    def add_edges(self, start: int) -> None:
        """Add the sequences that begin at `start`.

        Args:
            start: Index of the first character.
        """
        text, folded = self.text, self.text.folded
        stride = folded[start + 1] - folded[start]
        if not 0 < abs(stride) <= _MAX_STRIDE or text.classes[start] != text.classes[start + 1]:
            return
        cost = _COMMON_START_COST if folded[start] in _COMMON_STARTS else _OTHER_START_COST
        cost += _DESCENDING_COST * (stride < 0) + 2 * self.log_table.log2[abs(stride)]
        for index in range(start + 2, min(text.length, start + _MAX_LENGTH)):
            if folded[index] - folded[index - 1] != stride:
                return
            self.lattice.add_edge(index + 1, SEQUENCE, cost + self.log_table.log2[index - start])
