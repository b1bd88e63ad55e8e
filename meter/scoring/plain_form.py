"""Undoes Unicode compatibility forms, and makes each emoji sequence one symbol."""

import numpy as np

from meter.limits import MAX_NORMALIZED_LENGTH
from meter.model.costs import BIT
from meter.native.records import IntBuffer, allocate_buffer, as_buffer
from meter.scoring.log_table import convert_to_guesses
from meter.scoring.password_buffer import BUFFER_SIZE, MAX_POSITIONS
from meter.scoring.raw_score import PIECE_SIZE, REWRITTEN
from meter.scoring.utf import extend_crc32, read_code_point, write_code_point
from meter.scoring.verdict import END, FIRST_PIECE, FLAGS, GUESSES, KIND, SHARE, START, UPPER_BOUND

COMPATIBILITY_COST = 2 * BIT
"""4 variants: normal, full-width, half-width, or with ligatures."""

_EMOJI_START, _EMOJI_COUNT = 0x1F300, 0x300  # Miscellaneous Symbols and Pictographs
_EMOJI_SELECTOR, _KEYCAP, _JOINER = 0xFE0F, 0x20E3, 0x200D
_KEYCAP_KEYS = tuple(b"0123456789#*")
_VOICING_MARKS = 0xFF9E, 0xFF9F  # each becomes one character with the katakana before it


class PlainForm:
    """Kernel class for a password in NFKC, with one code point for each emoji sequence.

        guesses = min(guesses as typed, guesses of the plain form * its variants)

    The kernel has no Unicode data. For a password that is not in NFKC, the host normalizes the
    output of `split_clusters`, and passes that to `load_text`.

    Attributes:
        encoded: As UTF-32-LE, the output of `split_clusters` or of `load_text`.
        length: Code points in the plain form.
    """

    def __init__(self) -> None:
        self.encoded = as_buffer(np.zeros(4 * BUFFER_SIZE, np.uint8))
        self.offsets = allocate_buffer(MAX_POSITIONS)  # each character's index in the password
        self.length = self.cost = 0

    def has_emoji_sequence(self, encoded: bytes, length: int) -> int:
        """Search a password for an emoji sequence.

        Args:
            encoded: The password, as UTF-32-LE.
            length: Code points in the password.

        Returns:
            1 or 0.
        """
        for index in range(length):
            if _find_emoji_end(encoded, index, length):
                return 1
        return 0

    def split_clusters(self, encoded: bytes, length: int) -> int:
        """Write each cluster that normalizes separately, NUL-terminated, to `self.encoded`.

        Args:
            encoded: The password, as UTF-32-LE.
            length: Code points in the password.

        Returns:
            The number of code points written.
        """
        start = size = 0
        while start < length:
            end = _find_emoji_end(encoded, start, length) or _find_voiced_end(
                encoded, start, length
            )
            for index in range(start, end):
                write_code_point(self.encoded, size, read_code_point(encoded, index))
                size += 1
            write_code_point(self.encoded, size, 0)
            start, size = end, size + 1
        return size

    def load_text(
        self, encoded: bytes, length: int, inputs_length: int, clusters_length: int
    ) -> bool:
        """Write the plain form and the user inputs to `self.encoded`.

        Args:
            encoded: The password in NFC, the user inputs and the clusters in NFKC, as UTF-32-LE.
            length: Code points in the password.
            inputs_length: Code points in the user inputs.
            clusters_length: Code points in the clusters, or 0 if the password is in NFKC.

        Returns:
            Whether there is a plain form. One that exceeds the kernel's buffer counts as none.
        """
        if not clusters_length and not self.has_emoji_sequence(encoded, length):
            return False
        self.length, self.cost = 0, COMPATIBILITY_COST if clusters_length else 0
        start, cluster_start = 0, length + inputs_length
        while start < length:
            emoji_end = _find_emoji_end(encoded, start, length)
            first, last = start, start + 1
            if clusters_length:
                first, last = cluster_start, cluster_start + 1  # the first may itself be NUL
                while read_code_point(encoded, last):
                    last += 1
                cluster_start = last + 1
            if self.length + (1 if emoji_end else last - first) > MAX_NORMALIZED_LENGTH:
                return False
            if emoji_end:
                self._append_character(_replace_emoji(encoded, start, emoji_end), start)
            else:
                for index in range(first, last):
                    self._append_character(read_code_point(encoded, index), start)
            start = emoji_end or _find_voiced_end(encoded, start, length)
        self.offsets[self.length] = length
        for index in range(4 * inputs_length):
            self.encoded[4 * self.length + index] = encoded[4 * length + index]
        return True

    def merge_score(self, plain: IntBuffer, plain_size: int, score: IntBuffer, size: int) -> int:
        """Replace the password's score with its plain form's, if that is lower.

        Args:
            plain: The plain form's serialized `RawScore`.
            plain_size: Items in `plain`.
            score: The password's serialized `RawScore`.
            size: Items in `score`.

        Returns:
            The new number of items in `score`.
        """
        variants = convert_to_guesses(self.cost)
        guesses = plain[GUESSES] + variants
        if guesses >= score[GUESSES]:
            return size
        for index in range(FIRST_PIECE):
            score[index] = plain[index]
        score[GUESSES], score[UPPER_BOUND] = guesses, plain[UPPER_BOUND] + variants
        score[FLAGS] |= REWRITTEN
        size, share = FIRST_PIECE, 0
        for piece in range(FIRST_PIECE, plain_size, PIECE_SIZE):
            share += plain[piece + SHARE] * guesses // max(plain[GUESSES], 1)
            start, end = self.offsets[plain[piece + START]], self.offsets[plain[piece + END]]
            if start < end:  # otherwise it joins the rest of its ligature
                score[size + START], score[size + END] = start, end
                score[size + KIND], score[size + SHARE] = plain[piece + KIND], share
                size, share = size + PIECE_SIZE, 0
        return size

    def _append_character(self, code_point: int, offset: int) -> None:
        write_code_point(self.encoded, self.length, code_point)
        self.offsets[self.length] = offset
        self.length += 1


