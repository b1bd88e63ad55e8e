import gzip
import json

import pytest

from pwdist import Spectrum, read_corpus

CORPUS_TEXT = "secret\nsecret\n\n007\nother\n"


@pytest.fixture
def corpus_path(tmp_path):
    path = tmp_path / "site.txt"
    path.write_text(CORPUS_TEXT)
    return path


def test_spectrum_prints_read_summary_and_no_password(run_cli, corpus_path):
    result = run_cli("spectrum", corpus_path)
    assert result.stdout == "frequency multiplicity\n2 1\n1 2\n"
    assert result.stderr == (
        "Read the corpus as list: 4 accounts, 3 distinct passwords. "
        "Each line is counted as one account. Lines skipped: 1 (blank).\n"
    )


def test_spectrum_output_is_readable_as_a_corpus(run_cli, corpus_path, tmp_path):
    assert run_cli("spectrum", corpus_path, "-o", tmp_path / "out").stdout == ""
    assert read_corpus(tmp_path / "out").spectrum == Spectrum([2, 1], [1, 2])


def test_standard_input_merges_with_files(run_cli, corpus_path):
    result = json.loads(
        run_cli(
            "spectrum", corpus_path, "-", "--json", input=gzip.compress(b"007\n" * 2 + b"x")
        ).stdout
    )
    assert (result["files"], result["frequencies"], result["multiplicities"]) == (
        2,
        [3, 2, 1],
        [1, 1, 2],
    )


def test_reader_options_are_applied(run_cli):
    options = [
        "--encoding",
        "utf-16",
        "--password-column",
        "b",
        "--count-column",
        "c",
        "--no-quotes",
    ]
    result = run_cli("spectrum", "-", *options, input='a,b,c\n1,"x",2\n2,x,3\n'.encode("utf-16"))
    assert result.stdout.splitlines()[1:] == ["3 1", "2 1"]


def test_output_path_cannot_overwrite_the_corpus(run_cli, corpus_path, tmp_path):
    (tmp_path / ".link").symlink_to(corpus_path)
    for source, output in (
        (corpus_path, corpus_path),
        (tmp_path, corpus_path),
        (corpus_path, tmp_path / ".link"),
    ):
        assert "part of the corpus" in run_cli("spectrum", source, "-o", output).stderr
    assert corpus_path.read_text() == CORPUS_TEXT


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "No such file"),
        (["empty"], "empty"),
        (["site.txt", "--format=ranked"], "no counts"),
    ],
)
def test_invalid_input_exits_with_a_one_line_error(
    run_cli, corpus_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(corpus_path.parent)
    (corpus_path.parent / "empty").touch()
    result = run_cli("spectrum", *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert cause in result.stderr.splitlines()[-1]
