import pickle
import random
from unicodedata import normalize

import pytest

from meter import InputError, Meter, Policy
from meter.policy.context_words import ContextWords, WordIndex
from meter.scoring.feedback_keys import NO_KEY
from meter.web.validator import PasswordValidator
from meter.wording.catalogue import list_shipped_languages
from pwdist import SettingError

STRONG = "wq8zk3vn#xhd6p"


@pytest.mark.parametrize(
    ("suffix", "max_length"),
    [
        ("abcdef", None),
        ("abcdefg", 20),
        ("жщф", None),
        ("жщфa", 17),
        ("🦊é", None),
        ("🦊🦊", 15),
        ("\ud800\ud800a", 16),
        ("e\u0301e\u0301e\u0301", 16),  # 20 bytes in NFC, but 23 as typed
        ("\u0958\u0958", 16),  # 20 bytes as typed, but 26 in NFC
    ],
)
def test_max_bytes_counts_the_typed_and_the_nfc_form(default_meter, suffix, max_length):
    meter, password = default_meter.with_policy({"max_bytes": 20}), STRONG + suffix
    result, results = meter.check(password), meter.check_many([password], feedback_keys=True)
    assert result.acceptable == results.acceptable[0] == (max_length is None)
    if max_length is not None:
        (reason,) = result.feedback
        assert reason.code == "too_long"
        assert reason.params == {"max_length": max_length, "max_bytes": 20}
        assert reason.message == f"It has more than {max_length} characters."
        assert results.feedback_keys[0] == NO_KEY
        for language in list_shipped_languages():
            assert str(max_length) in meter.check(password, locale=language).feedback[0].message


def test_the_stricter_length_limit_is_reported_once(default_meter):
    meter = default_meter.with_policy({"max_bytes": 20, "max_length": 17})
    for suffix, expected in ("abcdefgh", 17), ("🦊🦊🦊🦊", 15):
        assert [x.params["max_length"] for x in meter.check(STRONG + suffix).feedback] == [expected]


def test_byte_and_breach_settings_round_trip_through_toml_and_pickle(tmp_path):
    (path := tmp_path / "policy.toml").write_text(
        'max_bytes = 20\nmin_breach_count = 5\nrange_api = "http://127.0.0.1/range"\n'
        "range_api_required = true"
    )
    meter = pickle.loads(pickle.dumps(Meter.default(policy=path)))
    assert meter.policy == Policy(
        max_bytes=20,
        min_breach_count=5,
        range_api="http://127.0.0.1/range",
        range_api_required=True,
    )
    assert PasswordValidator(meter).check_login(STRONG) == []  # a login never asks the range API
    assert [refusal.code for refusal in PasswordValidator(meter).check_login(STRONG + "🦊🦊")] == [
        "too_long"
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"max_bytes": 7},
        {"max_bytes": "72"},
        {"max_bytes": True},
        {"min_breach_count": 0},
        {"min_breach_count": "5"},
        {"min_breach_count": 5},
        {"range_api_required": True},
        {"range_api_required": "false", "range_api": "http://127.0.0.1/range"},
    ],
)
def test_invalid_setting_raises_setting_error(default_meter, settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        default_meter.with_policy(settings)


@pytest.mark.parametrize("old_form", ["NFC", "NFD", "NFKC", "NFKD"])
@pytest.mark.parametrize("new_form", ["NFC", "NFD", "NFKC", "NFKD"])
@pytest.mark.parametrize("password", ["kx´7q´w9´zt´p4´", "น้ำคำ7ทำลำ4จำรำ", "º2ºk²é²w½z½q"])
def test_the_old_password_matches_in_any_unicode_form(default_meter, password, old_form, new_form):
    new, old = normalize(new_form, password + "1"), normalize(old_form, password)
    assert default_meter.check(new).acceptable
    result = default_meter.check(new, old_password=old)
    assert (result.acceptable, result.score < 3) == (False, True)
    assert "earlier password" in result.feedback[0].message
    assert default_meter.check(STRONG + "²", old_password=old).acceptable


def test_passwords_that_nfkc_expands_get_a_result(default_meter):
    assert not default_meter.check("\ufdfa" * 1024, old_password="\ufdfa" * 1023).acceptable


def test_check_each_equals_check_and_parses_the_inputs_once(default_meter, monkeypatch):
    meter = default_meter.with_policy({"refuse_context_words": True})
    passwords = [STRONG, f"{STRONG}kim", "Zq4#trumpet-9x!", "", "password"]
    options = {"old_password": "Zq4#trumpet-9x", "locale": "de"}
    expected = [meter.check(password, ["Kim Lee"], **options) for password in passwords]
    assert [result.acceptable for result in expected] == [True, False, False, False, False]
    calls, index_words = [], ContextWords.index_user_words
    monkeypatch.setattr(
        ContextWords, "index_user_words", lambda *args: calls.append(args) or index_words(*args)
    )
    assert meter.check_each(iter(passwords), iter(["Kim Lee"]), **options) == expected
    assert len(calls) == 1
    with pytest.raises(InputError, match=r"passwords\[1\]"):
        meter.check_each(["a", "a" * 2000])


def test_word_index_agrees_with_a_substring_search():
    rng = random.Random(0)
    for _ in range(300):
        words = [
            "".join(rng.choices("kmn", k=rng.randint(3, 7))) for _ in range(rng.randint(0, 40))
        ]
        text = "".join(rng.choices("kmn", k=rng.randint(0, 20)))
        spans = [(text.index(x), text.index(x) + len(x)) for x in words if x in text]
        expected = min(spans, key=lambda span: (span[0] - span[1], span), default=None)
        assert WordIndex(words).find_longest(text) == expected
