"""The Monte Carlo and likelihood ratio tests combined, with a textual verdict."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pwdist.errors import SettingError
from pwdist.fitting.duplication import Duplication
from pwdist.fitting.fits import Fit, fit_all, fit_empirical_cdf
from pwdist.spectrum import Counted, Seed
from pwdist.validation.likelihood_ratio import LRTResult, Statistic, run_likelihood_ratio_test
from pwdist.validation.monte_carlo import SIGNIFICANCE, MCAResult, run_monte_carlo_test

MIN_REPLICATES = 100  # with fewer, no p-value can fall under the threshold
_LARGE_CORPUS_ACCOUNTS = 100_000


@dataclass(frozen=True)
class Validation:
    """The result of `validate`.

    Attributes:
        mca: The Monte Carlo test.
        comparisons: The tested law, as `first`, against each other law.
        recommended: The fit of the law that best predicts held-out accounts.
    """

    mca: MCAResult
    comparisons: tuple[LRTResult, ...]
    recommended: Fit

    @property
    def rejected(self) -> bool:
        """Whether the Monte Carlo p-value is at most `SIGNIFICANCE`."""
        return self.mca.pvalue <= SIGNIFICANCE

    @property
    def duplication(self) -> Duplication:
        """The corpus's duplicated rows."""
        return self.recommended.duplication

    @property
    def verdict(self) -> str:
        """The conclusions in plain words, one paragraph per line."""
        notes = self.duplication.make_notes(
            "Both tests assume independent accounts, so the copies alone can reject a true law."
        )
        return "\n".join(
            [
                *notes,
                self._describe_misfit(),
                self._describe_likelihood_ratios(),
                self._describe_recommendation(),
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict and both tests as JSON-serializable values."""
        return {
            "verdict": self.verdict,
            "rejected": self.rejected,
            "recommended": self.recommended.law,
            "duplication": asdict(self.duplication),
            "mca": self.mca.to_dict(),
            "lrt": [asdict(result) for result in self.comparisons],
        }

    def _describe_misfit(self) -> str:
        fit, null_distribution = self.mca.fit, self.mca.null_distribution
        pvalue = f"p {'=' if null_distribution.max() > fit.ks else '<='} {self.mca.pvalue:.2g}"
        misfit = (
            f"It misplaces at most {fit.ks:.3%} of accounts ({fit.ks * fit.accounts:,.0f} of "
            f"{fit.accounts:,}), where chance alone would misplace about "
            f"{np.median(null_distribution):.3%}."
        )
        if not self.rejected:
            return (
                f"The corpus is consistent with {fit.law} ({pvalue}). {misfit} "
                "That does not prove the law: several can pass on one corpus."
            )
        assessment = (
            "That is too small to matter in practice."
            if fit.ks < 0.005
            else "That is close enough for rough estimates only."
            if fit.ks < 0.05
            else "That is too large to rely on."
        )
        if fit.accounts >= _LARGE_CORPUS_ACCOUNTS:
            assessment += (
                " On a corpus this large the test detects almost any misfit, so judge by size."
            )
        rejection = f"The Monte Carlo test rejects {fit.law} as the exact law ({pvalue})."
        return f"{rejection} {misfit} {assessment}"

    def _describe_likelihood_ratios(self) -> str:
        law = self.mca.fit.law
        alternatives = sorted(self.comparisons, key=lambda result: -result.log_ratio)
        if better_laws := [
            test.second for test in alternatives if test.is_decided and test.log_ratio > 0
        ]:
            return f"The likelihood ratio favours {better_laws[0]} over {law}."
        if tied_laws := [test.second for test in alternatives if not test.is_decided]:
            return f"The likelihood ratio can't tell {law} from {', '.join(tied_laws)}."
        return f"The likelihood ratio favours {law} over every other law."

    def _describe_recommendation(self) -> str:
        choice = self.recommended
        return (
            f"Use {choice.law}: it fits within {choice.ks:.3%}, and no law predicts held-out "
            f"accounts clearly better (within {choice.held_out_ks:.3%})."
        )


def validate(
    corpus: Counted,
    law: str | None = None,
    *,
    replicates: int = 1000,
    statistic: Statistic = "spectrum",
    total_accounts: int | None = None,
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Validation:
    """Run the Monte Carlo test on a law, and compare it with every other law.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        law: A name from `LAWS`. By default, the law that `fit` selects.
        replicates: The number of synthetic corpora to draw and refit, at least 100.
        statistic: As for `lrt`.
        total_accounts: The site's account count, if the corpus is a top-N list.
        rng: A seed or a random generator.
        threads: The worker thread count. It does not affect the result.
        progress: Show a progress bar on a terminal.

    Returns:
        Both tests' results and the recommended law.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus cannot be fitted.
        SettingError: An argument is invalid.
    """
    if replicates < MIN_REPLICATES:
        raise SettingError(
            f"replicates must be at least {MIN_REPLICATES} for a verdict, got {replicates}."
        )
    fits = fit_all(corpus, total_accounts=total_accounts)
    observed = fits[0].observed
    tested = fits[0] if law is None else fit_empirical_cdf(observed, law)
    alternatives = [fit.law for fit in fits if fit.law != tested.law]
    comparisons = tuple(
        run_likelihood_ratio_test(observed, tested.law, alternative, statistic)
        for alternative in alternatives
    )
    result = run_monte_carlo_test(tested, replicates, rng=rng, threads=threads, progress=progress)
    return Validation(result, comparisons, fits[0])
