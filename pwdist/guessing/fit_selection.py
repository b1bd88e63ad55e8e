"""Selection of the fit for advice, including corpora with too few repeats for `fit`."""

import math

import numpy as np

from pwdist.errors import require_extra
from pwdist.fitting.checks import MIN_ACCOUNTS, get_unfittable_reason
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.fits import Fit, build_fit, fit
from pwdist.laws import find_law
from pwdist.spectrum import Counted, Spectrum

with require_extra("full"):
    from scipy.optimize import brentq

_DEFAULT_LAW, _DEFAULT_SHAPE = "stretched-exponential", 0.3
_MIN_DISTINCT_SHARE = 0.9


def select_advice_fit(
    source: Counted | Fit, law: str | None = None, total_accounts: int | None = None
) -> Fit:
    """Fit a corpus, with a default shape if it has too few repeated passwords.

    Args:
        source: A corpus, or a fit to return unchanged.
        law: A name from `LAWS`. By default, the law that `fit` selects.
        total_accounts: The site's account count, if the corpus is a top-N list.

    Returns:
        The fit.

    Raises:
        PwdistError: As for `fit`.
    """
    if isinstance(source, Fit):
        return source
    spectrum = source.spectrum
    if law is None and total_accounts is None and _has_few_repeats(spectrum):
        return _fit_with_default_shape(EmpiricalCdf(spectrum))
    return fit(spectrum, law, total_accounts=total_accounts)


def fit_default_law(spectrum: Spectrum) -> Fit:
    """Fit the spline, or the default shape, without law selection.

    Args:
        spectrum: The corpus's spectrum. One with no repeated password is given a single repeat.

    Returns:
        The fit.

    Raises:
        PwdistError: As for `fit`.
    """
    if spectrum.distinct == spectrum.accounts >= MIN_ACCOUNTS:
        spectrum = Spectrum([2, 1], [1, spectrum.accounts - 2])
    return select_advice_fit(spectrum, None if _has_few_repeats(spectrum) else "spline")


def _has_few_repeats(spectrum: Spectrum) -> bool:
    """Return False for no repeats at all, which may indicate a deduplicated list."""
    is_mostly_distinct = (
        _MIN_DISTINCT_SHARE * spectrum.accounts <= spectrum.distinct < spectrum.accounts
    )
    return (
        is_mostly_distinct
        and spectrum.accounts >= MIN_ACCOUNTS
        and get_unfittable_reason(spectrum) is not None
    )


def _fit_with_default_shape(observed: EmpiricalCdf) -> Fit:
    """Fit only the spread, because a few repeats do not identify the shape parameter."""
    law = find_law(_DEFAULT_LAW, 0)

    def compute_excess_distinct(spread: float) -> float:
        expected = observed.compute_expected_spectra(law, np.array([[spread, _DEFAULT_SHAPE]]))
        return float(expected.multiplicities.sum()) - observed.spectrum.distinct

    return build_fit(
        observed, law, np.array([brentq(compute_excess_distinct, 0, math.log(1e9)), _DEFAULT_SHAPE])
    )
