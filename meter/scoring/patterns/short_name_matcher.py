"""Matches two-letter tokens of the user inputs: Li, Wu, 王伟."""

from meter.model.characters import FOREIGN, LETTER
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.native.records import allocate_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.password_buffer import INPUTS_START
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.patterns.repeat_matcher import USER_INPUT

_MAX_NAME_COUNT = 16
_NAME_COST = 2 * BIT  # one of about 4 such names
_AT_SIGN = ord("@")


class ShortNameMatcher(Matcher):
    """Matches tokens that are too short for the trigram index of `RepeatMatcher`.

        cost = name cost

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.name_starts = allocate_buffer(_MAX_NAME_COUNT)
        self.name_count = 0

    def prepare_text(self) -> None:
        """Index the two-letter tokens of the user inputs."""
        text = self.text
        self.name_count = length = 0
        in_domain = False  # skips the labels of an email domain, such as "uk"
        for index in range(INPUTS_START, text.inputs_end):
            if text.classes[index] in (LETTER, FOREIGN):
                length += 1
                continue
            if length == 2 and not in_domain and self.name_count < _MAX_NAME_COUNT:
                self.name_starts[self.name_count] = index - 2
                self.name_count += 1
            length = 0
            in_domain = text.folded[index] == _AT_SIGN or (in_domain and text.folded[index] != 0)

    def add_edges(self, start: int) -> None:
        """Add the indexed token that begins at `start`, if there is one.

        Args:
            start: Index of the first character.
        """
        folded = self.text.folded
        for name in range(self.name_count):
            name_start = self.name_starts[name]
            if folded[start] == folded[name_start] and folded[start + 1] == folded[name_start + 1]:
                self.lattice.add_edge(start + 2, USER_INPUT, _NAME_COST)
