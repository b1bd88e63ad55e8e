import json
import shutil
import subprocess
from functools import partial

import numpy as np
import pytest

import pwdist
from meter import Policy
from meter.audit import write_blocklist

COUNTS = {
    "Password": 30,
    "password": 20,
    "short": 12,
    "two\nlines": 9,
    "caf\udce9-latin": 8,
    "$HEX[41]": 7,
    "just-over": 5,
    "just-under": 4,
    "alone": 1,
}
CORPUS = pwdist.read_corpus(COUNTS)


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        ("keycloak", b"password\nshort\n$hex[41]\njust-over\n"),
        ("pwqfilter", b"Password\npassword\nshort\ncaf\xe9-latin\n$HEX[41]\njust-over\n"),
    ],
)
def test_output_has_only_lines_that_reader_supports(tmp_path, reader, expected):
    written = write_blocklist(CORPUS, tmp_path / "list.txt", reader=reader)
    assert (tmp_path / "list.txt").read_bytes() == expected
    assert written.left_out == 1 + (reader == "keycloak")


@pytest.mark.skipif(not shutil.which("pwqfilter"), reason="needs pwqfilter on PATH")
def test_pwqfilter_matches_written_passwords(tmp_path):
    write_blocklist(CORPUS, tmp_path / "list.txt", reader="pwqfilter")
    run = partial(subprocess.run, cwd=tmp_path, capture_output=True, check=True)
    run(["pwqfilter", "--create=100", "-o", "site.pwq"], input=(tmp_path / "list.txt").read_bytes())
    process = run(["pwqfilter", "-f", "site.pwq"], input=b"just-over\njust-under\ncaf\xe9-latin\n")
    assert process.stdout == b"just-over\ncaf\xe9-latin\n"


def test_policy_blocks_exactly_passwords_with_min_account_count(tmp_path):
    counts = COUNTS | {"   12 monkeys": 6, "#hash": 6}
    write_blocklist(pwdist.read_corpus(counts), tmp_path / "list.txt")
    (tmp_path / "policy.toml").write_text('blocklist_file = "list.txt"')
    policy = Policy.from_file(tmp_path / "policy.toml")
    expected = {text for text, count in counts.items() if count >= 5}
    assert expected == {text for text in counts if policy.blocks(text)}


def test_command_writes_advised_blocklist_with_private_permissions(run_cli, tmp_path, site_counts):
    corpus, output = tmp_path / "site.txt", tmp_path / "list.txt"
    corpus.write_text("".join(f"{text}\n" * count for text, count in site_counts.items()))
    output.touch(0o644)
    result = run_cli("blocklist", corpus, "-o", output, "--json")
    advice = json.loads(run_cli("advise", corpus, "--json").stdout)
    assert json.loads(result.stdout)["lines"] == advice["writable_blocklist"]
    assert set(output.read_text().split()) == {
        text for text, count in site_counts.items() if count >= 5
    }
    assert output.stat().st_mode & 0o777 == 0o600
    assert "five-Ubzq" not in result.output

    top = output.read_text().split()[:20]
    run_cli("blocklist", corpus, "-o", output, "--top", 20, "--min-length", 8)
    assert output.read_text().split() == [text for text in top if len(text) >= 8]


def test_blocklist_size_is_limited_for_pin_corpus(tmp_path):
    weights = np.arange(1.0, 10_001) ** -1.1
    counts = np.random.default_rng(0).multinomial(500_000, 0.4 * weights / weights.sum() + 6e-5)
    corpus = pwdist.read_corpus({f"{pin:04}": int(count) for pin, count in enumerate(counts)})
    assert 500 < write_blocklist(corpus, tmp_path / "list.txt").lines < 4000


@pytest.mark.filterwarnings("ignore:The counts look multiplied")
@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (pwdist.read_corpus({"a": 4, "b": 1}), "nothing to write"),
        (pwdist.Corpus(CORPUS.spectrum), "both passwords and their counts"),
        (pwdist.read_corpus({f"only-mine-{count}": 5 for count in range(200)}), "has 25 accounts"),
    ],
)
def test_invalid_corpus_raises_and_writes_no_file(tmp_path, corpus, message):
    with pytest.raises(pwdist.CorpusError, match=message):
        write_blocklist(corpus, tmp_path / "list.txt")
    assert not list(tmp_path.iterdir())
