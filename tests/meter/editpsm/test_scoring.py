import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from meter.editpsm.scoring import EditPsm
from meter.errors import ModelError
from meter.model.schema import EDITPSM

SIMILAR = ["password1", "Sunshine", "1princess!", "footbal", "wel-come", "SUPERMAN", "starwars2031"]


def test_combine_only_lowers_guesses_of_similar_passwords(arrays):
    editpsm = EditPsm(arrays)
    assert (editpsm.combine(SIMILAR, np.full(len(SIMILAR), 30.0))[0] < 30).all()
    assert (editpsm.combine(SIMILAR, np.full(len(SIMILAR), 3.0))[0] == 3).all()


@pytest.mark.parametrize(
    "password", ["", "p", "zq7xk", "pa7zq9xk", "password" * 4, "passwordя", "password\0", "\ud800"]
)
def test_unsupported_password_keeps_mixture_guesses(arrays, password):
    guesses, is_small_edit = EditPsm(arrays).combine([password], [30.0])
    assert (guesses.tolist(), is_small_edit.tolist()) == ([30], [False])


def test_long_random_suffix_is_extrapolated_beyond_quantiles(arrays):
    assert EditPsm(arrays).combine(["butterflyq7zk2x9vw3j5"], [20.0])[0] == 20


def test_small_edit_flag_excludes_large_edits(arrays):
    is_small_edit = EditPsm(arrays).combine(
        [*SIMILAR, "passwordfactory"], np.zeros(len(SIMILAR) + 1)
    )[1]
    assert is_small_edit.tolist() == [True] * len(SIMILAR) + [False]


def test_scores_are_independent_of_batching_and_threads(arrays):
    editpsm = EditPsm(arrays)
    passwords = SIMILAR * 20
    with ThreadPoolExecutor(4) as pool:
        individual_scores = list(
            pool.map(lambda text: editpsm.combine([text], [30.0])[0].item(), passwords)
        )
    assert (
        editpsm.combine(passwords, np.full(len(passwords), 30.0))[0].tolist() == individual_scores
    )
    assert [len(part) for part in editpsm.combine([], [])] == [0, 0]


def test_missing_or_malformed_array_raises_value_error(arrays):
    for name, array in arrays.items():
        with pytest.raises(ValueError, match="missing"):
            EditPsm({other: value for other, value in arrays.items() if other != name})
        for corrupt in (array[:-1], array[None], array.astype(np.int16)):
            with pytest.raises(ValueError, match="malformed"):
                EditPsm(arrays | {name: corrupt})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("output", np.nan),
        ("popular", 200),
        ("combination", -1),
        ("quantiles", 99),
        ("edit_table", 0),
    ],
)
def test_out_of_range_value_raises_value_error(arrays, name, value):
    corrupt = arrays[name].copy()
    corrupt.flat[0] = value
    with pytest.raises(ValueError, match=name):
        EditPsm(arrays | {name: corrupt})


def test_from_model_raises_model_error_naming_the_corrupt_array(arrays):
    model = {EDITPSM + name: array for name, array in arrays.items()}
    assert EditPsm.from_model(model).combination.weight == 0.5
    with pytest.raises(ModelError, match="'dense_bias' is malformed"):
        EditPsm.from_model(model | {EDITPSM + "dense_bias": arrays["dense_bias"][:-1]})


def test_scoring_does_not_import_training_dependencies():
    script = "import sys, meter.editpsm.scoring; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "scipy", "numba", "tqdm"} & set(loaded)
