"""The Monte Carlo goodness-of-fit test, which is the paper's Algorithm 1."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pwdist.fitting import fits
from pwdist.fitting.fits import Fit
from pwdist.spectrum import Counted, Floats, Seed
from pwdist.validation.replicates import run_replicates

SIGNIFICANCE = 0.01


@dataclass(frozen=True, eq=False)
class MCAResult:
    """The result of `mca`.

    Attributes:
        fit: The tested fit.
        statistic: The corpus's KS distance from `fit`.
        pvalue: The estimated probability of a larger distance if the law is true.
        null_distribution: The KS distance of each replicate from its own fit.
    """

    fit: Fit
    statistic: float
    pvalue: float
    null_distribution: Floats = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return JSON-serializable values, with `null_distribution` reduced to three quantiles."""
        low, median, high = np.quantile(self.null_distribution, [0, 0.5, 1]).tolist()
        return {
            "law": self.fit.law,
            "accounts": self.fit.accounts,
            "params": self.fit.params,
            "statistic": self.statistic,
            "pvalue": self.pvalue,
            "replicates": len(self.null_distribution),
            "null_distribution": {"min": low, "median": median, "max": high},
        }


def mca(
    corpus: Counted,
    law: str | None = None,
    *,
    replicates: int = 10_000,
    total_accounts: int | None = None,
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> MCAResult:
    """Test a law by refitting synthetic corpora drawn from its fit.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        law: A name from `LAWS`. By default, the law that `fit` selects.
        replicates: The number of synthetic corpora to draw and refit.
        total_accounts: The site's account count, if the corpus is a top-N list.
        rng: A seed or a random generator.
        threads: The worker thread count. It does not affect the result.
        progress: Show a progress bar on a terminal.

    Returns:
        The KS statistic, its null distribution and the p-value.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus cannot be fitted.
        SettingError: `law`, `replicates`, `total_accounts` or `threads` is invalid.
    """
    fit = fits.fit(corpus, law, total_accounts=total_accounts)
    return run_monte_carlo_test(fit, replicates, rng=rng, threads=threads, progress=progress)


def run_monte_carlo_test(
    fit: Fit, replicates: int, *, rng: Seed, threads: int | None, progress: bool
) -> MCAResult:
    """Run `mca` on an existing fit.

    Args:
        fit: A law fitted to the corpus.
        replicates: The number of synthetic corpora to draw and refit.
        rng: A seed or a random generator.
        threads: The worker thread count. It does not affect the result.
        progress: Show a progress bar on a terminal.

    Returns:
        The KS statistic, its null distribution and the p-value.

    Raises:
        SettingError: `replicates` or `threads` is out of range.
    """
    null_distribution = run_replicates(
        fit, replicates, rng=rng, threads=threads, progress=progress
    )[:, 0]
    return MCAResult(fit, fit.ks, compute_mean_pvalue(fit.ks, null_distribution), null_distribution)


def compute_mean_pvalue(distances: ArrayLike, null_distribution: Floats) -> float:
    """Compute the mean Monte Carlo p-value of KS distances.

    Args:
        distances: One or more distances D.
        null_distribution: The distances D' of J replicates.

    Returns:
        The mean over D of (1 + #{D' > D}) / (J + 1).
    """
    ranks = np.sort(null_distribution).searchsorted(np.asarray(distances, float), side="right")
    exceedance_counts = len(null_distribution) - ranks
    return float(np.mean((1 + exceedance_counts) / (len(null_distribution) + 1)))
