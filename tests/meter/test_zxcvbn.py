import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from zxcvbn import time_estimates
from zxcvbn import zxcvbn as reference_zxcvbn

from meter import Meter, Policy
from meter.zxcvbn import zxcvbn

STRONG = "vK8#qz2Lw!9xTd"


def get_type_tree(value):
    return (
        {k: get_type_tree(v) for k, v in value.items()} if isinstance(value, dict) else type(value)
    )


def test_result_schema_matches_zxcvbn_without_password():
    expected = reference_zxcvbn("dragon1990", ["kim"])
    del expected["password"]
    actual = zxcvbn("dragon1990", ["kim"])
    assert get_type_tree(actual) == get_type_tree(expected)
    assert "dragon" not in str(actual)


@given(st.text(max_size=20) | st.sampled_from(["password", "Summer2024", "kq7vz", STRONG * 73]))
def test_values_match_meter_result_in_zxcvbn_format(password):
    actual, result = zxcvbn(password), Meter.default().check(password)
    assert actual["guesses_log10"] == result.guesses_log10
    assert actual["score"] == (result.score if result.acceptable else min(result.score, 2))
    assert actual["guesses"] == int(actual["guesses"])
    assert math.log10(int(actual["guesses"])) == pytest.approx(result.guesses_log10, abs=0.2)
    assert [(m["i"], m["j"] + 1) for m in actual["sequence"]] == [s[:2] for s in result.spans]
    for attack, seconds in actual["crack_times_seconds"].items():
        assert actual["crack_times_display"][attack] == time_estimates.display_time(seconds)


@pytest.mark.parametrize("password", ["dragon", "14.03.1987", "mnopqrstu", "6tgvbnju7", "q#Zx"])
def test_pattern_names_match_zxcvbn(password):
    names = {match["pattern"] for match in zxcvbn(password)["sequence"]}
    assert names == {match["pattern"] for match in reference_zxcvbn(password)["sequence"]}


def test_feedback_has_warning_and_suggestions():
    (reason,) = Meter.default().check("password").feedback
    assert zxcvbn("password")["feedback"] == {
        "warning": reason.message,
        "suggestions": [reason.advice],
    }
    assert zxcvbn(STRONG)["feedback"] == {"warning": "", "suggestions": []}


def test_user_inputs_accept_any_type_and_do_not_persist():
    assert zxcvbn("Velduzko83920174", [None, "Velduzko", 83920174])["score"] < 3
    assert zxcvbn("Velduzko83920174")["score"] == 4


def test_meter_argument_replaces_default_meter():
    meter = Meter.default(site_words=["xiomarq", "velduzko"])
    assert zxcvbn("xiomarqvelduzko", meter=meter)["score"] < zxcvbn("xiomarqvelduzko")["score"]


def test_large_numbers_format_without_exponent():
    actual = zxcvbn(STRONG + "Hj4&mmZ")
    assert actual["guesses_log10"] > 15
    assert all(str(part["guesses"]).isdigit() for part in [actual, *actual["sequence"]])
    assert not any("E" in str(seconds) for seconds in actual["crack_times_seconds"].values())


def test_exceeding_max_length_raises_value_error():
    assert zxcvbn(STRONG * 6)["score"] >= 3
    with pytest.raises(ValueError, match="exceeds max length of 72"):
        zxcvbn(STRONG * 6, max_length=72)


def test_refused_password_scores_below_three():
    assert Meter.default().check("xK9#mQ2").score >= 3
    assert zxcvbn("xK9#mQ2")["score"] == reference_zxcvbn("xK9#mQ2")["score"] == 2
    assert zxcvbn(STRONG, meter=Meter.default(policy=Policy(blocklist=[STRONG])))["score"] < 3
