"""The comparison of two collection periods, from their strength histograms."""

import math
from dataclasses import dataclass
from datetime import date
from statistics import NormalDist
from typing import Literal

from meter.collect.strengths import Strengths, compute_model_margin
from meter.policy.policy import Policy

type Verdict = Literal["better", "worse", "no_clear_change", "not_comparable"]

_Z_SCORE = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Period:
    """A period's summary, which is all that is stored once it has ended.

    Attributes:
        last_day: Its last day, in UTC.
        strengths: Its histogram.
        is_running: Whether it still counts accounts.
    """

    last_day: date
    strengths: Strengths
    is_running: bool = False


@dataclass(frozen=True)
class ShareChange:
    """A share of accounts in two periods.

    Attributes:
        earlier: The share in the earlier period.
        later: The share in the later period.
        low: The lower limit of the 95% confidence interval of `later - earlier`.
        high: The upper limit of that interval.
    """

    earlier: float
    later: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        """The direction of the interval, for a share that is better when lower."""
        if self.high < 0:
            return "better"
        return "worse" if self.low > 0 else "no_clear_change"


@dataclass(frozen=True)
class PeriodComparison:
    """The change between two periods, under a policy's two thresholds.

    Attributes:
        verdict: The direction of `refused`. "not_comparable" if it has none, and a difference of
            default models makes up most of its interval.
        refused: The accounts below either threshold.
        too_short: The accounts below `min_length`, which do not depend on a model.
        model_margin: The amount by which each limit of `refused` is widened, because another
            release's default model rated some accounts.
    """

    verdict: Verdict
    refused: ShareChange
    too_short: ShareChange
    model_margin: float


def compare_periods(earlier: Strengths, later: Strengths, policy: Policy) -> PeriodComparison:
    """Estimate the change in the share of accounts that a policy's thresholds refuse.

    The periods are treated as independent samples, which is conservative if they share accounts.

    Args:
        earlier: The earlier period's histogram.
        later: The later period's histogram.
        policy: Only its `min_length` and `min_guesses` are used.

    Returns:
        The changes, and a verdict.

    Raises:
        SettingError: A threshold is not a class edge.
        CorpusError: A histogram is empty.
    """

    def estimate_change(min_guesses: float, margin: float) -> ShareChange:
        # Agresti and Caffo's interval: one success and one failure are added to each sample.
        shares, centers, variance = [], [], 0.0
        for strengths in earlier, later:
            shares.append(strengths.refused_share(policy.min_length, min_guesses).total)
            sample_size = strengths.accounts + 2
            centers.append((shares[-1] * strengths.accounts + 1) / sample_size)
            variance += centers[-1] * (1 - centers[-1]) / sample_size
        center, radius = centers[1] - centers[0], _Z_SCORE * math.sqrt(variance) + margin
        return ShareChange(shares[0], shares[1], max(center - radius, -1), min(center + radius, 1))

    too_short = estimate_change(1, 0)
    uses_model = policy.min_guesses > 1
    margin = compute_model_margin(earlier.model_shares, later.model_shares) if uses_model else 0
    refused = estimate_change(policy.min_guesses, margin)
    is_model_dominant = margin > (refused.high - refused.low) / 4  # half of the radius
    is_comparable = refused.verdict != "no_clear_change" or not is_model_dominant
    return PeriodComparison(
        refused.verdict if is_comparable else "not_comparable", refused, too_short, margin
    )
