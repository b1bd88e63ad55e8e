"""With the same model, WebAssembly in Node.js and the native kernel give the same results."""

import random
import time
import unicodedata

import pytest

from meter.browser import transliterator
from meter.evaluation.tables import read_table
from meter.scoring import transliteration

NAMES = ["Jürgen Søby", "Зоя Михайлова", "Νίκος", "Nguyễn", "さくら", "O'Brien", "İlkay", "محمد"]
SPELLINGS = ["juergen", "soeby", "zoya", "mihailova", "nikos", "nguyen", "sakura", "obrien"]
WORDS = ["password", "P@ssw0rd", "Zorblat", "qwerty", "1987", "27.8.94", "i love my dog", "k7#Qv"]
ODD_TEXTS = [
    *"\0 #1é\u0301ﬁ™ｶﾞﾟｐ①ﷺжß각\ud800\U0001d400\U00020000👍🏽🇩🇪\u200d\ufe0f\u20e3\U000e0067",
    *("👨‍👩‍👧", "1️⃣", "ｐａｓｓｗｏｒｄ", "비밀번호", "\ufb2c"),
]


def generate_text(rng, texts, max_count):
    return "".join(rng.choices(texts, k=rng.randint(0, max_count)))


def widen_text(text):
    return text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)})


def list_codes(results):
    return {reason["code"] for result in results for reason in result["feedback"]}


@pytest.fixture
def bundle_transliteration(monkeypatch):
    """Restrict Python's transliteration to the characters of the bundle's table."""
    first_bytes = transliterator._tabulate_spellings()[0, :: transliterator._SPELLING_SIZE]
    characters = {chr(code) for code, byte in enumerate(first_bytes) if byte < 0x80}
    assert characters.issuperset("".join(NAMES))
    monkeypatch.setattr(
        transliteration,
        "transliterate_name",
        lambda name: transliterator.transliterate_name(name) if characters.issuperset(name) else [],
    )


def test_benchmark_sets(create_compact_meter, assert_equal_results, data_directory):
    paths = sorted(data_directory.glob("benchmark/*.tsv"))
    passwords = {text: None for path in paths for text in read_table(path).passwords}
    assert len(passwords) > 10_000
    assert_equal_results(create_compact_meter(), [(password, {}) for password in passwords])


@pytest.mark.usefixtures("bundle_transliteration")
def test_generated_strings(create_compact_meter, assert_equal_results):
    rng, requests = random.Random(0), []
    for _ in range(4000):
        password = generate_text(
            rng, rng.choice([ODD_TEXTS, [*WORDS, *SPELLINGS] * 2 + ODD_TEXTS]), 5
        )
        old_passwords = [None, None, "", password, password[1:], widen_text(password), "k7#Qv"]
        inputs = rng.choices([*NAMES, *WORDS, "", "a\0é"], k=rng.choice([0, 1, 3, 20]))
        requests.append(
            (password, {"userInputs": inputs, "oldPassword": rng.choice(old_passwords)})
        )
    results = assert_equal_results(create_compact_meter(site_words=["Zorblat"]), requests)
    assert {"site_word", "user_input", "leet", "date", "too_short"} <= list_codes(results)
    assert any(result["acceptable"] for result in results)


@pytest.mark.usefixtures("bundle_transliteration")
def test_longest_inputs(create_compact_meter, assert_equal_results):
    passwords = [(unit * 1024)[:1024] for unit in [*ODD_TEXTS, *WORDS]]
    rng = random.Random(0)
    passwords.append("".join(map(chr, rng.choices(range(32, 127), k=1024))))
    passwords.append(unicodedata.normalize("NFD", "ᾂ" * 1024))
    requests = [(password, {}) for password in passwords]
    requests += [(text, {"oldPassword": text[1:]}) for text in passwords[-11:-1]]
    requests += [(text, {"userInputs": [text] * 64}) for text in ("ж" * 1024, "\ufb2c" * 1024)]
    requests.append(("ﷺ" * 1024, {"userInputs": ["щ" * 1024] * 64}))
    results = assert_equal_results(create_compact_meter(), requests)
    assert not any("error" in result for result in results)


@pytest.mark.parametrize(
    "policy",
    [
        {"max_length": 10},
        {"max_bytes": 14, "min_length": 1, "attack_rates": [1, 2, 3, 4]},
        {"max_length": 9, "max_bytes": 20, "min_guesses": 10, "min_cracked_share": 0.6},
    ],
)
def test_policy_limits(create_compact_meter, assert_equal_results, policy):
    rng, units = random.Random(0), ["k7", "Q", "é", "e\u0301", "\u0958", "각", "👍", "\u1100\u1161"]
    requests = [(generate_text(rng, units, 12), {"locale": "pl"}) for _ in range(500)]
    results = assert_equal_results(create_compact_meter(policy=policy), requests, ["pl"])
    assert "too_long" in list_codes(results)
    assert any(result["acceptable"] for result in results)


def test_input_limits(create_compact_meter, assert_equal_results):
    secret, names = "k7#Qv" * 205, [f"name{number}" for number in range(65)]
    expected_errors = [
        ((secret, {}), "password_too_long"),
        (("e\u0301" * 1025, {}), "password_too_long"),
        ((secret * 1000, {}), "password_too_long"),
        (("👍" * 1024, {}), None),
        (("a", {"userInputs": [secret]}), "user_input_too_long"),
        (("a", {"oldPassword": secret}), "user_input_too_long"),
        (("a", {"userInputs": names}), "too_many_user_inputs"),
        (("a", {"userInputs": names[:64], "oldPassword": "b"}), "too_many_user_inputs"),
        (("a", {"userInputs": names[:64], "oldPassword": names[5]}), None),
        ((None, {}), "not_text"),
        (("a", {"userInputs": "kim"}), "not_text"),
        (("a", {"userInputs": [1]}), "not_text"),
        (("a", {"oldPassword": 1}), "not_text"),
    ]
    requests, codes = zip(*expected_errors, strict=True)
    results = assert_equal_results(create_compact_meter(), requests)
    assert tuple(result.get("error") for result in results) == codes
    assert "k7#Qv" not in str(results)


def test_invalid_options_are_refused(default_meter, check_in_node):
    requests = [("a", options) for options in ({"user_inputs": []}, ["kim"], "de", {"locale": 1})]
    results = check_in_node(default_meter.build_bundle(), [*requests, ("a",), ("a", None)])
    assert [result.get("error") for result in results] == ["invalid_request"] * 4 + [None] * 2


def test_likely_years_follow_the_date_of_use(default_meter, check_in_node):
    bundle, later_year = default_meter.build_bundle(), time.gmtime().tm_year + 30
    [today], [later] = (
        check_in_node(bundle, [(f"Lighthouse{later_year}", {})], *arguments)
        for arguments in ([], [str(later_year)])
    )
    assert later["guesses_log10"] < today["guesses_log10"]
