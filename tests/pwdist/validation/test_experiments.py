import numpy as np
import pytest
from scipy.special import erfinv

import pwdist
from pwdist import Distribution
from pwdist.validation.experiments import compute_noise_bound


@pytest.fixture(scope="module")
def result():
    corpus = pwdist.simulate("stretched-exponential", {"lambda": 0.014, "alpha": 0.3}, 10**6, rng=0)
    return pwdist.sensitivity(corpus, sizes=[3000, 100_000], replicates=20)


def test_misspecified_law_is_accepted_only_on_a_small_sample(result):
    assert [trial.accounts for trial in result.sizes] == [3000, 100_000, 10**6]
    assert [trial.pvalue > 0.05 for trial in result.sizes] == [True, False, False]


def test_null_distances_decrease_with_size_and_satisfy_theorem_1(result):
    assert (np.diff([trial.null_max for trial in result.sizes]) < 0).all()
    assert all(trial.null_max < trial.bound for trial in result.sizes)


def test_larger_deviations_have_smaller_pvalues(result):
    for trials in result.absolute[:5], result.relative[-6:]:
        assert trials[0].ks < trials[2].ks < trials[-1].ks
        assert trials[0].pvalue > 0.1 > trials[-1].pvalue
    assert result.relative[-1].ks == pytest.approx(result.sizes[-1].ks, rel=0.001)


def test_noise_bound_matches_equation_21():
    c, s, n = 0.038, 0.186, 3e7
    head = (10 / (n * c * s)) ** (-1 / (1 - s))
    bound = 2 * np.sqrt(2 * c * head**s / n) * erfinv(1 - 0.01 / head)
    law = Distribution("cdf-zipf", {"C": c, "s": s}, int(n))
    assert compute_noise_bound(law) == pytest.approx(bound, rel=0.005)


def test_unfittable_requested_size_raises_fit_error():
    corpus = pwdist.simulate("cdf-zipf", {"C": 0.02, "s": 0.27}, 10_000, rng=0)
    with pytest.raises(pwdist.FitError, match=r"subsample of 50 accounts.*too small"):
        pwdist.sensitivity(corpus, sizes=[50])


def test_top_list_raises_fit_error():
    with pytest.raises(pwdist.FitError, match="need a whole corpus"):
        pwdist.sensitivity(pwdist.read_corpus([9000 // rank for rank in range(1, 300)]))
