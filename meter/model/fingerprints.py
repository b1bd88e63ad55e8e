"""A static hash table that stores fingerprints instead of keys, in about three bytes per key.

A key's high bits select a slot, which stores its low bits (the fingerprint) and a small value.
There are no false negatives, and keys cannot be enumerated.

The table is an array of 32-bit words: the fingerprint width, the value width, the block count, the
offset of each block, and the blocks. A block has sixteen slots: one byte per slot with the
cumulative entry count, then the bit-packed entries.
"""

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import PackedStrings
from meter.native.records import IntBuffer, as_buffer, prefetch_item

KEY_BITS = 62
SLOT_LOAD = 7.5
SLOTS_PER_BLOCK = 16
INDEX_OFFSET = 3  # word offset of the block index
ABSENT = -1

_KEY_MASK = (1 << KEY_BITS) - 1
_SLOT_BITS = 31  # the rest are for the fingerprint
_HEADER_WORDS = SLOTS_PER_BLOCK // 4
_PREFETCH_RADIUS = 7  # typical distance, in words, of a slot's entries from their expected offset


def extend_hash[Key: (int, NDArray[np.int64])](key: Key, symbol: Key) -> Key:
    """Append one symbol to a hash. The hash of the empty string is 0.

    Args:
        key: The hash of the prefix, or an array of hashes.
        symbol: The next symbol, or one per hash.

    Returns:
        A hash of `KEY_BITS` bits.
    """
    key = (key + symbol + 1) * 0x2545F4914F6CDD1D & _KEY_MASK
    key = (key ^ key >> 31) * 0x1B03738712FAD5C9 & _KEY_MASK
    mixed: Key = key ^ key >> 31
    return mixed


def hash_strings(texts: PackedStrings) -> NDArray[np.int64]:
    """Apply `extend_hash` to every symbol of each string.

    Args:
        texts: The strings to process.

    Returns:
        One key per string.
    """
    starts, lengths = texts.offsets[:-1], np.diff(texts.offsets)
    keys = np.zeros(len(starts), np.int64)
    active = np.arange(len(starts))
    for depth in range(lengths.max(initial=0)):
        active = active[lengths[active] > depth]
        keys[active] = extend_hash(keys[active], texts.symbols[starts[active] + depth])
    return keys


def compute_slot[Key: (int, NDArray[np.int64])](key: Key, block_count: int) -> Key:
    """Map a key's high bits to a slot.

    Args:
        key: The hash key.
        block_count: Number of blocks in the table.

    Returns:
        The slot's index in the whole table.
    """
    return (key >> KEY_BITS - _SLOT_BITS) * (block_count * SLOTS_PER_BLOCK) >> _SLOT_BITS


def build_fingerprint_table(
    keys: NDArray[np.int64],
    fingerprint_bits: int,
    values: NDArray[np.int64] | int = 0,
    value_bits: int = 0,
    spare_words: int = 0,
) -> NDArray[np.uint32]:
    """Build a table. `fingerprint_bits + value_bits` must be at most 31.

    Args:
        keys: Uniformly distributed hashes.
        fingerprint_bits: Width of a fingerprint.
        values: One value per key, or one for all keys.
        value_bits: Width of a value.
        spare_words: Number of zero words to reserve at the end of each block.

    Returns:
        The table's words.

    Raises:
        ValueError: If a block would have more than 255 entries.
    """
    width = fingerprint_bits + value_bits
    block_count = int(len(keys) / (SLOT_LOAD * SLOTS_PER_BLOCK)) + 1
    entries = (keys & (1 << fingerprint_bits) - 1) << value_bits | values
    sorted_entries = np.sort(compute_slot(keys, block_count) << width | entries)
    # Keep the largest value of each key.
    sorted_entries = sorted_entries[np.diff(sorted_entries >> value_bits, append=-1) != 0]
    slots, entries = sorted_entries >> width, sorted_entries & (1 << width) - 1

    ends = (
        np.bincount(slots, minlength=block_count * SLOTS_PER_BLOCK)
        .reshape(block_count, SLOTS_PER_BLOCK)
        .cumsum(axis=1)
    )
    sizes = ends[:, -1]
    if sizes.max() > 0xFF:
        raise ValueError(f"keys must be uniformly distributed: a block has {sizes.max()} entries")
    block_words = _HEADER_WORDS + (sizes * width + 31) // 32 + spare_words
    starts = np.cumsum(np.append(INDEX_OFFSET + block_count + 1, block_words))
    table = np.zeros(starts[-1] + 1, np.uint32)  # an entry is read with the word after it
    table[: INDEX_OFFSET + block_count + 1] = fingerprint_bits, value_bits, block_count, *starts
    table[starts[:-1, None] + np.arange(_HEADER_WORDS)] = ends.astype(np.uint8).view("<u4")

    first_bits = 32 * (starts[:-1] + _HEADER_WORDS) - (np.cumsum(sizes) - sizes) * width
    bits = np.repeat(first_bits, sizes) + np.arange(len(entries)) * width
    shifted = entries << (bits & 31)
    np.add.at(table, bits >> 5, shifted.astype(np.uint32))
    np.add.at(table, (bits >> 5) + 1, (shifted >> 32).astype(np.uint32))
    return table


