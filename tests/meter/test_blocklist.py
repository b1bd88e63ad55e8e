"""A list gives the same entries in any layout, or an error with a valid remedy."""

import base64
import bz2
import gzip
import hashlib
import json
import lzma
import random
import re
from compression import zstd
from importlib.resources import files

import pytest

from meter import Policy
from meter.blocklist import Blocklist
from meter.policy.policy import as_policy
from pwdist import SettingError
from pwdist.errors import PwdistWarning

ENTRIES = ["gravel secret trumpet", "Tk4secretQ8rw", "secretño77", "Bv9hqsecret"]
EXPECTED = Blocklist.from_passwords(ENTRIES)


def format_rows(template, header=""):
    rows = (
        template.format(entry=entry, rank=rank, count=12 // rank)
        for rank, entry in enumerate(ENTRIES, 1)
    )
    return header + "".join(f"{row}\n" for row in rows)


def format_hashes(encode):
    return "".join(f"{encode(hashlib.sha1(entry.encode()).digest())}\n" for entry in ENTRIES)


def quote_lines(lines):
    return ['"{}"'.format(line.replace('"', '""')) for line in lines]


PLAIN = format_rows("{entry}")
READABLE = {
    "plain": PLAIN,
    "counts": format_rows("{entry},{count}", "password,count\n"),
    "total": format_rows("{entry},{count}", "password,count\n") + "Total,25",
    "ranks": format_rows("{rank};{entry}", "Rank;Password\n"),
    "words": format_rows("{entry}\tproduct", "word\tcategory\n"),
    "accounts": format_rows("u{rank}@example.org,{entry}", "Users\n\nemail,password\n"),
    "quoted": format_rows('"{entry}"'),
    "quoted with a header": format_rows('"{entry}"', '"Password"\n'),
    "powershell": format_rows('"{entry}"', '#TYPE System.Object\n"Password"\n'),
    "uniq": format_rows("{count:7} {entry}"),
    "collection export": format_rows("{entry},,{count}", "password,digest,count\n") + ",1,4\n",
    "hex": "".join(f" $HEX[{entry.encode().hex()}] \n" for entry in ENTRIES),
}
UNREADABLE = {
    "counts last": (format_rows("{entry},{count}"), "end with a number"),
    "counts after a space": (format_rows("{entry} {count}"), "end with a number"),
    "counts first": (format_rows("{count} {entry}"), "begin with counts"),
    "ranks": (format_rows("{rank}. {entry}"), "begin with a number"),
    "tabs": (format_rows("{entry}\tnote"), "tabs"),
    "emails": (format_rows("u{rank}@example.org {entry}"), "email address"),
    "user names": (format_rows("user{rank}:{entry}"), "user:password"),
    "quoted columns": (format_rows('"{entry}","note"'), "quoted columns"),
    "empty columns": (format_rows("{entry};;"), "empty columns"),
    "yaml": (format_rows("- {entry}"), "list marker"),
    "one row": (",".join(ENTRIES), "only line has several columns"),
    "two password columns": (format_rows("{entry},x", "password,password\n"), "2 columns"),
    "json": (json.dumps(ENTRIES), "JSON"),
    "compact json": (json.dumps(ENTRIES, separators=",:"), "JSON"),
    "indented json": (json.dumps(ENTRIES, indent=2), "JSON"),
    "json lines": ("\n".join(map(json.dumps, ENTRIES)), "JSON"),
    "python": (repr(ENTRIES), "JSON"),
    "markdown": (format_rows("| {entry} |", "| password |\n|----------|\n"), "aligned"),
    "color codes": (format_rows("\x1b[31m{entry}\x1b[0m"), "color codes"),
    "hex hashes": (format_hashes(bytes.hex), "hashes"),
    "ldap hashes": (format_hashes(lambda x: "{SHA}" + base64.b64encode(x).decode()), "hashes"),
    "bcrypt": (format_hashes(lambda x: f"$2b$12${x.hex()}"), "hashes"),
    "hash column": ("id,password\n" + format_hashes(lambda x: f"7,{x.hex()}"), "hashes"),
    "empty": ("", "empty"),
    "blank": (" \n\n", "empty"),
    "counts only": (format_rows("{count}", "count\n"), "no password column"),
    "header only": ("password,count\n", "empty"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "list.txt"


@pytest.mark.parametrize("layout", READABLE)
def test_readable_layout_gives_the_clean_list_from_every_source(path, layout):
    path.write_text(READABLE[layout], "utf-8")
    assert as_policy({"blocklist_file": path}).blocklist == EXPECTED
    assert as_policy({"word_list_file": path}).word_list == tuple(ENTRIES)
    with path.open(encoding="utf-8") as file:
        assert Policy(word_list=file).word_list == tuple(ENTRIES)
    with path.open(encoding="utf-8") as text_file, path.open("rb") as binary_file:
        for source in path, text_file, binary_file, READABLE[layout].splitlines():
            assert Policy(blocklist=source).blocklist == EXPECTED


@pytest.mark.parametrize("layout", UNREADABLE)
def test_unreadable_layout_error_names_the_cause_and_no_entry(path, layout):
    text, cause = UNREADABLE[layout]
    path.write_text(text, "utf-8")
    with path.open(encoding="utf-8") as file:
        for settings in {"blocklist_file": path}, {"word_list_file": path}, {"blocklist": file}:
            with pytest.raises(SettingError, match=cause) as caught:
                as_policy(settings)
            assert not re.search("secret|--[a-z]+-|Give --", str(caught.value))
    if "double quotes" in str(caught.value):
        lines = text.splitlines()
        assert Blocklist.from_sources(quote_lines(lines)) == Blocklist.from_passwords(lines)


def test_a_password_that_looks_like_a_hash_can_be_written_as_hex():
    passwords = format_hashes(bytes.hex).split()
    lines = [f"$HEX[{password.encode().hex()}]" for password in passwords]
    assert Blocklist.from_sources(lines) == Blocklist.from_passwords(passwords)


@pytest.mark.parametrize("codec", [gzip, zstd, bz2, lzma])
def test_a_compressed_list_is_read(path, codec):
    path.write_bytes(codec.compress(PLAIN.encode()))
    with path.open(encoding="utf-8") as file, pytest.raises(SettingError, match="binary mode"):
        Policy(blocklist=file)
    with path.open("rb") as file:
        assert Policy(blocklist=file).blocklist == Policy(blocklist=path).blocklist == EXPECTED


def test_the_gzipped_list_of_django_is_read():
    policy = as_policy({"blocklist_file": files("django.contrib.auth") / "common-passwords.txt.gz"})
    assert len(policy.blocklist) > 19_000
    assert policy.blocks("password")


def test_a_few_lines_in_a_code_page_are_transcoded(path):
    entries = [*ENTRIES, *(f"heron{number}" for number in range(200))]
    path.write_text("\n".join(entries), "cp1252")
    with pytest.warns(PwdistWarning, match="1 lines"):
        assert Blocklist.from_sources(path) == Blocklist.from_passwords(entries)


@pytest.mark.parametrize(
    "entries",
    [
        ["password"],
        ["password", "123456", "--------", "count", "total"],
        ["abc,9"],
        ["12 monkeys"],
        [f"{pin:04}" for pin in range(0, 10_000, 7)],
        ["hello, world", "good morning, sunshine", "one, two, three", "to be, or not to be"],
        ["summer 2026", "winter 2026", "summer 2027"],
        ["kim@example.org", "lee@example.org", "max@example.org"],
        ['"hello', "a,b", "heron", "maple", "cedar"],
    ],
    ids=lambda entries: entries[0],
)
def test_plain_list_is_not_detected_as_a_table(path, entries):
    path.write_text("\n".join(entries))
    assert Blocklist.from_sources(path) == Blocklist.from_passwords(entries)


def test_csv_extension_enables_header_and_column_detection(tmp_path):
    path = tmp_path / "list.csv"
    path.write_text(f"Password\n{PLAIN}", "utf-8")
    assert Blocklist.from_sources(path) == EXPECTED
    path.write_text(f"password\n{PLAIN}", "utf-8")
    assert "password" in Blocklist.from_sources(path)
    path.write_text("secret, a note\n")
    with pytest.raises(SettingError, match="have columns"):
        Blocklist.from_sources(path)


@pytest.mark.filterwarnings("ignore::pwdist.errors.PwdistWarning")
@pytest.mark.parametrize("name", ["myspace.txt", "phpbb.txt"])
def test_real_lists_and_their_samples_are_read(data_directory, name):
    source = data_directory / "corpora" / name
    assert "password1" in Blocklist.from_sources(source)
    lines = [line[8:] for line in source.read_text("utf-8", "ignore").split("\n")]
    lines, rng = [line for line in lines if line.isprintable()], random.Random(0)
    for size in [1, 2, 3, 10, 100, 1000] * 5:
        sample = rng.sample(lines, size)
        assert Blocklist.from_sources(sample) == Blocklist.from_passwords(sample)


def test_reference_tables_give_their_entries(data_directory):
    for name, count in ("blocklist-quoted.csv", 2), ("blocklist-with-counts.csv", 3):
        policy = as_policy({"blocklist_file": data_directory / "lists" / name})
        assert (len(policy.blocklist), policy.blocks("Tk4mzQ8rw2Yx")) == (count, True)
    words = as_policy(
        {"word_list_file": data_directory / "lists/word-list-with-counts.csv"}
    ).word_list
    assert words == ("Zorblaxx", "Quuxleflorp")
