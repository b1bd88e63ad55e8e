import json
import time
from pathlib import Path

import pytest

from meter import Meter

# Synthetic and model-labelled, based on bugs reported in other meters.
CASES = Path(__file__).parents[1] / "fixtures/cases.jsonl"


@pytest.mark.parametrize(
    "case", [*map(json.loads, CASES.read_text("utf-8").splitlines())], ids=lambda case: case["kind"]
)
@pytest.mark.parametrize("model", ["default_meter", "site_meter"])
def test_cases_score_in_range(request, model, case):
    result = request.getfixturevalue(model).check(case["password"], case["user_inputs"])
    assert case["min_score"] <= result.score <= case["max_score"]


@pytest.mark.parametrize("name", ["verdicts.jsonl", "variant-verdicts.jsonl"])
def test_at_most_two_labelled_verdicts_differ(default_meter, name):
    verdicts = map(json.loads, CASES.with_name(name).read_text("utf-8").splitlines())
    mismatches = [
        verdict
        for verdict in verdicts
        if default_meter.check(verdict["password"], verdict["user_inputs"]).acceptable
        != verdict["acceptable"]
    ]
    assert len(mismatches) <= 2
    assert not any(verdict["acceptable"] for verdict in mismatches)


@pytest.mark.parametrize(
    ("password", "code"),
    [
        ("football", "common_password"),
        ("Lighthouse42", "word"),
        ("krankenhaus1", "word"),
        ("библиотека1", "word"),
        ("ghbdtn2019", "year"),
        ("Michelle1990", "year"),
        ("Hollow Knight 77", "famous"),
        ("krzysztof77", "name"),
        ("zhangwei88", "name"),
        ("27.08.1994", "date"),
        ("19940827", "date"),
        ("xsw2CDE#vfr4", "keyboard"),
        ("yxcvbnm,.-", "keyboard"),
        ("qsdfghjklmù", "keyboard"),
        ("фывапролджэ", "keyboard"),
        ("hijklmnopq", "sequence"),
        ("zxvtrpnl", "sequence"),
        ("абвгдежзи", "sequence"),
        ("tulip-tulip-tulip", "repeat"),
        ("dragon9nogard", "repeat"),
        ("marchaprilmay", "series"),
        ("etalocohc7", "reversed"),
        ("ch0c0l4t3!", "leet"),
        ("basketbzall", "edited"),
        ("basketbll", "edited"),
        ("c-h-o-c-o-l-a-t-e", "disguise"),
        ("ssuunnsshhiinnee", "disguise"),
        ("w1a2l3r4u5s6", "disguise"),
        ("kdfjkjdkfjdk", "few_keys"),
        ("October 22nd, 1991", "date"),
        ("03-Feb-1979", "date"),
        ("1992年11月8日", "date"),
        ("[sunshine12]", "disguise"),
        ("xX_hunter_Xx", "disguise"),
        ("Dd4Ee5Ff6Gg7", "sequence"),
        ("sun\u200bshine12", "disguise"),
        ("sunshiiiiine1", "edited"),
        ("Sunsh\u0456n\u0435123!", "leet"),
        ("Tiger@2026#", "year"),
        ("aoeuidhtns", "keyboard"),
        ('!"£$%^&*()', "keyboard"),
        ("fünfvierdreizwei", "series"),
        ("三四五六七八九十", "series"),
    ],
)
def test_weak_password_is_rejected_with_expected_feedback_code(default_meter, password, code):
    result = default_meter.check(password)
    assert not result.acceptable
    assert code in [reason.code for reason in result.feedback]


@pytest.mark.parametrize(
    "password",
    [
        "Brenvik1991", "kivnerb!", "0lthu1n-Br3nv1k", "brenvikolthuin", "obrenvik22",
        "Xq7!vvR2#pLm8", "Xq7!vZR2#pLm9", "Xq7!vvR#pLm9", "Xq7!vvR2k#pLm9", "Xq7!vv2R#pLm9",
        "Xqe!vvR2#pLm9", "Xq3!vtR2%pLm9",
    ],
)  # fmt: skip
def test_user_inputs_match_as_substrings_and_with_edits(default_meter, password):
    result = default_meter.check(password, ["olthuin.brenvik@example.org", "Xq7!vvR2#pLm9"])
    assert result.score <= 1
    assert "user_input" in [reason.code for reason in result.feedback]
    assert default_meter.check(password).guesses_log10 > result.guesses_log10 + 2


@pytest.mark.parametrize(
    "password",
    ["Zorblat2031!", "z0rbl4t#12", "talbroz123", "ZorblatQuenix", "zorbat1234", "12Zorplat!"],
)
def test_site_words_apply_without_corpus_to_one_meter_only(default_meter, password):
    result = Meter.default(site_words=["Zorblat Quenix"]).check(password)
    assert not result.acceptable
    assert result.feedback[0].code == "site_word"
    assert Meter.default().check(password) == default_meter.check(password) != result


def test_user_inputs_never_increase_guesses(site_meter):
    for password in [f"{word}{word[::-1][:3]}7" for word in site_meter.popular(300)]:
        assert (
            site_meter.check(password, [password[:3]]).guesses_log10
            <= site_meter.check(password).guesses_log10
        )


def test_year_cost_is_relative_to_current_year(default_meter, monkeypatch):
    year = time.gmtime().tm_year
    current_guesses = default_meter.check(f"Harbour{year}!").guesses_log10
    assert default_meter.check(f"Harbour{year + 60}!").guesses_log10 > current_guesses
    future_time = time.struct_time((year + 60, *time.gmtime()[1:]))
    monkeypatch.setattr(time, "gmtime", lambda *_: future_time)
    assert Meter.default().check(f"Harbour{year + 60}!").guesses_log10 == pytest.approx(
        current_guesses, abs=0.05
    )
