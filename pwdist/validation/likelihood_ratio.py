"""The likelihood ratio test between two laws."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pwdist.errors import SettingError
from pwdist.fitting.checks import build_empirical_cdf
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.fits import fit_empirical_cdf
from pwdist.fitting.spectrum_likelihood import FrequencyClasses
from pwdist.spectrum import Counted
from pwdist.validation.monte_carlo import SIGNIFICANCE

type Statistic = Literal["spectrum", "paper"]


@dataclass(frozen=True)
class LRTResult:
    """The result of `lrt`.

    Attributes:
        first: The first law's name.
        second: The second law's name.
        log_ratio: The log likelihood ratio minus `charge`. A positive value favours `second`.
        pvalue: Vuong's two-sided p-value for both laws being equally close to the truth.
        charge: The BIC penalty for the extra parameters of `second`. Negative if it has fewer.
    """

    first: str
    second: str
    log_ratio: float
    pvalue: float
    charge: float

    @property
    def is_decided(self) -> bool:
        """Whether `pvalue` is at most `SIGNIFICANCE`."""
        return self.pvalue <= SIGNIFICANCE

    @property
    def favoured(self) -> str:
        """The name of the law that `log_ratio` favours, significantly or not."""
        return self.second if self.log_ratio > 0 else self.first


def lrt(
    corpus: Counted,
    first: str,
    second: str,
    *,
    statistic: Statistic = "spectrum",
    total_accounts: int | None = None,
) -> LRTResult:
    """Compare two laws by a likelihood ratio test.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        first: A name from `LAWS`.
        second: Another name from `LAWS`.
        statistic: "spectrum" refits each law by the likelihood of the frequency spectrum, with a
            BIC penalty. "paper" is the paper's Equation 11 at the KS fits, which treats each
            observed rank as the true rank.
        total_accounts: The site's account count, if the corpus is a top-N list.

    Returns:
        The log ratio and its p-value.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus cannot be fitted.
        SettingError: A law, `statistic` or `total_accounts` is invalid.
    """
    return run_likelihood_ratio_test(
        build_empirical_cdf(corpus, total_accounts), first, second, statistic
    )


def run_likelihood_ratio_test(
    observed: EmpiricalCdf, first: str, second: str, statistic: Statistic
) -> LRTResult:
    """Run `lrt` without checking the corpus.

    Args:
        observed: The corpus's empirical CDF.
        first: A name from `LAWS`.
        second: Another name from `LAWS`.
        statistic: As for `lrt`.

    Returns:
        The log ratio and its p-value.

    Raises:
        SettingError: A law or `statistic` is unknown.
    """
    if statistic == "spectrum":
        log_ratio, variance, penalty = _compute_spectrum_ratio(observed, first, second)
    elif statistic == "paper":
        log_ratio, variance, penalty = _compute_rank_ratio(observed, first, second)
    else:
        raise SettingError(f"statistic must be spectrum or paper, got {statistic!r}.")
    pvalue = math.erfc(abs(log_ratio - penalty) / math.sqrt(2 * variance)) if variance > 0 else 1.0
    return LRTResult(first, second, log_ratio - penalty, pvalue, penalty)


def _compute_spectrum_ratio(observed: EmpiricalCdf, *laws: str) -> tuple[float, float, float]:
    """Sum m ln(e2 / e1) - (e2 - e1) over the classes, where m, being Poisson, has variance m."""
    classes = FrequencyClasses(observed)
    fits = [fit_empirical_cdf(observed, law, "likelihood") for law in laws]
    first, second = (classes.compute_means(fit.compute_expected_spectra())[0] for fit in fits)
    terms = np.log(second / first)
    extra_parameter_count = len(fits[1].params) - len(fits[0].params)
    return (
        float(classes.counts @ terms - (second - first).sum()),
        float(classes.counts @ terms**2),
        extra_parameter_count * math.log(observed.spectrum.distinct) / 2,
    )


def _compute_rank_ratio(observed: EmpiricalCdf, *laws: str) -> tuple[float, float, float]:
    """Sum ln p2(r) - ln p1(r) over the observed ranks, a bin at a time."""
    bins, distinct = observed.bins, observed.spectrum.distinct
    first, second = (
        bins.compute_rates(fit_empirical_cdf(observed, law).cdf(bins.ends)) for law in laws
    )
    terms = np.log(second) - np.log(first)
    ranks = np.diff(np.minimum(bins.ends, distinct), prepend=0)
    total = float(ranks @ terms)
    return total, float(ranks @ (terms - total / distinct) ** 2), 0.0
