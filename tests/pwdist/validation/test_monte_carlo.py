import numpy as np
import pytest
from scipy import stats

import pwdist
from pwdist import Distribution, SettingError

STRETCHED = "stretched-exponential", {"lambda": 0.014, "alpha": 0.32}
SLOPES = 0.22, 0.16, 0.13, 0.15, 0.19, 0.21, 0.2, 0.2, 0.23, 0.3
SPLINE = "spline", {"z": -2.3} | {f"slope_{knot}": slope for knot, slope in enumerate(SLOPES)}
CORPUS = pwdist.simulate(*STRETCHED, 200_000, rng=0)


@pytest.mark.parametrize(
    "distribution",
    [
        Distribution(*STRETCHED, 2000),
        Distribution("cdf-zipf", {"C": 0.02, "s": 0.27}, 10**6),
        Distribution(*SPLINE, 10**5),
    ],
    ids=lambda distribution: distribution.law,
)
def test_pvalues_are_uniform_when_the_law_is_true(distribution):
    rng = np.random.default_rng(0)
    results = [
        pwdist.mca(distribution.sample(rng=rng), distribution.law, replicates=4, rng=rng)
        for _ in range(100)
    ]
    histogram = np.bincount([round(result.pvalue * 5) - 1 for result in results], minlength=5)
    assert stats.chisquare(histogram).pvalue > 0.01


def test_misspecified_law_is_rejected():
    result = pwdist.mca(CORPUS, "cdf-zipf", replicates=105)
    assert result.statistic == pwdist.fit(CORPUS, "cdf-zipf").ks
    assert result.null_distribution.shape == (105,)
    assert result.pvalue == 1 / 106


def test_every_replicate_is_refitted():
    result = pwdist.mca(CORPUS, STRETCHED[0], replicates=50)
    unfitted = [result.fit.distance_to(result.fit.sample(rng=seed)) for seed in range(50)]
    assert result.null_distribution.mean() < 0.7 * np.mean(unfitted)


def test_result_depends_on_seed_and_not_on_thread_count():
    single_threaded, multi_threaded, other_seed = (
        pwdist.mca(CORPUS, "cdf-zipf", replicates=35, rng=seed, threads=threads).null_distribution
        for seed, threads in [(7, 1), (7, 3), (8, 1)]
    )
    assert single_threaded.tolist() == multi_threaded.tolist() != other_seed.tolist()
    assert len(set(single_threaded)) == 35


def test_replicates_of_a_top_list_are_truncated():
    true_law_pvalue, false_law_pvalue = (
        pwdist.mca(
            CORPUS.keep_top_passwords(3000), law, replicates=49, total_accounts=CORPUS.accounts
        ).pvalue
        for law in (STRETCHED[0], "lognormal")
    )
    assert true_law_pvalue > false_law_pvalue == 1 / 50


@pytest.mark.parametrize("options", [{"replicates": 0}, {"replicates": 10**9}, {"threads": 0}])
def test_out_of_range_arguments_raise_setting_error(options):
    with pytest.raises(SettingError):
        pwdist.mca(CORPUS, "cdf-zipf", **options)
