"""The character table's layout (folded form and class of each code point), and packed strings.

The table is stored in the model, so scores do not depend on Python's Unicode version.
"""

from codecs import BOM_UTF32_LE
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

TABLE_SIZE = 0x20000
# Later planes hold rare Han characters, so they wrap onto the common ones.
HAN_START, HAN_COUNT = 0x4E00, 20_000

INVISIBLE = 0x200B  # the folded form of every zero-width character

LETTER, DIGIT, SYMBOL, FOREIGN = range(4)  # a to z, 0 to 9, the rest of ASCII, all else
CLASS_COUNT = 4

# Bit fields of a table entry.
FOLDED_MASK = TABLE_SIZE - 1  # lowercase, without diacritics, of normal width
CLASS_SHIFT = 17
UPPER_SHIFT = 19
CASED_SHIFT = 20
DIACRITIC_SHIFT = 21  # folding removed a diacritic or changed the width
SCRIPT_SHIFT = 22  # the number of commonly used characters in its script
SCRIPT_MASK = 0x7FF

# The n-gram alphabet: a to z, 0 to 9, any other character, and the text boundary.
NGRAM_OTHER, NGRAM_BOUNDARY, NGRAM_ALPHABET_SIZE = 36, 37, 38
NGRAM_CODES = np.full(128, NGRAM_OTHER)
NGRAM_CODES[list(b"abcdefghijklmnopqrstuvwxyz0123456789")] = range(NGRAM_OTHER)


class PackedStrings(NamedTuple):
    """Strings in one array of code points: string i is `symbols[offsets[i]:offsets[i + 1]]`."""

    symbols: NDArray[np.int64]
    offsets: NDArray[np.int64]

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> Self:
        """Pack strings, mapping code points from `TABLE_SIZE` up onto common Han characters.

        Args:
            strings: The strings to process.

        Returns:
            The packed strings, in order.
        """
        points = np.frombuffer(encode_utf32("".join(strings)), "<u4").astype(np.int64)
        wrapped = np.where(points < TABLE_SIZE, points, HAN_START + points % HAN_COUNT)
        return cls(wrapped, compute_offsets(strings))

    def fold_characters(self, characters: NDArray[np.int64]) -> PackedStrings:
        """Fold case, diacritics and width.

        Args:
            characters: The model's character table.

        Returns:
            The folded strings, with the same offsets.
        """
        return PackedStrings(characters[self.symbols] & FOLDED_MASK, self.offsets)

    def to_strings(self) -> list[str]:
        """Unpack the strings.

        Returns:
            The strings, in order.
        """
        text = self.symbols.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        offsets = self.offsets.tolist()
        return [text[start:end] for start, end in pairwise(offsets)]


def encode_utf32(text: str) -> bytes:
    """Encode text as the kernel reads it.

    Args:
        text: Any string; lone surrogates are allowed.

    Returns:
        UTF-32-LE bytes, four per code point.
    """
    # "utf-32" takes a third of the time of "utf-32-le". Its byte order is the host's.
    return text.encode("utf-32", "surrogatepass").removeprefix(BOM_UTF32_LE)


def compute_offsets(strings: Sequence[str]) -> NDArray[np.int64]:
    """Compute the offsets of strings in their concatenation.

    Args:
        strings: The strings to process.

    Returns:
        The start of each string, followed by the total length.
    """
    offsets = np.zeros(len(strings) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, strings), np.int64, len(strings)), out=offsets[1:])
    return offsets


def fold_strings(strings: Sequence[str], characters: NDArray[np.int64]) -> list[str]:
    """Fold case, diacritics and width, as the lexicon and the matchers do.

    Args:
        strings: The strings to process.
        characters: The model's character table.

    Returns:
        The folded strings, in order.
    """
    return PackedStrings.from_strings(strings).fold_characters(characters).to_strings()
