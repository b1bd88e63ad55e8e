"""The edges of a lattice, kept so that another lattice can weigh them differently."""

from meter.native.records import allocate_buffer
from meter.scoring.password_buffer import MAX_POSITIONS

_MAX_EDGE_COUNT = 1 << 15  # further edges are dropped, which only a long password has


class EdgeList:
    """Kernel class with a linked list of edges for each start position. A list ends in -1.

    Args:
        is_enabled: Whether to keep any edge.
    """

    def __init__(self, is_enabled: bool) -> None:
        self.capacity = _MAX_EDGE_COUNT * is_enabled
        self.count = 0
        self.last_from = allocate_buffer(MAX_POSITIONS)  # by start position
        self.previous = allocate_buffer(self.capacity)
        self.ends = allocate_buffer(self.capacity)
        self.kinds = allocate_buffer(self.capacity)
        self.costs = allocate_buffer(self.capacity)

    def clear_edges(self, length: int) -> None:
        """Forget all edges.

        Args:
            length: The length of the next text.
        """
        self.count = 0
        for start in range(length if self.capacity else 0):
            self.last_from[start] = -1

    def append_edge(self, start: int, end: int, kind: int, cost: int) -> None:
        """Keep an edge. `count` must be less than `capacity`.

        Args:
            start: Index of the piece's first character.
            end: Index after its last character.
            kind: Its kind number.
            cost: Its cost, without its transition and kind costs.
        """
        edge = self.count
        self.ends[edge], self.kinds[edge], self.costs[edge] = end, kind, cost
        self.previous[edge], self.last_from[start] = self.last_from[start], edge
        self.count = edge + 1
