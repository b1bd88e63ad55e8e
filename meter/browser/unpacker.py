"""The kernel classes that expand the compact model's columns into the tables that scoring reads."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.limits import MAX_PASSWORD_LENGTH
from meter.model.characters import TABLE_SIZE
from meter.model.file import Arrays
from meter.model.trie import FIRST_NODE, LEXICON, LISTED, MONTHS, PAYLOAD_BITS, compute_home_slot
from meter.native.records import IntBuffer, allocate_buffer, as_buffer

# A palette index below this takes one byte. A larger one takes two, the first from this value up.
SHORT_INDEX_COUNT = 192

# Each trie's table and root. Its position here is its bit in a string's membership mask.
TRIES = {
    "lexicon": ("trie", LEXICON),
    "listed": ("trie", LISTED),
    "months": ("trie", MONTHS),
    "sentence_words": ("sentence_words", LEXICON),
    "small_talk_words": ("small_talk_words", LEXICON),
}
# The dense tables, each of which is one column.
TABLES = (
    "characters",
    "grams",
    "run_grams",
    "network",
    "curve",
    "attacker_curves",
    "sentence_costs",
)
# The columns of sorted, front-coded strings.
PREFIX_LENGTHS, SUFFIXES = "prefix_lengths", "suffixes"


class Column(NamedTuple):
    """A sequence of integers, encoded so that gzip compresses it well.

    Attributes:
        indexes: One index into `palette` per value, of one or two bytes.
        palette: The distinct values, most frequent first.
        is_delta: Whether `palette` holds the differences between consecutive values.
    """

    indexes: NDArray[np.uint8]
    palette: NDArray[np.int64]
    is_delta: bool


class ColumnReader:
    """Kernel class that decodes a `Column` in order.

        value[n] = palette[indexes[n]] + is_delta * value[n - 1]

    Args:
        column: The column to decode.
    """

    def __init__(self, column: Column) -> None:
        self.indexes, self.palette = as_buffer(column.indexes), as_buffer(column.palette)
        self.is_delta = column.is_delta
        self.size = len(column.indexes)
        self.offset = self.value = 0

    def has_value(self) -> bool:
        """Return whether a value is left to read."""
        return self.offset < self.size

    def read_value(self) -> int:
        """Return the next value."""
        index = self.indexes[self.offset]
        self.offset += 1
        if index >= SHORT_INDEX_COUNT:
            index = SHORT_INDEX_COUNT + (index - SHORT_INDEX_COUNT << 8) + self.indexes[self.offset]
            self.offset += 1
        self.value = self.palette[index] + self.is_delta * self.value
        return self.value


class TableWriter:
    """Kernel class that fills a dense table. A shorter column repeats, as low-order n-grams do.

        table[index] = column[index % length of the column]

    Args:
        table: The array to fill.
        column: Its values.
    """

    def __init__(self, table: NDArray[np.integer], column: Column) -> None:
        self.table: IntBuffer = as_buffer(table)
        self.size = table.size
        self.values = ColumnReader(column)

    def fill_table(self) -> None:
        """Write every item of the table."""
        period = 0
        while self.values.has_value():
            self.table[period] = self.values.read_value()
            period += 1
        for index in range(period, self.size):
            self.table[index] = self.table[index - period]


class TrieWriter:
    """Kernel class that inserts ascending strings into the table that `TrieReader` reads.

        slot = (parent * TABLE_SIZE + symbol) << PAYLOAD_BITS | payload

    A string shares its longest prefix with its predecessor, so its other edges are all new.

    Args:
        model: The model's arrays.
        columns: The model's columns.
        name: A key of `TRIES`, and the name of the column of payloads.
    """

    def __init__(self, model: Arrays, columns: Mapping[str, Column], name: str) -> None:
        table_name, root = TRIES[name]
        self.slots = as_buffer(model[table_name])
        self.size = len(model[table_name])
        self.mask = 1 << [*TRIES].index(name)
        self.payloads = ColumnReader(columns[name])
        self.root = root
        self.path = allocate_buffer(MAX_PASSWORD_LENGTH)  # the nodes of the last inserted string
        self.depth = 0  # how many of them the current string shares

    def add_string(self, symbols: IntBuffer, prefix_length: int, length: int, mask: int) -> None:
        """Insert the next string of the sorted list, if it belongs to this trie.

        Args:
            symbols: Buffer that starts with the string's code points.
            prefix_length: Number of them that the previous string of the list shares.
            length: The string's length.
            mask: The string's membership mask.
        """
        self.depth = min(self.depth, prefix_length)
        if not mask & self.mask:
            return
        node = self.path[self.depth - 1] if self.depth else self.root
        for index in range(self.depth, length):
            slot = compute_home_slot(node, symbols[index], self.size)
            while self.slots[slot]:
                slot = slot + 1 if slot + 1 < self.size else 0
            self.slots[slot] = node * TABLE_SIZE + symbols[index] << PAYLOAD_BITS
            node = self.path[index] = slot + FIRST_NODE
        self.slots[node - FIRST_NODE] |= self.payloads.read_value()
        self.depth = length


class ModelUnpacker:
    """Kernel class that fills a model's zeroed `TABLES` and `TRIES` from its columns.

        string[n] = string[n - 1][:prefix_lengths[n]] + suffix[n]

    All tries share that one list of strings. In the column of suffixes, each ends with its
    string's negated membership mask.

    Args:
        model: The model's arrays.
        columns: The model's columns.
    """

    def __init__(self, model: Arrays, columns: Mapping[str, Column]) -> None:
        (
            self.characters,
            self.grams,
            self.run_grams,
            self.network,
            self.curve,
            self.attacker_curves,
            self.sentence_costs,
        ) = (TableWriter(model[name], columns[name]) for name in TABLES)
        self.lexicon, self.listed, self.months, self.sentence_words, self.small_talk_words = (
            TrieWriter(model, columns, name) for name in TRIES
        )
        self.prefix_lengths = ColumnReader(columns[PREFIX_LENGTHS])
        self.suffixes = ColumnReader(columns[SUFFIXES])
        self.symbols = allocate_buffer(MAX_PASSWORD_LENGTH)

    def unpack_tables(self) -> int:
        """Fill the model's tables. Call it once, before scoring.

        Returns:
            The number of strings.
        """
        self.characters.fill_table()
        self.grams.fill_table()
        self.run_grams.fill_table()
        self.network.fill_table()
        self.curve.fill_table()
        self.attacker_curves.fill_table()
        self.sentence_costs.fill_table()
        string_count = 0
        while self.prefix_lengths.has_value():
            self._unpack_string()
            string_count += 1
        return string_count

    def _unpack_string(self) -> None:
        symbols = self.symbols
        length = prefix_length = self.prefix_lengths.read_value()
        value = self.suffixes.read_value()
        while value >= 0:
            symbols[length] = value
            length += 1
            value = self.suffixes.read_value()
        self.lexicon.add_string(symbols, prefix_length, length, -value)
        self.listed.add_string(symbols, prefix_length, length, -value)
        self.months.add_string(symbols, prefix_length, length, -value)
        self.sentence_words.add_string(symbols, prefix_length, length, -value)
        self.small_talk_words.add_string(symbols, prefix_length, length, -value)
