"""Each row's verdict under any model and policy, with as little scoring as possible."""

from dataclasses import replace
from functools import cache, partial
from typing import cast

from meter.audit.accounts import AccountSplit, RowMask, Verdicts
from meter.audit.blocklist_overlap import find_blocklist_overlap, find_substitute_rows
from meter.blocklist import Blocklist
from meter.core import Meter
from meter.policy.breaches.file import Breaches
from meter.policy.policy import Policy

NO_POLICY = Policy(min_length=0, min_guesses=1)


class VerdictCache:
    """Computes verdicts on demand, and never applies a blocklist made from the test half.

    Args:
        accounts: The split corpus.
        popular: The corpus's popular passwords, most frequent first.
        min_count: The minimum number of accounts for a popular password.
        breaches: A breach file to apply under every policy.

    Attributes:
        get_verdicts: Returns the verdicts of a model under a policy.
    """

    def __init__(
        self, accounts: AccountSplit, popular: list[str], min_count: int, breaches: Breaches | None
    ) -> None:
        self._accounts, self._breaches = accounts, breaches
        self._popular, self._min_count = popular, min_count
        self._find_breached = cache(partial(accounts.find_breached, breaches))
        self._get_substitute_rows = cache(self._find_substitute_rows)
        self.get_verdicts = cache(self._compute_verdicts)

    def is_blocklist_replaced(self, policy: Policy) -> bool:
        """Return whether a list of the training half replaces the blocklist of `policy`."""
        return self._get_blocked_rows(policy) is not None

    def _get_blocked_rows(self, policy: Policy) -> RowMask | None:
        return self._get_substitute_rows(cast(Blocklist, policy.blocklist), policy.min_length)

    def _find_substitute_rows(self, blocklist: Blocklist, min_length: int) -> RowMask | None:
        if blocklist and (overlap := find_blocklist_overlap(blocklist, self._popular, min_length)):
            return find_substitute_rows(self._accounts, blocklist, overlap, self._min_count)
        return None

    def _compute_verdicts(self, model: Meter, policy: Policy) -> Verdicts:
        if (blocked_rows := self._get_blocked_rows(policy)) is not None:
            verdicts: Verdicts = self.get_verdicts(model, replace(policy, blocklist=()))
            return verdicts.with_refusals("blocklisted", blocked_rows)
        thresholds = Policy(min_length=policy.min_length, min_guesses=policy.min_guesses)
        if policy == thresholds != NO_POLICY:
            return self._accounts.apply_thresholds(self.get_verdicts(model, NO_POLICY), policy)
        if policy.min_breach_count > 1 and policy.breaches is None:
            policy = replace(policy, breaches=self._breaches)  # the threshold needs a breach source
        verdicts = self._accounts.evaluate_passwords(model.with_policy(policy))
        return verdicts.with_refusals("breached", self._find_breached(policy.min_breach_count))
