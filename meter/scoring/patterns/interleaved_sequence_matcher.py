"""Matches two to four interleaved sequences: zaybxcwd, a9b8c7, Aa1!Bb2!Cc3!."""

from meter.model.costs import BIT
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.patterns.sequence_matcher import SEQUENCE

_MAX_PERIOD = 4
_MIN_CYCLES = 3
_MAX_LENGTH = 104
_BASE_COST = 2 * BIT  # one of 3 periods, or none
_SUBSEQUENCE_COST = 4 * BIT  # one of about 5 usual first characters, and one of 3 strides


class InterleavedSequenceMatcher(Matcher):
    """Matches interleaved subsequences that each have a stride of -1, 0 or 1.

    cost = base cost + period * subsequence cost + log2(length - 1)
    """

    def add_edges(self, start: int) -> None:
        """Add the interleaved sequences that begin at `start`.

        Args:
            start: Index of the first character.
        """
        folded = self.text.folded
        for period in range(2, min(_MAX_PERIOD, (self.text.length - start) // _MIN_CYCLES) + 1):
            stride = folded[start + period] - folded[start]
            if abs(stride) <= 1 and folded[start + 2 * period] - folded[start + period] == stride:
                self._extend_match(start, period)

    def _extend_match(self, start: int, period: int) -> None:
        text, folded = self.text, self.text.folded
        cost = _BASE_COST + period * _SUBSEQUENCE_COST
        has_stride = False  # if every stride is 0, the text is a repeat
        for index in range(start + period, min(text.length, start + _MAX_LENGTH)):
            first = start + (index - start) % period
            stride = folded[index] - folded[index - period]
            if abs(stride) > 1 or stride != folded[first + period] - folded[first]:
                return
            has_stride |= stride != 0
            if has_stride and index + 1 - start >= _MIN_CYCLES * period:
                self.lattice.add_edge(
                    index + 1, SEQUENCE, cost + self.log_table.log2[index - start]
                )
