"""The results of password checks. A result never contains the password."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from meter.feedback import Feedback, Reason, Span
from meter.model.costs import MILLI
from meter.model.schema import LAW_DECADES, LAW_STEPS_PER_DECADE
from meter.policy.policy import Policy
from meter.policy.rules import get_rank_guesses
from meter.result_schema import Piece, RangeStatus, StrengthResponse
from meter.scoring.verdict import (
    CODE,
    END,
    FEEDBACK_CODES,
    FIRST_PIECE,
    FIRST_REASON,
    GUESSES,
    IS_BY_OLD_PASSWORD,
    KIND_NAMES,
    REASON_SIZE,
    SCORE,
    START,
    TRAILER_SIZE,
    Criteria,
    build_criteria,
)
from meter.wording.renderer import Wording

_MAX_SHARE_INDEX = LAW_DECADES * MILLI
MAX_GUESSES_LOG10 = 300  # keeps crack times finite


class AppliedPolicy:
    """A policy's thresholds, resolved against a model's cracking curve.

    Args:
        shares: The cracked share at `LAW_STEPS_PER_DECADE` points per decade of guesses.
        seen_log10: Log10 of the highest guess number observed in the corpus.
        policy: The site's policy.

    Attributes:
        shares: The curve, interpolated and indexed by `MILLI * log10(guesses)`.
        min_guesses: The least such index that satisfies `min_guesses` and `min_cracked_share`.
        too_short_params: The params of the feedback for `min_length`.
    """

    def __init__(self, shares: NDArray[np.float64], seen_log10: float, policy: Policy) -> None:
        self.min_length = policy.min_length
        self.too_short_params = {"min_length": policy.min_length}
        self.attack_rates = tuple(policy.attack_rates._asdict().items())
        grid = np.arange(_MAX_SHARE_INDEX + 1) / MILLI
        self.shares = np.interp(grid, np.arange(len(shares)) / LAW_STEPS_PER_DECADE, shares)
        self.seen_log10 = seen_log10
        min_guesses_log10 = math.log10(policy.min_guesses)
        if policy.min_cracked_share is not None:
            qualifying_guesses = grid[self.shares >= policy.min_cracked_share]
            min_guesses_log10 = max(
                min_guesses_log10, float(qualifying_guesses.min(initial=LAW_DECADES))
            )
        self.min_guesses = bisect_left(
            range(MAX_GUESSES_LOG10 * MILLI), min_guesses_log10, key=lambda item: item / MILLI
        )

    def build_criteria(self, violations: Sequence[Reason] = ()) -> Criteria:
        """Return the kernel's criteria for a password with these `violations` of the rules."""
        codes = [code for code, _, _ in violations]
        return build_criteria(
            self.min_length, self.min_guesses, codes, get_rank_guesses(violations)
        )

    def get_cracked_share(self, guesses: int) -> float:
        """Return the cracked share at `guesses`, which is in units of `MILLI * log10`."""
        return self.shares.item(guesses if guesses < _MAX_SHARE_INDEX else _MAX_SHARE_INDEX)

    def compute_crack_seconds(self, guesses_log10: float) -> dict[str, float]:
        """Return the seconds that each attack needs for `10 ** guesses_log10` guesses."""
        guesses = 10.0 ** (
            guesses_log10 if guesses_log10 < MAX_GUESSES_LOG10 else MAX_GUESSES_LOG10
        )
        seconds = {}
        for attack, rate in self.attack_rates:
            seconds[attack] = guesses / rate
        return seconds


