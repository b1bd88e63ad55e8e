import lzma
import pickle
import re
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from meter import InputError, Meter, Policy
from meter.policy.policy import as_policy
from pwdist import SettingError

STRONG = "wq8zk3vn#xhd6pe"
FILES = {
    "policy.toml": """\
preset = "high-value"
max_length = 64
blocklist = ["Jv7#inline-qz2x"]
blocklist_file = "lists/blocked.txt"
site_words = ["Zorblax"]
site_words_file = "lists/names.txt"
word_list_file = "lists/words.txt"
refuse_context_words = true

[attack_rates]
offline_slow_hashing_1e4_per_second = 200
""",
    "lists/blocked.txt": "Kd4#filed-éx9qw\n\n#8zQw-hash-first\n",
    "lists/names.txt": "# the products\nQuenix Drive\n\n",
    "lists/words.txt": "vornqueelzhap\n",
}
CODES = {
    STRONG: [],
    STRONG[:11]: ["too_short"],
    STRONG * 5: ["too_long"],
    "jv7#INLINE-qz2x": ["blocklisted"],
    "Kd4#filed-éx9qw": ["blocklisted"],
    "#8zQw-hash-first": ["blocklisted"],
    STRONG + "zorblax": ["site_word"],
    STRONG + "quenix": ["site_word"],
    STRONG + "products": [],
    STRONG + "vornqueelzhap": [],
    "vornqueelzhap7": ["site_word"],
}


def write_policy_files(directory, files, encode=str.encode):
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(encode(text))
    return directory / "policy.toml"


def get_feedback_codes(meter, *arguments):
    return [reason.code for reason in meter.check(*arguments).feedback]


@pytest.fixture
def policy_file(tmp_path):
    return write_policy_files(tmp_path, FILES)


@pytest.mark.parametrize("constructor", ["default", "load", "with_policy", "pickle"])
def test_every_policy_file_setting_takes_effect(default_meter, policy_file, constructor):
    model = Path(__file__).parents[3] / "meter/default.pwm"
    meter = {
        "default": lambda: Meter.default(policy=Policy.from_file(policy_file)),
        "load": lambda: Meter.load(model, policy=str(policy_file)),
        "with_policy": lambda: default_meter.with_policy(policy_file),
        "pickle": lambda: pickle.loads(pickle.dumps(default_meter.with_policy(policy_file))),
    }[constructor]()
    assert {password: get_feedback_codes(meter, password) for password in CODES} == CODES
    results = meter.check_many(CODES)
    assert results.acceptable.tolist() == [not expected_codes for expected_codes in CODES.values()]
    assert results.broken_rules["blocklisted"].sum() == 3
    assert meter.policy.attack_rates.offline_slow_hashing_1e4_per_second == 200


def test_policy_site_words_do_not_persist_in_the_model(default_meter, policy_file, tmp_path):
    meter = default_meter.with_policy(policy_file)
    meter.save(tmp_path / "site.pwm")
    for other in meter.with_policy("default"), Meter.load(tmp_path / "site.pwm"):
        assert other.check("zorblax1987") == default_meter.check("zorblax1987")
    assert (
        meter.check("zorblax1987").guesses_log10 < default_meter.check("zorblax1987").guesses_log10
    )


def test_files_saved_on_windows_give_the_same_policy(policy_file, tmp_path):
    expected = Policy.from_file(policy_file)
    write_policy_files(
        tmp_path, FILES, lambda text: text.rstrip().replace("\n", " \r\n").encode("utf-8-sig")
    )
    assert Policy.from_file(policy_file) == expected != replace(expected, blocklist=[])


def test_as_policy_accepts_preset_dict_path_and_policy(tmp_path):
    nist = Policy(min_length=15)
    file = write_policy_files(tmp_path, {"policy.toml": "min_length = 15"})
    forms = "nist", {"preset": "nist"}, {"min_length": 15}, file, str(file), nist
    assert set(map(as_policy, forms)) == {nist}
    with pytest.raises(SettingError, match=r"nsit is neither.*high-value"):
        as_policy("nsit")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min_lenght = 9", "min_lenght. Did you mean min_length?"),
        ("[policy]\nmin_length = 9", "no setting named policy"),
        ("[attack_rates]\nmin_length = 9", "no key min_length"),
        ('preset = "strict"', "no preset strict"),
        ('min_length = "9"', "min_length must be a number"),
        ("min_length = true", "min_length must be a number"),
        ("max_length = 7", "max_length must be a number from 8"),
        ('refuse_context_words = "false"', "true or false"),
        ('site_words = "acme"', "site_words must be a list"),
        ('blocklist = "list.txt"', "blocklist must be a list"),
        ("word_list_file = 3", "word_list_file must be a file's path"),
        ('site_words_file = "gone.txt"', "gone.txt: No such file"),
        ('blocklist_file = "counted.txt"', "begin with counts"),
        ('blocklist_file = "hashed.txt"', "holds hashes"),
        ('blocklist_file = "wide.txt"', "wide.txt: This is UTF-16"),
        ('blocklist_file = "latin.txt"', "latin.txt: It is not UTF-8"),
        ("\nmin_length: 9", "line 2"),
    ],
)
def test_invalid_setting_error_names_the_setting_and_the_file(tmp_path, text, message):
    (tmp_path / "counted.txt").write_text("12 plimsoll\n3 plimsoll1\n2 plimsoll2\n")
    (tmp_path / "hashed.txt").write_text(f"{'5BAA61E4' * 5}:12\r\n")
    (tmp_path / "wide.txt").write_text("plimsoll\n", "utf-16-le")
    (tmp_path / "latin.txt").write_text("plimsollé\n", "cp1252")
    with pytest.raises(SettingError, match=re.escape(message)) as caught:
        Policy.from_file(write_policy_files(tmp_path, {"policy.toml": text}))
    assert "policy.toml" in str(caught.value)
    assert "plimsoll" not in str(caught.value)


