"""Detecting an incomplete download from the hash prefixes that it lacks.

SHA-1 is uniform, so any unbiased selection of k of the R prefixes (a sample, or the most common
passwords) leaves a given run of n prefixes empty with probability C(R - n, k) / C(R, k).
"""

import math

import numpy as np

from meter.policy.breaches.file import PREFIX_DIGITS
from meter.policy.breaches.kernel import HEX_DIGITS
from pwdist.errors import CorpusError

RANGE_COUNT = 16**PREFIX_DIGITS

_FALSE_ALARM_PROBABILITY = 1e-9
_MIN_SAMPLED_BYTES = 1 << 26
_SAMPLE_STRIDE = 1 << 13  # bytes: a range of the real download is several times as long
_MAX_SAMPLE_RANGES = 1000  # a source with fewer ranges is a sample, not a download


class PrefixCoverage:
    """Records which prefixes the hash sources have. Safe across threads."""

    def __init__(self) -> None:
        self._is_present = np.zeros(RANGE_COUNT, np.bool_)
        self._has_range_files = False
        self._is_sampled = False

    def set_input_size(self, byte_count: float) -> None:
        """Sample the lines of a large input. A uniform sample has the same gaps, at less cost."""
        self._is_sampled = _MIN_SAMPLED_BYTES <= byte_count < math.inf

    def add_range(self, prefix: int) -> None:
        """Record a non-empty range file."""
        self._is_present[prefix] = self._has_range_files = True

    def add_hashes(self, text: bytes, row_count: int) -> None:
        """Record the prefixes of `text`, which has `row_count` valid lines of whole hashes."""
        if self._is_sampled:
            sampled_starts = (
                text.find(b"\n", offset) + 1 for offset in range(0, len(text), _SAMPLE_STRIDE)
            )
            lines = (text[start : start + HEX_DIGITS].split() for start in sampled_starts)
            fields = [line[0] for line in lines if line and len(line[0]) >= PREFIX_DIGITS]
            self._is_present[[int(field[:PREFIX_DIGITS], 16) for field in fields]] = True
            return
        data = np.frombuffer(text, np.uint8)
        starts = np.append(0, np.flatnonzero(data[:-1] == ord("\n")) + 1)
        if len(starts) != row_count or b" " in text:
            if row_count:
                self.add_hashes(b"\n".join([*text.split(), b""]), row_count)
            return
        # Decode each line's first eight hex digits, in either case, as one 64-bit word.
        words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))[starts]
        nibbles = (words & 0x0F0F0F0F0F0F0F0F) + 9 * (words >> 6 & 0x0101010101010101)
        prefixes = np.zeros(row_count, np.uint64)
        for index in range(PREFIX_DIGITS):
            prefixes <<= 4
            prefixes |= nibbles.view(np.uint8)[index::8]
        self._is_present[prefixes.view(np.int64)] = True

    def validate_completeness(self, allow_partial: bool) -> str | None:
        """Check that the sources are not part of a download.

        Args:
            allow_partial: Return the description of a partial download instead of raising.

        Returns:
            A description of the missing ranges, or None if their absence means nothing.

        Raises:
            CorpusError: If the sources are a partial download.
        """
        present = np.flatnonzero(self._is_present)
        if not 0 < len(present) < RANGE_COUNT:
            return None
        bounds = np.concatenate([[-1], present, [RANGE_COUNT]])
        index = np.diff(bounds).argmax()
        first, last = int(bounds[index]) + 1, int(bounds[index + 1]) - 1
        is_partial = _is_improbable_gap(last - first + 1, len(present))
        if not (is_partial or self._has_range_files):
            return None
        missing_count = (
            last - first + 1
            if self._is_sampled and not self._has_range_files
            else RANGE_COUNT - len(present)
        )
        description = (
            f"{missing_count:,} of the {RANGE_COUNT:,} ranges are missing or empty, "
            f"such as {first:05X}{f' to {last:05X}' * (last > first)}."
        )
        is_partial |= 2 * len(present) > RANGE_COUNT  # in a directory, any gap is a failed request
        if is_partial and len(present) >= _MAX_SAMPLE_RANGES and not allow_partial:
            raise CorpusError(
                f"The download is incomplete: {description} "
                "Finish it, or give --allow-partial to build from this part."
            )
        return description


def _is_improbable_gap(gap_length: int, present_count: int) -> bool:
    """Apply the module's formula, with a union bound over the `present_count` + 1 gaps."""

    def compute_log_permutations(size: int) -> float:
        return math.lgamma(size + 1) - math.lgamma(size - present_count + 1)

    remaining = RANGE_COUNT - gap_length
    log_probability = compute_log_permutations(remaining) - compute_log_permutations(RANGE_COUNT)
    return log_probability + math.log(present_count + 1) < math.log(_FALSE_ALARM_PROBABILITY)