def _peek_code_point(encoded: bytes, index: int, length: int) -> int:
    return read_code_point(encoded, index) if index < length else -1


def _find_voiced_end(encoded: bytes, start: int, length: int) -> int:
    """Return the index after the character at `start` and any half-width voicing mark."""
    return start + 1 + (_peek_code_point(encoded, start + 1, length) in _VOICING_MARKS)


def _find_emoji_end(encoded: bytes, start: int, length: int) -> int:
    """Return the index after the emoji sequence at `start`, or 0 if there is none.

    Unicode Technical Standard 51 defines flags, keycaps, and modifier, tag and ZWJ sequences.
    """
    first, end = read_code_point(encoded, start), start + 1
    second = _peek_code_point(encoded, end, length)
    if second < _JOINER:  # the least second code point of any sequence
        return 0
    if _is_regional_indicator(first) and _is_regional_indicator(second):
        return end + 1
    if first in _KEYCAP_KEYS:
        end += second == _EMOJI_SELECTOR
        return end + 1 if _peek_code_point(encoded, end, length) == _KEYCAP else 0
    while _is_pictograph(first):
        code_point = _peek_code_point(encoded, end, length)
        if _is_modifier(code_point):
            end += 1
        elif code_point == _JOINER and _is_pictograph(_peek_code_point(encoded, end + 1, length)):
            end += 2
        else:
            break
    return end if end > start + 1 else 0


def _is_regional_indicator(code_point: int) -> bool:
    return 0x1F1E6 <= code_point <= 0x1F1FF


def _is_pictograph(code_point: int) -> bool:
    return (
        code_point in (0xA9, 0xAE)
        or 0x203C <= code_point <= 0x3299
        or 0x1F000 <= code_point <= 0x1FAFF
    )


def _is_modifier(code_point: int) -> bool:
    """Check for the presentation selector, a skin tone or a tag."""
    return (
        code_point == _EMOJI_SELECTOR
        or 0x1F3FB <= code_point <= 0x1F3FF
        or 0xE0020 <= code_point <= 0xE007F
    )


def _replace_emoji(encoded: bytes, start: int, end: int) -> int:
    """Return a keycap's key, or else a pictograph that differs for most other sequences."""
    first = read_code_point(encoded, start)
    is_selector_only = end == start + 2 and read_code_point(encoded, start + 1) == _EMOJI_SELECTOR
    if first in _KEYCAP_KEYS or is_selector_only:
        return first
    crc = 0
    for index in range(start, end):
        crc = extend_crc32(crc, read_code_point(encoded, index))
    return _EMOJI_START + crc % _EMOJI_COUNT
