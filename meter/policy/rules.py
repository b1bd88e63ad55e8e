"""The policy rules that need the password itself, and not only its guess number."""

import logging
import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import cast
from unicodedata import normalize

from meter.blocklist import Blocklist
from meter.errors import BreachFileError
from meter.feedback import Reason
from meter.model.costs import MILLI
from meter.model.file import Arrays
from meter.policy.breaches.file import Breaches
from meter.policy.context_words import ContextWords, WordIndex
from meter.policy.policy import Policy
from meter.result_schema import RangeStatus
from pwdist.errors import SettingError

_log = logging.getLogger("pwdist")


class Rules:
    """A policy's length limits, blocklist, breach sources and context words.

    Args:
        policy: The policy to apply.
        model: The model, for its site words and character table.
        breaches: The meter's own breach file, which applies beside the policy's.

    Raises:
        SettingError: If no breach source can apply `policy.min_breach_count`.
    """

    def __init__(self, policy: Policy, model: Arrays, breaches: Breaches | None) -> None:
        self._policy = policy
        self._blocklist = cast(Blocklist, policy.blocklist) or None
        self._context = ContextWords(model) if policy.refuse_context_words else None
        files = breaches, policy.breaches
        self._breaches = [*dict.fromkeys(file for file in files if isinstance(file, Breaches))]
        self._has_length_limit = policy.max_length is not None or policy.max_bytes is not None
        self.has_local_rules = bool(
            self._has_length_limit or self._blocklist or self._context or self._breaches
        )
        self.range_api = None
        if policy.range_url is not None:
            # ssl and asyncio are slow to import
            from meter.policy.breaches.range_api import RangeApi

            self.range_api = RangeApi(policy.range_url, policy.range_api_timeout)
        if policy.min_breach_count > 1 and not (self._breaches or self.range_api):
            raise SettingError(
                f"min_breach_count is {policy.min_breach_count}, "
                "which needs a breach file or range_api."
            )
        for file in self._breaches:
            file.validate_min_count(policy.min_breach_count)

    def use_native_kernel(self) -> None:
        """Switch the breach files to the native kernel."""
        for file in self._breaches:
            file.use_native_kernel()

    def index_user_words(self, inputs: str) -> WordIndex | None:
        """Parse NUL-terminated user `inputs` for `find_violations`, if the policy needs them."""
        return self._context.index_user_words(inputs) if self._context and inputs else None

    def find_violations(
        self, password: str, typed: str, user_words: WordIndex | None = None
    ) -> list[Reason]:
        """Apply every rule but the range API.

        Args:
            password: The password in NFC.
            typed: The same password as the caller gave it.
            user_words: The result of `index_user_words`.

        Returns:
            A reason for each violated rule.
        """
        violations: list[Reason] = []
        if self._has_length_limit and (params := self._get_exceeded_limit(password, typed)):
            violations.append(("too_long", None, params))
        if self._blocklist is not None and password in self._blocklist:
            violations.append(("blocklisted", None, {}))
        for file in self._breaches:  # the first match gives the rank
            try:
                if breach := file.find(typed, self._policy.min_breach_count):
                    violations.append(("breached", None, breach._asdict()))
                    break
            except BreachFileError as error:  # fail closed
                _log.error("A password was refused unchecked. %s", error)
                violations.append(("breach_file_damaged", None, {}))
                break
        if self._context is not None:
            violations += self._context.find_reasons(password, user_words)
        return violations

    def query_range_api(self, typed: str) -> tuple[RangeStatus, list[Reason]]:
        """Look a password up in the policy's range API.

        Args:
            typed: The password as the caller gave it.

        Returns:
            The request's status, and the reason to refuse the password if there is one.

        Raises:
            PwdistError: If it is called on a running event loop.
        """
        assert self.range_api is not None
        policy = self._policy
        count, failure = self.range_api.fetch_count(typed)
        status: RangeStatus = "failed" if failure else "answered"
        if count >= policy.min_breach_count:
            return status, [("breached", None, {"min_count": count})]
        if failure and policy.range_api_required:
            _log.error("The range API %s, so a password was refused unchecked.", failure)
            return status, [("range_api_unavailable", None, {})]
        if failure:
            _log.warning("The range API %s, so the local verdict stands.", failure)
        return status, []

    def _get_exceeded_limit(self, password: str, typed: str) -> dict[str, int]:
        """Return the params of `too_long`, or none if the password is within both limits."""
        policy, params = self._policy, {}
        if policy.max_length is not None and len(password) > policy.max_length:
            params = {"max_length": policy.max_length}
        if policy.max_bytes is not None and policy.exceeds_max_bytes(typed):
            # Users count characters, so report the length of the longest prefix that fits.
            sizes = range(1, min(len(typed), policy.max_bytes) + 1)
            end = bisect_left(sizes, True, key=lambda size: policy.exceeds_max_bytes(typed[:size]))
            length = min(len(normalize("NFC", typed[:end])), len(password) - 1)
            if length < params.get("max_length", math.inf):
                params = {"max_length": length, "max_bytes": policy.max_bytes}
        return params


def get_rank_guesses(violations: Sequence[Reason]) -> int | None:
    """Return the breach rank in `violations` in thousandths of a log10, or None if absent."""
    for _, _, params in violations:
        if "rank" in params:
            return round(MILLI * math.log10(params["rank"]))
    return None
