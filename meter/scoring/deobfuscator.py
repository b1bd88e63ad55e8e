"""Reverses whole-password obfuscations: s.p.a.c.e.s, ddoouubbllee, [wrapped], w1o2v3e4n5."""

from meter.model.characters import INVISIBLE, SYMBOL
from meter.model.costs import BIT
from meter.model.kinds import PATTERNS, Kind
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.fuzzy_trie_search import SEPARATOR_COST, SEPARATORS
from meter.scoring.password_buffer import MAX_POSITIONS, PasswordBuffer

INTERLEAVED = 27

STAGE_COUNT = 4

_BASE_COST = 4 * BIT  # one of about 16 such rules, counting the usual wrappers
_FILLER_COST = 5 * BIT  # one of about 32 letters, digits or symbols
_UNEVEN_GAP_COST = 3 * BIT // 2  # the next word has one of about 3 likely lengths
_MIN_LENGTH = 6
_MAX_PERIOD = 4
_LETTER_X = ord("x")
_DOUBLED = -2  # sentinel filler: every character that equals its predecessor
_CLOSING = bytes.maketrans(b"([{<>/\\", b")]}><\\/")


class Deobfuscator:
    """Kernel class that rewrites the password in place, removing one obfuscation at a time.

        cost = base cost + cost of the wrapper, the filler or the period

    Args:
        text: The buffer that holds the password.
    """

    kinds = (Kind(INTERLEAVED, "interleaved", PATTERNS),)

    def __init__(self, text: PasswordBuffer) -> None:
        self.text = text
        self.closing = as_buffer(list(_CLOSING))
        self.deinterleaved = allocate_buffer(MAX_POSITIONS)
        self.was_obfuscated = self.was_interleaved = False

    def reset_flags(self) -> None:
        """Clear the flags that describe the obfuscations removed so far."""
        self.was_obfuscated = self.was_interleaved = False

    def deobfuscate_text(self, stage: int) -> int:
        """Undo one kind of obfuscation in the buffer's text, whose features must be current.

        The order is fixed, so a password with separators goes on exactly as one without them.

        Args:
            stage: 0 for a separator, 1 for a wrapper, 2 for a filler and 3 for interleaving.

        Returns:
            The obfuscation's cost, or 0 if the text has none of this kind.
        """
        if stage == 0:
            return self._remove_separator()
        if self.text.length < _MIN_LENGTH:
            return 0
        if stage == 1:
            return self._strip_wrapper()
        if stage == 2:
            return self._remove_filler()
        return self._deinterleave_text(False) or self._deinterleave_text(True)

    def _remove_separator(self) -> int:
        """Remove an invisible character, or the first inner symbol if it separates or recurs."""
        text, start, end = self.text, 0, self.text.length
        invisible_count = 0
        for index in range(end):
            invisible_count += text.folded[index] == INVISIBLE
        if 0 < invisible_count < end:
            return _BASE_COST + self._remove_character(INVISIBLE, 0, end)
        while start < end and text.classes[start] == SYMBOL:
            start += 1
        while start < end and text.classes[end - 1] == SYMBOL:
            end -= 1
        for index in range(start, end):
            if text.classes[index] == SYMBOL:
                symbol = text.folded[index]
                is_separator = symbol in SEPARATORS
                cost = SEPARATOR_COST if is_separator else _BASE_COST + text.character_costs[index]
                for later_index in range(index + 2, end):
                    is_separator |= text.folded[later_index] == symbol
                return cost + self._remove_character(symbol, start, end) if is_separator else 0
        return 0

    def _strip_wrapper(self) -> int:
        """Remove a prefix and its mirrored suffix: [this], *~this~*, xX_this_Xx."""
        text, depth, cost = self.text, 0, _BASE_COST
        while text.length - 2 * depth >= _MIN_LENGTH:
            opening = text.folded[depth]
            closing = self.closing[opening] if opening < 128 else opening
            if text.classes[depth] != SYMBOL and opening != _LETTER_X:
                break
            if text.folded[text.length - 1 - depth] != closing:
                break
            cost += min(text.character_costs[depth], _FILLER_COST) // (1 + depth) + BIT
            depth += 1
        if depth == 0:
            return 0
        new_length = text.length - 2 * depth
        for index in range(new_length):
            text.move_character(index + depth, index)
        text.truncate_text(new_length)
        self.was_obfuscated = True
        return cost

    def _remove_filler(self) -> int:
        """Undo ddoouubblliinngg, or a character in every second position: pxaxsxs."""
        text, folded, length = self.text, self.text.folded, self.text.length
        kept_count = 1
        for index in range(1, length):
            kept_count += folded[index] != folded[index - 1]
        if 3 <= kept_count <= length // 2:
            # Each character is repeated equally often, or each one is repeated or not.
            cost = BIT if length % kept_count == 0 else kept_count * BIT
            return _BASE_COST + cost + self._remove_character(_DOUBLED, 1, length)
        if folded[1] == folded[3] == folded[5] != folded[2]:
            cost = text.character_costs[1] or _FILLER_COST
            return _BASE_COST + cost + self._remove_character(folded[1], 1, length)
        return 0

    def _remove_character(self, filler: int, start: int, end: int) -> int:
        """Remove `filler` from a span, and return the cost of its positions."""
        text = self.text
        new_length = gap = last_gap = gap_count = uneven_count = single_count = 0
        for index in range(text.length):
            if start <= index < end and text.folded[index] == (
                text.folded[index - 1] if filler == _DOUBLED else filler
            ):
                if gap:
                    uneven_count += gap_count > 0 and gap != last_gap
                    single_count += gap == 1
                    gap_count, last_gap, gap = gap_count + 1, gap, 0
            else:
                text.move_character(index, new_length)
                new_length += 1
                gap += 1
        # Separators between words are no obfuscation; between single letters, they are.
        self.was_obfuscated |= filler in (_DOUBLED, INVISIBLE) or single_count >= 3
        text.truncate_text(new_length)
        return gap_count * _UNEVEN_GAP_COST if uneven_count else 0

    def _deinterleave_text(self, uses_case: bool) -> int:
        """Separate interleaved subsequences of different classes: a1b2c3, Aa1!Bb2@Cc3#."""
        text = self.text
        for period in range(2, min(_MAX_PERIOD, text.length // 3) + 1):
            class_changes = 0
            for index in range(1, text.length):
                own_class = self._get_class(index, uses_case)
                if index >= period and own_class != self._get_class(index - period, uses_case):
                    break
                class_changes += own_class != self._get_class(index - 1, uses_case)
            else:
                return self._split_subsequences(period) if class_changes else 0
        return 0

    def _split_subsequences(self, period: int) -> int:
        text, new_length = self.text, 0
        for phase in range(period):
            for index in range(phase, text.length, period):
                self.deinterleaved[new_length] = text.folded[index]
                new_length += 1
        for index in range(new_length):
            text.raw[index] = self.deinterleaved[index]
        self.was_obfuscated = self.was_interleaved = True
        return _BASE_COST + 2 * period * BIT

    def _get_class(self, index: int, uses_case: bool) -> int:
        return 2 * self.text.classes[index] + uses_case * self.text.is_upper[index]
