"""The observed and fitted CDFs as arrays and as CSV."""

import os
from collections.abc import Sequence

import numpy as np

from pwdist.files import open_private_output
from pwdist.fitting.fits import Fit
from pwdist.spectrum import Floats


def compute_observed_curve(fit: Fit) -> tuple[Floats, Floats]:
    """Sample the empirical CDF of a fit's corpus at log-spaced ranks.

    Args:
        fit: A law fitted to the corpus.

    Returns:
        The ranks, and the cumulative share of accounts at each.
    """
    observed = fit.observed
    # The last vertices are those of the rare counts, where the curvature is greatest.
    ranks = np.union1d(np.geomspace(1, observed.ranks[-1], 300).round(), observed.ranks[1:][-20:])
    return ranks, observed.get_cumulative_accounts(ranks) / fit.accounts


def write_curves(fits: Sequence[Fit], path: str | os.PathLike[str]) -> None:
    """Write a CSV of the empirical CDF and of each fit's `sample_cdf` and `cdf`.

    Args:
        fits: Fits to one corpus.
        path: The output file, which is replaced atomically.

    Raises:
        OSError: `path` cannot be written.
    """
    ranks, shares = compute_observed_curve(fits[0])
    columns = {"rank": ranks, "observed": shares}
    for fit in fits:
        columns |= {f"{fit.law} sample": fit.sample_cdf(ranks), f"{fit.law} law": fit.cdf(ranks)}
    with open_private_output(path) as file:
        table = np.column_stack(list(columns.values()))
        np.savetxt(file, table, "%.13g", ",", header=",".join(columns), comments="")
