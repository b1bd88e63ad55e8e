"""Matches keyboard walks: sequences of adjacent keys."""

import numpy as np
from numpy.typing import NDArray

from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import PATTERNS, Kind
from meter.native.records import as_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.substitution_table import KEYBOARD_CODE_LIMIT

KEYBOARD_WALK = 22

# Unshifted rows, then shifted rows. Vertically adjacent keys, such as 1qaz, share a column.
KEYBOARD_LAYOUTS = (
    (
        ("`1234567890-=", " qwertyuiop[]\\", " asdfghjkl;'", " zxcvbnm,./"),
        ("~!@#$%^&*()_+", " QWERTYUIOP{}|", ' ASDFGHJKL:"', " ZXCVBNM<>?"),
    ),
    (
        ("^1234567890ß´", " qwertzuiopü+", " asdfghjklöä#", "<yxcvbnm,.-"),
        ('°!"§$%&/()=?`', " QWERTZUIOPÜ*", " ASDFGHJKLÖÄ'", ">YXCVBNM;:_"),
    ),
    (
        ("²&é\"'(-è_çà)=", " azertyuiop^$", " qsdfghjklmù*", "<wxcvbn,;:!"),
        (" 1234567890°+", " AZERTYUIOP¨£", " QSDFGHJKLM%µ", ">WXCVBN?./§"),
    ),
    (
        ("ё1234567890-=", " йцукенгшщзхъ\\", " фывапролджэ", " ячсмитьбю."),
        ('Ё!"№;%:?*()_+', " ЙЦУКЕНГШЩЗХЪ/", " ФЫВАПРОЛДЖЭ", " ЯЧСМИТЬБЮ,"),
    ),
    (  # QWERTY as in Britain, with the Nordic letters
        ("§1234567890+", " qwertyuiopå", " asdfghjklöä", "\\zxcvbnm,.-"),
        ('¬!"£$%^&*()_+', " QWERTYUIOPÅ", " ASDFGHJKLÖÄ", "|ZXCVBNM;:"),
    ),
    (
        ("`1234567890[]", " ',.pyfgcrl/=", " aoeuidhtns-", " ;qjkxbmwvz"),
        ("~!@#$%^&*(){}", ' "<>PYFGCRL?+', " AOEUIDHTNS_", " :QJKXBMWVZ"),
    ),
    (("  /*-", " 789+", " 456", " 123", "  0."), ()),
)

# Bits to start a walk with each move, as (rows down, keys right).
_MOVE_BITS = {
    (0, 1): 1, (1, 0): 2, (0, -1): 3, (-1, 0): 3, (1, -1): 4, (-1, 1): 4,
    (0, 2): 4, (0, -2): 6, (1, 1): 5, (-1, -1): 6,
}  # fmt: skip

_LAYOUT_COUNT = len(KEYBOARD_LAYOUTS)
_ROW_STRIDE = 32  # key positions per row
_ZERO_MOVE_INDEX = 5 * _ROW_STRIDE  # offset into `move_costs`, since a move may be negative
_MAX_LENGTH = 48
_OTHER_LAYOUT_COST = 2 * BIT  # one of about 4 common layouts besides QWERTY
# One of the 8 keys at the left edge, or one of about 64.
_EDGE_KEY_COST, _INNER_KEY_COST = 3 * BIT, 6 * BIT
_SAME_DIRECTION_COST = BIT // 2  # a walk goes straight on more often than not
_ZIGZAG_COST = BIT  # it repeats its last move, or the one before
_TURN_COST = 2 * BIT  # one of 4 ways to go on: straight, zigzag, turn or new stroke
_NEW_STROKE_COST = 2 * BIT  # as for a turn
_SHIFT_CHANGE_COST = 2 * BIT  # at one of about 4 keys
_END_COST = BIT  # it ends here, or goes on


