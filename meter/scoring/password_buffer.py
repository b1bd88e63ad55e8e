"""The password and the user inputs as per-character arrays."""

from meter.limits import MAX_NORMALIZED_LENGTH
from meter.model import characters as fields
from meter.model.characters import FOREIGN, LETTER, NGRAM_CODES, NGRAM_OTHER, SYMBOL
from meter.model.file import Arrays
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.log_table import LogTable
from meter.scoring.transliteration import MAX_INPUTS_LENGTH
from meter.scoring.utf import read_code_point

LOOK_AHEAD = 3  # number of sentinels (-1, which matches nothing) after a text
MAX_POSITIONS = MAX_NORMALIZED_LENGTH + LOOK_AHEAD + 1
# The password starts at index 0, and the NUL-terminated user inputs at this index.
INPUTS_START = MAX_POSITIONS
BUFFER_SIZE = INPUTS_START + MAX_INPUTS_LENGTH + LOOK_AHEAD + 1


class PasswordBuffer:
    """Kernel class that holds the text to score and its per-character features.

    Matchers read `folded`, so case, diacritics and width are undone before all of them.

    Args:
        model: The model's arrays.
    """

    def __init__(self, model: Arrays) -> None:
        self.log_table = LogTable()
        self.characters = as_buffer(model["characters"])
        self.symbol_costs = as_buffer(model["symbol"])
        self.ascii_ngram_codes = as_buffer(NGRAM_CODES)

        self.raw = allocate_buffer(BUFFER_SIZE)
        self.folded = allocate_buffer(BUFFER_SIZE)  # lowercase, without diacritics, of normal width
        self.classes = allocate_buffer(BUFFER_SIZE)
        self.is_upper = allocate_buffer(BUFFER_SIZE)
        self.inputs_end = INPUTS_START

        # These describe only the password.
        self.length = 0
        self.letter_count = 0
        self.has_other_script = False
        self.has_site_word = False
        self.copy_start = self.copy_end = 0  # the longest whole words from a user input
        self.has_style = False  # an uppercase letter or a diacritic
        self.origin = allocate_buffer(MAX_POSITIONS)  # each character's index before deobfuscation
        self.ngram_codes = allocate_buffer(MAX_POSITIONS)
        # In addition to the cost of the n-gram code.
        self.character_costs = allocate_buffer(MAX_POSITIONS)
        # The last symbol before each index, or -1.
        self.previous_symbols = allocate_buffer(MAX_POSITIONS)

    def load_inputs(self, encoded: bytes, offset: int, length: int) -> None:
        """Decode and classify the user inputs, at `INPUTS_START`.

        Args:
            encoded: Code points as UTF-32-LE.
            offset: Start of the inputs in `encoded`, in code points.
            length: Code points in the inputs.
        """
        self.inputs_end = INPUTS_START + length
        self._decode_utf32(encoded, offset, length, INPUTS_START)
        self._classify_characters(INPUTS_START, self.inputs_end)

    def load_password(self, encoded: bytes, offset: int, length: int) -> None:
        """Decode the password into `raw`, at index 0, and compute its features.

        Args:
            encoded: Code points as UTF-32-LE.
            offset: Start of the password in `encoded`, in code points.
            length: Code points in the password.
        """
        self.length = length
        self._decode_utf32(encoded, offset, length, 0)
        for index in range(length + 1):
            self.origin[index] = index
        self.compute_features()

    def _decode_utf32(self, encoded: bytes, offset: int, count: int, target: int) -> None:
        """Copy `count` code points from `offset` in `encoded` to `target` in `raw`."""
        for i in range(count):
            code_point = read_code_point(encoded, offset + i)
            if code_point >= fields.TABLE_SIZE:
                code_point = fields.HAN_START + code_point % fields.HAN_COUNT
            self.raw[target + i] = code_point

    def _classify_characters(self, start: int, end: int) -> None:
        for index in range(start, end):
            entry = self.characters[self.raw[index]]
            self.folded[index] = entry & fields.FOLDED_MASK
            self.classes[index] = entry >> fields.CLASS_SHIFT & (fields.CLASS_COUNT - 1)
            self.is_upper[index] = entry >> fields.UPPER_SHIFT & 1
        for index in range(end, end + LOOK_AHEAD):
            self.folded[index] = self.classes[index] = -1
            self.is_upper[index] = 0

    def compute_features(self) -> None:
        """Derive the password's other arrays and counts from `raw`."""
        self._classify_characters(0, self.length)
        has_style = letter_count = foreign_count = 0
        symbol = -1
        for index in range(self.length):
            folded = self.folded[index]
            self.ngram_codes[index] = (
                self.ascii_ngram_codes[folded] if folded < 128 else NGRAM_OTHER
            )
            if folded >= 128:
                # Natural text has about 3/4 of the entropy of random letters of its script.
                self.character_costs[index] = (
                    self.log_table.log2[self.get_script_size(index)] * 3 // 4
                )
            else:
                self.character_costs[index] = (
                    self.symbol_costs[folded] if self.ngram_codes[index] == NGRAM_OTHER else 0
                )
            self.previous_symbols[index] = symbol
            if self.classes[index] == SYMBOL:
                symbol = folded
            has_style |= self.is_upper[index] | self.has_diacritic(index)
            letter_count += self.classes[index] == LETTER
            foreign_count += self.classes[index] == FOREIGN
        self.letter_count, self.has_other_script = letter_count, foreign_count > 0
        self.has_style = has_style > 0

    def move_character(self, source: int, target: int) -> None:
        """Copy a character of `raw`, with its index in the password as typed.

        Args:
            source: Index to read.
            target: Index to write.
        """
        self.raw[target], self.origin[target] = self.raw[source], self.origin[source]

    def truncate_text(self, length: int) -> None:
        """Shorten the password after its characters have been moved.

        Args:
            length: The new length.
        """
        self.origin[length] = self.origin[self.length]
        self.length = length

    def is_cased(self, index: int) -> int:
        """Check whether a character has an uppercase and a lowercase form.

        Args:
            index: Character index.

        Returns:
            1 or 0.
        """
        return self.characters[self.raw[index]] >> fields.CASED_SHIFT & 1

    def get_script_size(self, index: int) -> int:
        """Look up the size of a character's script.

        Args:
            index: Character index.

        Returns:
            The number of commonly used characters in that script.
        """
        return self.characters[self.raw[index]] >> fields.SCRIPT_SHIFT & fields.SCRIPT_MASK

    def has_diacritic(self, index: int) -> int:
        """Check whether folding removed a diacritic or changed the width.

        Args:
            index: Character index.

        Returns:
            1 or 0.
        """
        return self.characters[self.raw[index]] >> fields.DIACRITIC_SHIFT & 1

    def is_inside_word(self, index: int) -> bool:
        """Check for a position that is no word boundary.

        Args:
            index: Character index.

        Returns:
            Whether the character is a lowercase Latin letter that follows another Latin letter.
        """
        follows_letter = index > 0 and self.classes[index - 1] == self.classes[index] == LETTER
        return follows_letter and not self.is_upper[index]
