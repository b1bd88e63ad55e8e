"""Enumerates the strings of a trie."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import TABLE_SIZE, PackedStrings
from meter.model.trie import FIRST_NODE, PAYLOAD_BITS, PAYLOAD_MASK
from pwdist.spectrum import Ints


class TrieStrings(NamedTuple):
    """Strings and their payloads.

    Attributes:
        texts: The strings, as Python objects.
        payloads: The payload of each.
    """

    texts: NDArray[np.object_]
    payloads: Ints

    def select_rows(self, rows: Ints | NDArray[np.bool_]) -> TrieStrings:
        """Return the strings at `rows`, which are indexes or a mask."""
        return TrieStrings(self.texts[rows], self.payloads[rows])

    def to_dict(self) -> dict[str, int]:
        """Return the payload of each string."""
        return dict(zip(self.texts.tolist(), self.payloads.tolist(), strict=True))


def extract_strings(table: Ints) -> dict[int, TrieStrings]:
    """Read every string that has a payload.

    Args:
        table: A trie's hash table.

    Returns:
        The strings under each root node below `FIRST_NODE`, in slot order.
    """
    slots = np.flatnonzero(table & PAYLOAD_MASK)
    nodes, lengths = slots + FIRST_NODE, np.zeros(len(slots), np.int64)
    levels = []  # from each string's last symbol to its first
    active = np.arange(len(slots))
    while len(active):
        nodes[active], symbols = np.divmod(
            table[nodes[active] - FIRST_NODE] >> PAYLOAD_BITS, TABLE_SIZE
        )
        lengths[active] += 1
        levels.append((active, symbols))
        active = active[nodes[active] >= FIRST_NODE]
    packed = PackedStrings(np.zeros(lengths.sum(), np.int64), np.append(0, np.cumsum(lengths)))
    for distance, (rows, symbols) in enumerate(levels, 1):
        packed.symbols[packed.offsets[rows + 1] - distance] = symbols
    strings = TrieStrings(np.array(packed.to_strings(), object), table[slots] & PAYLOAD_MASK)
    return {root: strings.select_rows(nodes == root) for root in range(FIRST_NODE)}
