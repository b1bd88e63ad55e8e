"""The choice of the advised policy, and the only decision on whether a site model is worthwhile."""

from collections.abc import Sequence

from meter.audit.results import PolicyAudit, Share, SiteModelComparison
from meter.policy.policy import Policy

MIN_ADVISED_GUESSES = 1e6
"""The meter refuses a user's details and old password by their low guess numbers, so a lower
`min_guesses` would disable those checks too."""


def is_advisable(policy: PolicyAudit, min_length: int) -> bool:
    """Return whether `policy` requires at least `min_length` and `MIN_ADVISED_GUESSES`."""
    return policy.min_length >= min_length and policy.min_guesses >= MIN_ADVISED_GUESSES


def select_policy(
    policies: Sequence[PolicyAudit],
    sweep: Sequence[PolicyAudit],
    min_length: int,
    is_complete_corpus: bool,
) -> PolicyAudit:
    """Select the policy to advise.

    Args:
        policies: The results for the caller's policies.
        sweep: The results for the sweep.
        min_length: The minimum length to advise.
        is_complete_corpus: Whether the losses represent the whole site.

    Returns:
        The advisable policy that meets the targets and refuses the fewest accounts. Without one,
        there is no evidence for a change: the first advisable one of `policies`, or else the
        default threshold at `min_length`.
    """
    # A blocklist's refusal rate is of the test half, so noise can put it under its threshold's.
    sufficient_thresholds = {
        policy.min_guesses for policy in sweep if policy.kind == "threshold" and policy.meets_target
    }
    advisable = [
        policy
        for policy in (*policies, *sweep)
        if is_advisable(policy, min_length)
        and not (policy.kind == "blocklist" and policy.min_guesses in sufficient_thresholds)
    ]
    if is_complete_corpus and (passing := [policy for policy in advisable if policy.meets_target]):
        return min(passing, key=lambda policy: policy.refused_share)
    default_guesses = Policy().min_guesses
    return next(
        policy
        for policy in advisable
        if policy.kind == "given" or policy.min_guesses >= default_guesses
    )


def compare_site_model(
    default: PolicyAudit, site: PolicyAudit, changed: Share
) -> SiteModelComparison:
    """Decide whether a site model is worthwhile.

    Args:
        default: The advised policy's results with the default model.
        site: Its results with a model of the training half.
        changed: The share of test accounts on which their verdicts differ.

    Returns:
        The comparison.
    """
    default_loss, site_loss = default.online_loss, site.online_loss
    # The losses are paired measurements on the same accounts, so their intervals may overlap.
    lowers_loss = site_loss.high < default_loss.share
    worth_keeping = lowers_loss if site.meets_target == default.meets_target else site.meets_target
    is_measurable = default.is_measurable and site.is_measurable
    return SiteModelComparison(
        policy=default.name,
        changed=changed,
        default_online_loss=default_loss,
        online_loss=site_loss,
        is_measurable=is_measurable,
        worth_keeping=is_measurable and worth_keeping and site_loss.share < default_loss.share,
    )
