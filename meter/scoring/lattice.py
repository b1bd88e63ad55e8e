"""Viterbi search for the lowest-cost segmentation of a password into pieces."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from meter.model.costs import BIT
from meter.model.kinds import BOUNDARY, GROUP_COUNT, KIND_COUNT, PERSONAL
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.edge_list import EdgeList
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.password_buffer import MAX_POSITIONS, PasswordBuffer
from meter.scoring.raw_score import ScoreBuffer

_RECORDING_BEAM = 10 * BIT  # about the most that a site's costs change an edge


class Lattice:
    """Kernel class for the Viterbi search. Each edge is a candidate piece.

        cost = min over paths of (sum of transition, kind and piece costs + end transition)

    A state is position * GROUP_COUNT + the group of the piece that ends at that position.

    Args:
        transitions: The cost of each pair of groups.
        kind_costs: The cost of each kind within its group.
        text: The buffer that holds the password.
        groups: The group of each kind number.
        records_edges: Whether to keep in `edges` those that other costs could make the best.
    """

    def __init__(
        self,
        transitions: NDArray[np.int16],
        kind_costs: NDArray[np.int16],
        text: PasswordBuffer,
        groups: Sequence[int],
        *,
        records_edges: bool = False,
    ) -> None:
        self.text = text
        self.transitions = as_buffer(transitions)
        self.kind_costs = as_buffer(kind_costs)
        self.groups = as_buffer(groups)
        # By state: the best path's cost, the kind of its last piece, and the state before that.
        self.best_costs = allocate_buffer(MAX_POSITIONS * GROUP_COUNT)
        self.last_kinds = allocate_buffer(MAX_POSITIONS * GROUP_COUNT)
        self.backpointers = allocate_buffer(MAX_POSITIONS * GROUP_COUNT)
        self.edges = EdgeList(records_edges)
        self.position = 0
        # By next group, at this position: cost * GROUP_COUNT + previous group.
        self.entry_costs = allocate_buffer(GROUP_COUNT)

    def reset_states(self) -> None:
        """Mark every state but the initial one as unreachable."""
        for state in range((self.text.length + 1) * GROUP_COUNT):
            self.best_costs[state] = INFINITE_COST
        self.best_costs[BOUNDARY] = 0
        self.edges.clear_edges(self.text.length)

    def advance_to_position(self, position: int) -> None:
        """Compute the best transition into each group at a position.

        Args:
            position: The new position. All edges that end there must have been added.
        """
        self.position = position
        for group in range(GROUP_COUNT):
            self.entry_costs[group] = INFINITE_COST * GROUP_COUNT
        for previous_group in range(GROUP_COUNT):
            prefix_cost = self.best_costs[position * GROUP_COUNT + previous_group]
            if prefix_cost < INFINITE_COST:
                for group in range(GROUP_COUNT):
                    cost = prefix_cost + self.transitions[previous_group * GROUP_COUNT + group]
                    entry_cost = cost * GROUP_COUNT + previous_group
                    self.entry_costs[group] = min(self.entry_costs[group], entry_cost)

    def add_edge(self, end: int, kind: int, cost: int) -> None:
        """Add a piece that starts at the current position.

        Args:
            end: Index after the last character.
            kind: Kind number of the piece.
            cost: The piece's cost, without its transition and kind costs.
        """
        prefix_cost, origin = self.get_best_predecessor(kind)
        self.relax_edge(origin, end, kind, prefix_cost + cost)

    def get_best_predecessor(self, kind: int) -> tuple[int, int]:
        """Get the best path into a piece that starts at the current position.

        Args:
            kind: Kind number of the piece.

        Returns:
            The path's cost, including the transition and kind costs, and its last state.
        """
        entry_cost = self.entry_costs[self.groups[kind % KIND_COUNT]]
        state = self.position * GROUP_COUNT + entry_cost % GROUP_COUNT
        return entry_cost // GROUP_COUNT + self.kind_costs[kind % KIND_COUNT], state

    def relax_edge(self, origin: int, end: int, kind: int, total_cost: int) -> None:
        """Add a piece that may start before the current position.

        Args:
            origin: The state that `get_best_predecessor` returned at the piece's start.
            end: Index after the last character.
            kind: Kind number of the piece.
            total_cost: Cost of the whole path, including the piece.
        """
        state = end * GROUP_COUNT + self.groups[kind % KIND_COUNT]
        is_competitive = total_cost < self.best_costs[state] + _RECORDING_BEAM
        if self.edges.count < self.edges.capacity and is_competitive:
            self._record_edge(origin, state, kind, total_cost)
        self.relax_unrecorded_edge(origin, end, kind, total_cost)

    def relax_unrecorded_edge(self, origin: int, end: int, kind: int, total_cost: int) -> None:
        """Add a piece as `relax_edge` does, but never to `edges`.

        Args:
            origin: The state that `get_best_predecessor` returned at the piece's start.
            end: Index after the last character.
            kind: Kind number of the piece.
            total_cost: Cost of the whole path, including the piece.
        """
        state = end * GROUP_COUNT + self.groups[kind % KIND_COUNT]
        if total_cost < self.best_costs[state]:
            self.best_costs[state] = total_cost
            self.last_kinds[state] = kind
            self.backpointers[state] = origin

    def _record_edge(self, origin: int, state: int, kind: int, total_cost: int) -> None:
        transition = origin % GROUP_COUNT * GROUP_COUNT + state % GROUP_COUNT
        cost = total_cost - self.best_costs[origin] - self.transitions[transition]
        cost -= self.kind_costs[kind % KIND_COUNT]
        self.edges.append_edge(origin // GROUP_COUNT, state // GROUP_COUNT, kind, max(cost, 0))

    def find_edge_kind(self, origin: int, end: int, kind: int) -> int:
        """Look up the piece that a new edge would compete with.

        Args:
            origin: The new edge's first state.
            end: Index after its last character.
            kind: Its kind number.

        Returns:
            The kind of the best piece so far in that group, if it has the same start; otherwise 0.
        """
        state = end * GROUP_COUNT + self.groups[kind % KIND_COUNT]
        if self.best_costs[state] < INFINITE_COST and self.backpointers[state] == origin:
            return self.last_kinds[state]
        return 0

    def get_state_position(self, state: int) -> int:
        """Decode a state.

        Args:
            state: A lattice state.

        Returns:
            Its character index.
        """
        return state // GROUP_COUNT

    def get_state_group(self, state: int) -> int:
        """Decode a state.

        Args:
            state: A lattice state.

        Returns:
            The group of the piece that ends there.
        """
        return state % GROUP_COUNT

    def compute_best_cost(self) -> int:
        """Advance to the end of the password.

        Returns:
            The cost of the best path.
        """
        self.advance_to_position(self.text.length)
        return self.entry_costs[BOUNDARY] // GROUP_COUNT

    def get_final_state(self) -> int:
        """Get the end of the best path. Call `compute_best_cost` first.

        Returns:
            The state, from which `backpointers` lead to position 0.
        """
        return self.position * GROUP_COUNT + self.entry_costs[BOUNDARY] % GROUP_COUNT

    def find_personal_kind(self) -> int:
        """Look for a user input or a site word on the best path.

        Returns:
            The kind of the last such piece, or 0.
        """
        state = self.get_final_state()
        while state >= GROUP_COUNT:
            if self.get_state_group(state) == PERSONAL:
                return self.last_kinds[state]
            state = self.backpointers[state]
        return 0

    def backtrack_pieces(self, result: ScoreBuffer) -> None:
        """Recover the best path's pieces. Call `compute_best_cost` first.

        Args:
            result: The buffer whose pieces are replaced.
        """
        result.piece_count = 0
        state = self.get_final_state()
        while state >= GROUP_COUNT:
            previous_state = self.backpointers[state]
            end = self.text.origin[state // GROUP_COUNT]
            cost = self.best_costs[state] - self.best_costs[previous_state]
            result.add_piece(end, self.last_kinds[state], cost)
            state = previous_state
