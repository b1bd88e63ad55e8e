"""The results of an audit. They contain numbers and policy names, never a password."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from pwdist.fitting.duplication import Duplication
from pwdist.proportions import compute_lower_limit, compute_upper_limit

type PolicyKind = Literal["none", "given", "threshold", "blocklist"]


@dataclass(frozen=True)
class Share:
    """A measured share of accounts.

    Attributes:
        share: The point estimate, in [0, 1].
        low: The lower limit of its 95% confidence interval.
        high: The upper limit of that interval.
        accounts: The effective sample size.
    """

    share: float
    low: float
    high: float
    accounts: int

    @classmethod
    def from_counts(cls, part: float, total: float, accounts_per_draw: float = 1) -> Self:
        """Estimate a share and its interval.

        Args:
            part: The number of matching accounts.
            total: The number of accounts. With 0, the share is 0 and the interval is [0, 1].
            accounts_per_draw: `total` divided by the effective sample size.

        Returns:
            The share.
        """
        share, sample_size = min(part / total, 1) if total else 0, round(total / accounts_per_draw)
        # Round, so that an estimate below half an account has a lower limit of 0.
        low = compute_lower_limit(round(share * sample_size), sample_size, 0.025)
        high = compute_upper_limit(share * sample_size, sample_size, 0.025)
        return cls(float(share), float(low), float(high), sample_size)

    def widen_interval(self, others: Sequence[Self]) -> Self:
        """Return a copy whose interval also contains the intervals of `others`."""
        shares = self, *others
        low, high = min(share.low for share in shares), max(share.high for share in shares)
        return replace(self, low=low, high=high)


@dataclass(frozen=True)
class PolicyAudit:
    """The results for one policy.

    Attributes:
        name: The policy's display name.
        kind: "none" for the baseline, "given" for the caller's policies, and "threshold" or
            "blocklist" for the sweep.
        min_length: The policy's minimum length.
        min_guesses: The policy's minimum guess number.
        blocklist: The number of passwords on its blocklist.
        refused: The share of accounts that it refuses.
        reasons: The share of all accounts refused for each reason. The values sum to
            `refused_share`.
        online_loss: The share of accepted test accounts that are cracked online. `high` also covers
            the estimate for an optimal attacker.
        offline_loss: The share of accepted test accounts that are cracked offline.
        is_measurable: Whether it accepts enough test accounts for its losses to mean anything.
        meets_target: Whether it is measurable, and the upper limit of each loss is within its
            target.
        uses_site_model: Whether the audit added a site model to the policy that
            `Audit.site_model` names.
    """

    name: str
    kind: PolicyKind
    min_length: int
    min_guesses: float
    blocklist: int
    refused: Share
    reasons: dict[str, float]
    online_loss: Share
    offline_loss: Share
    is_measurable: bool
    meets_target: bool
    uses_site_model: bool = False

    @property
    def refused_share(self) -> float:
        """The point estimate of `refused`."""
        return self.refused.share


@dataclass(frozen=True)
class SiteModelComparison:
    """A model built on the training half, compared with the default model on the test half.

    Attributes:
        policy: The name of the advised policy, which both models enforce.
        changed: The share of accounts on which their verdicts differ.
        default_online_loss: The online loss with the default model.
        online_loss: The online loss with the site model.
        is_measurable: Whether both losses are measurable.
        worth_keeping: Whether they are, and the site model lowers the online loss: so that only it
            meets the targets, or else until `online_loss.high` is below the default's share.
    """

    policy: str
    changed: Share
    default_online_loss: Share
    online_loss: Share
    is_measurable: bool
    worth_keeping: bool


@dataclass(frozen=True)
class RuleCheck:
    """A policy's result for one rule of NIST SP 800-63B-4 or ASVS 5.0.

    Attributes:
        requirement: The rule, paraphrased.
        nist: "shall" or "should", or None if NIST lacks the rule.
        asvs: The rule's number and level, or None if ASVS lacks it.
        passed: Whether the policy satisfies the rule.
        remedy: How to satisfy it, if the policy does not.
    """

    requirement: str
    nist: str | None
    asvs: str | None
    passed: bool
    remedy: str | None


@dataclass(frozen=True)
class Audit:
    """The result of `audit`.

    Attributes:
        accounts: The number of accounts in the corpus.
        site_words: The site words that were given.
        online_guesses: The online guess budget per account.
        offline_guesses: The offline guess budget per account.
        target: The maximum acceptable online loss.
        offline_target: The maximum acceptable offline loss, if any.
        baseline: The results with no policy.
        best_attacker: Model-free 99% bounds on an optimal attacker's online loss with no policy.
            None for a top-N list and for duplicated rows.
        guessable: The share of accounts below 10^3, 10^6 and 10^10 guesses under the default model.
        policies: The results for the given policies.
        min_length: The minimum length of the sweep and of `advised`.
        sweep: The results for `min_length` with each power of ten of guesses, with the site's
            blocklist, and for `advised` if it adds a site model.
        advised: The policy to deploy, with a site model if that is worthwhile. It requires at
            least `min_length` and 10^6 guesses, and refuses the fewest accounts of those that meet
            the targets. If none does, it is the first such policy given, or the default threshold.
        recommended: `advised`, if the corpus shows that it meets the targets.
        standards: By name, the NIST and ASVS checks of `advised` and of each given policy.
        site_model: None if the training half is too small to build a model.
        notes: Caveats about the corpus and the results.
        duplication: The estimated duplication of rows.
        model_shares: The share of accounts that each release's default model rated, by its id.
    """

    accounts: int
    site_words: list[str]
    online_guesses: int
    offline_guesses: int
    target: float
    offline_target: float | None
    baseline: PolicyAudit
    best_attacker: tuple[float, float] | None
    guessable: dict[int, Share]
    policies: list[PolicyAudit]
    min_length: int
    sweep: list[PolicyAudit]
    advised: PolicyAudit
    recommended: PolicyAudit | None
    standards: dict[str, list[RuleCheck]]
    site_model: SiteModelComparison | None
    notes: list[str]
    duplication: Duplication
    model_shares: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        """Return JSON-serializable data, with `advised` and `recommended` as names."""
        fields = asdict(self)
        for policy in fields["baseline"], *fields["policies"], *fields["sweep"]:
            policy["refused_share"] = policy["refused"]["share"]
        return fields | {
            "advised": self.advised.name,
            "recommended": self.recommended and self.recommended.name,
        }
