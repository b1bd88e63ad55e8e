"""The kernel's read access to a table built by `meter.model.trie.Trie`."""

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import TABLE_SIZE
from meter.model.trie import FIRST_NODE, PAYLOAD_BITS, PAYLOAD_MASK, compute_home_slot
from meter.native.records import IntBuffer, as_buffer, prefetch_item


class TrieReader:
    """Kernel class that follows trie edges by linear probing.

        child = FIRST_NODE + index of the slot that holds node * TABLE_SIZE + symbol

    Args:
        table: The trie's hash table.
    """

    def __init__(self, table: NDArray[np.int64]) -> None:
        self.slots = as_buffer(table)
        self.size = len(table)

    def find_child(self, node: int, symbol: int) -> int:
        """Follow one edge.

        Args:
            node: The parent node.
            symbol: Code point on the edge.

        Returns:
            The child node, or 0 if there is no such edge.
        """
        edge = node * TABLE_SIZE + symbol
        slot = compute_home_slot(node, symbol, self.size)
        while self.slots[slot] >> PAYLOAD_BITS != edge:
            if self.slots[slot] == 0:
                return 0
            slot = slot + 1 if slot + 1 < self.size else 0
        return slot + FIRST_NODE

    def prefetch_child(self, node: int, symbol: int) -> None:
        """Prefetch the slot that `find_child` probes first.

        Args:
            node: The parent node.
            symbol: Code point on the edge.
        """
        prefetch_item(self.slots, compute_home_slot(node, symbol, self.size))

    def get_payload(self, node: int) -> int:
        """Read a node's payload.

        Args:
            node: A node other than a root.

        Returns:
            The payload, or 0 if no string ends at `node`.
        """
        return self.slots[node - FIRST_NODE] & PAYLOAD_MASK

    def find_payload(self, root: int, symbols: IntBuffer, length: int) -> int:
        """Look up a string.

        Args:
            root: Root node of the trie.
            symbols: Buffer that starts with the string's code points.
            length: The string's length, at least 1.

        Returns:
            The payload, or 0 if the string is absent.
        """
        node = root
        for index in range(length):
            node = self.find_child(node, symbols[index])
            if node == 0:
                return 0
        return self.get_payload(node)
