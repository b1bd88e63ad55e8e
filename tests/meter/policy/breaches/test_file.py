import hashlib
import math
import pickle
import random
from pathlib import Path
from unicodedata import normalize

import pytest

from meter import Breach, Breaches, BreachFileError, Meter
from meter.policy.breaches import file as breach_file
from meter.web.validator import PasswordValidator
from pwdist import SettingError

FIXTURE = Path(__file__).parents[2] / "fixtures/breaches-1.pwb"
STRONG = "wq8zk3vn#xhd6pe"


def get_feedback_codes(result):
    return [reason.code for reason in result.feedback]


def test_format_1_file_is_readable():
    """It was built from "tarvo-N" with a count of 200,000 // N, for N from 1 to 400."""
    breaches = Breaches.load(FIXTURE)
    assert breaches.hashes == 400
    assert [breaches.find(f"tarvo-{number}") for number in (1, 3, 21, 400, 401)] == [
        Breach(100_000, 2),
        Breach(10_000, 12),
        Breach(1000, 111),
        Breach(100, 301),
        None,
    ]
    assert all(f"tarvo-{number}" in breaches for number in range(1, 401))


def test_a_count_becomes_a_rank_and_a_guess_number(default_meter, breach_path, counts):
    meter = Meter.default(breaches=Breaches.load(breach_path))
    assert default_meter.check_many(counts).acceptable.all()
    results, batch_results = [*map(meter.check, counts)], meter.check_many(iter(counts))
    assert {tuple(get_feedback_codes(result)) for result in results} == {
        ("breached",)
    }  # no span gets feedback
    assert batch_results.broken_rules["breached"].all()
    assert not batch_results.acceptable.any()
    guesses = [result.guesses_log10 for result in results]
    assert guesses == batch_results.guesses_log10.tolist() == sorted(guesses)
    for rank, result in enumerate(results, 1):
        assert abs(result.guesses_log10 - math.log10(rank)) < 0.4
        shares = sum(span.guesses_log10 for span in result.spans)
        assert shares == pytest.approx(result.guesses_log10, abs=0.03)
    assert meter.check(STRONG) == default_meter.check(STRONG)


def test_breach_never_increases_a_guess_number(default_meter, build_breach_file, download):
    meter = Meter.default(
        breaches=build_breach_file([*download, "7C4A8D09CA3762AF61E59520943DC26494F8941B"])
    )
    assert get_feedback_codes(meter.check("123456")) == ["too_short", "breached", "common_password"]
    assert meter.check("123456").guesses_log10 == default_meter.check("123456").guesses_log10


@pytest.mark.parametrize(("min_count", "refused_from"), [(1, 1), (2, 2), (100, 100), (10, 5)])
def test_min_breach_count_rounds_down_to_count_class(
    default_meter, breach_path, counts, caplog, min_count, refused_from
):
    meter = Meter.default(breaches=breach_path, policy={"min_breach_count": min_count})
    assert ("refuses from 5" in caplog.text) == (min_count != refused_from)
    expected = [count < refused_from for count in counts.values()]
    assert meter.check_many(counts).acceptable.tolist() == expected
    for password, is_accepted in zip(counts, expected, strict=True):
        assert (meter.check(password) == default_meter.check(password)) == is_accepted


def test_min_breach_count_applies_to_each_file_separately(build_breach_file):
    low = build_breach_file(["1 tarvo-1", "9 other"], "--format", "uniq", name="low.pwb")
    meter = Meter.default(breaches=low, policy={"breaches": FIXTURE, "min_breach_count": 5})
    assert "breached" in get_feedback_codes(meter.check("tarvo-1"))


def test_min_breach_count_fails_closed_on_a_file_without_counts(
    breach_path, build_breach_file, monkeypatch
):
    monkeypatch.setattr(breach_file, "_RELOAD_INTERVAL_SECONDS", -1)
    meter = Meter.default(breaches=breach_path, policy={"min_breach_count": 5})
    build_breach_file([STRONG])
    assert get_feedback_codes(meter.check(STRONG)) == ["breached"]
    with pytest.raises(SettingError, match="source with counts"):
        Meter.default(breaches=breach_path, policy={"min_breach_count": 5})


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_each_unicode_form_is_looked_up_and_the_highest_class_wins(build_breach_file, form):
    typed = f"{STRONG}é²e\u0301"
    digests = [hashlib.sha1(x.encode()).hexdigest() for x in (typed, normalize(form, typed))]
    breaches = Breaches(build_breach_file([f"{digests[0]}:1", f"{digests[1]}:100"]))
    assert breaches.find(typed).min_count == 100


