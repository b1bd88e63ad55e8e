"""Counters of the submits that a validator refused, or would refuse in report-only mode."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

_lock = threading.Lock()  # module-level, since a host may deep-copy an instance


@dataclass
class RefusalCounts:
    """Counters for one process.

    Attributes:
        checked: The number of submits.
        refused: The number of submits with at least one refusal.
        reasons: The number of refusals, by feedback code.
    """

    checked: int = 0
    refused: int = 0
    reasons: Counter[str] = field(default_factory=Counter)

    @property
    def refusal_rate(self) -> float:
        """`refused / checked`, or 0 before the first submit."""
        return self.refused / self.checked if self.checked else 0.0

    def add(self, refusals: Sequence[tuple[str, str, object]]) -> None:
        """Count one submit. Thread-safe.

        Args:
            refusals: Its `(code, message, params)` tuples; empty if it was accepted.
        """
        with _lock:
            self.checked += 1
            self.refused += bool(refusals)
            for code, _, _ in refusals:
                self.reasons[code] += 1
