import numpy as np
import pytest
from scipy import stats

import pwdist

TRUE_PARAMS = {
    "cdf-zipf": {"C": 0.02, "s": 0.27},
    "stretched-exponential": {"lambda": 0.014, "alpha": 0.32},
    "lognormal": {"mu": 12.5, "sigma": 5},
    "lognormal-ff": {"mu": -17, "sigma": 3.9},
    "exponential": {"lambda": 1e-5},  # its top ranks have nearly equal probabilities
}
CORPUS = pwdist.simulate("lognormal", TRUE_PARAMS["lognormal"], 50_000, rng=0)


@pytest.mark.parametrize("law", TRUE_PARAMS)
def test_generating_law_is_favoured_over_every_other(law):
    corpus = pwdist.simulate(law, TRUE_PARAMS[law], 10**7, rng=0)
    for alternative in set(pwdist.LAWS) - {law}:
        result = pwdist.lrt(corpus, alternative, law)
        assert (result.favoured, result.pvalue < 0.01) == (law, True), alternative


def test_spline_is_penalized_for_extra_parameters():
    result = pwdist.lrt(CORPUS, "lognormal", "spline")
    assert result.log_ratio < 0 < result.log_ratio + result.charge


def test_swapping_laws_negates_the_log_ratio():
    forward, reverse = (
        pwdist.lrt(CORPUS, "spline", "cdf-zipf"),
        pwdist.lrt(CORPUS, "cdf-zipf", "spline"),
    )
    assert (forward.log_ratio, forward.pvalue) == pytest.approx(
        (-reverse.log_ratio, reverse.pvalue)
    )
    same = pwdist.lrt(CORPUS, "lognormal", "lognormal")
    assert (same.log_ratio, same.pvalue) == (0, 1)


def test_paper_statistic_matches_equation_11_and_vuongs_test():
    corpus, laws = CORPUS.subsample(2000, rng=0), ("cdf-zipf", "lognormal")
    first, second = (
        np.diff(pwdist.fit(corpus, law).cdf(range(corpus.distinct + 1))) for law in laws
    )
    terms = np.log(second / first)
    result = pwdist.lrt(corpus, *laws, statistic="paper")
    assert result.log_ratio == pytest.approx(terms.sum(), rel=0.001)
    score = abs(terms.sum()) / (terms.std() * np.sqrt(len(terms)))
    assert result.pvalue > 0
    assert stats.norm.isf(result.pvalue / 2) == pytest.approx(score, rel=0.01)