def test_large_blocklist_uses_under_ten_bytes_per_entry():
    lines = 100_000
    tracemalloc.start()
    policy = Policy(blocklist=(f"tarvo{number}\n" for number in range(lines)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * lines + 2_000_000
    assert all(policy.blocks(f"Tarvo{number}") for number in range(0, lines, 97))
    assert not policy.blocks(f"tarvo{lines}")


@pytest.mark.parametrize(
    ("part", "inputs", "code"),
    [
        ("Z0RBL4X", [], "site_word"),
        ("ｚörblax", [], "site_word"),
        ("otto", [], "site_word"),
        ("xalbroz", [], None),
        ("kim", ["Kim Lee"], "user_input"),
        ("jose", ["José Núñez"], "user_input"),
        ("marsh", ["annMarsh1987@example.org"], "user_input"),
        ("example.org", ["annMarsh1987@example.org"], None),
        ("ИВАН", ["Иван Петров"], "user_input"),
        ("王伟", ["王伟"], "user_input"),
        ("jd42", ["jd42"], "user_input"),
        ("li", ["Li Na", ""], None),
    ],
)
def test_refuse_context_words_finds_a_word_in_a_strong_password(part, inputs, code):
    meter = Meter.default(site_words=["Zorblax", "Otto"], policy={"refuse_context_words": True})
    password = STRONG[:7] + part + STRONG[7:]
    expected = [(code, (7, 7 + len(part)))] if code else []
    assert [(item.code, item.span) for item in meter.check(password, inputs).feedback] == expected
    assert meter.with_policy("default").check(password, inputs).acceptable


@pytest.mark.parametrize(
    ("name", "part"), [("Зоя Петрова", "zoya"), ("Jürgen", "juergen"), ("张伟", "zhang")]
)
def test_refuse_context_words_matches_transliterated_names(name, part):
    meter = Meter.default(policy={"refuse_context_words": True})
    assert meter.check(STRONG + part).acceptable
    assert [item.code for item in meter.check(STRONG + part, [name]).feedback] == ["user_input"]


def test_refuse_context_words_ignores_the_old_password():
    meter = Meter.default(policy={"refuse_context_words": True})
    old, new = "the gravel onion trumpet", "velvet mother quarry plinth"
    assert meter.check(new, old_password=old).acceptable
    assert "earlier password" in meter.check(f"{old}1", old_password=old).feedback[0].message
    for old in "kimberly", "kimberly gravel onion":  # a user input is still reported as one
        (reason,) = meter.check(f"{new} kimberly", ["kimberly"], old_password=old).feedback
        assert "your name" in reason.message


def test_float_length_limit_is_formatted_as_an_integer():
    meter = Meter.default(policy={"min_length": 12.0, "max_length": 13.0})
    assert "than 12 characters" in meter.check(STRONG[:11]).feedback[0].message
    assert "than 13 characters" in meter.check(STRONG * 2).feedback[0].message


def test_refuse_context_words_is_independent_of_the_best_parse():
    meter = Meter.default(policy={"refuse_context_words": True})
    result = meter.check(STRONG + " password", ["Asswo"])
    assert [reason.code for reason in result.feedback] == ["user_input"]
    assert get_feedback_codes(meter, "kimberly1", ["Kimberly"]).count("user_input") == 1


@pytest.mark.parametrize("version", [1, 2])
def test_refuse_context_words_reads_site_words_from_a_stored_model(tmp_path, version):
    compressed_path = Path(__file__).parents[1] / "fixtures" / f"format-{version}.pwm.xz"
    (tmp_path / "site.pwm").write_bytes(lzma.decompress(compressed_path.read_bytes()))
    meter = Meter.load(tmp_path / "site.pwm", policy={"refuse_context_words": True})
    assert [get_feedback_codes(meter, STRONG + end) for end in ("plimbex", "plimbe")] == [
        ["site_word"],
        [],
    ]


@pytest.mark.parametrize(("row", "code"), [("x" * 2000, "password_too_long"), (None, "not_text")])
def test_check_many_error_names_the_invalid_index(default_meter, row, code):
    with pytest.raises(InputError, match=r"passwords\[2\]") as caught:
        default_meter.check_many(["a", "b", row, "c"])
    assert (caught.value.code, pickle.loads(pickle.dumps(caught.value)).index) == (code, 2)
