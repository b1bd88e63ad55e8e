"""Fitting, sampling and validation, compared with the paper's algorithms and `powerlaw`."""

import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import powerlaw

import pwdist
from benchmarks.harness import (
    PWDIST_EXECUTABLE,
    Row,
    get_data_path,
    measure_min_seconds,
    measure_process,
)
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.minimizers import minimize_golden_section
from pwdist.laws import find_law
from pwdist.spectrum import Floats, Spectrum
from tests.pwdist.test_sampling import draw_reference_sample

_ZIPF_PARAMETERS = {"C": 0.038208, "s": 0.185939}
_STRETCHED_LAW = "stretched-exponential"
_REFERENCE_NAME = "the paper's algorithm in numpy"


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Add the spline's MCA, and corpora of 10^8 and 10^10 accounts.

    Yields:
        One row for each measurement.
    """
    names = "spectra/yahoo.txt", "spectra/rockyou.txt", "corpora/phpbb.txt"
    yahoo, rockyou, phpbb = (pwdist.read_corpus(get_data_path(name)).spectrum for name in names)
    yield from _compare_with_reference(phpbb, large)
    yield from _compare_with_powerlaw(phpbb)

    for law in "cdf-zipf", _STRETCHED_LAW:
        seconds = measure_min_seconds(partial(pwdist.fit, rockyou, law, method="golden"))
        yield Row(f"Fit {law} to RockYou by golden section", seconds, "s")
    for law in "cdf-zipf", "spline":
        yield Row(
            f"Fit {law} to RockYou", measure_min_seconds(partial(pwdist.fit, rockyou, law)), "s"
        )
    yield Row(
        "Fit and rank all ten laws on Yahoo",
        measure_min_seconds(lambda: pwdist.fit_all(yahoo)),
        "s",
    )
    for law in ("cdf-zipf", "spline") if large else ("cdf-zipf",):
        seconds = measure_min_seconds(partial(pwdist.mca, rockyou, law), repeat_count=1)
        yield Row(f"MCA of {law} on RockYou, 10,000 refitted replicates", seconds, "s")

    for exponent in (6, 9, 10) if large else (6, 9):
        yield from _measure_at_size(exponent)
    yield from _measure_commands()


def _sample_reference_zipf(c: float, s: float, accounts: int) -> Spectrum:
    return draw_reference_sample(lambda u: (u / c) ** (1 / s), accounts, np.random.default_rng(0))


def _fit_reference_zipf(spectrum: Spectrum) -> None:
    """Algorithm 4: every step of the search draws a whole corpus."""
    observed, law = EmpiricalCdf(spectrum), find_law("cdf-zipf", 0)

    def compute_distance(point: Floats) -> float:
        simulated = EmpiricalCdf(
            _sample_reference_zipf(*law.to_params(point).values(), spectrum.accounts)
        )
        ranks = np.append(observed.ranks, simulated.ranks)
        return np.abs(
            observed.get_cumulative_accounts(ranks) - simulated.get_cumulative_accounts(ranks)
        ).max()

    with np.errstate(over="ignore"):
        minimize_golden_section(compute_distance, law.box)


def _compare_with_reference(phpbb: Spectrum, large: bool) -> Iterator[Row]:
    for accounts in (10**4, 10**7, 10**8) if large else (10**4, 10**7):
        own_seconds = measure_min_seconds(
            partial(pwdist.simulate, "cdf-zipf", _ZIPF_PARAMETERS, accounts)
        )
        peer_seconds = measure_min_seconds(
            partial(_sample_reference_zipf, *_ZIPF_PARAMETERS.values(), accounts), repeat_count=2
        )
        yield Row(
            f"Draw a corpus of {accounts:,} accounts",
            own_seconds,
            "s",
            _REFERENCE_NAME,
            peer_seconds,
        )
    peer_seconds = measure_min_seconds(lambda: _fit_reference_zipf(phpbb), repeat_count=1)
    for method in "golden", "minimax":
        own_seconds = measure_min_seconds(partial(pwdist.fit, phpbb, "cdf-zipf", method=method))
        yield Row(
            f"Fit cdf-zipf to phpBB ({method})", own_seconds, "s", _REFERENCE_NAME, peer_seconds
        )


def _compare_with_powerlaw(spectrum: Spectrum) -> Iterator[Row]:
    """Both start from a count for each password. `powerlaw` models the counts, not the ranks."""
    counts = np.repeat(spectrum.frequencies, spectrum.multiplicities)

    def fit_with_pwdist() -> None:
        pwdist.lrt(Spectrum.from_counts(counts), "cdf-zipf", _STRETCHED_LAW)

    def fit_with_powerlaw() -> None:
        with warnings.catch_warnings(action="ignore"):
            fit = powerlaw.Fit(counts, discrete=True, xmin=1, verbose=0)
            fit.distribution_compare("power_law", "stretched_exponential")

    label = "Fit two laws to phpBB's counts and compare their likelihoods"
    yield Row(
        label,
        measure_min_seconds(fit_with_pwdist),
        "s",
        "powerlaw",
        measure_min_seconds(fit_with_powerlaw, repeat_count=1),
    )


def _measure_peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def _measure_at_size(exponent: int) -> Iterator[Row]:
    corpus = pwdist.simulate(
        _STRETCHED_LAW, {"lambda": 0.0225, "alpha": 0.2534}, 10**exponent, rng=0
    )
    jobs = {
        "Fit all ten laws": partial(pwdist.fit_all, corpus),
        "MCA, 100 replicates": partial(pwdist.mca, corpus, _STRETCHED_LAW, replicates=100),
    }
    for label, job in jobs.items():
        yield Row(f"{label}, 10^{exponent} accounts", measure_min_seconds(job, repeat_count=2), "s")
        yield Row(
            f"{label}, 10^{exponent} accounts: memory allocated", _measure_peak_megabytes(job), "MB"
        )


def _measure_commands() -> Iterator[Row]:
    rockyou = get_data_path("spectra/rockyou.txt")
    with tempfile.TemporaryDirectory() as directory:
        commands = {
            "`pwdist fit` on phpBB": ["fit", get_data_path("corpora/phpbb.txt")],
            "`pwdist fit` on RockYou": ["fit", rockyou],
            "`pwdist fit --report` on RockYou": [
                "fit",
                rockyou,
                "--report",
                Path(directory, "r.html"),
            ],
            "`pwdist advise` on RockYou": ["advise", rockyou],
            "`pwdist validate` on RockYou": ["validate", rockyou],
            "`pwdist sensitivity` on RockYou": ["sensitivity", rockyou],
            "`pwdist simulate`, 10^9 accounts": ["simulate", "-n", 10**9],
            "`pwdist simulate`, a list of 10^7": ["simulate", "-n", 10**7, "--format", "list"],
        }
        for label, arguments in commands.items():
            usage = measure_process(PWDIST_EXECUTABLE, *arguments)
            yield Row(label, usage.seconds, "s")
            if label == "`pwdist fit` on RockYou":
                yield Row(f"{label}: peak memory", usage.megabytes, "MB")
