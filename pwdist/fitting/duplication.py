"""Estimation of duplicated rows, and of the minimum account count that they require."""

import warnings
from dataclasses import dataclass
from functools import lru_cache

from pwdist.count_anomalies import (
    find_common_factor,
    find_peaks,
    remove_common_factor,
    require_counts,
)
from pwdist.errors import PwdistWarning
from pwdist.fitting.multiplicity import (
    estimate_max_multiplicity,
    is_duplicated_rather_than_truncated,
)
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.spectrum import Counted, Spectrum

# Once duplication is established, a smaller peak is enough to propose a multiplicity.
_MIN_CANDIDATE_SHARE = 0.001

_FIT_CONSEQUENCE = (
    "Every figure counts rows as accounts, so rare passwords seem more popular than they are, and "
    "intervals are too narrow. For exact figures, give each account once."
)


@dataclass(frozen=True)
class Duplication:
    """What a corpus's counts show of duplicated rows.

    Attributes:
        factor: The estimated largest number of rows for one account. 1 if none was detected.
        evidence: What in the counts shows the duplication. Empty if none was detected.
        min_account_count: The least count at which a password may enter a model or a blocklist.
    """

    factor: int = 1
    evidence: str = ""
    min_account_count: int = MIN_ACCOUNT_COUNT

    def make_notes(self, consequence: str = _FIT_CONSEQUENCE) -> list[str]:
        """Describe the duplication for a report.

        Args:
            consequence: A sentence on its effect on the caller's result.

        Returns:
            One note, or none if `factor` is 1.
        """
        if self.factor == 1:
            return []
        return [
            f"The counts look multiplied by duplicated rows: {self.evidence}. The estimated "
            f"duplication factor is {self.factor:,}. {consequence}"
        ]

    def describe_min_count(self, output_name: str) -> str:
        """Describe the raised minimum account count, as a consequence for `make_notes`.

        Args:
            output_name: An output that holds plaintext passwords, such as "the model".

        Returns:
            One sentence.
        """
        return (
            f"The minimum account count for {output_name} is raised from {MIN_ACCOUNT_COUNT} to "
            f"{self.min_account_count:,}."
        )

    def warn(self, consequence: str) -> None:
        """Issue the note of `make_notes`, if there is one, as a `PwdistWarning`.

        Args:
            consequence: A sentence on the duplication's effect on the caller's result.
        """
        for note in self.make_notes(consequence):
            warnings.warn(note, PwdistWarning, stacklevel=3)


def estimate_duplication(corpus: Counted) -> Duplication:
    """Estimate the largest number of rows that one account has in a corpus.

    Args:
        corpus: A `Corpus` or a `Spectrum`, whole or a top-N list.

    Returns:
        The estimate. Its `factor` is 1 where the counts show no duplication.

    Raises:
        CorpusError: The numbers are not counts, but ids, row numbers or years.
    """
    return _estimate_for_spectrum(corpus.spectrum)


@lru_cache(maxsize=8)  # a fit, its advice and its report each call this
def _estimate_for_spectrum(spectrum: Spectrum) -> Duplication:
    factor, findings = find_common_factor(spectrum), []
    if factor > 1:
        findings.append(f"every count is a multiple of {factor:,}")
    reduced = remove_common_factor(spectrum)
    require_counts(reduced)
    if (count := _find_duplicated_count(reduced)) is not None:
        findings.append(
            f"{reduced.count_with_frequency(count):,} passwords occur {count * factor:,} "
            f"times, but only {reduced.count_with_frequency(count + 1):,} occur "
            f"{(count + 1) * factor:,} times"
        )
        peaks = find_peaks(reduced, min_share=_MIN_CANDIDATE_SHARE, assume_uncut=True)
        factor *= estimate_max_multiplicity(reduced, peaks)
    return Duplication(factor, ", and ".join(findings), MIN_ACCOUNT_COUNT * factor)


def _find_duplicated_count(spectrum: Spectrum) -> int | None:
    """Return the count of the highest peak that duplication has made, if there is one."""
    if len(peaks := find_peaks(spectrum)):
        return int(peaks[0])
    has_peak_at_two = spectrum.count_with_frequency(1) and len(
        find_peaks(spectrum, assume_uncut=True)
    )
    return 2 if has_peak_at_two and is_duplicated_rather_than_truncated(spectrum) else None
