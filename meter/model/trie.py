"""A trie stored as one open-addressed hash table of its edges.

A slot holds an edge (parent node, symbol) and the payload of the child node, whose number is the
slot's index plus `FIRST_NODE`. So following an edge is one hash lookup, matches are exact, and no
stored value is used as an index.
"""

import numpy as np
from numpy.typing import NDArray

from meter.errors import ModelError
from meter.model.characters import TABLE_SIZE, PackedStrings

# Root nodes. SITE_WORDS is in the "site_words" table, and the others are in "trie".
LEXICON = 1  # folded pieces; the payload is an entry, as below
LISTED = 2  # folded passwords that are popular everywhere; the payload is a cost plus one
HEAD = 3  # the site's popular passwords, exactly; the payload is a guess number plus one
SITE_WORDS = 4  # folded; the payload is an entry
MONTHS = 5  # folded names of months; the payload is one
FIRST_NODE = 6

MAX_ENTRY_LENGTH = 48  # the kernel searches LEXICON no deeper; a site word may be longer

PAYLOAD_BITS = 20
PAYLOAD_MASK = (1 << PAYLOAD_BITS) - 1
MAX_SLOTS = (1 << 26) - FIRST_NODE

# Bit fields of a lexicon payload: see `LexiconEntries`.
COST_MASK = 0x7FF
KIND_SHIFT, KIND_MASK = 11, 0xF
PASSPHRASE_SHIFT = 15

_TARGET_LOAD, MAX_LOAD = 0.65, 0.8


def compute_home_slot[Int: (int, NDArray[np.int64])](node: Int, symbol: Int, size: int) -> Int:
    """Hash an edge. Every product is below 2**63.

    Args:
        node: The parent node.
        symbol: Code point on the edge.
        size: Number of slots in the table.

    Returns:
        The first slot to probe.
    """
    return ((node * 0x9E3779B1 + symbol * 0x85EBCA6B) & 0xFFFFFFFF) * size >> 32


