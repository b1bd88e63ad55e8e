"""Formats the output of `pwdist check`: one line per password."""

from functools import lru_cache, partial

import orjson

from meter import MAX_PASSWORD_LENGTH, InputError, Meter, Result
from meter.scoring.feedback_keys import NO_KEY

_MAX_CACHE_SIZE = 200_000  # entries


class VerdictFormatter:
    """Checks passwords and formats the verdicts.

    Args:
        meter: The model and the policy.
        user_inputs: The user inputs that apply to every password.
        old_password: The old password, or "".
        locale: The feedback's language.
        as_json: Format each verdict as a JSON object.

    Attributes:
        has_refusals: Whether any password has been refused so far.

    Raises:
        InputError: `user_inputs` or `old_password` exceeds a limit.
    """

    def __init__(
        self,
        meter: Meter,
        user_inputs: list[str],
        old_password: str,
        locale: str | None,
        as_json: bool,
    ) -> None:
        self._check_password = partial(
            meter.check,
            user_inputs=user_inputs or None,
            old_password=old_password,
            locale=locale,
            submit=True,
        )
        meter.check("", user_inputs, old_password=old_password)  # validates the inputs
        self._meter, self._as_json = meter, as_json
        self._is_batched = not (as_json or user_inputs or old_password or meter.policy.range_api)
        self._feedback_by_key: dict[int, str] = {}
        self._line_count = 0
        self.has_refusals = False

    def format_lines(self, passwords: list[str]) -> list[str]:
        """Return a line for each of `passwords`. Line numbers continue across calls."""
        first_number, self._line_count = self._line_count + 1, self._line_count + len(passwords)
        if not self._is_batched:
            return [
                self._format_line(password, n) for n, password in enumerate(passwords, first_number)
            ]
        if max(map(len, passwords)) <= MAX_PASSWORD_LENGTH:
            return self._format_batch(passwords)
        valid_lines = iter(
            self._format_batch([text for text in passwords if len(text) <= MAX_PASSWORD_LENGTH])
        )
        return [
            next(valid_lines)
            if len(password) <= MAX_PASSWORD_LENGTH
            else self._format_line(password, n)
            for n, password in enumerate(passwords, first_number)
        ]

    def _format_line(self, password: str, line_number: int) -> str:
        try:
            result = self._check_password(password)
        except InputError as error:
            self.has_refusals = True
            refusal = {
                "acceptable": False,
                "line": line_number,
                "code": error.code,
                "error": str(error),
            }
            return _to_json(refusal) if self._as_json else f"refused. Line {line_number}: {error}"
        self.has_refusals |= not result.acceptable
        if self._as_json:
            return _to_json(result.to_dict())
        return _format_verdict(
            result.score, result.guesses_log10, result.acceptable
        ) + _format_feedback(result)

    def _format_batch(self, passwords: list[str]) -> list[str]:
        """Format in bulk. Rendering is slower than scoring, so feedback is cached by its key."""
        results = self._meter.check_many(passwords, feedback_keys=True)
        assert results.feedback_keys is not None
        self.has_refusals |= not results.acceptable.all()
        if len(self._feedback_by_key) > _MAX_CACHE_SIZE:
            self._feedback_by_key.clear()
        columns = results.score, results.guesses_log10, results.acceptable
        verdicts = map(_format_verdict, *(column.tolist() for column in columns), strict=True)
        lines, feedback_by_key = [], self._feedback_by_key
        for password, verdict, key in zip(
            passwords, verdicts, results.feedback_keys.tolist(), strict=True
        ):
            if key not in feedback_by_key or key == NO_KEY:
                feedback_by_key[key] = _format_feedback(self._check_password(password))
            lines.append(verdict + feedback_by_key[key])
        return lines


@lru_cache(_MAX_CACHE_SIZE)
def _format_verdict(score: int, guesses_log10: float, acceptable: bool) -> str:
    verdict = "accepted" if acceptable else "refused"
    return f"score {score}/4, 10^{guesses_log10:.1f} guesses, {verdict}."


def _format_feedback(result: Result) -> str:
    if not (reasons := result.feedback):
        return ""
    return " ".join(["", *[reason.message for reason in reasons], reasons[-1].advice]).rstrip()


def _to_json(value: object) -> str:
    return orjson.dumps(value).decode()
