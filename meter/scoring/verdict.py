"""The layout of the buffers that `PasswordChecker` shares with Python and with JavaScript.

A verdict is a serialized `RawScore`, then `REASON_SIZE` items for each reason to refuse the
password, then `TRAILER_SIZE` items.
"""

import ctypes
from collections.abc import Sequence

from meter.feedback import MESSAGES
from meter.scoring.kind_table import KINDS
from meter.scoring.raw_score import RawScore

FEEDBACK_CODES = sorted(MESSAGES)
"""The feedback codes by number."""
KIND_NAMES = [kind.name for kind in KINDS] * 2  # the second half is for `LEET_OFFSET`

SCORE_THRESHOLDS = (3, 6, 8, 10)  # log10 of guesses, as in zxcvbn

GUESSES, FLAGS, BOUND_KIND, UPPER_BOUND, FIRST_PIECE = range(5)
# Offsets in a piece and in a reason. A reason with no span has an `END` of 0.
START, END, KIND, SHARE = range(4)
CODE, REASON_SIZE = 2, 3
# Offsets from the verdict's end.
TRAILER_SIZE = 3
SCORE, IS_BY_OLD_PASSWORD, FIRST_REASON = range(-TRAILER_SIZE, 0)

# Criteria: what a score is held against. `MAX_GUESSES` is a bound such as a breach rank, or
# `NO_BOUND`. From `FIRST_VIOLATION` on come the code numbers of the rules that the host applied.
MIN_LENGTH, MIN_GUESSES, MAX_GUESSES, VIOLATION_COUNT, FIRST_VIOLATION = range(5)
NO_BOUND = 1 << 40

type Criteria = ctypes.Array[ctypes.c_int64]

_CODE_NUMBERS = {code: number for number, code in enumerate(FEEDBACK_CODES)}


def build_criteria(
    min_length: int,
    min_guesses: int,
    violation_codes: Sequence[str] = (),
    max_guesses: int | None = None,
) -> Criteria:
    """Serialize the criteria.

    Args:
        min_length: The least acceptable length.
        min_guesses: The least acceptable guess number, as log10 times `MILLI`.
        violation_codes: The feedback codes of the rules that the password violates, in order.
        max_guesses: An upper bound on the reported guess number, or None.

    Returns:
        An array that plain Python can index and that ctypes passes as a pointer.
    """
    bound = NO_BOUND if max_guesses is None else max_guesses
    items = [min_length, min_guesses, bound, len(violation_codes)]
    items += [_CODE_NUMBERS[code] for code in violation_codes]
    return (ctypes.c_int64 * len(items))(*items)


def read_raw_score(verdict: list[int]) -> RawScore:
    """Extract the score from a verdict.

    Args:
        verdict: The items that `PasswordChecker` wrote.

    Returns:
        The score and the pieces.
    """
    guesses, flags, bound_kind, upper_bound, *pieces = verdict[: verdict[FIRST_REASON]]
    return RawScore(guesses, flags, bound_kind, upper_bound, pieces)