class Trie:
    """Builds and queries a trie with vectorized operations. The kernel uses `TrieReader`.

    Args:
        table: An existing table, which is modified in place, or None for an empty trie.
    """

    def __init__(self, table: NDArray[np.int64] | None = None) -> None:
        self.table = np.zeros(64, np.int64) if table is None else table

    def insert_strings(self, root: int, texts: PackedStrings) -> NDArray[np.int64]:
        """Insert strings, growing the table if necessary.

        Args:
            root: Root node of the trie.
            texts: Non-empty strings.

        Returns:
            The slot of each string, valid until the next insertion or compaction.

        Raises:
            ModelError: If the table would exceed `MAX_SLOTS`.
        """
        max_node_count = int(np.count_nonzero(self.table)) + len(texts.symbols)
        if max_node_count > MAX_LOAD * len(self.table):
            self.table = self._rehash_table(int(max_node_count / MAX_LOAD) + 1)
        return self._find_nodes(root, texts, create=True) - FIRST_NODE

    def find_payloads(self, root: int, texts: PackedStrings) -> NDArray[np.int64]:
        """Look up strings.

        Args:
            root: Root node of the trie.
            texts: The strings to process.

        Returns:
            The payload of each string, or 0 if it is absent.
        """
        nodes = self._find_nodes(root, texts, create=False)
        return np.where(nodes, self.get_payloads(nodes - FIRST_NODE), 0)

    def get_payloads(self, slots: NDArray[np.int64]) -> NDArray[np.int64]:
        """Read payloads.

        Args:
            slots: Slot indexes.

        Returns:
            The payload in each slot.
        """
        return self.table[slots] & PAYLOAD_MASK

    def set_payloads(self, slots: NDArray[np.int64], payloads: NDArray[np.int64]) -> None:
        """Overwrite payloads.

        Args:
            slots: Slot indexes.
            payloads: One value of `PAYLOAD_BITS` bits per slot.
        """
        self.table[slots] = self.table[slots] & ~PAYLOAD_MASK | payloads

    def compact_table(self) -> NDArray[np.int64]:
        """Rehash the table if its load factor is far from the target.

        Returns:
            The table.

        Raises:
            ModelError: If the table would exceed `MAX_SLOTS`.
        """
        size = int(np.count_nonzero(self.table) / _TARGET_LOAD) + 64
        if not 0.85 < size / len(self.table) < 1.15:
            self.table = self._rehash_table(size)
        return self.table

    def extract_subtrie(self, root: int) -> Trie:
        """Copy the nodes under one root.

        Args:
            root: Root node of the trie.

        Returns:
            A new trie with only those nodes.
        """
        is_reached = np.arange(len(self.table) + FIRST_NODE) == root
        parents, node_count = self._decode_edges(np.arange(len(self.table)))[0], 0
        while np.count_nonzero(is_reached) > node_count:
            node_count = int(np.count_nonzero(is_reached))
            is_reached[FIRST_NODE:] = is_reached.take(parents, mode="clip")
        return Trie(Trie(self.table * is_reached[FIRST_NODE:])._rehash_table(2 * node_count + 64))

    def replace_symbols(self, replacements: NDArray[np.int64]) -> NDArray[np.int64]:
        """Map every symbol of every string. Of two strings that become equal, one payload stays.

        Args:
            replacements: The new symbol for each one below `TABLE_SIZE`.

        Returns:
            The new table, or this one if no symbol changes.
        """
        symbols = self._decode_edges(np.arange(len(self.table)))[1]
        changes = np.where(self.table, replacements[symbols] - symbols, 0)
        if not changes.any():
            return self.table
        return Trie(self.table + (changes << PAYLOAD_BITS))._rehash_table(len(self.table))

    def _decode_edges(
        self, slots: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return np.divmod(self.table[slots] >> PAYLOAD_BITS, TABLE_SIZE)

    def _find_nodes(self, root: int, texts: PackedStrings, *, create: bool) -> NDArray[np.int64]:
        starts, lengths = texts.offsets[:-1], np.diff(texts.offsets)
        nodes = np.full(len(starts), root, np.int64)
        active = np.arange(len(starts))
        for depth in range(lengths.max(initial=0)):
            active = active[(lengths[active] > depth) & (nodes[active] > 0)]
            nodes[active] = self._find_children(
                nodes[active], texts.symbols[starts[active] + depth], create
            )
        return nodes

    def _find_children(
        self, parents: NDArray[np.int64], symbols: NDArray[np.int64], create: bool
    ) -> NDArray[np.int64]:
        edges = parents * TABLE_SIZE + symbols
        slots = compute_home_slot(parents, symbols, len(self.table))
        searching = np.arange(len(edges))
        while len(searching):
            if create:
                claims = searching[self.table[slots[searching]] == 0]
                self.table[slots[claims]] = edges[claims] << PAYLOAD_BITS
            found = self.table[slots[searching]]
            searching = searching[(found != 0) & (found >> PAYLOAD_BITS != edges[searching])]
            slots[searching] = (slots[searching] + 1) % len(self.table)
        return np.where(self.table[slots], slots + FIRST_NODE, 0)

    def _rehash_table(self, size: int) -> NDArray[np.int64]:
        if size > MAX_SLOTS:
            raise ModelError(
                f"The model is too large: its trie needs {size} slots, over {MAX_SLOTS}."
            )
        resized = Trie(np.zeros(size, np.int64))
        renumbered = np.zeros(len(self.table) + FIRST_NODE, np.int64)
        renumbered[:FIRST_NODE] = range(FIRST_NODE)
        pending = np.flatnonzero(self.table)
        parents, symbols = self._decode_edges(pending)
        while (ready := renumbered.take(parents, mode="clip") > 0).any():
            nodes = resized._find_children(
                renumbered.take(parents[ready], mode="clip"), symbols[ready], True
            )
            payloads = self.get_payloads(pending[ready])
            resized.set_payloads(nodes[payloads > 0] - FIRST_NODE, payloads[payloads > 0])
            renumbered[pending[ready] + FIRST_NODE] = nodes
            pending, parents, symbols = pending[~ready], parents[~ready], symbols[~ready]
        return resized.table
