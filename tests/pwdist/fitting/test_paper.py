"""Results on the public spectra, compared with those of Hou and Wang."""

from functools import cache

import pytest

import pwdist

SITES = ("yahoo", "rockyou", "000webhost")

# The minimum KS distance that an independent implementation found on each site.
OPTIMA = {
    "cdf-zipf": (0.0402, 0.0445, 0.0041),
    "stretched-exponential": (0.0233, 0.0244, 0.0087),
    "lognormal": (0.0057, 0.0057, 0.0193),
    "exponential": (0.281, 0.283, 0.115),
    "zipf-cutoff": (0.0378, 0.0411, 0.0042),
    "exponential-ff": (0.275, 0.279, 0.111),
    "lognormal-ff": (0.0129, 0.0134, 0.0138),
    "zipf-cutoff-ff": (0.243, 0.245, 0.098),
    "stretched-exponential-ff": (0.0104, 0.0105, 0.0153),
}


@pytest.fixture(scope="module")
def load_spectrum(data_directory):
    return cache(
        lambda site: pwdist.read_corpus(data_directory / "spectra" / f"{site}.txt").spectrum
    )


@pytest.mark.parametrize("method", ["golden", "minimax"])
@pytest.mark.parametrize(
    ("site", "law", "params", "ks"),
    [
        ("yahoo", "cdf-zipf", {"C": 0.033148, "s": 0.180907}, 0.040775),
        ("rockyou", "cdf-zipf", {"C": 0.038208, "s": 0.185939}, 0.045357),
        ("yahoo", "stretched-exponential", {"lambda": 0.020419, "alpha": 0.238575}, 0.023873),
        ("rockyou", "stretched-exponential", {"lambda": 0.022520, "alpha": 0.253404}, 0.024906),
    ],
)
def test_fits_match_published_parameters(load_spectrum, site, law, params, ks, method):
    fit = pwdist.fit(load_spectrum(site), law, method=method)
    assert fit.params == pytest.approx(params, rel=0.02)
    assert fit.ks == pytest.approx(ks, abs=0.0015)


@pytest.mark.parametrize("method", ["golden", "minimax"])
@pytest.mark.parametrize("law", OPTIMA)
def test_every_law_reaches_reference_optimum(load_spectrum, law, method):
    distances = [pwdist.fit(load_spectrum(site), law, method=method).ks for site in SITES]
    assert distances == pytest.approx(OPTIMA[law], abs=0.0005)


@pytest.mark.parametrize("site", SITES)
def test_spline_is_selected_and_predicts_from_a_subsample(load_spectrum, site):
    full_spectrum = load_spectrum(site)
    fit = pwdist.fit(full_spectrum)
    assert fit.law == "spline"
    assert fit.ks < 0.001
    for seed in range(5):
        subsample = full_spectrum.subsample(full_spectrum.accounts // 10, rng=seed)
        assert pwdist.fit(subsample, "spline").distance_to(full_spectrum) < 0.005


@pytest.mark.parametrize("site", SITES)
def test_mca_rejects_cdf_zipf_and_lrt_prefers_the_stretched_exponential(load_spectrum, site):
    assert pwdist.mca(load_spectrum(site), "cdf-zipf", replicates=19).pvalue == 1 / 20
    result = pwdist.lrt(load_spectrum(site), "cdf-zipf", "stretched-exponential")
    assert result.log_ratio > 0
    assert result.pvalue < 0.01


def test_point_deviations_match_table_iv(load_spectrum):
    result = pwdist.sensitivity(load_spectrum("rockyou"), sizes=[], replicates=1)
    deviations = [point.deviation for point in result.points[:5]]
    assert deviations == pytest.approx([-0.7616, -0.5321, -0.2990, -0.2828, -0.2591], abs=0.01)


def test_spline_converges_when_first_slope_is_at_its_upper_bound(load_spectrum):
    samples = [load_spectrum("000webhost").subsample(3_000_000, rng=seed) for seed in range(40)]
    assert max(pwdist.fit(sample, "spline").ks for sample in samples) < 0.001
