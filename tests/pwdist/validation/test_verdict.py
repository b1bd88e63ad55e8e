import pytest

import pwdist
from pwdist import SettingError

STRETCHED = "stretched-exponential", {"lambda": 0.014, "alpha": 0.32}


CORPUS = pwdist.simulate(*STRETCHED, 200_000, rng=0)


@pytest.mark.parametrize(
    ("law", "rejected", "expected_text"),
    [
        (None, False, "consistent with stretched-exponential"),
        ("cdf-zipf", True, "favours stretched-exponential over cdf-zipf"),
        ("exponential", True, "too large to rely on"),
    ],
)
def test_verdict_reports_ks_distance_and_recommended_law(law, rejected, expected_text):
    result = pwdist.validate(pwdist.simulate(*STRETCHED, 10**6, rng=1), law, replicates=100)
    assert result.rejected == rejected
    assert expected_text in result.verdict
    assert f"{result.mca.statistic:.3%} of accounts" in result.verdict
    assert "Use stretched-exponential" in result.verdict


@pytest.mark.parametrize(
    ("alternatives", "expected_text"),
    [
        ([("spline", 9, 0.2), ("lognormal", 5, 0.001)], "favours lognormal over cdf-zipf"),
        ([("spline", -5, 0.001), ("lognormal", -9, 0.2)], "can't tell cdf-zipf from lognormal."),
        ([("spline", -5, 0.001), ("lognormal", -9, 0.001)], "cdf-zipf over every other law"),
    ],
)
def test_verdict_considers_every_alternative_law(alternatives, expected_text):
    test = pwdist.mca(CORPUS, "cdf-zipf", replicates=10)
    comparisons = [
        pwdist.LRTResult("cdf-zipf", *alternative, charge=0) for alternative in alternatives
    ]
    assert expected_text in pwdist.Validation(test, comparisons, pwdist.fit(CORPUS)).verdict


def test_validate_requires_at_least_100_replicates():
    with pytest.raises(SettingError, match="at least 100"):
        pwdist.validate(CORPUS, replicates=50)
