import base64
import bz2
import gzip
import hashlib
import lzma
import random
import subprocess
from itertools import groupby
from unicodedata import normalize

import numpy as np
import pytest

from meter import Breaches
from meter.policy.breaches.coverage import RANGE_COUNT, PrefixCoverage
from pwdist.errors import CorpusError

PASSWORDS = ["gravel-onion-trumpet", "Tk4mzQ8rw2Yx", "Bv9h:q3Lz7xPe", "plimsoll77"]


def format_lines(template):
    lines = []
    for index, password in enumerate(PASSWORDS):
        digest = hashlib.sha1(password.encode())
        values = {"sha1": digest.hexdigest(), "base64": base64.b64encode(digest.digest()).decode()}
        lines.append(template.format(password=password, email=f"kim{index}@example.org", **values))
    return lines


def has_all_passwords(path):
    return all(password in Breaches(path) for password in PASSWORDS)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{email} {password}", "email address"),
        ("{email}:{password}", "email address|table"),
        ("$2b$12${sha1:.20}{base64:.27}kqzxwv", "hash"),
        ("{{SHA}}{base64}", "hash"),
        ("{sha1}:{password}", "hash"),
        ("{sha1:.32}:{password}", "hash"),
        ("{sha1:.27}:3", "hash"),
        ("{sha1:.35}:3", "hash|range"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--format", "list"]])
def test_a_source_that_would_match_nothing_is_an_error(run_cli, tmp_path, template, cause, options):
    text = "\n".join(format_lines(template))
    completed = run_cli("breaches", "-", "-o", tmp_path / "out.pwb", *options, input=text)
    assert (completed.exit_code, [*tmp_path.iterdir()]) == (1, [])
    assert any(word in completed.stderr for word in cause.split("|"))
    assert not any(password in completed.stderr for password in PASSWORDS)


@pytest.mark.parametrize("header", ["count", '"Count"', "frequency", "Report\n\ncount"])
@pytest.mark.parametrize("name", ["source.txt", "source.csv"])
def test_a_table_with_only_a_count_column_is_an_error(run_cli, tmp_path, header, name):
    (source := tmp_path / name).write_text(f"{header}\n2650\n1200\n7\n1\n")
    completed = run_cli("breaches", source, "-o", tmp_path / "out.pwb")
    assert (completed.exit_code, [*tmp_path.iterdir()]) == (1, [source])
    assert "a count column, but no password column" in completed.stderr


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (["2650", "1200", "0007"], []),
        (["count", "2650", "1200"], ["--format", "list"]),
        (["count", "2650", *PASSWORDS], []),
    ],
)
def test_pins_and_the_word_count_are_accepted_as_passwords(build_breach_file, lines, options):
    breaches = Breaches(build_breach_file(lines, *options))
    assert all(line in breaches for line in lines)


@pytest.mark.parametrize("separator", [" ", "\t", ";", ","])
def test_password_column_reads_email_and_password_lines(
    run_cli, build_breach_file, tmp_path, separator
):
    lines = format_lines(f"{{email}}{separator}{{password}}")
    completed = run_cli("breaches", "-", "-o", tmp_path / "out.pwb", input="\n".join(lines))
    assert "--password-column" in completed.stderr
    assert has_all_passwords(build_breach_file(lines, "--password-column", "2"))


def test_cut_command_suggested_for_hash_and_password_lines_works(
    run_cli, build_breach_file, tmp_path
):
    text = "\n".join(format_lines("{sha1}:{password}"))
    error = run_cli("breaches", "-", "-o", tmp_path / "out.pwb", input=text).stderr
    command = error.split("`")[1].split()
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    assert has_all_passwords(build_breach_file([output]))


def test_format_list_is_suggested_only_where_it_works(run_cli, build_breach_file, tmp_path):
    for template, expected in ("{sha1:.30}", True), ("{sha1:.32}", False), ("x,{sha1}", False):
        text = "\n".join(format_lines(template))
        error = run_cli("breaches", "-", "-o", tmp_path / "out.pwb", input=text).stderr
        assert ("--format list" in error) == expected
    lines = format_lines("{sha1:.30}")
    assert lines[0] in Breaches(build_breach_file(lines, "--format", "list"))


def test_non_utf8_source_requires_encoding(run_cli, tmp_path):
    text = "\n".join(f"sésame-{number}x" for number in range(20)).encode("cp1252")
    arguments = "breaches", "-", "-o", tmp_path / "out.pwb"
    completed = run_cli(*arguments, input=text)
    assert (completed.exit_code, "--encoding" in completed.stderr) == (1, True)
    run_cli(*arguments, "--encoding", "cp1252", input=text)
    assert "sésame-7x" in Breaches(tmp_path / "out.pwb")


def test_a_listed_password_is_found_after_nfkd(build_breach_file):
    passwords = ["nº1-gravel", "onion´s²", "น้ำ-trumpet"]
    breaches = Breaches(build_breach_file(passwords))
    assert all(x in breaches and normalize("NFKD", x) in breaches for x in passwords)


