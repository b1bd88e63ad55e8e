"""The kernel objects of a bundle, and the methods that JavaScript calls."""

from collections.abc import Callable

import numpy as np

from meter.browser.compact_model import PackedModel, allocate_model
from meter.browser.length_limits import LengthLimits
from meter.browser.transliterator import Transliterator
from meter.limits import MAX_NORMALIZED_LENGTH
from meter.model.file import Arrays
from meter.native.records import as_buffer
from meter.scoring.ensemble_scorer import EnsembleScorer
from meter.scoring.password_buffer import BUFFER_SIZE
from meter.scoring.password_checker import PasswordChecker
from meter.scoring.verdict import Criteria

_MAX_CLUSTERS_LENGTH = 19 * MAX_NORMALIZED_LENGTH  # NFKC makes at most 18 of one, plus a NUL


class BrowserKernel:
    """The root of a bundle's memory image.

    Args:
        packed: The compact model.
        replacements: Arrays that replace the model's, such as "site_words".
        criteria: The policy's thresholds, with no violation.
        max_length: The policy's setting.
        max_bytes: The policy's setting.

    Attributes:
        encoded: The UTF-32-LE buffer into which JavaScript copies strings.
    """

    def __init__(
        self,
        packed: PackedModel,
        replacements: Arrays,
        criteria: Criteria,
        max_length: int | None = None,
        max_bytes: int | None = None,
    ) -> None:
        model, self.unpacker = allocate_model(packed)
        self.encoded = as_buffer(np.zeros(4 * (BUFFER_SIZE + _MAX_CLUSTERS_LENGTH), np.uint8))
        self.criteria = as_buffer([*criteria, 0])  # `LengthLimits` may add one violation
        self.checker = PasswordChecker(EnsembleScorer(model | replacements))
        self.transliterator = Transliterator(self.encoded)
        self.length_limits = LengthLimits(max_length, max_bytes, self.criteria)

    def list_entry_points(self) -> list[Callable[..., int]]:
        """Return the bound methods that the WebAssembly module exports."""
        return [
            self.unpacker.unpack_tables,
            self.checker.check_password,
            self.checker.compare_old_password,
            self.checker.plain_form.split_clusters,
            self.transliterator.append_transliterations,
            self.length_limits.measure_prefix,
            self.length_limits.apply_limits,
        ]
