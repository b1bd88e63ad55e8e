import numpy as np
import pytest

import pwdist
from pwdist import Distribution, FitError, SettingError, Spectrum
from pwdist.guessing.bounds import compare_fit_with_bounds
from pwdist.report.advice_tables import build_bounds_table

GUESSES = np.unique(np.geomspace(1, 1e12, 300).round())
ZIPF = Distribution("cdf-zipf", {"C": 0.02, "s": 0.27}, 1_000_000)
CORPUS = ZIPF.sample(rng=0)


def is_within_bounds(bounds, shares):
    return ((bounds.lower(GUESSES) <= shares) & (shares <= bounds.upper(GUESSES))).all()


@pytest.mark.parametrize(
    "distribution",
    [
        Distribution("cdf-zipf", {"C": 0.02, "s": 0.27}, 300),
        Distribution("stretched-exponential", {"lambda": 0.0225, "alpha": 0.2534}, 10**7),
        Distribution("lognormal", {"mu": 11, "sigma": 4.5}, 20_000),
        Distribution("exponential", {"lambda": 1e-3}, 5000),
    ],
    ids=lambda distribution: distribution.law,
)
def test_bounds_contain_true_cdf_at_every_guess_count(distribution):
    for seed in range(3):
        assert is_within_bounds(
            pwdist.bounds(distribution.sample(rng=seed), rng=seed + 1), distribution.cdf(GUESSES)
        )


@pytest.mark.parametrize("key_count", [1, 2000, 10**6])
def test_bounds_contain_uniform_distribution(key_count):
    counts = np.unique(np.random.default_rng(0).integers(key_count, size=5000), return_counts=True)[
        1
    ]
    assert is_within_bounds(
        pwdist.bounds(Spectrum.from_counts(counts)), np.minimum(GUESSES / key_count, 1)
    )


def test_top_list_bounds_have_99_percent_coverage():
    """Many trials are affordable, because a top-N list needs no linear program."""
    distribution = Distribution(ZIPF.law, ZIPF.params, 30_000)
    top_lists = [distribution.sample(rng=seed).keep_top_passwords(200) for seed in range(200)]
    bounds = [pwdist.bounds(top, total_accounts=30_000, rng=n) for n, top in enumerate(top_lists)]
    assert np.mean([is_within_bounds(bound, distribution.cdf(GUESSES)) for bound in bounds]) >= 0.99
    assert bounds[0].upper(10) < 2 * bounds[0].lower(10)


def test_linear_programs_tighten_bounds_at_large_guess_counts():
    bounds = pwdist.bounds(CORPUS)
    assert bounds.upper(CORPUS.distinct) < 0.9
    assert bounds.lower(10**8) > 1.2 * (1 - CORPUS.count_with_frequency(1) / CORPUS.accounts)


def test_yahoo_bounds_differ_by_under_one_percent_up_to_10000_guesses(data_directory):
    bounds = pwdist.bounds(pwdist.read_corpus(data_directory / "spectra/yahoo.txt"))
    guesses = np.arange(1, 10_001)
    assert (bounds.upper(guesses) - bounds.lower(guesses)).max() < 0.01


def test_misspecified_law_is_reported_outside_the_bounds():
    true_law_rows, false_law_rows = (
        compare_fit_with_bounds(pwdist.fit(CORPUS, law)) for law in ("cdf-zipf", "exponential")
    )
    assert {bound.law_is for bound in true_law_rows} == {"within"}
    assert false_law_rows[0].law_is == "below"
    assert "leaves them" in build_bounds_table("exponential", false_law_rows).note


def test_infeasible_spectrum_falls_back_to_binomial_bounds():
    doubled = Spectrum(2 * CORPUS.frequencies, CORPUS.multiplicities)
    bounds = pwdist.bounds(doubled, total_accounts=doubled.accounts)
    assert bounds.lower(10) < ZIPF.cdf(10) < bounds.upper(10)


def test_invalid_arguments_raise_errors():
    with pytest.raises(FitError, match="--total-accounts"):
        pwdist.bounds(CORPUS.keep_top_passwords(1000))
    for options in {"confidence": 99}, {"total_accounts": 5}:
        with pytest.raises(SettingError):
            pwdist.bounds(CORPUS, **options)
    with pytest.raises(SettingError):
        pwdist.bounds(Spectrum([3], [1])).upper(-1)