class Result:
    """One password's strength. The properties are computed on access.

    Attributes:
        range_api: "answered" or "failed" if the range API was queried, or else None.
    """

    __slots__ = ("_applied_policy", "_verdict", "_violations", "_wording", "range_api")

    def __init__(
        self,
        verdict: list[int],
        violations: Sequence[Reason],
        applied_policy: AppliedPolicy,
        wording: Wording,
        range_api: RangeStatus | None = None,
    ) -> None:
        """Wrap the kernel's output. Users get results from `Meter.check`.

        Args:
            verdict: The score and the reasons, in the layout of `meter.scoring.verdict`.
            violations: The spans and params of those reasons that come from the policy's rules.
            applied_policy: The policy's thresholds.
            wording: The language of the feedback.
            range_api: The outcome of the range API request, or None if there was none.
        """
        self._verdict = verdict
        self._violations = violations
        self._applied_policy = applied_policy
        self._wording = wording.old_password_variant if verdict[IS_BY_OLD_PASSWORD] else wording
        self.range_api = range_api

    @property
    def guesses_log10(self) -> float:
        """Log10 of the estimated number of guesses that an attacker needs."""
        return self._verdict[GUESSES] / MILLI

    @property
    def score(self) -> int:
        """0 to 4, with thresholds at 10^3, 10^6, 10^8 and 10^10 guesses."""
        return self._verdict[SCORE]

    @property
    def cracked_share(self) -> float:
        """The share of the site's accounts that an optimal attacker cracks within these guesses."""
        return self._applied_policy.get_cracked_share(self._verdict[GUESSES])

    @property
    def extrapolated(self) -> bool:
        """Whether `cracked_share` is beyond the ranks observed in the site's corpus."""
        return self.guesses_log10 > self._applied_policy.seen_log10

    @property
    def acceptable(self) -> bool:
        """Whether the password satisfies the policy."""
        return self._verdict[FIRST_REASON] + TRAILER_SIZE == len(self._verdict)

    @property
    def crack_seconds(self) -> dict[str, float]:
        """The time to crack the password at each of the policy's attack rates."""
        return self._applied_policy.compute_crack_seconds(self.guesses_log10)

    @property
    def spans(self) -> tuple[Span, ...]:
        """The password's segmentation, in order of offset."""
        return tuple(
            Span(start, end, KIND_NAMES[kind], share / MILLI)
            for start, end, kind, share in self._iter_pieces()
        )

    @property
    def feedback(self) -> tuple[Feedback, ...]:
        """The reasons for refusal, most important first. Empty if the password is acceptable."""
        return tuple([self._wording.render_feedback(*reason) for reason in self._read_reasons()])

    def _iter_pieces(self) -> Iterator[tuple[int, int, int, int]]:
        fields = iter(self._verdict[FIRST_PIECE : self._verdict[FIRST_REASON]])
        return zip(fields, fields, fields, fields)  # noqa: B905

    def _read_reasons(self) -> list[Reason]:
        """Decode the reasons that the kernel chose."""
        verdict, reasons = self._verdict, []
        for offset in range(verdict[FIRST_REASON], len(verdict) - TRAILER_SIZE, REASON_SIZE):
            code, end = FEEDBACK_CODES[verdict[offset + CODE]], verdict[offset + END]
            params = self._applied_policy.too_short_params if code == "too_short" else {}
            reasons.append((code, (verdict[offset + START], end) if end else None, params))
        if self._violations:
            violations = {reason[0]: reason for reason in self._violations}
            return [violations.get(reason[0], reason) for reason in reasons]
        return reasons

    def to_dict(self) -> StrengthResponse:
        """Return every property as JSON-serializable values."""
        verdict, applied_policy = self._verdict, self._applied_policy
        guesses_log10 = verdict[GUESSES] / MILLI
        feedback = [self._wording.render_feedback_dict(*reason) for reason in self._read_reasons()]
        spans: list[Piece] = [
            {"start": start, "end": end, "kind": KIND_NAMES[kind], "guesses_log10": share / MILLI}
            for start, end, kind, share in self._iter_pieces()
        ]
        values: StrengthResponse = {
            "guesses_log10": guesses_log10,
            "score": verdict[SCORE],
            "cracked_share": applied_policy.get_cracked_share(verdict[GUESSES]),
            "extrapolated": guesses_log10 > applied_policy.seen_log10,
            "acceptable": not feedback,
            "crack_seconds": applied_policy.compute_crack_seconds(guesses_log10),
            "feedback": feedback,
            "spans": spans,
        }
        if self.range_api is not None:
            values["range_api"] = self.range_api
        return values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return (
            f"Result(guesses_log10={self.guesses_log10}, score={self.score}, "
            f"acceptable={self.acceptable})"
        )


@dataclass(frozen=True, eq=False)
class Results:
    """The strengths of a batch of passwords, as arrays in input order.

    Attributes:
        guesses_log10: As in `Result`, like `score`, `cracked_share` and `acceptable`.
        broken_rules: For each feedback code, a mask of the passwords that violate its rule.
            It excludes `min_length` and the guess threshold.
        feedback_keys: None unless requested. Rows with equal keys other than -1 have the same
            feedback codes.
    """

    guesses_log10: NDArray[np.float64]
    score: NDArray[np.intp]
    cracked_share: NDArray[np.float64]
    acceptable: NDArray[np.bool_]
    broken_rules: Mapping[str, NDArray[np.bool_]]
    feedback_keys: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.score)
