"""Kernel code for breach files: parsing hashes, computing checksums and looking up a digest.

A key mixes all the bits of a SHA-1, so keys are uniform even if the hashes are not. The top bits of
a key are its partition, consecutive partitions form a shard, and each shard is a fingerprint table.
The last word of each block is a checksum that also depends on the shard's salt and on the block's
index, so a block from another offset or another file fails verification.
"""

import numpy as np
from numpy.typing import NDArray

from meter.model.fingerprints import (
    KEY_BITS,
    SLOTS_PER_BLOCK,
    FingerprintTable,
    build_fingerprint_table,
    compute_slot,
    extend_hash,
)
from meter.native.library import Method, NativeLibrary
from meter.native.records import IntBuffer, as_buffer

FINGERPRINT_BITS, CLASS_BITS = 23, 3
PARTITION_BITS = 14
SHORT_KEY_BITS = 2 * FINGERPRINT_BITS  # the fingerprint, and as many bits to select its slot
MAX_COUNT = (1 << 63 - SHORT_KEY_BITS) - 1
HEX_DIGITS = 40

SIZE_BITS = 10  # the width of a block's size in bytes
CORRUPT = -2

_FINGERPRINT_MASK = (1 << FINGERPRINT_BITS) - 1
_SYMBOL_BYTES = 7  # the bytes of a digest that one call of `extend_hash` takes
_NOT_HEX = 16
_HEX_VALUES = np.full(256, _NOT_HEX, np.uint8)
_HEX_VALUES[list(b"0123456789abcdefABCDEF")] = *range(16), *range(10, 16)
_LINE_FEED, _SPACE, _COLON, _ZERO, _NINE = b"\n :09"


def bind_native(method: Method, *, is_long: bool = False) -> Method:
    """Return the native version of a kernel method, or `method` if the library is not loaded.

    Args:
        method: A bound method that `meter.building.kernel` exports.
        is_long: Whether a native call releases the GIL.
    """
    return NativeLibrary.loaded.bind(method, is_long=is_long) if NativeLibrary.loaded else method


def get_partition[Key: (int, NDArray[np.int64])](key: Key) -> Key:
    """Return the top PARTITION_BITS of `key`, which is one key or an array of keys."""
    return key >> KEY_BITS - PARTITION_BITS


def to_table_key[Key: (int, NDArray[np.int64])](key: Key) -> Key:
    """Move the low SHORT_KEY_BITS of `key` to the slot bits and fingerprint bits of a table key."""
    slot_bits = key >> FINGERPRINT_BITS & _FINGERPRINT_MASK
    return slot_bits << KEY_BITS - FINGERPRINT_BITS | key & _FINGERPRINT_MASK


def _mix_symbols(first: int, second: int, third: int) -> int:
    return extend_hash(extend_hash(extend_hash(0, first), second), third)


class HashLineParser:
    """Parses lines of `HASH` or `HASH:count`."""

    def __init__(self) -> None:
        self.hex_values = as_buffer(_HEX_VALUES)

    def parse_lines(
        self, text: bytes, size: int, prefix: int, digits: int, keys: IntBuffer, counts: IntBuffer
    ) -> int:
        """Convert each non-blank line to a key and a count.

        Args:
            text: Lines, each of which ends in a line feed.
            size: The length of `text`.
            prefix: The value of the leading hex digits, which the lines omit.
            digits: The number of hex digits in each line.
            keys: Receives the keys.
            counts: Receives the counts, clipped to MAX_COUNT. The default count is 1.

        Returns:
            The number of hashes, or `-1 - offset` for a malformed line at `offset`.
        """
        offset = row_count = 0
        while offset < size:
            while text[offset] == _SPACE:
                offset += 1
            if text[offset] != _LINE_FEED:
                count_offset = offset + digits
                key = self._parse_key(text, offset, prefix, digits) if count_offset < size else -1
                if key < 0:
                    return -1 - offset
                keys[row_count] = key
                end = self._parse_count(text, count_offset, counts, row_count)
                if text[end] != _LINE_FEED:
                    return -1 - offset
                offset, row_count = end, row_count + 1
            offset += 1
        return row_count

    def _parse_key(self, text: bytes, offset: int, prefix: int, digits: int) -> int:
        """Return the key of the hash at `offset`, or -1 if it has a non-hex character."""
        second_offset = offset + digits - HEX_DIGITS + 2 * _SYMBOL_BYTES
        third_offset = second_offset + 2 * _SYMBOL_BYTES
        first = self._parse_hex(text, offset, second_offset - offset)
        second = self._parse_hex(text, second_offset, 2 * _SYMBOL_BYTES)
        third = self._parse_hex(text, third_offset, HEX_DIGITS - 4 * _SYMBOL_BYTES)
        if (first | second | third) < 0:
            return -1
        return _mix_symbols(prefix << 4 * (second_offset - offset) | first, second, third)

    def _parse_hex(self, text: bytes, offset: int, digits: int) -> int:
        number = all_bits = 0
        for index in range(digits):
            value = self.hex_values[text[offset + index]]
            number, all_bits = number << 4 | value, all_bits | value
        return -1 if all_bits & _NOT_HEX else number

    def _parse_count(self, text: bytes, offset: int, counts: IntBuffer, row: int) -> int:
        """Store the count at `offset` in `counts[row]`, and return the expected line end."""
        count = 1
        if text[offset] == _COLON and _ZERO <= text[offset + 1] <= _NINE:
            offset, count = offset + 1, 0
            while _ZERO <= text[offset] <= _NINE:
                offset, count = offset + 1, min(10 * count + text[offset] - _ZERO, MAX_COUNT)
        counts[row] = count
        while text[offset] == _SPACE:
            offset += 1
        return offset


