"""Builds the character table whose layout is in meter/model/characters.py."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from meter.model import characters as fields

# Letters without a Unicode decomposition, and the base letters that are typed for them.
_BASE_LETTERS = dict(zip("øđłħŧıßæœðþς", "odlhtisaodtσ", strict=True))
# Typographic forms of ASCII punctuation, and symbols that resemble letters.
_HOMOGLYPHS = dict(zip("‘’“”–—€£¥¢©®", "''\"\"--elyccr", strict=True))
# The number of commonly used characters, by the first word of their Unicode names.
_SCRIPT_SIZES = {
    "CJK": 2000, "HANGUL": 1000, "HIRAGANA": 46, "KATAKANA": 46, "THAI": 44, "DEVANAGARI": 44,
    "GREEK": 24, "HEBREW": 22, "ARABIC": 28, "CYRILLIC": 32,
}  # fmt: skip
_DEFAULT_SCRIPT_SIZE, _EMOJI_SCRIPT_SIZE, _INVISIBLE_SCRIPT_SIZE = 26, 100, 8

_KATAKANA, _HIRAGANA_START = range(0x30A1, 0x30F7), 0x3041

# Decorative letters that NFKC leaves alone.
_match_decorative_letter = re.compile(
    "(?:LATIN LETTER SMALL CAPITAL|NEGATIVE (?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) ([A-Z])"
).fullmatch


def build_character_table() -> NDArray[np.int64]:
    """Build the character table from Python's Unicode database.

    Returns:
        One entry per code point below `TABLE_SIZE`.
    """
    return np.array(
        [_encode_entry(chr(code_point)) for code_point in range(fields.TABLE_SIZE)], np.int64
    )


def _encode_entry(character: str) -> int:
    lowercase = character.lower()[0]
    folded = _fold_character(lowercase)
    return (
        ord(folded)
        | _classify_character(folded) << fields.CLASS_SHIFT
        | character.isupper() << fields.UPPER_SHIFT
        | (character.isupper() or character.islower()) << fields.CASED_SHIFT
        | (folded != lowercase) << fields.DIACRITIC_SHIFT
        | _get_script_size(folded) << fields.SCRIPT_SHIFT
    )


def _fold_character(lowercase: str) -> str:
    if lowercase.isdecimal():
        return str(int(lowercase))
    if unicodedata.category(lowercase) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(
        lowercase, ""
    ):
        return chr(fields.INVISIBLE)
    if lowercase in _HOMOGLYPHS:
        return _HOMOGLYPHS[lowercase]
    if decorative := _match_decorative_letter(unicodedata.name(lowercase, "")):
        return decorative[1].lower()
    normalized = unicodedata.normalize("NFKC", lowercase).lower()
    if len(normalized) != 1 or ord(normalized) >= fields.TABLE_SIZE:
        return lowercase
    if ord(normalized) in _KATAKANA:  # the two syllabaries differ as uppercase and lowercase do
        return chr(ord(normalized) - _KATAKANA.start + _HIRAGANA_START)
    base = unicodedata.normalize("NFD", normalized)[0]
    # In most other scripts a diacritic makes a distinct letter.
    if normalized == "ё" or unicodedata.name(base, "").startswith(("LATIN", "GREEK")):
        return _BASE_LETTERS.get(base, base)
    return normalized


def _classify_character(folded: str) -> int:
    if not folded.isascii():
        return fields.FOREIGN
    return (
        fields.LETTER if folded.isalpha() else fields.DIGIT if folded.isdigit() else fields.SYMBOL
    )


def _get_script_size(folded: str) -> int:
    category = unicodedata.category(folded)
    if category in ("Cc", "Cf", "Cs", "Zs"):
        return _INVISIBLE_SCRIPT_SIZE
    # Characters newer than this Python's Unicode are mostly emoji.
    default_size = _EMOJI_SCRIPT_SIZE if category in ("So", "Cn") else _DEFAULT_SCRIPT_SIZE
    return _SCRIPT_SIZES.get(unicodedata.name(folded, "").partition(" ")[0], default_size)
