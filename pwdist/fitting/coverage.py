"""Detection of top-N lists and exhausted keyspaces, which limit the size of a blocklist."""

import math

import numpy as np

from pwdist.count_anomalies import find_common_factor, remove_common_factor
from pwdist.fitting.duplication import estimate_duplication
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.spectrum import Spectrum

_MIN_PASSWORD_COUNT = 20
_MIN_TAIL_SLOPE = 0.3  # of log count against log rank
_MIN_KEYSPACE_SIZE = 500
_DEFAULT_GUESS_COUNT = 100


def is_top_list(spectrum: Spectrum) -> bool:
    """Detect a spectrum that was truncated to its most frequent passwords.

    A site with an exhausted keyspace, such as PINs, also lacks singletons, but its lowest counts
    decrease steeply.

    Args:
        spectrum: The corpus's spectrum.

    Returns:
        Whether the counts decrease steadily and end above 1.
    """
    if spectrum.distinct < _MIN_PASSWORD_COUNT or spectrum.count_with_frequency(1):
        return False
    if spectrum.frequencies[-1] <= estimate_duplication(spectrum).factor:
        return False  # the lowest count may be one account's rows
    ranks = np.round(spectrum.distinct * np.array([0.8, 0.9, 1]))
    earlier, late, last = spectrum.get_count_at_rank(ranks).tolist()
    is_steady = late - last <= 2 * (earlier - late) + 1
    return is_steady and _compute_tail_slope(spectrum) >= _MIN_TAIL_SLOPE


def compute_max_useful_blocklist_size(observed: EmpiricalCdf) -> int:
    """Find the size past which a longer blocklist does not help.

    If the corpus holds nearly the whole keyspace, as with PINs, a long blocklist concentrates users
    on the remaining passwords.

    Args:
        observed: The corpus's empirical CDF.

    Returns:
        The size that minimizes the loss in that case, and otherwise the distinct password count.
    """
    spectrum = observed.spectrum
    reduced = remove_common_factor(spectrum)
    singleton_count, doubleton_count = map(reduced.count_with_frequency, (1, 2))
    unseen_count = singleton_count**2 / (2 * doubleton_count + 2)  # Chao's estimator
    is_keyspace_exhausted = spectrum.distinct >= max(4 * unseen_count, _MIN_KEYSPACE_SIZE)
    # Partial duplication biases that estimate, and is detected only where many passwords are rare.
    is_partly_duplicated = estimate_duplication(spectrum).factor > find_common_factor(spectrum)
    if (
        not is_keyspace_exhausted
        or is_partly_duplicated
        or not observed.is_complete
        or is_top_list(spectrum)
    ):
        return spectrum.distinct
    sizes = observed.ranks[:-1]
    blocked = observed.get_cumulative_accounts(sizes)
    compromised = observed.get_cumulative_accounts(sizes + _DEFAULT_GUESS_COUNT) - blocked
    return int(sizes[np.argmin(compromised / (observed.accounts - blocked))])


def get_max_blocklist_size(observed: EmpiricalCdf) -> int:
    """Find the size of the longest blocklist that may be written.

    Args:
        observed: The corpus's empirical CDF.

    Returns:
        The maximum useful size, limited to the passwords that have the minimum account count.
    """
    min_count = estimate_duplication(observed.spectrum).min_account_count
    return min(
        compute_max_useful_blocklist_size(observed),
        int(observed.count_passwords_at_least(min_count)),
    )


def _compute_tail_slope(spectrum: Spectrum) -> float:
    """Return the decrease in log10(count) over the last decade of ranks."""
    earlier, last = spectrum.get_count_at_rank(
        [spectrum.distinct // 10, spectrum.distinct]
    ).tolist()
    return math.log10(earlier / last)
