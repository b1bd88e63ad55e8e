"""Evaluation of policies on one training/test split."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from meter.audit.accounts import AccountSplit, RowMask, Verdicts
from meter.audit.attacks import Attacker
from meter.audit.results import PolicyAudit, PolicyKind, Share
from meter.blocklist import Blocklist
from meter.policy.policy import Policy
from pwdist.errors import CorpusError, FitError
from pwdist.guessing.curve import GuessingCurve
from pwdist.guessing.fit_selection import fit_default_law
from pwdist.spectrum import Ints

# A policy's losses need this many accepted test accounts. A policy that accepts under a tenth of
# them needs more, since its users are atypical of those whom it would make choose again.
_MIN_SAMPLE_SIZE, _MIN_ATYPICAL_SAMPLE_SIZE, _MIN_TYPICAL_SHARE = 100, 1000, 0.1
# Training on the site's rare passwords, which a collection lacks, gains an attacker about as much
# as multiplying the offline budget by this factor.
_OFFLINE_BUDGET_FACTOR = 10


class AttackSettings(NamedTuple):
    """The parameters of an online or offline attack.

    Attributes:
        guesses: The guess budget per account.
        target: The maximum acceptable loss, or None for no limit.
    """

    guesses: int
    target: float | None


@dataclass(frozen=True)
class PolicyEvaluator:
    """Computes refusal rates and losses from verdicts.

    Attributes:
        accounts: The training and test counts.
        attackers: One attacker for each of `accounts.scenarios`.
        online: The online attack.
        offline: The offline attack.
    """

    accounts: AccountSplit
    attackers: list[Attacker]
    online: AttackSettings
    offline: AttackSettings

    def evaluate_policy(
        self, name: str, kind: PolicyKind, policy: Policy, verdicts: Verdicts, counts: Ints
    ) -> PolicyAudit:
        """Measure one policy.

        Args:
            name: Its display name.
            kind: Its role in the audit.
            policy: The policy.
            verdicts: Its verdicts on each row.
            counts: Each row's accounts for the refusal rate: only the test half if the verdicts
                depend on the training half.

        Returns:
            Its refusals and losses.
        """
        online, offline = self._estimate_losses(verdicts)
        optimal_losses = (
            self._estimate_optimal_online_loss(scenario, counts * verdicts.acceptable)
            for scenario in self.accounts.scenarios
        )
        online = replace(online, high=max(online.high, *optimal_losses))
        is_typical = (
            self.estimate_share(verdicts.acceptable, self.accounts.test_counts).share
            >= _MIN_TYPICAL_SHARE
        )
        is_measurable = online.accounts >= (
            _MIN_SAMPLE_SIZE if is_typical else _MIN_ATYPICAL_SAMPLE_SIZE
        )
        return PolicyAudit(
            name=name,
            kind=kind,
            min_length=policy.min_length,
            min_guesses=policy.min_guesses,
            blocklist=len(Blocklist.from_sources(policy.blocklist)),
            refused=self.estimate_share(~verdicts.acceptable, counts),
            reasons=self._attribute_refusals(verdicts, policy, counts),
            online_loss=online,
            offline_loss=offline,
            is_measurable=is_measurable,
            meets_target=is_measurable
            and online.high <= (self.online.target or 1)
            and offline.high <= (self.offline.target or 1),
        )

    def estimate_share(self, rows: RowMask, counts: Ints) -> Share:
        """Return the weighted share of the accounts in `counts` that the mask `rows` selects."""
        accounts = counts * self.accounts.weights
        return Share.from_counts(
            accounts[rows].sum(), accounts.sum(), self.accounts.accounts_per_draw
        )

    def _attribute_refusals(
        self, verdicts: Verdicts, policy: Policy, counts: Ints
    ) -> dict[str, float]:
        """Count each refused account under its first reason, in the order of the feedback."""
        unattributed, shares = ~verdicts.acceptable, {}
        causes = {
            "too_short": self.accounts.lengths < policy.min_length,
            **verdicts.broken_rules,
            "guessable": np.ones_like(unattributed),
        }
        for reason, rows in causes.items():
            if share := self.estimate_share(unattributed & rows, counts).share:
                shares[reason] = share
            unattributed &= ~rows
        return shares

    def _estimate_optimal_online_loss(self, accounts: AccountSplit, accepted: Ints) -> float:
        """Estimate an optimal attacker's loss from a law fitted to the `accepted` counts.

        On a small corpus `Attacker` underestimates it, since the training half is too small.
        """
        try:
            curve = GuessingCurve(fit_default_law(accounts.compute_spectrum(accepted)))
        except CorpusError, FitError:
            return 0
        return float(curve.compute_loss(0, self.online.guesses))

    def _estimate_losses(self, verdicts: Verdicts) -> list[Share]:
        """Return the online and offline losses, with intervals that cover every scenario."""
        attacker, *others = self.attackers
        online, offline = self.online.guesses, self.offline.guesses
        losses = [attacker.estimate_losses(verdicts.acceptable, [online, offline])]
        losses += [
            other.estimate_losses(verdicts.acceptable, [online, _OFFLINE_BUDGET_FACTOR * offline])
            for other in others
        ]
        return [
            most_likely.widen_interval(alternatives)
            for most_likely, *alternatives in zip(*losses, strict=True)
        ]
