"""The base class of the matchers."""

from typing import ClassVar

from meter.model.file import Arrays
from meter.model.kinds import Kind
from meter.scoring.lattice import Lattice
from meter.scoring.upper_bound import UpperBound


class Matcher:
    """Base kernel class that finds one family of pieces and adds them to the lattice as edges.

        edge cost = -log2 P(piece | kind) * BIT

    A subclass allocates its tables and buffers in `__init__`.

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ()
    """The kinds that this matcher introduces. `collect_kinds` reads them."""

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        self.text = lattice.text
        self.log_table = lattice.text.log_table
        self.lattice = lattice

    def prepare_text(self) -> None:
        """Reset the matcher's state for the buffer's current text."""

    def add_edges(self, start: int) -> None:
        """Add each piece that begins at `start`. Bound the work, so that total time is linear.

        Args:
            start: The lattice's current position.
        """

    def update_upper_bound(self, upper_bound: UpperBound) -> None:
        """Add any exhaustive search that contains the whole password. Runs after `add_edges`.

        Args:
            upper_bound: The bound to update.
        """


class MatcherPair(Matcher):
    """Composite of two matchers, since native code cannot loop over objects of different classes.

    Args:
        first: The matcher that runs first.
        second: The matcher that runs second.
    """

    def __init__(self, first: Matcher, second: Matcher) -> None:
        self.first = first
        self.second = second

    def prepare_text(self) -> None:
        """Call `prepare_text` on both matchers."""
        self.first.prepare_text()
        self.second.prepare_text()

    def add_edges(self, start: int) -> None:
        """Call `add_edges` on both matchers.

        Args:
            start: Index of the first character.
        """
        self.first.add_edges(start)
        self.second.add_edges(start)

    def update_upper_bound(self, upper_bound: UpperBound) -> None:
        """Call `update_upper_bound` on both matchers.

        Args:
            upper_bound: The bound to update.
        """
        self.first.update_upper_bound(upper_bound)
        self.second.update_upper_bound(upper_bound)
