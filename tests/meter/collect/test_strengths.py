import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from meter.building.tallies import TALLY_SIZE
from meter.collect.strengths import (
    CLASS_COUNT,
    GUESSES_LOG10_EDGES,
    LENGTH_EDGES,
    Strengths,
    compute_class_indices,
)
from meter.policy import Policy
from meter.policy.policy import PRESETS
from pwdist.errors import CorpusError, SettingError

rng = np.random.default_rng(0)
LENGTHS, GUESSES_LOG10 = rng.integers(0, 30, 2000), rng.integers(0, 80, 2000) / 4
HISTOGRAM = Strengths.from_counts(
    np.bincount(compute_class_indices(LENGTHS, GUESSES_LOG10), minlength=CLASS_COUNT)
)
STRENGTHS = replace(
    HISTOGRAM, structure_counts=tuple(range(10**9, 10**9 + TALLY_SIZE)), model_counts={"a": 2000}
)


def test_refused_share_is_exact_at_every_edge():
    assert STRENGTHS.accounts == 2000
    for min_length in LENGTH_EDGES:
        for power in GUESSES_LOG10_EDGES:
            short, weak = min_length > LENGTHS, power > GUESSES_LOG10
            refused = STRENGTHS.refused_share(min_length, 10.0**power)
            assert refused.total == np.mean(short | weak)
            assert refused.only_too_short == np.mean(short & ~weak)
            assert refused.only_too_guessable == np.mean(weak & ~short)
            assert refused.both == np.mean(short & weak)


@pytest.mark.parametrize("policy", [*map(Policy.preset, PRESETS)])
def test_preset_thresholds_are_class_edges(policy):
    assert 0 < STRENGTHS.refused_share(policy.min_length, policy.min_guesses).total < 1


@pytest.mark.parametrize("thresholds", [(9, 1e8), (8, 5e7), (8, 1e17), (8, 0)])
def test_threshold_between_edges_raises(thresholds):
    with pytest.raises(SettingError, match=r"min_\w+ must be"):
        STRENGTHS.refused_share(*thresholds)


def test_refused_share_of_empty_histogram_raises():
    with pytest.raises(CorpusError, match="no accounts"):
        Strengths.from_counts([0] * CLASS_COUNT).refused_share()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_load_accepts_reformatted_and_reencoded_file(tmp_path, encoding):
    path = tmp_path / "strengths.json"
    STRENGTHS.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=4), encoding, newline="\r\n")
    assert Strengths.load(path) == STRENGTHS


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda text: "hunter2\n" * 100_000,
        lambda text: "123456",
        lambda text: "[" * 5000,
        lambda text: text[:-20],
        lambda text: text.replace("[0, 6,", "[0, 7,"),
        lambda text: text.replace("[[", "[[-"),
        lambda text: text.replace("[[", "[[0."),
        lambda text: text.replace("[[", "[[1, "),
        lambda text: text.replace("[1000000000, ", "["),
        lambda text: text.replace("[1000000000", "[-1"),
        lambda text: text.replace('"a": 2000', '"a": "2000"'),
        lambda text: text.replace('"a": 2000', '"a": [2000]'),
        lambda text: text.replace("strengths 2", "strengths 3"),
    ],
)
def test_load_rejects_corrupt_file(tmp_path, corrupt):
    path = tmp_path / "strengths.json"
    STRENGTHS.save(path)
    path.write_text(corrupt(path.read_text()))
    with pytest.raises(CorpusError, match="--strengths") as error_info:
        Strengths.load(path)
    assert error_info.value.__context__ is None


def test_format_1_file_loads_without_structure_tally(tmp_path):
    fields = {
        "format": "pwdist strengths 1",
        "length_edges": [0, 6, 8, 10, 12, 15, 20],
        "guesses_log10_edges": list(range(17)),
        "counts": HISTOGRAM.counts,
    }
    (tmp_path / "strengths.json").write_text(json.dumps(fields))
    assert Strengths.load(tmp_path / "strengths.json") == HISTOGRAM


def test_module_imports_without_sqlalchemy():
    script = "import sys; sys.modules['sqlalchemy'] = None; import meter.collect.strengths"
    subprocess.run([sys.executable, "-c", script], check=True)
