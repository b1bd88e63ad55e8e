"""A policy's `max_length` and `max_bytes` for the browser."""

from meter.feedback import Reason
from meter.limits import MAX_NORMALIZED_LENGTH
from meter.native.records import IntBuffer
from meter.scoring.utf import count_utf8_bytes, read_code_point
from meter.scoring.verdict import FEEDBACK_CODES, FIRST_VIOLATION, NO_BOUND, VIOLATION_COUNT


class LengthLimits:
    """Kernel class that reports `too_long` through the criteria.

        reported length = min(max_length, length of the longest prefix within max_bytes)

    Its code numbers follow those of `FEEDBACK_CODES`, in the order of `list_length_reasons`.

    Args:
        max_length: The policy's setting.
        max_bytes: The policy's setting.
        criteria: The buffer that receives the violation.
    """

    def __init__(self, max_length: int | None, max_bytes: int | None, criteria: IntBuffer) -> None:
        self.max_length = NO_BOUND if max_length is None else max_length
        self.max_bytes = NO_BOUND if max_bytes is None else max_bytes
        self.criteria = criteria
        self.first_code = len(FEEDBACK_CODES)

    def measure_prefix(self, encoded: bytes, length: int) -> int:
        """Find the longest prefix within `max_bytes`.

        Args:
            encoded: A text, as UTF-32-LE.
            length: Code points in the text.

        Returns:
            Code points in the prefix.
        """
        byte_count = 0
        for index in range(length):
            byte_count += count_utf8_bytes(read_code_point(encoded, index))
            if byte_count > self.max_bytes:
                return index
        return length

    def apply_limits(self, prefix_length: int, exceeds_max_bytes: int, length: int) -> int:
        """Set or clear the violation.

        Args:
            prefix_length: The NFC length of the longest prefix that is within `max_bytes`, both as
                typed and in NFC.
            exceeds_max_bytes: Whether that prefix is shorter than the typed password.
            length: Code points in the password's NFC.

        Returns:
            The number of violations.
        """
        fitting_length = min(prefix_length, length - 1)
        self.criteria[FIRST_VIOLATION] = self.first_code
        if exceeds_max_bytes and fitting_length < self.max_length:
            self.criteria[FIRST_VIOLATION] += 1 + fitting_length
        self.criteria[VIOLATION_COUNT] = 1 if exceeds_max_bytes or length > self.max_length else 0
        return self.criteria[VIOLATION_COUNT]


def list_length_reasons(max_length: int | None, max_bytes: int | None) -> list[Reason]:
    """List every reason that `LengthLimits` can report, so that Python renders each plural form.

    Args:
        max_length: The policy's setting.
        max_bytes: The policy's setting.

    Returns:
        The reason for `max_length`, then one for each length of a prefix within `max_bytes`.
    """
    reasons: list[Reason] = [("too_long", None, {"max_length": max_length or 0})]
    if max_bytes is not None:
        for length in range(min(max_bytes, MAX_NORMALIZED_LENGTH) + 1):
            reasons.append(("too_long", None, {"max_length": length, "max_bytes": max_bytes}))
    return reasons