class BlockIndex(FingerprintTable):
    """Looks up a digest in two steps, between which the caller reads its block from the file.

    Args:
        shards: One row for each shard: its byte offset in the file, block count and salt.

    Attributes:
        starts: The concatenated block offsets of the shards, in words. The caller fills in a
            shard's entries, which are zero until then.
        first_starts: The index in `starts` of each shard's first entry.
    """

    def __init__(self, shards: NDArray[np.int64]) -> None:
        super().__init__(
            build_fingerprint_table(np.zeros(0, np.int64), FINGERPRINT_BITS, 0, CLASS_BITS)
        )
        self.shard_count = len(shards)
        self.offsets, self.block_counts, self.salts = map(as_buffer, shards.T)
        self.first_starts = as_buffer(np.cumsum(np.append(0, shards[:, 1] + 1)))
        self.starts = as_buffer(np.zeros(self.first_starts[-1], np.uint32))

    def locate_block(self, digest: bytes) -> int:
        """Find the block that would contain a digest.

        Args:
            digest: A SHA-1 digest.

        Returns:
            `offset << SIZE_BITS | size` in bytes, or `-1 - shard` if that shard's entries in
            `starts` are missing or invalid.
        """
        key = _compute_key(digest)
        shard = get_partition(key) * self.shard_count >> PARTITION_BITS
        index = (
            self.first_starts[shard]
            + compute_slot(to_table_key(key), self.block_counts[shard]) // SLOTS_PER_BLOCK
        )
        start, size = 4 * self.starts[index], 4 * (self.starts[index + 1] - self.starts[index])
        if start == 0 or not 0 < size < 1 << SIZE_BITS:
            return -1 - shard
        return (self.offsets[shard] + start) << SIZE_BITS | size

    def find_count_class(self, digest: bytes, block: bytes, size: int) -> int:
        """Verify a block and look up a digest in it.

        Args:
            digest: A SHA-1 digest.
            block: The bytes at the location that `locate_block` returned.
            size: The length of `block`.

        Returns:
            The digest's count class, ABSENT or CORRUPT.
        """
        key = _compute_key(digest)
        shard = get_partition(key) * self.shard_count >> PARTITION_BITS
        slot = compute_slot(to_table_key(key), self.block_counts[shard])
        checksum_index = size // 4 - 1
        if not self.is_slot_in_bounds(block, slot % SLOTS_PER_BLOCK, checksum_index):
            return CORRUPT
        if self.read_word(block, checksum_index) != self._compute_checksum(
            block, 0, checksum_index, self.salts[shard], slot // SLOTS_PER_BLOCK
        ):
            return CORRUPT
        return self.find_in_block(block, 0, slot % SLOTS_PER_BLOCK, key)

    def write_checksums(
        self, table: bytes, starts: IntBuffer, block_count: int, salt: int, checksums: IntBuffer
    ) -> int:
        """Compute the checksum of each block of a shard.

        Args:
            table: The shard's fingerprint table.
            starts: The word offset of each block, and of the table's end.
            block_count: The number of blocks.
            salt: The shard's salt.
            checksums: Receives one checksum for each block.

        Returns:
            `block_count`.
        """
        for block in range(block_count):
            end = starts[block + 1] - 1
            checksums[block] = self._compute_checksum(table, starts[block], end, salt, block)
        return block_count

    def read_word(self, words: IntBuffer | bytes, index: int) -> int:
        """Return the little-endian 32-bit word number `index` of the bytes in `words`."""
        index *= 4
        return (
            words[index] | words[index + 1] << 8 | words[index + 2] << 16 | words[index + 3] << 24
        )

    def _compute_checksum(self, words: bytes, start: int, end: int, salt: int, block: int) -> int:
        total = extend_hash(extend_hash(0, salt), block)
        for index in range(start, end):
            word = self.read_word(words, index)
            total = (total + word) * 0x2545F4914F6CDD1D & (1 << KEY_BITS) - 1
        return extend_hash(total, 0) & 0xFFFFFFFF


def _compute_key(digest: bytes) -> int:
    first = _read_big_endian(digest, 0, _SYMBOL_BYTES)
    second = _read_big_endian(digest, _SYMBOL_BYTES, 2 * _SYMBOL_BYTES)
    return _mix_symbols(first, second, _read_big_endian(digest, 2 * _SYMBOL_BYTES, HEX_DIGITS // 2))


def _read_big_endian(digest: bytes, start: int, end: int) -> int:
    number = 0
    for index in range(start, end):
        number = number << 8 | digest[index]
    return number
