import gzip
import json
import random
import unicodedata
from itertools import groupby

import pytest

from meter import Breaches
from meter.policy.breaches import writer
from meter.policy.breaches.header import MIN_COUNTS_BY_CLASS
from pwdist.reading import lines as line_reading

HASH = "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8"


def get_class_min_count(count):
    return max(bound for bound in MIN_COUNTS_BY_CLASS if bound <= count)


def find_min_counts(path, passwords):
    breaches = Breaches.load(path)
    return {x: breach.min_count for x in passwords if (breach := breaches.find(x))}


def test_lookup_returns_each_class_and_no_false_positive(breach_path, counts):
    others = [f"x{password}" for password in counts]
    assert find_min_counts(breach_path, [*counts, *others]) == {
        x: get_class_min_count(n) for x, n in counts.items()
    }


@pytest.mark.parametrize(
    "serialize",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.lower().replace("\n", " \n\n").encode(),
        lambda text: "\n".join(reversed(text.split())).encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_download_variant_gives_the_same_file(run_cli, tmp_path, breach_path, download, serialize):
    (tmp_path / "all.txt").write_bytes(serialize("\n".join(download)))
    run_cli("breaches", tmp_path / "all.txt", "-o", tmp_path / "other.pwb")
    assert (tmp_path / "other.pwb").read_bytes() == breach_path.read_bytes()


def test_directory_of_ranges_gives_the_same_file(run_cli, tmp_path, breach_path, download):
    (directory := tmp_path / "ranges").mkdir()
    (directory / "sha1.index").write_text("not a range")
    for prefix, rows in groupby(download, lambda line: line[:5]):
        padded = [*(row[5:] for row in rows), f"{HASH[5:]}:0"]
        (directory / f"{prefix}.txt").write_bytes("\r\n".join(padded).encode())
    completed = run_cli("breaches", directory, "-o", tmp_path / "other.pwb", "--json")
    assert json.loads(completed.stdout)["hashes"] == len(download)
    assert (tmp_path / "other.pwb").read_bytes() == breach_path.read_bytes()
    assert "sha1.index" in completed.stderr
    assert "of the 1,048,576 ranges are missing" in completed.stderr


@pytest.mark.parametrize(
    ("header", "row"),
    [([], "{n:7} {x}"), (["password,count"], "{x},{n}"), ([], "{n:7} $HEX[{hex}]")],
)
def test_passwords_with_counts_give_the_same_file(
    build_breach_file, breach_path, counts, header, row
):
    rows = [row.format(x=x, n=n, hex=x.encode().hex()) for x, n in counts.items()]
    assert (
        build_breach_file([*header, *rows], name="other.pwb").read_bytes()
        == breach_path.read_bytes()
    )


def test_a_list_counts_its_repeats_in_either_normal_form(build_breach_file):
    composed, decomposed = (unicodedata.normalize(form, "sésame") for form in ("NFC", "NFD"))
    path = build_breach_file(
        [composed, "once", "", decomposed, *[" often "] * 7], "--min-count", "2"
    )
    queries = [composed, decomposed, "once", " often ", "often", ""]
    assert find_min_counts(path, queries) == {composed: 2, decomposed: 2, " often ": 5, "often": 5}


def test_counts_are_summed_across_chunks_runs_and_shards(
    build_breach_file, monkeypatch, download, counts
):
    monkeypatch.setattr(line_reading, "CHUNK_BYTES", 5000)
    monkeypatch.setattr(writer, "RUN_KEYS", 700)
    monkeypatch.setattr(writer, "SHARD_KEYS", 400)
    lines = download * 3 + [HASH] * 2000
    random.Random(0).shuffle(lines)
    expected = {x: get_class_min_count(3 * n) for x, n in counts.items() if 3 * n >= 7} | {
        "password": 1000
    }
    assert (
        find_min_counts(build_breach_file(lines, "--min-count", "7"), [*counts, "password"])
        == expected
    )


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([f"{HASH}:1"] * 999 + [f"{HASH[:-1]}G:1"], [], "Line 1,000 is not HASH"),
        ([f"{HASH}:1", "", f"{HASH}:-4"], [], "Line 3 is not HASH"),
        ([f"{HASH}:1", HASH[:20]], [], "Line 2 is not HASH"),
        ([f"{HASH}:1", "plimsoll"], [], "Line 2 is not HASH"),
        (["hash,count", f"{HASH},1"], [], "Line 1 is not HASH"),
        (["plimsoll"], ["--format", "sha1"], "Line 1 is not HASH"),
        ([f"{HASH[:32]}:4"], [], "NTLM"),
        ([f"{HASH[:27]}:4"], [], "NTLM"),
        ([f"{HASH[:35]}:4"], [], "named after the prefix"),
        ([HASH * 2], [], "--format list"),
        ([], [], "no hash or password"),
        ([f"{HASH}:3"], ["--min-count", "4"], "count of 4"),
    ],
)
def test_invalid_source_error_names_the_cause_and_keeps_the_old_file(
    run_cli, breach_path, monkeypatch, lines, options, message
):
    monkeypatch.setattr(line_reading, "CHUNK_BYTES", 5000)
    before = breach_path.read_bytes()
    completed = run_cli("breaches", "-", "-o", breach_path, *options, input="\n".join(lines))
    assert (completed.exit_code, completed.stderr.count("\n")) == (1, 1)
    assert message in completed.stderr
    assert "plimsoll" not in completed.stderr
    assert [file.read_bytes() for file in breach_path.parent.iterdir()] == [before]


def test_a_source_is_never_overwritten(run_cli, tmp_path):
    (source := tmp_path / "all.txt").write_text(HASH)
    assert run_cli("breaches", source, "-o", source).exit_code == 1
    assert source.read_text() == HASH


def test_interpreted_kernel_matches_the_native_kernel(
    build_breach_file, make_interpreted_meter, breach_path, download, counts
):
    assert (
        make_interpreted_meter(lambda: build_breach_file(download, name="other.pwb")).read_bytes()
        == breach_path.read_bytes()
    )
    queries = ["absent", *counts][::9]
    assert make_interpreted_meter(lambda: find_min_counts(breach_path, queries)) == find_min_counts(
        breach_path, queries
    )