def test_meter_and_policy_breach_files_both_apply(breach_path, counts):
    meter = Meter.default(breaches=breach_path).with_policy({"breaches_file": FIXTURE})
    for candidate in meter, pickle.loads(pickle.dumps(meter)):
        assert candidate.check_many([*counts, "tarvo-7"]).broken_rules["breached"].all()
    assert "breached" not in get_feedback_codes(meter.with_policy("nist").check("tarvo-7"))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda content: b"", "not a breach file"),
        (lambda content: content[:-1], "truncated"),
        (lambda content: content[:60], "truncated"),
        (lambda content: content[:40] + b"\1" + content[41:], "altered"),
        (lambda content: content[:16] + b"\2" + content[17:], "Upgrade pwdist"),
    ],
)
def test_invalid_file_raises_on_load(tmp_path, corrupt, message):
    (tmp_path / "bad.pwb").write_bytes(corrupt(FIXTURE.read_bytes()))
    with pytest.raises(BreachFileError, match=rf"bad\.pwb.*{message}"):
        Meter.default(breaches=tmp_path / "bad.pwb")


@pytest.mark.parametrize("is_native", [True, False])
def test_corruption_never_causes_a_false_negative(tmp_path, make_interpreted_meter, is_native):
    rng, path, detected_count = random.Random(0), tmp_path / "bad.pwb", 0
    for _ in range(300 if is_native else 40):  # interpreted code raises on an overrun
        content = bytearray(FIXTURE.read_bytes())
        offset = rng.randrange(120, rng.choice([180, len(content) - 8]))
        content[offset : offset + 4] = rng.choice([rng.randbytes(4), bytes(4), b"\xff" * 4])
        path.write_bytes(content)
        try:
            breaches = (
                Breaches(path) if is_native else make_interpreted_meter(lambda: Breaches(path))
            )
            assert all(f"tarvo-{number}" in breaches for number in range(1, 401, 7))
        except BreachFileError:
            detected_count += 1
    assert detected_count > 20


def test_truncated_open_file_fails_closed_until_restored(breach_path, counts, caplog):
    meter, original = Meter.default(breaches=breach_path), breach_path.read_bytes()
    assert meter.check(STRONG).acceptable
    breach_path.write_bytes(b"")
    assert get_feedback_codes(meter.check(STRONG)) == ["breach_file_damaged"]
    assert not meter.check_many([STRONG]).acceptable.any()
    assert PasswordValidator(meter).check_login(STRONG) == []
    assert "pwned.pwb" in caplog.text
    assert STRONG not in caplog.text
    breach_path.write_bytes(original)
    assert meter.check_many([STRONG, *counts]).acceptable.tolist() == [True] + [False] * len(counts)


def test_check_command_exits_2_on_a_corrupt_block(run_cli, breach_path):
    content = breach_path.read_bytes()
    breach_path.write_bytes(content[:200].ljust(len(content), b"\0"))
    completed = run_cli("check", "--breaches", breach_path, input=STRONG)
    assert (completed.exit_code, "altered" in completed.stderr) == (2, True)


def test_file_overwritten_in_place_is_reloaded(breach_path, counts):
    breaches = Breaches.load(breach_path)
    assert all(map(breaches.__contains__, counts))
    breach_path.write_bytes(FIXTURE.read_bytes())
    assert breaches.find("tarvo-21") == Breach(1000, 111)


def test_replaced_file_is_reloaded_only_if_valid(
    breach_path, build_breach_file, counts, monkeypatch
):
    monkeypatch.setattr(breach_file, "_RELOAD_INTERVAL_SECONDS", -1)
    breaches, old = Breaches.load(breach_path), next(iter(counts))
    breach_path.unlink()
    assert old in breaches
    breach_path.write_bytes(FIXTURE.read_bytes()[:500])
    assert old in breaches
    build_breach_file([STRONG])
    assert (old in breaches, STRONG in breaches) == (False, True)
