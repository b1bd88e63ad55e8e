import json
import re
import shutil
import sys
from collections import Counter

import pytest

from meter import Meter
from meter.editpsm.profiles import PROFILES, Profile

# The default model rates all of these strong, so only a site model can rank them.
COUNTS = {f"{rank * 7919 % 1009:x}-Zq!x{rank}": 1 + 900 // rank for rank in range(1, 1200)}


@pytest.fixture
def corpus_path(tmp_path):
    path = tmp_path / "site.txt"
    path.write_text("\n".join(Counter(COUNTS).elements()))
    return path


@pytest.fixture
def run_evaluate(run_cli):
    def run_command(*arguments):
        result = run_cli("evaluate", *arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run_command


def get_overall_accuracy(report, sample="knowledgeable"):
    return {name: rows[-1]["weighted"] for name, rows in report["accuracy"][sample].items()}


def test_split_evaluation_includes_zxcvbn_and_writes_plot(corpus_path, run_evaluate, tmp_path):
    pytest.importorskip("zxcvbn")
    pytest.importorskip("matplotlib")
    report = run_evaluate(corpus_path, "--law", "cdf-zipf", "--plot", tmp_path / "plot.svg")
    assert report["training_accounts"] + report["test_accounts"] == sum(COUNTS.values())
    for attacker in "knowledgeable", "general":
        accuracy = get_overall_accuracy(report, attacker)
        assert 1 > accuracy["site model"] > max(accuracy["default model"], accuracy["zxcvbn"])
    assert sum(report["similarity"]["test"]["shares"]) == pytest.approx(1)
    plot = (tmp_path / "plot.svg").read_text()
    assert all(text in plot for text in ("General attacker", "zxcvbn", "cosine similarity"))
    assert "Zq!x" not in plot + json.dumps(report)


def test_second_corpus_and_saved_model_are_checked_for_overlap(
    corpus_path, run_evaluate, run_cli, tmp_path
):
    build = run_cli("build", corpus_path, "--law", "cdf-zipf", "-o", tmp_path / "site.pwm")
    assert build.exit_code == 0, build.stderr
    copy_path = shutil.copy(corpus_path, tmp_path / "twin.txt")
    for arguments in ("--test", copy_path), ("--model", tmp_path / "site.pwm"):
        assert (
            "accounts that it learned from" in run_cli("evaluate", corpus_path, *arguments).stderr
        )
    copy_path.write_text(corpus_path.read_text() + "\none more")
    built = run_evaluate(corpus_path, "--law", "cdf-zipf", "--test", copy_path, "--no-zxcvbn")
    loaded = run_evaluate(copy_path, "--model", tmp_path / "site.pwm", "--no-zxcvbn")
    assert built["accuracy"] == loaded["accuracy"]
    assert get_overall_accuracy(loaded)["site model"] > 0.95

    disjoint_path = tmp_path / "other.txt"
    disjoint_path.write_text(copy_path.read_text().replace("\n", "?\n"))
    for test, expects_warning in (copy_path, True), (disjoint_path, False):
        for arguments in (
            (test, "--model", tmp_path / "site.pwm"),
            (corpus_path, "--test", test, "--law", "cdf-zipf"),
        ):
            result = run_cli("evaluate", *arguments, "--no-zxcvbn")
            assert (result.exit_code, "two exports" in result.stderr) == (0, expects_warning)


def test_external_scores_are_evaluated_on_written_passwords(
    corpus_path, run_evaluate, run_cli, tmp_path
):
    passwords_path, scores = tmp_path / "listed.txt", tmp_path / "scores.csv"
    run_evaluate(corpus_path, "--no-build", "--write-passwords", passwords_path)
    rows = [
        f"{word},{-COUNTS[word]},{COUNTS[word]},4\n" for word in passwords_path.read_text().split()
    ]
    scores.write_text("password,ideal,backward,flat\n" + "".join(rows))
    arguments = corpus_path, "--no-build", "--no-zxcvbn", "--scores", scores
    accuracy = get_overall_accuracy(run_evaluate(*arguments))
    assert (accuracy["ideal"], accuracy["backward"]) == pytest.approx((1, -1))
    assert accuracy["flat"] is None
    assert re.search(r"ideal +1.000 \(1.000\)", run_cli("evaluate", *arguments).stdout)
    assert "Two meters are named" in run_cli("evaluate", *arguments, "--scores", scores).stderr


def test_reference_table_is_evaluated_without_corpus(run_evaluate, tmp_path):
    passwords = ["", "123456", "Monkey12", "u8#Lq0v!zR", "x" * 2000]
    guesses = Meter.default().check_many(word[:1024] for word in passwords).guesses_log10
    rows = [f"{word}\t{10**log}\t3\n" for word, log in zip(passwords, guesses, strict=True)]
    (tmp_path / "reference.tsv").write_text("password\tstrength\tweight\n" + "".join(rows))
    assert (
        get_overall_accuracy(run_evaluate(tmp_path / "reference.tsv"), "reference")["default model"]
        == 1
    )


@pytest.mark.parametrize(
    ("name", "published"), [("rockyou-online", 0.812), ("rockyou-offline", 0.772)]
)
def test_benchmark_set_reproduces_published_correlation(
    run_evaluate, data_directory, name, published
):
    report = run_evaluate(data_directory / "benchmark" / f"{name}.tsv", "--no-zxcvbn")
    assert round(get_overall_accuracy(report, "reference")["zxcvbn_guess_number"], 3) == published


def test_missing_zxcvbn_warning_includes_install_command(corpus_path, run_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "zxcvbn", None)
    result = run_cli("evaluate", corpus_path, "--no-build")
    assert "pip install 'pwdist[evaluate]'" in result.stderr
    assert "default model" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--write-passwords", "site.txt"], "part of the corpus"),
        (["--test", "other.csv", "--write-passwords", "other.csv"], "is an input"),
        (["--scores", "other.csv", "--write-passwords", "test.txt"], "scores nothing"),
        (["--test-format", "list"], "need --test"),
        (["--plot", "plot.txt"], ".png"),
        (["--plot", "missing/plot.png"], "no directory"),
        (["--no-build", "--editpsm", "small"], "need a corpus to build"),
        (["--no-build", "--test", "other.csv"], "drop --test"),
        (["--popular", "other.csv"], "needs --editpsm"),
    ],
)
def test_conflicting_options_are_rejected(corpus_path, run_cli, monkeypatch, arguments, message):
    monkeypatch.chdir(corpus_path.parent)
    corpus_path.with_name("other.csv").write_text("a,1\n")
    result = run_cli("evaluate", corpus_path, *arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert corpus_path.with_name("other.csv").read_text() == "a,1\n"


def test_collected_corpus_cannot_be_split(run_evaluate, run_cli, tmp_path):
    path = tmp_path / "collected.csv"
    path.write_text("password,digest,count\n123456,,9\nmonkey,,7\nzebra77,,5\n,1,2\n,2,1\n")
    assert "not independent" in run_cli("evaluate", path).stderr
    assert list(run_evaluate(path, "--no-build", "--no-zxcvbn")["accuracy"]) == ["knowledgeable"]


def test_editpsm_components_are_reported_separately(run_evaluate, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    tiny_profile = Profile(embedding=8, hidden=16, layers=1, dense=16, batches=30, batch_size=64)
    monkeypatch.setitem(PROFILES, "small", tiny_profile)
    words = Meter.default().popular(40)
    counts = {word: 600 // rank for rank, word in enumerate(words, 1)}
    counts |= {f"{word}{number}!": 1 + number % 3 for word in words for number in range(30)}
    (tmp_path / "site.txt").write_text("\n".join(Counter(counts).elements()))
    arguments = tmp_path / "site.txt", "--law", "cdf-zipf", "--no-zxcvbn"
    accuracy = get_overall_accuracy(run_evaluate(*arguments, "--editpsm", "small"))
    assert accuracy.keys() >= {"EditPSM", "edit table", "mixture", "combination", "default model"}
    assert accuracy["mixture"] == get_overall_accuracy(run_evaluate(*arguments))["site model"]
