"""The minimum share of duplicated rows that is detected, by corpus size and multiplicity."""

from collections.abc import Iterator

import numpy as np

import pwdist
from benchmarks.harness import Row, get_data_path
from pwdist import Spectrum

_SIZES = {"corpora/phpbb.txt": (300, 1000, 10_000, 100_000), "spectra/rockyou.txt": (1_000_000,)}
_PERCENTAGES = (1, 1.5, 2, 3, 5, 7, 10, 15, 20, 25, 30, 40, 50, 70, 100)
_TRIAL_COUNT = 20


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Yield the minimum percentage that every trial detects. `large` is unused."""
    rng = np.random.default_rng(0)
    for name, sizes in _SIZES.items():
        spectrum = pwdist.read_corpus(get_data_path(name), keep_passwords=False).spectrum
        for size in sizes:
            samples = [spectrum.subsample(size, rng=rng) for _ in range(_TRIAL_COUNT)]
            for multiplicity in 2, 3, 5:
                min_percentage = next(
                    percentage
                    for percentage in _PERCENTAGES
                    if all(_is_detected(s, multiplicity, percentage / 100, rng) for s in samples)
                )
                yield Row(f"{size:,} accounts, rows {multiplicity} times", min_percentage, "%")


def _is_detected(
    sample: Spectrum, multiplicity: int, share: float, rng: np.random.Generator
) -> bool:
    counts, copied, password_counts = sample.thin_accounts(share, rng)
    duplicated = Spectrum(counts + (multiplicity - 1) * copied, password_counts)
    return pwdist.estimate_duplication(duplicated).factor >= multiplicity
