import pickle

import numpy as np
import pytest

import pwdist
from pwdist import FitError, SettingError, Spectrum

TRUE_PARAMS = {
    "cdf-zipf": {"C": 0.02, "s": 0.27},
    "stretched-exponential": {"lambda": 0.014, "alpha": 0.32},
    "lognormal": {"mu": 12.5, "sigma": 5},
    "zipf-cutoff": {"lambda": 1e-6, "alpha": 0.7},
    "exponential": {"lambda": 1e-6},
    "lognormal-ff": {"mu": -17, "sigma": 3.9},
    "stretched-exponential-ff": {"lambda": 8, "alpha": 0.1},
    "zipf-cutoff-ff": {"lambda": 0.1, "alpha": 0.8},
    "exponential-ff": {"lambda": 0.3},
}
ZIPF = pwdist.simulate("cdf-zipf", TRUE_PARAMS["cdf-zipf"], 200_000, rng=0)


@pytest.mark.parametrize("law", TRUE_PARAMS)
@pytest.mark.parametrize("method", ["minimax", "golden", "likelihood"])
def test_known_parameters_are_recovered(law, method):
    corpus = pwdist.simulate(law, TRUE_PARAMS[law], 10**7, rng=0)
    assert pwdist.fit(corpus, law, method=method).params == pytest.approx(
        TRUE_PARAMS[law], rel=0.02
    )


@pytest.mark.parametrize("law", ["cdf-zipf", "stretched-exponential", "lognormal", "lognormal-ff"])
def test_generating_law_is_selected(law):
    assert pwdist.fit(pwdist.simulate(law, TRUE_PARAMS[law], 10**7, rng=0)).law == law


@pytest.mark.parametrize(
    ("law", "tolerance"),
    # This cdf-zipf reaches 1 within the observed ranks, where it is not differentiable.
    [("stretched-exponential", 0.002), ("lognormal-ff", 0.002), ("cdf-zipf", 0.011)],
)
def test_spline_approximates_other_laws(law, tolerance):
    distribution = pwdist.Distribution(law, TRUE_PARAMS[law], 10**7)
    fit, ranks = pwdist.fit(distribution.sample(rng=0), "spline"), np.geomspace(1, 1e5, 30)
    assert fit.ks < tolerance
    assert np.abs(fit.cdf(ranks) - distribution.cdf(ranks)).max() < tolerance


def test_spline_is_selected_when_no_parametric_law_fits():
    slopes = [0.2, 0.1, 0.1, 0.25, 0.25, 0.1, 0.1, 0.2, 0.3]
    params = {"z": -2.3} | {f"slope_{knot}": slope for knot, slope in enumerate(slopes)}
    corpus = pwdist.simulate("spline", params, 10**6, rng=0)
    fits = pwdist.fit_all(corpus)
    assert sorted(fit.law for fit in fits) == sorted(pwdist.LAWS)
    assert fits[0] == pwdist.fit(corpus)
    assert fits[0].law == "spline"


@pytest.mark.parametrize("law", pwdist.LAWS)
def test_ks_equals_maximum_gap_over_all_ranks(law):
    fit = pwdist.fit(ZIPF, law)
    empirical_cdf = np.repeat(ZIPF.frequencies, ZIPF.multiplicities).cumsum() / ZIPF.accounts
    gaps = np.abs(fit.sample_cdf(np.arange(1, ZIPF.distinct + 1)) - empirical_cdf)
    assert fit.ks == pytest.approx(gaps.max(), abs=2e-5)


def test_fit_of_1000_accounts_is_accurate_and_picklable():
    fit = pwdist.fit(ZIPF.subsample(1000, rng=0))
    assert fit.cdf(100) == pytest.approx(0.02 * 100**0.27, abs=0.03)
    assert pickle.loads(pickle.dumps(fit)) == fit


def test_law_with_mode_past_rank_one_is_not_selected():
    corpus = pwdist.simulate("lognormal", {"mu": 10, "sigma": 1.5}, 50_000, rng=0)
    assert not pwdist.fit(corpus, "lognormal").has_mode_at_first_rank
    assert pwdist.fit_all(corpus, ["lognormal", "exponential"])[0].law == "exponential"


def test_top_list_is_fitted_with_total_accounts():
    top = ZIPF.keep_top_passwords(500)
    fit = pwdist.fit(top, "cdf-zipf", total_accounts=ZIPF.accounts)
    assert fit.params == pytest.approx(TRUE_PARAMS["cdf-zipf"], rel=0.03)
    assert pwdist.fit(top, total_accounts=ZIPF.accounts).cdf(100) == pytest.approx(0.069, abs=0.003)
    with pytest.raises(SettingError, match="which the list itself holds"):
        pwdist.fit(top, total_accounts=100)


@pytest.mark.parametrize(
    ("spectrum", "cause"),
    [
        (Spectrum([], []), "too small.*100 accounts"),
        (Spectrum([5, 2, 1], [1, 9, 50]), "too small.*100 accounts"),
        (Spectrum([9, 1], [2, 5000]), "too small.*more than once"),
        (Spectrum([1], [5000]), "too flat.*every password occurs once"),
        (Spectrum([12, 10, 9], [50, 70, 60]), "too flat.*twice the average"),
    ],
)
def test_unfittable_corpus_raises_fit_error_with_the_cause(spectrum, cause):
    with pytest.raises(FitError, match=cause):
        pwdist.fit(spectrum)


@pytest.mark.parametrize("singleton_count", [0, 900])
def test_fit_runs_on_duplicated_rows_and_reports_them(singleton_count):
    fit = pwdist.fit(Spectrum([*ZIPF.frequencies * 2, 1], [*ZIPF.multiplicities, singleton_count]))
    assert fit.duplication.factor == 2


def test_top_list_requires_total_accounts():
    top = ZIPF.keep_top_passwords(500)
    with pytest.raises(FitError, match=f"top-N list.*--total-accounts, which is {top.accounts:,}"):
        pwdist.fit(top)
    assert pwdist.fit(top, "cdf-zipf", total_accounts=top.accounts).accounts == top.accounts


@pytest.mark.parametrize(("law", "method"), [("spline", "golden"), ("cdf-zipf", "newton")])
def test_unsupported_method_raises_setting_error(law, method):
    with pytest.raises(SettingError):
        pwdist.fit(ZIPF, law, method=method)
