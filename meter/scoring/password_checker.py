"""The kernel's entry points for one password: its score, and the reasons to refuse it."""

from meter.model.costs import MILLI
from meter.native.records import IntBuffer, allocate_buffer
from meter.scoring.ensemble_scorer import EnsembleScorer
from meter.scoring.password_buffer import MAX_POSITIONS
from meter.scoring.plain_form import PlainForm
from meter.scoring.raw_score import PIECE_SIZE
from meter.scoring.verdict import (
    CODE,
    END,
    FEEDBACK_CODES,
    FIRST_PIECE,
    FIRST_REASON,
    FIRST_VIOLATION,
    GUESSES,
    IS_BY_OLD_PASSWORD,
    MAX_GUESSES,
    MIN_GUESSES,
    MIN_LENGTH,
    REASON_SIZE,
    SCORE,
    SCORE_THRESHOLDS,
    SHARE,
    START,
    TRAILER_SIZE,
    VIOLATION_COUNT,
)
from meter.scoring.weakness_selector import ReasonList, WeaknessSelector

_MAX_SCORE_SIZE = FIRST_PIECE + PIECE_SIZE * MAX_POSITIONS


class PasswordChecker:
    """Kernel class that applies a policy's thresholds to a score. It is not thread-safe.

        reasons = too_short, the host's violations, then the weaknesses if guesses < min_guesses

    The password is acceptable if there is no reason. `meter.scoring.verdict` has the layouts.

    Args:
        scorer: The scorer of the model.

    Attributes:
        verdict: The output. Each method that writes it returns its size.
    """

    def __init__(self, scorer: EnsembleScorer) -> None:
        self.scorer = scorer
        self.plain_form = PlainForm()
        self.weaknesses = WeaknessSelector()
        self.reasons = ReasonList()
        self.verdict = allocate_buffer(_MAX_SCORE_SIZE + len(self.reasons.items) + TRAILER_SIZE)
        self.plain_score = allocate_buffer(_MAX_SCORE_SIZE)
        self.old_password_score = allocate_buffer(_MAX_SCORE_SIZE)
        self.score_size = 0
        self.is_by_old_password = False
        self.comparison_count = 0
        self.too_short_code = FEEDBACK_CODES.index("too_short")
        self.guessable_code = FEEDBACK_CODES.index("guessable")
        self.user_input_code = FEEDBACK_CODES.index("user_input")

    def check_password(
        self,
        encoded: bytes,
        length: int,
        inputs_length: int,
        clusters_length: int,
        criteria: IntBuffer,
    ) -> int:
        """Score a password and its plain Unicode form, and write the verdict.

        Args:
            encoded: The password, the user inputs and the clusters, as for `PlainForm.load_text`.
            length: Code points in the password.
            inputs_length: Code points in the user inputs.
            clusters_length: Code points in the clusters.
            criteria: The thresholds and the violations.

        Returns:
            The verdict's size.
        """
        size = self._score_forms(encoded, length, inputs_length, clusters_length, self.verdict)
        return self.apply_criteria(size, length, criteria)

    def apply_criteria(self, score_size: int, length: int, criteria: IntBuffer) -> int:
        """Complete the verdict for the serialized `RawScore` at the start of `verdict`.

        Args:
            score_size: Items in the score.
            length: Code points in the password.
            criteria: The thresholds and the violations.

        Returns:
            The verdict's size.
        """
        reasons, weaknesses = self.reasons, self.weaknesses.reasons
        self.score_size, self.is_by_old_password = score_size, False
        reasons.count = self.comparison_count = 0
        if length < criteria[MIN_LENGTH]:
            reasons.add_reason(self.too_short_code, 0, 0)
        for index in range(criteria[VIOLATION_COUNT]):
            reasons.add_reason(criteria[FIRST_VIOLATION + index], 0, 0)
        if self.verdict[GUESSES] < criteria[MIN_GUESSES]:
            self.weaknesses.select_reasons(self.verdict, score_size)
            items = weaknesses.items
            for offset in range(0, REASON_SIZE * weaknesses.count, REASON_SIZE):
                reasons.add_reason(items[offset + CODE], items[offset + START], items[offset + END])
            if reasons.count == 0:
                reasons.add_reason(self.guessable_code, 0, 0)
        self._cap_guesses(criteria[MAX_GUESSES])  # last, so that a bound adds no weakness
        return self._write_reasons()

    def compare_old_password(
        self,
        encoded: bytes,
        length: int,
        inputs_length: int,
        clusters_length: int,
        criteria: IntBuffer,
    ) -> int:
        """Refuse the last verdict's password if the old password alone makes it weak.

        Call this with both passwords in NFC, and again in NFKC if that differs, since a site may
        have normalized only one of them. The arguments are as for `check_password`.

        Args:
            encoded: The password, the old password as the only user input, and the clusters.
            length: Code points in the password.
            inputs_length: Code points in the user input.
            clusters_length: Code points in the clusters.
            criteria: The thresholds.

        Returns:
            The verdict's size.
        """
        self.comparison_count += 1
        is_accepted, score = self.reasons.count == 0, self.old_password_score
        is_redundant = is_accepted and self.comparison_count == 1  # the verdict covers NFC
        if not self.is_by_old_password and not is_redundant:
            size = self._score_forms(encoded, length, inputs_length, clusters_length, score)
            if score[GUESSES] < criteria[MIN_GUESSES]:
                self.weaknesses.select_reasons(score, size)
                self.is_by_old_password = self.weaknesses.reasons.has_code(self.user_input_code)
            if self.is_by_old_password and is_accepted:
                self.reasons.add_reason(self.user_input_code, 0, 0)
                self._cap_guesses(score[GUESSES])
        return self._write_reasons()

    def _score_forms(
        self,
        encoded: bytes,
        length: int,
        inputs_length: int,
        clusters_length: int,
        score: IntBuffer,
    ) -> int:
        """Serialize the lower score of the password and its plain form, and return its size."""
        size = self.scorer.score_password(encoded, length, inputs_length, score)
        form = self.plain_form
        if form.load_text(encoded, length, inputs_length, clusters_length):
            plain_size = self.scorer.score_password(
                form.encoded,  # type: ignore[arg-type]
                form.length,
                inputs_length,
                self.plain_score,
            )
            size = form.merge_score(self.plain_score, plain_size, score, size)
        return size

    def _cap_guesses(self, max_guesses: int) -> None:
        """Limit the verdict's guess number, and scale the pieces' shares to match."""
        verdict = self.verdict
        if verdict[GUESSES] > max_guesses:
            for piece in range(FIRST_PIECE, self.score_size, PIECE_SIZE):
                verdict[piece + SHARE] = verdict[piece + SHARE] * max_guesses // verdict[GUESSES]
            verdict[GUESSES] = max_guesses

    def _write_reasons(self) -> int:
        """Write the reasons and the trailer, and return the verdict's size."""
        verdict, reasons_size = self.verdict, REASON_SIZE * self.reasons.count
        for index in range(reasons_size):
            verdict[self.score_size + index] = self.reasons.items[index]
        size = self.score_size + reasons_size + TRAILER_SIZE
        verdict[size + SCORE] = 0
        for threshold in SCORE_THRESHOLDS:
            verdict[size + SCORE] += verdict[GUESSES] >= threshold * MILLI
        verdict[size + IS_BY_OLD_PASSWORD] = 1 if self.is_by_old_password else 0
        verdict[size + FIRST_REASON] = self.score_size
        return size
