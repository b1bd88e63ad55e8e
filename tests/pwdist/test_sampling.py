"""The binned algorithms, compared with the paper's sampler and with sums over every rank."""

import numpy as np
import pytest
from scipy import stats

from pwdist import Distribution, SettingError, Spectrum, simulate
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.sampling import Sampler

# Each case has a closed-form inverse CDF, so that the oracle shares no code with the laws.
CASES = {
    "cdf-zipf": ({"C": 0.038, "s": 0.186}, lambda u: (u / 0.038) ** (1 / 0.186)),
    "stretched-exponential": ({"lambda": 0.02, "alpha": 0.4}, lambda u: (-np.log(u) / 0.02) ** 2.5),
    "exponential": ({"lambda": 0.001}, lambda u: -np.log(u) / 0.001),
}


def draw_reference_sample(inverse_cdf, accounts, rng):
    """The paper's Algorithm 3, an account at a time."""
    ranks = np.ceil(inverse_cdf(rng.random(accounts)))
    return Spectrum.from_counts(np.unique(ranks, return_counts=True)[1])


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("accounts", "draws"), [(30, 400), (2000, 200), (300_000, 30)])
def test_binned_sampler_matches_reference_sampler(name, accounts, draws):
    params, inverse_cdf = CASES[name]
    law, rng = Distribution(name, params, accounts), np.random.default_rng(0)
    sampler, expected = Sampler(law.cdf, accounts), law.compute_expected_spectra()

    def compute_statistics(drawn):
        assert drawn.accounts == accounts
        distance = EmpiricalCdf(drawn).compute_ks_distance(expected)
        return (
            drawn.distinct,
            drawn.count_with_frequency(1),
            drawn.count_with_frequency(2),
            drawn.frequencies[0],
            distance,
        )

    binned = np.array([compute_statistics(sampler.draw(rng)) for _ in range(draws)])
    reference = np.array(
        [
            compute_statistics(draw_reference_sample(inverse_cdf, accounts, rng))
            for _ in range(draws)
        ]
    )
    assert stats.ks_2samp(binned, reference, method="asymp").pvalue.min() > 0.001


@pytest.mark.parametrize("name", ["cdf-zipf", "stretched-exponential"])
def test_sample_cdf_equals_mean_of_reference_samples(name):
    params, inverse_cdf = CASES[name]
    law, rng = Distribution(name, params, 200_000), np.random.default_rng(0)
    ranks = np.geomspace(1, 100_000, 40).round()
    samples = [
        EmpiricalCdf(draw_reference_sample(inverse_cdf, law.accounts, rng)) for _ in range(40)
    ]
    mean = (
        np.mean([sample.get_cumulative_accounts(ranks) for sample in samples], axis=0)
        / law.accounts
    )
    assert np.abs(law.sample_cdf(ranks) - mean).max() < 0.0005
    assert np.abs(law.cdf(ranks) - mean).max() > 0.01


@pytest.mark.parametrize("observed_count", [1, 2, 5, 20])
def test_smoothed_count_equals_posterior_mean(observed_count):
    law = Distribution("stretched-exponential", CASES["stretched-exponential"][0], 100_000)
    rates = np.diff(law.cdf(np.arange(2_000_000))) * law.accounts
    posterior_mean = np.average(rates, weights=stats.poisson.pmf(observed_count, rates))
    assert law.smoothed_counts(observed_count) == pytest.approx(posterior_mean, rel=0.005)


@pytest.mark.parametrize("accounts", [100, 10**4, 10**9])
def test_smoothed_counts_increase_and_preserve_large_counts(accounts):
    law = Distribution("cdf-zipf", CASES["cdf-zipf"][0], accounts)
    assert (np.diff(law.smoothed_counts(np.arange(200))) > 0).all()
    assert law.smoothed_counts(10_000) == pytest.approx(10_000, abs=2)


def test_billion_account_sample_is_exact_and_deterministic():
    first, same_seed, other_seed = (
        simulate("cdf-zipf", CASES["cdf-zipf"][0], 10**9, rng=seed) for seed in (1, 1, 2)
    )
    assert first.accounts == 10**9
    assert first == same_seed != other_seed
    assert first.frequencies[0] == pytest.approx(0.038e9, rel=0.001)


@pytest.mark.parametrize("accounts", [0, -5, 2.5, 10**12, 10**20])
def test_invalid_account_count_raises_setting_error(accounts):
    with pytest.raises(SettingError, match=rf"in \[1, 100,000,000,000\], got {accounts}"):
        simulate("exponential", {"lambda": 0.1}, accounts)
