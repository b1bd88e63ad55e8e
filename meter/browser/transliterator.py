"""`append_transliterations` for the browser, from a table of the alphabetic scripts."""

from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from meter.native.records import IntBuffer, allocate_buffer, as_buffer
from meter.scoring.transliteration import MAX_NAME_COUNT, MAX_NAME_LENGTH, transliterate_name
from meter.scoring.utf import read_code_point, write_code_point

# Latin to Georgian; Vietnamese, Greek and punctuation; kana. Han and Hangul would add too much.
_RANGES = range(0x1100), range(0x1E00, 0x2070), range(0x3000, 0x3100)
_TABLE_LENGTH = _RANGES[-1].stop
_FORM_COUNT = 2
_SPELLING_SIZE = 4  # bytes, NUL-padded
_ABSENT = 0xFF


@cache
def _tabulate_spellings() -> NDArray[np.uint8]:
    """Return `transliterate_name` of each character, indexed by form, code point and byte."""
    table = np.full((_FORM_COUNT, _TABLE_LENGTH), bytes([_ABSENT]), f"S{_SPELLING_SIZE}")
    for code_point in chain(*_RANGES):
        spellings = transliterate_name(chr(code_point))
        if max(map(len, spellings)) <= _SPELLING_SIZE:
            table[:, code_point] = spellings
    return table.view(np.uint8)


class Transliterator:
    """Kernel class that appends ASCII forms of the user inputs, in place.

        spelling of a name = the concatenated spellings of its characters

    A name with a character that the table lacks gets no spelling.

    Args:
        encoded: The UTF-32-LE buffer that holds the user inputs.
    """

    def __init__(self, encoded: IntBuffer) -> None:
        self.encoded = encoded
        self.table = as_buffer(_tabulate_spellings())
        self.offsets = allocate_buffer(_FORM_COUNT * MAX_NAME_COUNT + 1)  # of the spellings
        self.spelling_count = 0

    def append_transliterations(self, start: int, length: int) -> int:
        """Append the distinct spellings of the non-ASCII user inputs.

        Args:
            start: Index in `encoded` of the NUL-terminated user inputs, in code points.
            length: Code points in the user inputs.

        Returns:
            The new `length`.
        """
        self.offsets[0], self.spelling_count = start + length, 0
        name_start, name_count, is_ascii = start, 0, True
        for index in range(start, start + length):
            code_point = read_code_point(self.encoded, index)
            is_ascii &= code_point < 0x80
            if code_point == 0:
                if not is_ascii and name_count < MAX_NAME_COUNT:
                    name_count += 1
                    for form in range(_FORM_COUNT):
                        self._add_spelling(
                            name_start, min(index, name_start + MAX_NAME_LENGTH), form
                        )
                name_start, is_ascii = index + 1, True
        return self.offsets[self.spelling_count] - start

    def _add_spelling(self, name_start: int, name_end: int, form: int) -> None:
        start = end = self.offsets[self.spelling_count]
        for index in range(name_start, name_end):
            code_point = read_code_point(self.encoded, index)
            entry = (form * _TABLE_LENGTH + code_point) * _SPELLING_SIZE
            if code_point >= _TABLE_LENGTH or self.table[entry] == _ABSENT:
                return
            for offset in range(entry, entry + _SPELLING_SIZE):
                if self.table[offset] and end - start < MAX_NAME_LENGTH - 1:
                    write_code_point(self.encoded, end, self.table[offset])
                    end += 1
        write_code_point(self.encoded, end, 0)
        for spelling in range(self.spelling_count):
            if self._is_equal(self.offsets[spelling], start):
                return
        self.spelling_count += 1
        self.offsets[self.spelling_count] = end + 1

    def _is_equal(self, first: int, second: int) -> bool:
        """Compare the NUL-terminated strings at two indexes of `encoded`."""
        while read_code_point(self.encoded, first) == read_code_point(self.encoded, second):
            if read_code_point(self.encoded, first) == 0:
                return True
            first, second = first + 1, second + 1
        return False
