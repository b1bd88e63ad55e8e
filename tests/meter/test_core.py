import json
import pickle
import traceback
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meter import AttackRates, InputError, Meter, Policy
from meter.feedback import MESSAGES
from pwdist import SettingError

SECRET = "Vz9#plimsoll"
texts = st.text(st.characters(exclude_categories=()) | st.sampled_from("abc123 -"), max_size=30)


@given(texts)
def test_arbitrary_text_gives_consistent_result(default_meter, password):
    result = default_meter.check(password)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert bool(result.feedback) != result.acceptable
    assert all(reason.code in MESSAGES and reason.advice for reason in result.feedback)
    offsets = [0, *(span.end for span in result.spans)]
    assert [span.start for span in result.spans] == offsets[:-1]
    assert offsets == sorted(set(offsets))
    assert offsets[-1] == len(unicodedata.normalize("NFC", password))
    assert 0 <= result.cracked_share <= 1


def test_result_does_not_contain_password(default_meter):
    result = default_meter.check(SECRET, [SECRET])
    assert pickle.loads(pickle.dumps(result)) == result
    for serialized in (repr(result), json.dumps(result.to_dict()), str(pickle.dumps(result))):
        assert "plimsoll" not in serialized


def test_suffix_of_long_password_is_scored(default_meter):
    assert default_meter.check("a" * 1010 + "kQ7#vz2!Lw9$pX").guesses_log10 > 15
    assert default_meter.check("kQ7#vz2!Lw9$pX" + "".join(map(str, range(300)))).crack_seconds


def test_nfc_and_nfd_forms_give_equal_results(default_meter):
    decomposed = unicodedata.normalize("NFD", "éléphant" * 128)
    assert default_meter.check(decomposed) == default_meter.check("éléphant" * 128)
    assert default_meter.check("e\u0301" * 7).feedback[0].code == "too_short"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ((SECRET * 100,), "password_too_long"),
        ((SECRET * 10**6,), "password_too_long"),
        (("x", [SECRET] * 65), "too_many_user_inputs"),
        (("x", [SECRET * 100]), "user_input_too_long"),
        ((SECRET.encode(),), "not_text"),
        ((None,), "not_text"),
        (("x", SECRET), "not_text"),
        (("x", [7]), "not_text"),
    ],
    ids=range(8),
)
def test_invalid_input_raises_input_error_without_password(default_meter, arguments, code):
    with pytest.raises(InputError) as exc_info:
        default_meter.check(*arguments)
    assert pickle.loads(pickle.dumps(exc_info.value)).code == code
    assert "plimsoll" not in "".join(traceback.format_exception(exc_info.value))


@pytest.mark.parametrize("batch", [SECRET, ["x", SECRET * 100], ["x", None], [b"x"]], ids=range(4))
def test_invalid_batch_raises_input_error(default_meter, batch):
    with pytest.raises(InputError):
        default_meter.check_many(batch)


@pytest.mark.parametrize(
    ("policy", "password", "codes"),
    [
        (Policy(), "r#7Kq!2Z", []),
        (Policy(), "r#7Kq!2", ["too_short"]),
        (Policy.preset("nist"), "wq8zk3vn1xhd6p", ["too_short"]),
        (Policy.preset("nist"), "wq8zk3vn1xhd6pe", []),
        (Policy(), "gravel onion 4821", []),
        (Policy.preset("high-value", min_guesses=1e14), "gravel trumpet", ["word"]),
        (Policy(blocklist=["ＷＱ8zk3vn1xhd6p"]), "wq8ZK3vn1xhd6p", ["blocklisted"]),
        (Policy(min_length=0), "", ["guessable"]),
    ],
)
def test_policy_determines_feedback_codes_and_acceptance(default_meter, policy, password, codes):
    meter = default_meter.with_policy(policy)
    assert [reason.code for reason in meter.check(password).feedback] == codes
    assert (
        meter.check_many([password]).acceptable[0]
        == meter.check(password).acceptable
        == (not codes)
    )
    assert "zk3" not in repr(meter)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("read_lines", [iter, lambda file: [file.read()]], ids=["lines", "whole"])
def test_blocklist_accepts_any_line_ending_and_bom(
    default_meter, tmp_path, line_end, bom, read_lines
):
    lines = [SECRET, "", "$HEX[3d7738517a2376624b37]", "gravel onion trumpet velvet"]
    (tmp_path / "list.txt").write_bytes((bom + line_end.join(lines) + line_end).encode())
    with (tmp_path / "list.txt").open(encoding="utf-8", newline="") as file:
        meter = default_meter.with_policy(Policy(blocklist=read_lines(file)))
    passwords = [SECRET, "=w8Qz#vbK7", lines[-1], SECRET + "2"]
    assert meter.check_many(passwords).acceptable.tolist() == [False, False, False, True]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_misdecoded_blocklist_raises_without_its_content(tmp_path, encoding):
    (tmp_path / "list.txt").write_text(SECRET, encoding)
    raises_setting_error = pytest.raises(SettingError, match="encoding")
    with (tmp_path / "list.txt").open(encoding="utf-8") as file, raises_setting_error as exc_info:
        Policy(blocklist=file)
    assert exc_info.value.__context__ is None


def test_min_cracked_share_determines_acceptance(site_meter):
    passwords = [f"harbour{number**3}" for number in range(200)]
    results = site_meter.with_policy(Policy(min_guesses=1, min_cracked_share=0.7)).check_many(
        passwords
    )
    assert results.acceptable.tolist() == (results.cracked_share >= 0.7).tolist()
    assert 0 < results.acceptable.sum() < len(results)


def test_attack_rates_determine_crack_seconds(default_meter):
    policy = Policy(attack_rates=AttackRates(offline_slow_hashing_1e4_per_second=50))
    result = default_meter.with_policy(policy).check("Summer2031!")
    seconds = result.crack_seconds["offline_slow_hashing_1e4_per_second"]
    assert seconds == pytest.approx(10**result.guesses_log10 / 50)


@pytest.mark.parametrize(
    "settings",
    [
        {"min_length": -1},
        {"min_guesses": float("nan")},
        {"min_guesses": "1e8"},
        {"min_cracked_share": 90},
        {"min_lenght": 9},
    ],
)
def test_invalid_policy_setting_raises_setting_error(settings):
    with pytest.raises(SettingError):
        Policy.preset("default", **settings)


def test_with_policy_reuses_engine(default_meter):
    assert default_meter.with_policy(Policy.preset("nist"))._engine is default_meter._engine
    assert default_meter.policy == Policy()


def test_wrong_argument_type_raises_setting_error():
    with pytest.raises(SettingError, match="preset"):
        Meter.default(policy=15)
    with pytest.raises(SettingError, match="read_corpus"):
        Meter.build("site.txt")


def test_meter_round_trips_through_pickle():
    meter = Meter.default(site_words=["zorblat"], policy=Policy.preset("nist"))
    assert pickle.loads(pickle.dumps(meter)).check("zorblat99") == meter.check("zorblat99")
