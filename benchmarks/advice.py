"""The accuracy of the advice on held-out accounts, and the width and coverage of the bounds."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy.special import gammainc

import pwdist
from benchmarks.harness import Row, get_data_path, measure_min_seconds
from pwdist.advice import Loss
from pwdist.guessing.curve import GuessingCurve
from pwdist.guessing.fit_selection import select_advice_fit

_SAMPLE_SIZES, _SEED_COUNT = (800, 5000, 30_000), 20
_MYSPACE_HELD_OUT_COUNT = 11_545
_BLOCKLIST_SIZES, _GUESS_COUNTS = (0, 100, 1000), (10, 100)
_LAWS = {
    "cdf-zipf": {"C": 0.02, "s": 0.27},
    "stretched-exponential": {"lambda": 0.0225, "alpha": 0.2534},
    "lognormal": {"mu": 11, "sigma": 4.5},
    "exponential": {"lambda": 1e-3},
}


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Simulate 250 corpora per law and size instead of 25.

    Yields:
        One row for each measurement.
    """
    for name, accounts in product(("phpbb", "myspace"), _SAMPLE_SIZES):
        yield from _measure_prediction_accuracy(name, accounts)
    yield from _measure_prediction_accuracy(
        "phpbb", _SAMPLE_SIZES[-1], held_out_count=_MYSPACE_HELD_OUT_COUNT
    )

    yahoo = pwdist.read_corpus(get_data_path("spectra/yahoo.txt"))
    yield Row("Bounds on Yahoo", measure_min_seconds(partial(pwdist.bounds, yahoo)), "s")
    bounds, guesses = pwdist.bounds(yahoo), np.arange(1, 10_001)
    gap = 100 * (bounds.upper(guesses) - bounds.lower(guesses)).max()
    yield Row("Widest gap between the 99% bounds on Yahoo, up to 10,000 guesses", gap, "points")
    is_covered = [
        _is_within_bounds(pwdist.Distribution(law, params, accounts), seed)
        for law, params in _LAWS.items()
        for accounts in (1000, 100_000, 10**7)
        for seed in range(250 if large else 25)
    ]
    yield Row(
        f"Corpora of {len(is_covered):,} whose 99% bounds hold throughout", sum(is_covered), ""
    )


def _measure_prediction_accuracy(
    name: str, accounts: int, held_out_count: int | None = None
) -> Iterator[Row]:
    """Advise on samples of `accounts`, and test on `held_out_count` others (default: all)."""
    corpus, trials = pwdist.read_corpus(get_data_path(f"corpora/{name}.txt")), []
    held_out_count = held_out_count or corpus.accounts - accounts
    for seed in range(_SEED_COUNT):
        sample, held_out = corpus.split(accounts / corpus.accounts, rng=seed)
        trials += _evaluate_predictions(sample, held_out.subsample(held_out_count, rng=seed), seed)
    advice_accuracy, law_accuracy = 100 * np.mean(trials, axis=0)
    label = (
        f"{len(trials)} promises from {accounts:,} {name} accounts, tested on {held_out_count:,}"
    )
    yield Row(f"{label}: those that hold", advice_accuracy, "%")
    yield Row(f"{label}: losses to hindsight that the law foresees", law_accuracy, "%")


def _evaluate_predictions(
    sample: pwdist.Corpus, held_out: pwdist.Corpus, seed: int
) -> Iterator[tuple[bool, bool]]:
    """Block the top passwords of `sample`, and attack `held_out` in its optimal order.

    For each predicted loss, yield whether it is accurate, and whether the fitted law estimates the
    number of cracked accounts within 30%.
    """
    try:
        fit = select_advice_fit(sample)
    except pwdist.FitError:
        return  # no password repeats, so there is no prediction
    curve = GuessingCurve(fit)
    # Ties are broken at random. Byte order would favor digits.
    order = np.lexsort((np.random.default_rng(seed).random(sample.distinct), -sample.counts))
    for loss in pwdist.advise(fit, guesses=_GUESS_COUNTS, blocklists=_BLOCKLIST_SIZES).losses:
        blocked_rows = sample.passwords.rows[order[: loss.blocklist]]
        remaining_counts = held_out.counts[~np.isin(held_out.passwords.rows, blocked_rows)]
        cracked_count = remaining_counts[: loss.guesses].sum()
        expected = _estimate_optimal_attack(curve, loss, held_out.accounts / sample.accounts)
        yield (
            _is_prediction_accurate(loss, cracked_count / remaining_counts.sum()),
            abs(expected / cracked_count - 1) <= 0.3,
        )


def _estimate_optimal_attack(curve: GuessingCurve, loss: Loss, scale: float) -> float:
    """Return the sum of the largest counts that the law expects at `scale` times the accounts.

    For each k, a guess cracks a k-th account if its password has at least k accounts.
    """
    rates = scale * curve.rates
    counts = np.arange(1, 2 * rates[0] + 50)[:, np.newaxis]
    password_counts = gammainc(counts, rates) @ curve.count_allowed_passwords(loss.blocklist)
    return np.minimum(password_counts, loss.guesses).sum()


def _is_prediction_accurate(loss: Loss, measured_share: float) -> bool:
    return abs(loss.share / measured_share - 1) <= 0.3 or loss.low <= measured_share <= loss.high


def _is_within_bounds(distribution: pwdist.Distribution, seed: int) -> bool:
    bounds = pwdist.bounds(distribution.sample(rng=seed), rng=seed + 1)
    guesses = np.unique(np.geomspace(1, 1e12, 500).round())
    shares = distribution.cdf(guesses)
    return bool(((bounds.lower(guesses) <= shares) & (shares <= bounds.upper(guesses))).all())
