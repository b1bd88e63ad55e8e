"""The small profile, trained by `pwdist build` and used through `Meter`."""

import json
import multiprocessing
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from meter import Meter
from meter.evaluation.scorers import UNSCORED_COST, score_with_meter
from pwdist.cli import main
from pwdist_server.demo import generate_demo_corpus

pytest.importorskip("torch", reason="needs pwdist[editpsm]")

PASSWORDS = ["dragon7", "Dragon77", "sunsh1ne", "monkey!2031", "x7#kQ", "пароль", "dragon" * 6, ""]


@pytest.fixture(scope="module")
def corpus():
    return generate_demo_corpus(5000)


@pytest.fixture(scope="module")
def model_path(corpus, tmp_path_factory):
    directory = tmp_path_factory.mktemp("editpsm")
    rows = zip(corpus.passwords, corpus.counts, strict=True)
    (directory / "site.txt").write_text("".join(f"{text}\n" * count for text, count in rows))
    arguments = [
        "build",
        f"{directory}/site.txt",
        "-o",
        f"{directory}/site.pwm",
        "--editpsm",
        "small",
    ]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    return directory / "site.pwm"


@pytest.fixture
def meter(model_path):
    """The trained meter, with the largest EditPSM weight that training can select."""
    meter = Meter.load(model_path)
    meter.editpsm.combination = replace(
        meter.editpsm.combination,
        weight=0.5,
        min_similarity=0.5,
        prior_weight=1,
        costs=np.array([4.0, 16]),
        guesses_log10=np.array([3.0, 10]),
    )
    return meter


def test_checkpoint_is_deleted_after_build(model_path):
    assert sorted(path.name for path in model_path.parent.iterdir()) == ["site.pwm", "site.txt"]


def test_network_prefers_digit_suffix_to_digit_prefix(meter):
    appended, prefixed = meter.editpsm.rater.rate(["sunshine47", "47sunshine"])["script_log10"]
    assert appended > prefixed + 2


def test_editpsm_only_lowers_guess_numbers(meter, corpus):
    passwords = corpus.passwords[-300:] + PASSWORDS
    combined = meter.check_many(passwords).guesses_log10
    baseline = meter.without_editpsm().check_many(passwords).guesses_log10
    assert (combined <= baseline).all()
    assert (combined < baseline).any()
    assert combined.tolist() == [meter.check(password).guesses_log10 for password in passwords]


def test_site_words_and_user_inputs_never_increase_guesses(meter, corpus):
    passwords = corpus.passwords[-300:]
    baseline = meter.check_many(passwords).guesses_log10
    with_words = meter.with_policy({"word_list": [text[-3:] for text in passwords]})
    assert (with_words.check_many(passwords).guesses_log10 <= baseline).all()
    assert ([meter.check(text, [text[-3:]]).guesses_log10 for text in passwords] <= baseline).all()


def test_small_edit_gets_edited_feedback(meter):
    assert "edited" in [item.code for item in meter.check("sunshime").feedback]


def test_editpsm_keeps_labelled_cases_within_score_bounds(meter, data_directory):
    for case in map(json.loads, (data_directory / "cases.jsonl").read_text().splitlines()):
        score, baseline = (
            variant.check(case["password"], case["user_inputs"]).score
            for variant in (meter, meter.without_editpsm())
        )
        assert min(case["min_score"], baseline) <= score <= baseline, case["kind"]


def test_dictionary_excludes_rare_site_passwords(meter, corpus):
    shared = corpus.passwords[: np.count_nonzero(corpus.counts >= 5)]
    assert set(meter.editpsm.rater.popular) <= {*shared, *Meter.default().popular(10_000)}


def test_evaluation_reports_each_component(meter):
    scores = score_with_meter("site", meter, PASSWORDS)
    assert list(scores) == ["EditPSM", "EditPSM with prior", "edit table", "mixture", "combination"]
    for name in ("EditPSM", "EditPSM with prior", "edit table"):
        assert scores[name][0] < scores[name][3] < scores[name][-1] == UNSCORED_COST
    assert list(score_with_meter("site", meter.without_editpsm(), PASSWORDS)) == ["site"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_child_returns_same_scores(meter):
    expected = meter.check_many(PASSWORDS).guesses_log10.tolist()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(meter.check_many(PASSWORDS).guesses_log10.tolist() != expected)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_model_scores_without_pytorch(meter, model_path):
    script = (
        "import sys; sys.modules['torch'] = None; from meter import Meter\n"
        "print(Meter.load(sys.argv[1]).editpsm.rater.rate(['dragon7'])['script_log10'].item())"
    )
    output = subprocess.check_output([sys.executable, "-c", script, model_path])
    assert float(output) == pytest.approx(meter.editpsm.rater.rate(["dragon7"])["script_log10"][0])
