"""Chooses the feedback for a weak password from its pieces."""

from meter.model.kinds import LEET_OFFSET
from meter.native.records import IntBuffer, allocate_buffer, as_buffer
from meter.scoring.password_buffer import MAX_POSITIONS
from meter.scoring.raw_score import NON_LATIN, OBFUSCATED, PIECE_SIZE, SMALL_EDIT, SUBSTITUTED
from meter.scoring.verdict import (
    BOUND_KIND,
    CODE,
    END,
    FEEDBACK_CODES,
    FIRST_PIECE,
    FLAGS,
    KIND,
    KIND_NAMES,
    REASON_SIZE,
    START,
)

_MAX_REASON_COUNT = 3
_NO_CODE = -1
# A shorter piece is a fragment that many passwords share by chance, so no advice is true of it.
_MIN_PIECE_LENGTH = 3
_PERSONAL = 0  # as a minimum length, this also ranks the piece first
_MIN_LENGTHS = {"common": 5, "user_input": _PERSONAL, "site_word": _PERSONAL}
_NON_LATIN_MIN_LENGTHS = _MIN_LENGTHS | dict.fromkeys(("common", "word", "name"), 2)
_WHOLE_PASSWORD_CODES = dict.fromkeys(("common", "number"), "common_password")


class ReasonList:
    """Kernel class for an ordered list of reasons, at most one for each feedback code."""

    def __init__(self) -> None:
        self.items = allocate_buffer(REASON_SIZE * len(FEEDBACK_CODES))
        self.count = 0

    def has_code(self, code: int) -> bool:
        """Search the list.

        Args:
            code: A feedback code's number.

        Returns:
            Whether a reason has that code.
        """
        for index in range(self.count):  # noqa: SIM110 (numba compiles no generators here)
            if self.items[REASON_SIZE * index + CODE] == code:
                return True
        return False

    def add_reason(self, code: int, start: int, end: int) -> None:
        """Append a reason, unless the list has its code.

        Args:
            code: A feedback code's number.
            start: Index of the cause's first character.
            end: Index after its last character, or 0 for no span.
        """
        if not self.has_code(code):
            offset = REASON_SIZE * self.count
            self.items[offset + START], self.items[offset + END] = start, end
            self.items[offset + CODE] = code
            self.count += 1


class WeaknessSelector:
    """Kernel class that lists what makes a password weak.

        reasons = the weak pieces, personal ones first and then by length,
                  followed by the transformations of the whole password

    Attributes:
        reasons: The output of `select_reasons`.
    """

    def __init__(self) -> None:
        self.reasons = ReasonList()
        self.global_reasons = ReasonList()
        self.edited_code = FEEDBACK_CODES.index("edited")
        self.disguise_code = FEEDBACK_CODES.index("disguise")
        self.leet_code = FEEDBACK_CODES.index("leet")
        # By kind number.
        self.piece_codes = _tabulate_codes({})
        self.whole_password_codes = _tabulate_codes(_WHOLE_PASSWORD_CODES)
        self.min_lengths = _tabulate_min_lengths(_MIN_LENGTHS)
        self.non_latin_min_lengths = _tabulate_min_lengths(_NON_LATIN_MIN_LENGTHS)

    def select_reasons(self, score: IntBuffer, size: int) -> None:
        """Fill `reasons`.

        Args:
            score: A serialized `RawScore`.
            size: Items in `score`.
        """
        reasons, global_reasons = self.reasons, self.global_reasons
        self._select_global_reasons(score, size)
        is_whole = size == FIRST_PIECE + PIECE_SIZE and global_reasons.count == 0
        codes = self.whole_password_codes if is_whole else self.piece_codes
        reasons.count = 0
        while reasons.count == 0 or reasons.count + global_reasons.count < _MAX_REASON_COUNT:
            piece = self._find_next_piece(score, size, codes)
            if piece == 0:
                break
            reasons.add_reason(codes[score[piece + KIND]], score[piece + START], score[piece + END])
        for index in range(global_reasons.count):
            reasons.add_reason(global_reasons.items[REASON_SIZE * index + CODE], 0, 0)

    def _select_global_reasons(self, score: IntBuffer, size: int) -> None:
        """List the reasons that describe the whole password rather than one piece."""
        reasons, has_leet = self.global_reasons, score[FLAGS] & SUBSTITUTED != 0
        for piece in range(FIRST_PIECE, size, PIECE_SIZE):
            has_leet |= score[piece + KIND] >= LEET_OFFSET
        reasons.count = 0
        if score[BOUND_KIND]:
            reasons.add_reason(self.piece_codes[score[BOUND_KIND]], 0, 0)
        if score[FLAGS] & SMALL_EDIT:
            reasons.add_reason(self.edited_code, 0, 0)
        if score[FLAGS] & OBFUSCATED:
            reasons.add_reason(self.disguise_code, 0, 0)
        if has_leet:
            reasons.add_reason(self.leet_code, 0, 0)

    def _find_next_piece(self, score: IntBuffer, size: int, codes: IntBuffer) -> int:
        """Return the offset in `score` of the first-ranked piece with a new code, or 0."""
        min_lengths = self.non_latin_min_lengths if score[FLAGS] & NON_LATIN else self.min_lengths
        best_piece, best_rank = 0, (0, 0)
        for piece in range(FIRST_PIECE, size, PIECE_SIZE):
            kind, length = score[piece + KIND], score[piece + END] - score[piece + START]
            is_long = size == FIRST_PIECE + PIECE_SIZE or length >= min_lengths[kind]
            if is_long and codes[kind] != _NO_CODE and not self.reasons.has_code(codes[kind]):
                rank = -length - MAX_POSITIONS * (min_lengths[kind] == _PERSONAL), codes[kind]
                if best_piece == 0 or rank < best_rank:
                    best_piece, best_rank = piece, rank
        return best_piece


def _tabulate_codes(replacements: dict[str, str]) -> IntBuffer:
    numbers = {code: number for number, code in enumerate(FEEDBACK_CODES)}
    return as_buffer([numbers.get(replacements.get(name, name), _NO_CODE) for name in KIND_NAMES])


def _tabulate_min_lengths(exceptions: dict[str, int]) -> IntBuffer:
    return as_buffer([exceptions.get(name, _MIN_PIECE_LENGTH) for name in KIND_NAMES])