def _build_key_table() -> NDArray[np.uint16]:
    """Return the key codes by code point and layout: 2 * one-based position + 1 if shifted.

    An uppercase letter does not count as shifted, since `StyleModel` scores the case.
    """
    table = np.zeros((KEYBOARD_CODE_LIMIT, _LAYOUT_COUNT), np.uint16)
    for layout, levels in enumerate(KEYBOARD_LAYOUTS):
        for shifted, rows in enumerate(levels):
            for row, keys in enumerate(rows):
                for column, key in enumerate(keys):
                    if key != " " and ord(key) < KEYBOARD_CODE_LIMIT:
                        position = row * _ROW_STRIDE + column + 1
                        table[ord(key), layout] = 2 * position + (shifted and not key.isupper())
    return table


class KeyboardMatcher(Matcher):
    """Matches walks on each layout in `KEYBOARD_LAYOUTS`.

        cost = layout cost + first key cost + sum of move and shift-change costs + end cost

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (Kind(KEYBOARD_WALK, "keyboard", PATTERNS),)

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.keys = as_buffer(_build_key_table())
        self.move_costs = as_buffer(np.zeros(2 * _ZERO_MOVE_INDEX, np.int16))
        for (down, right), bits in _MOVE_BITS.items():
            self.move_costs[_ZERO_MOVE_INDEX + down * _ROW_STRIDE + right] = bits * BIT

    def add_edges(self, start: int) -> None:
        """Add the walks that begin at `start`.

        Args:
            start: Index of the first character.
        """
        if start + 3 > self.text.length:
            return
        for layout in range(_LAYOUT_COUNT):
            key, next_key = self._get_key(start, layout), self._get_key(start + 1, layout)
            if key and next_key and self._get_move_cost(key, next_key):
                self._extend_match(start, layout)

    def _get_key(self, index: int, layout: int) -> int:
        """Return the key of the character as typed, or else of its folded form, or 0."""
        for code_point in self.text.raw[index], self.text.folded[index]:
            if code_point < KEYBOARD_CODE_LIMIT and self.keys[code_point * _LAYOUT_COUNT + layout]:
                return self.keys[code_point * _LAYOUT_COUNT + layout]
        return 0

    def _get_move_cost(self, key: int, next_key: int) -> int:
        """Return the cost of a move between two keys, or 0 if they are not adjacent."""
        return self.move_costs[_ZERO_MOVE_INDEX + next_key // 2 - key // 2]

    def _extend_match(self, start: int, layout: int) -> None:
        """Extend a walk by straight moves, zigzags (1q2w3e), turns and parallel strokes."""
        key = self._get_key(start, layout)
        cost = _END_COST + (_EDGE_KEY_COST if key // 2 % _ROW_STRIDE <= 2 else _INNER_KEY_COST)
        is_shifted = key % 2
        cost += is_shifted * _SHIFT_CHANGE_COST
        cost += _OTHER_LAYOUT_COST if layout else 0
        stroke_key, stroke_start = key, start
        move = previous_move = turn_count = 0
        for index in range(start + 1, min(self.text.length, start + _MAX_LENGTH)):
            next_key = self._get_key(index, layout)
            step = next_key // 2 - key // 2
            if next_key == 0 or step == 0:
                return
            if step == move:
                cost += _SAME_DIRECTION_COST
            elif step == previous_move:
                cost += _ZIGZAG_COST
            elif index - stroke_start >= 3 and self._get_move_cost(stroke_key, next_key):
                cost += _NEW_STROKE_COST + self._get_move_cost(stroke_key, next_key) // 2
                stroke_key, stroke_start, step = next_key, index, move
            elif self._get_move_cost(key, next_key):
                cost += self._get_move_cost(key, next_key) + (_TURN_COST if move else 0)
                turn_count += move != 0
                stroke_key, stroke_start = key, index - 1
            else:
                return
            if not self.text.is_cased(index):
                cost += (is_shifted ^ next_key % 2) * _SHIFT_CHANGE_COST
                is_shifted = next_key % 2
            key, previous_move, move = next_key, move, step
            if index - start >= 2 + turn_count:
                self.lattice.add_edge(index + 1, KEYBOARD_WALK, cost)
