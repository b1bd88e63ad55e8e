"""Statistical comparison of two audits, of two periods or two sites."""

from dataclasses import dataclass

import numpy as np

from meter.audit.results import Audit, Share
from meter.collect.strengths import compute_model_margin
from pwdist.errors import require_extra

_SIGNIFICANCE_LEVEL = 0.01


@dataclass(frozen=True)
class Difference:
    """One measure in two audits.

    Attributes:
        measure: The measure's display name.
        first: Its value in the first audit.
        second: Its value in the second audit.
        pvalue: The p-value of Fisher's exact test, with Bonferroni's correction.
        significant: Whether `pvalue` is at most 0.01.
        model_margin: The largest difference that ratings by different releases' default models
            could cause. Only the difference beyond it is tested.
    """

    measure: str
    first: Share
    second: Share
    pvalue: float
    significant: bool
    model_margin: float


def compare(first: Audit, second: Audit) -> list[Difference]:
    """Test two audits for differences in refusal rates and guessable shares.

    Losses are not tested, since they grow with the size of the training corpus.

    Args:
        first: An audit.
        second: The audit to compare it with.

    Returns:
        One result for each policy name in both audits, then one for each `guessable` threshold.

    Raises:
        MissingExtraError: scipy is not installed.
    """
    with require_extra("full"):
        from scipy.stats import fisher_exact  # slow to import, and most audits compare nothing

    refused = {policy.name: policy.refused for policy in second.policies}
    pairs = {
        f"refused by {policy.name}": (policy.refused, refused[policy.name])
        for policy in first.policies
        if policy.name in refused
    }
    for guesses, share in first.guessable.items():
        pairs[f"guessed within {guesses:,}"] = share, second.guessable[guesses]
    margin = compute_model_margin(first.model_shares, second.model_shares)
    differences = []
    for measure, (first_share, second_share) in pairs.items():
        shift = np.clip(second_share.share - first_share.share, -margin, margin)
        table = [_to_contingency_row(first_share, shift), _to_contingency_row(second_share, 0)]
        pvalue = min(float(fisher_exact(np.array(table)).pvalue) * len(pairs), 1)
        is_significant = pvalue <= _SIGNIFICANCE_LEVEL
        differences.append(
            Difference(measure, first_share, second_share, pvalue, is_significant, margin)
        )
    return differences


def _to_contingency_row(share: Share, shift: float) -> list[int]:
    positive_count = round((share.share + shift) * share.accounts)
    return [positive_count, share.accounts - positive_count]
