import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pwdist import LAWS, SettingError
from pwdist.laws import evaluate_law_cdf, find_law

RANKS = np.geomspace(1, 1e30, 200)


@pytest.mark.parametrize(
    ("name", "params", "reference"),
    [
        ("exponential", {"lambda": 1e-4}, stats.expon(scale=1e4)),
        ("lognormal", {"mu": 13, "sigma": 5}, stats.lognorm(5, scale=np.exp(13))),
        ("zipf-cutoff", {"lambda": 1e-6, "alpha": 0.8}, stats.gamma(0.2, scale=1e6)),
        ("stretched-exponential", {"lambda": 0.1, "alpha": 0.25}, stats.weibull_min(0.25, 0, 1e4)),
        ("cdf-zipf", {"C": 0.01, "s": 0.25}, stats.powerlaw(0.25, scale=1e8)),
        ("spline", {"z": -2, "slope_0": 0.2, "slope_1": 0.2}, stats.lognorm(5, scale=np.exp(10))),
    ],
)
def test_rank_law_matches_scipy_cdf(name, params, reference):
    assert evaluate_law_cdf(name, params, RANKS) == pytest.approx(reference.cdf(RANKS))


@pytest.mark.parametrize(
    ("name", "params", "frequencies"),
    [
        ("exponential-ff", {"lambda": 0.5}, stats.expon(scale=2)),
        ("lognormal-ff", {"mu": -1, "sigma": 1.2}, stats.lognorm(1.2, scale=np.exp(-1))),
        ("zipf-cutoff-ff", {"lambda": 0.25, "alpha": 0.6}, stats.gamma(0.4, scale=4)),
        ("stretched-exponential-ff", {"lambda": 2, "alpha": 0.5}, stats.weibull_min(0.5, 0, 0.25)),
    ],
)
def test_frequency_law_matches_cumulative_scipy_quantiles(name, params, frequencies):
    accounts = 100_000
    passwords = accounts / frequencies.mean()
    ranks = np.arange(1, int(passwords))
    shares = frequencies.isf((ranks - 0.5) / passwords).cumsum() / accounts
    assert np.abs(evaluate_law_cdf(name, params, ranks, accounts=accounts) - shares).max() < 2e-4


@pytest.mark.parametrize("name", LAWS)
@given(fractions=st.lists(st.floats(0, 1), min_size=9, max_size=9))
def test_every_search_point_gives_a_valid_cdf(name, fractions):
    law = find_law(name, 8)
    point = [
        low + fraction * (high - low)
        for (low, high), fraction in zip(law.box, fractions, strict=False)
    ]
    shares = evaluate_law_cdf(
        name, law.to_params(np.array(point)), np.append(0, RANKS), accounts=10**6
    )
    assert shares[0] == 0
    assert (np.diff(shares) >= -1e-12).all()
    assert shares[-1] <= 1


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("zipf", {}, "Choose from: .*cdf-zipf"),
        ("cdf-zipf", {"C": 0.1}, "takes the parameters C, s"),
        ("cdf-zipf", {"C": 0.1, "s": np.nan}, "s of cdf-zipf must be in .*got nan"),
        ("zipf-cutoff", {"lambda": 0.1, "alpha": 1}, "alpha of zipf-cutoff must be in .*got 1"),
        ("exponential-ff", {"lambda": 1}, "needs the number of accounts"),
    ],
)
def test_invalid_parameters_are_named_in_the_error(name, params, message):
    with pytest.raises(SettingError, match=message):
        evaluate_law_cdf(name, params, 1)
