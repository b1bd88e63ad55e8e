"""Kinds of password piece. Model files store the kind numbers, so never renumber one."""

from typing import NamedTuple

# Transition costs are learned between groups of kinds, such as WORDS followed by NUMBERS.
WORDS, LETTER_RUNS, NUMBERS, SYMBOL_RUNS, PATTERNS, REPEATS, PERSONAL, BOUNDARY = range(8)
GROUP_COUNT = 8  # BOUNDARY is both the start and the end of the password

KIND_COUNT = 32


class Kind(NamedTuple):
    """The declaration of a kind of piece.

    Attributes:
        number: Unique number below `KIND_COUNT`; the index into the model's "kind" costs.
        name: The name in results. If it is also a feedback code, the piece gets that feedback.
        group: The group whose transition costs apply.
    """

    number: int
    name: str
    group: int


# A lexicon payload holds a kind number in [1, 15]. Matchers declare theirs from 16 up.
COMMON = 1
WORD = 2
NAME = 3
REVERSED = 4
SERIES = 5
EDITED = 6
NUMBER = 7
SITE_WORD = 8
FAMOUS = 9
KEYBOARD_ROW = 10
ALPHABET = 11

LEXICON_KINDS = (
    Kind(COMMON, "common", WORDS),
    Kind(WORD, "word", WORDS),
    Kind(NAME, "name", WORDS),
    Kind(REVERSED, "reversed", WORDS),
    Kind(SERIES, "series", WORDS),
    Kind(EDITED, "edited", WORDS),
    Kind(NUMBER, "number", NUMBERS),
    Kind(SITE_WORD, "site_word", PERSONAL),
    Kind(FAMOUS, "famous", WORDS),
    Kind(KEYBOARD_ROW, "keyboard", WORDS),
    Kind(ALPHABET, "sequence", WORDS),
)

LEET_OFFSET = KIND_COUNT  # added to a kind number when the piece has leet substitutions
