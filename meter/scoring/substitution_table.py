"""Leet and homoglyph substitutions: characters and multigraphs that replace letters."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import LETTER, SYMBOL
from meter.model.costs import BIT
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.password_buffer import MAX_POSITIONS, PasswordBuffer

# Code points below this cover Latin, Greek and Russian keys and homoglyphs.
KEYBOARD_CODE_LIMIT = 0x460

LEET = {
    "0": "o", "1": "il", "2": "z", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "tl", "8": "b",
    "9": "g", "@": "ao", "$": "s", "!": "il", "|": "li", "+": "t", "(": "c", "<": "c", "#": "h",
    # Cyrillic and Greek
    "а": "a", "е": "e", "о": "o", "р": "p", "с": "cs", "у": "y", "х": "x", "к": "k", "і": "i",
    "т": "t", "м": "m", "н": "h", "в": "b", "ο": "o", "α": "a", "ε": "e", "ι": "i", "ρ": "p",
    "ѕ": "s", "ј": "j", "ν": "v", "τ": "t", "κ": "k", "υ": "u",
}  # fmt: skip
SKELETONS = {"l": "i"} | {
    character: letters[0].replace("l", "i") for character, letters in LEET.items()
}
"""The canonical letter of each class of confusable characters."""
# Each letter is followed by its multigraphs. "ae", "oe" and "ue" are transliterated umlauts.
_MULTIGRAPHS = r"""
    a /\ /-\ ae    b |3 13 !3      d |) |> [) |]   e [-            f ph |= /=    g (_+
    h |-| ]-[ }{ )-( /-/ [-]       j _| _/         k |< |{ 1<      l |_ 1_
    m |\/| /\/\ |v| ^^ /v\ (v)     n |\| /\/ ]\[   o () [] <> oe   p |* |o |d
    r |2 /2 12 |?  t -|- ']['      u |_| (_) \_/ ue                v \/
    w \/\/ vv \^/ |/\| \v/ \x/     x >< )( ][      y `/ '/         z 7_ -/_
"""
MAX_SUBSTITUTIONS = 4
FIRST_SUBSTITUTION_COST = 3 * BIT  # one of the 8 or so rules in LEET that are in common use
FURTHER_SUBSTITUTION_COST = BIT // 2  # a further rule applies more often than not: 2^-0.5 = 0.7
_MULTIGRAPH_SIZE = 6  # bytes: the characters, NUL padding, then the letter


@cache
def _build_tables() -> tuple[NDArray[np.uint8], ...]:
    """Return the letters by character, the sorted multigraphs, and their index by first byte."""
    singles = np.zeros((KEYBOARD_CODE_LIMIT, 2), np.uint8)
    for character, letters in LEET.items():
        singles[ord(character), : len(letters)] = list(letters.encode())
    multigraphs = []
    for token in _MULTIGRAPHS.encode().split():
        if len(token) == 1:
            letter = token
        else:
            multigraphs.append(token.ljust(_MULTIGRAPH_SIZE - 1, b"\0") + letter)
    rows = np.array([list(row) for row in sorted(multigraphs)], np.uint8)
    return singles, rows, np.searchsorted(rows[:, 0], range(129)).astype(np.uint8)


class SubstitutionTable:
    """Kernel class that lists the letters that each position of the password may represent.

        row of substitution n = position * MAX_SUBSTITUTIONS + n

    Args:
        text: The buffer that holds the password.
    """

    def __init__(self, text: PasswordBuffer) -> None:
        self.text = text
        self.singles, self.multigraphs, self.multigraph_starts = map(as_buffer, _build_tables())
        self.counts = allocate_buffer(MAX_POSITIONS)
        self.letter = allocate_buffer(MAX_POSITIONS * MAX_SUBSTITUTIONS)
        self.end = allocate_buffer(MAX_POSITIONS * MAX_SUBSTITUTIONS)
        self.is_second_choice = allocate_buffer(MAX_POSITIONS * MAX_SUBSTITUTIONS)

    def find_substitutions(self) -> None:
        """Fill the table for the current password."""
        for index in range(self.text.length):
            self.counts[index] = 0
            character = self.text.folded[index]
            if self.text.letter_count and character < KEYBOARD_CODE_LIMIT:
                for choice in range(2):
                    if self.singles[2 * character + choice]:
                        self._add_substitution(
                            index, self.singles[2 * character + choice], index + 1, choice
                        )
                if character < 128:
                    for multigraph in range(
                        self.multigraph_starts[character], self.multigraph_starts[character + 1]
                    ):
                        self._match_multigraph(index, _MULTIGRAPH_SIZE * multigraph)

    def is_look_alike(self, index: int) -> bool:
        """Check a character against `LEET`. This needs no call of `find_substitutions`.

        Args:
            index: Character index.

        Returns:
            Whether it can stand for a letter by itself. Its first reading then has row 0.
        """
        character = self.text.folded[index]
        return character < KEYBOARD_CODE_LIMIT and self.singles[2 * character] > 0

    def is_valid_word_start(self, index: int) -> bool:
        """Check where a leet word may start, so that plain numbers do not match words.

        Args:
            index: Character index.

        Returns:
            Whether the character is a letter or symbol, or one of the next two is a letter.
        """
        classes = self.text.classes
        return classes[index] in (LETTER, SYMBOL) or LETTER in (
            classes[index + 1],
            classes[index + 2],
        )

    def _match_multigraph(self, index: int, offset: int) -> None:
        length = 1
        while self.multigraphs[offset + length]:
            if self.multigraphs[offset + length] != self.text.folded[index + length]:
                return
            length += 1
        self._add_substitution(
            index, self.multigraphs[offset + _MULTIGRAPH_SIZE - 1], index + length, 0
        )

    def _add_substitution(self, index: int, letter: int, end: int, choice: int) -> None:
        if self.counts[index] < MAX_SUBSTITUTIONS:
            row = index * MAX_SUBSTITUTIONS + self.counts[index]
            self.letter[row], self.end[row], self.is_second_choice[row] = letter, end, choice
            self.counts[index] += 1
