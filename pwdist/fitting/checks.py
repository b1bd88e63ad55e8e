"""Preconditions for fitting a law to a corpus."""

from pwdist.count_anomalies import require_counts
from pwdist.errors import FitError, SettingError
from pwdist.fitting.coverage import is_top_list
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.spectrum import MAX_ACCOUNTS, Counted, Spectrum

MIN_ACCOUNTS = 100
_MIN_REPEATED_PASSWORDS = 5


def build_empirical_cdf(corpus: Counted, total_accounts: int | None = None) -> EmpiricalCdf:
    """Check that a corpus can be fitted, and build its empirical CDF.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        total_accounts: The site's account count, if the corpus is a top-N list.

    Returns:
        The empirical CDF.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus is too small or too flat, or is a top-N list without a total.
        SettingError: `total_accounts` is out of range.
    """
    spectrum = corpus.spectrum
    require_counts(spectrum)
    if cause := get_unfittable_reason(spectrum):
        raise FitError(cause)
    require_total(spectrum, total_accounts)
    return EmpiricalCdf(spectrum, total_accounts and int(total_accounts))


def require_total(spectrum: Spectrum, total_accounts: int | None) -> None:
    """Check `total_accounts` against a spectrum.

    Args:
        spectrum: The corpus's spectrum.
        total_accounts: The site's account count, if the corpus is a top-N list.

    Raises:
        SettingError: `total_accounts` is below the spectrum's accounts or above `MAX_ACCOUNTS`.
        FitError: The spectrum is a top-N list and `total_accounts` is None.
    """
    if total_accounts is not None and not spectrum.accounts <= total_accounts <= MAX_ACCOUNTS:
        raise SettingError(
            f"The total accounts must be from {spectrum.accounts:,}, which the list itself "
            f"holds, to {MAX_ACCOUNTS:,}, got total_accounts={total_accounts}."
        )
    if total_accounts is None and is_top_list(spectrum):
        raise FitError(
            f"No password occurs fewer than {spectrum.frequencies[-1]:,} times, so this looks like "
            "a top-N list. Give the site's size with --total-accounts, which is "
            f"{spectrum.accounts:,} if nothing was cut."
        )


def get_unfittable_reason(spectrum: Spectrum) -> str | None:
    """Check whether a spectrum is too small or too flat to fit.

    Args:
        spectrum: The corpus's spectrum.

    Returns:
        The error message, or None if a law can be fitted.
    """
    if spectrum.accounts < MIN_ACCOUNTS:
        return (
            f"The corpus is too small to fit: a law needs at least {MIN_ACCOUNTS} accounts, "
            f"and it has {spectrum.accounts}."
        )
    max_count, repeated_count = (
        spectrum.frequencies[0],
        spectrum.distinct - spectrum.count_with_frequency(1),
    )
    if not repeated_count:
        return (
            "The corpus is too flat to fit: every password occurs once. A deduplicated or ranked "
            "list, or one of salted hashes, has lost the counts that a law is fitted to."
        )
    if repeated_count < _MIN_REPEATED_PASSWORDS:
        return (
            f"The corpus is too small to fit: a law needs at least {_MIN_REPEATED_PASSWORDS} "
            f"passwords that occur more than once, and it has {repeated_count}."
        )
    if max_count < 2 * spectrum.accounts / spectrum.distinct:
        return (
            f"The corpus is too flat to fit: its most popular password occurs {max_count:,} times, "
            "less than twice the average."
        )
    return None