def test_counts_with_thousands_separators_give_the_same_file(
    build_breach_file, breach_path, download
):
    lines = [f"{line[:40]}:{int(line[41:]):,}" for line in download]
    assert build_breach_file(lines, name="other.pwb").read_bytes() == breach_path.read_bytes()


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_tree_of_compressed_ranges_gives_the_same_file(
    run_cli, build_breach_file, tmp_path, download, suffix, codec
):
    for prefix, rows in groupby(download[::50], lambda line: line[:5].lower()):
        (directory := tmp_path / "tree" / prefix[:1] / prefix[1]).mkdir(parents=True, exist_ok=True)
        content = "\r\n".join(row[5:] for row in rows).encode()
        (directory / f"{prefix}.{suffix}").write_bytes(codec.compress(content))
        (directory / f"{prefix}.meta").write_text('{"etag": "W/0x8DB", "prefix": "00000"}')
    completed = run_cli("breaches", tmp_path / "tree", "-o", tmp_path / "other.pwb")
    assert ".meta and 29 more" in completed.stderr
    assert (tmp_path / "other.pwb").read_bytes() == build_breach_file(download[::50]).read_bytes()


def generate_hashes(count, first_digits="0123456789ABCDEF"):
    rng = random.Random(0)
    return sorted(f"{rng.choice(first_digits)}{rng.getrandbits(156):039X}:1" for _ in range(count))


@pytest.mark.parametrize("first_digits", ["0123", "456789abcdef", "0123456789ABCDF"])
def test_a_partial_download_needs_allow_partial(run_cli, breach_path, first_digits):
    before, text = breach_path.read_bytes(), "\n".join(generate_hashes(3000, first_digits))
    completed = run_cli("breaches", "-", "-o", breach_path, input=text)
    assert (completed.exit_code, breach_path.read_bytes()) == (1, before)
    assert "incomplete" in completed.stderr
    assert "--allow-partial" in completed.stderr
    completed = run_cli("breaches", "-", "-o", breach_path, "--allow-partial", input=text)
    assert (Breaches(breach_path).hashes, "ranges are missing" in completed.stderr) == (3000, True)


def test_a_small_partial_source_builds_with_a_warning(run_cli, tmp_path):
    text = "\n".join(generate_hashes(50, "0123"))
    completed = run_cli("breaches", "-", "-o", tmp_path / "out.pwb", input=text)
    assert (completed.exit_code, "to FFFFF" in completed.stderr) == (0, True)


@pytest.mark.parametrize("count", [1, 2, 10, 3000])
def test_a_sample_split_across_files_is_complete(run_cli, tmp_path, count):
    hashes = generate_hashes(count)
    (tmp_path / "first").write_text("\n".join(hashes[: count // 2 + 1] * 3))
    (tmp_path / "second").write_text("\n\n ".join(hashes[count // 2 :]))
    completed = run_cli(
        "breaches", tmp_path / "first", tmp_path / "second", "-o", tmp_path / "out.pwb"
    )
    assert (completed.exit_code, "missing" in completed.stderr) == (0, False)


@pytest.mark.parametrize("share", [0.002, 0.1, 0.9, 0.99999, 1])
def test_a_random_selection_of_any_density_is_complete(share):
    coverage = PrefixCoverage()
    coverage._is_present[:] = np.random.default_rng(0).random(RANGE_COUNT) < share
    assert coverage.validate_completeness(allow_partial=False) is None
    coverage._is_present[-round(100 / share) :] = False
    with pytest.raises(CorpusError, match="to FFFFF"):
        coverage.validate_completeness(allow_partial=False)


@pytest.mark.parametrize(("first_digits", "exit_code"), [("0123", 1), ("0123456789ABCDEF", 0)])
def test_large_download_is_validated_from_a_sample(
    run_cli, tmp_path, monkeypatch, first_digits, exit_code
):
    monkeypatch.setattr("meter.policy.breaches.coverage._MIN_SAMPLED_BYTES", 0)
    monkeypatch.setattr("meter.policy.breaches.coverage._SAMPLE_STRIDE", 100)
    (tmp_path / "all.txt").write_text("\n\n ".join(generate_hashes(3000, first_digits)))
    completed = run_cli("breaches", tmp_path / "all.txt", "-o", tmp_path / "out.pwb")
    assert (completed.exit_code, "missing" in completed.stderr) == (exit_code, bool(exit_code))


def test_one_missing_range_file_is_an_error():
    coverage = PrefixCoverage()
    for prefix in range(RANGE_COUNT):
        if prefix != 0x21BD1:
            coverage.add_range(prefix)
    with pytest.raises(CorpusError, match=r"1 of the 1,048,576 .* such as 21BD1\."):
        coverage.validate_completeness(allow_partial=False)


def test_a_rebuilt_file_keeps_its_mode(build_breach_file, breach_path):
    assert breach_path.stat().st_mode & 0o777 == 0o600
    breach_path.chmod(0o644)
    assert build_breach_file(PASSWORDS).stat().st_mode & 0o777 == 0o644