def get_block_offsets(table: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Read a table's block index.

    Args:
        table: The table's words.

    Returns:
        The word offset of each block, followed by the end of the last block.
    """
    return table[INDEX_OFFSET : INDEX_OFFSET + table[INDEX_OFFSET - 1] + 1].astype(np.int64)


class FingerprintTable:
    """Kernel class that looks up keys in a table in memory.

        false positive rate = SLOT_LOAD / 2**fingerprint_bits

    Args:
        table: The result of `build_fingerprint_table`.
    """

    def __init__(self, table: NDArray[np.uint32]) -> None:
        self.words = as_buffer(table)
        self.fingerprint_bits, self.value_bits, self.block_count = map(int, table[:INDEX_OFFSET])
        self.mean_slot_bits = int(SLOT_LOAD * (self.fingerprint_bits + self.value_bits))

    def prefetch_entry(self, key: int) -> None:
        """Prefetch the words that `find_value` reads.

        Args:
            key: The hash key.
        """
        slot = compute_slot(key, self.block_count)
        start = self.words[INDEX_OFFSET + slot // SLOTS_PER_BLOCK]
        prefetch_item(self.words, start)
        expected_offset = (
            start + _HEADER_WORDS + (2 * (slot % SLOTS_PER_BLOCK) + 1) * self.mean_slot_bits // 64
        )
        prefetch_item(self.words, expected_offset - _PREFETCH_RADIUS)
        prefetch_item(self.words, expected_offset + _PREFETCH_RADIUS)

    def find_value(self, key: int) -> int:
        """Look up a key.

        Args:
            key: The hash key.

        Returns:
            Its value, or `ABSENT`.
        """
        slot = compute_slot(key, self.block_count)
        return self.find_in_block(
            self.words,
            self.words[INDEX_OFFSET + slot // SLOTS_PER_BLOCK],
            slot % SLOTS_PER_BLOCK,
            key,
        )

    def find_in_block(self, words: IntBuffer | bytes, start: int, slot: int, key: int) -> int:
        """Look up a key in one block.

        Args:
            words: The buffer that holds the block.
            start: Word offset of the block.
            slot: Slot index within the block.
            key: The hash key.

        Returns:
            The key's value, or `ABSENT`.
        """
        width = self.fingerprint_bits + self.value_bits
        fingerprint = key & (1 << self.fingerprint_bits) - 1
        first = self.get_slot_end(words, start, slot - 1) if slot else 0
        for entry_index in range(first, self.get_slot_end(words, start, slot)):
            index = start + _HEADER_WORDS + (entry_index * width >> 5)
            shift = entry_index * width & 31
            window = (
                self.read_word(words, index) >> shift
                | self.read_word(words, index + 1) << 32 - shift
            )
            entry = window & (1 << width) - 1
            if entry >> self.value_bits == fingerprint:
                return entry & (1 << self.value_bits) - 1
        return ABSENT

    def is_slot_in_bounds(self, block: IntBuffer | bytes, slot: int, size: int) -> bool:
        """Check a slot of an untrusted block before reading it.

        Args:
            block: The block's words.
            slot: Slot index within the block.
            size: Number of words in the block.

        Returns:
            Whether the slot's entries lie within `size` words.
        """
        width, entry_words = self.fingerprint_bits + self.value_bits, size - _HEADER_WORDS
        return entry_words >= 0 and self.get_slot_end(block, 0, slot) * width <= 32 * entry_words

    def get_slot_end(self, words: IntBuffer | bytes, start: int, slot: int) -> int:
        """Read a slot's cumulative entry count.

        Args:
            words: The buffer that holds the block.
            start: Word offset of the block.
            slot: Slot index within the block.

        Returns:
            The index after the slot's last entry.
        """
        return self.read_word(words, start + (slot >> 2)) >> 8 * (slot & 3) & 0xFF

    def read_word(self, words: IntBuffer | bytes, index: int) -> int:
        """Read a 32-bit word. A subclass that reads bytes from a file overrides this.

        Args:
            words: The buffer.
            index: Word offset.

        Returns:
            The word's value.
        """
        return words[index]
