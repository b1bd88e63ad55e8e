import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest

from pwdist import CorpusError, Spectrum, read_corpus


@pytest.mark.parametrize(
    "source",
    [
        {"b": 1, "a": 2, "unused": 0, "": 4},
        {b"a": np.int32(2), "b": 1.0},
        [("a", 1), ("b", Decimal(1)), ("a", 1)],
        ["a", "b", "", "a"],
        np.array(["a", "b", "a"]),
    ],
)
def test_mappings_pairs_and_iterables_give_passwords_and_counts(source):
    corpus = read_corpus(source)
    assert (list(corpus.passwords), corpus.counts.tolist()) == (["a", "b"], [2, 1])


@pytest.mark.parametrize(
    ("source", "format_name"),
    [
        ([1, 2, 1], None),
        (np.array([2.0, 1.0, 0.0, 1.0]), "counts"),
        ({2: 1, 1: 2}, "spectrum"),
        (Spectrum([2, 1], [1, 2]), None),
    ],
)
def test_numeric_sources_give_a_spectrum_without_passwords(source, format_name):
    corpus = read_corpus(source, format=format_name)
    assert (corpus.spectrum, corpus.passwords) == (Spectrum([2, 1], [1, 2]), None)


def test_ranked_list_keeps_first_occurrence_order():
    corpus = read_corpus(["z", "a", "z", "m"], format="ranked")
    assert (corpus.ranked, list(corpus.passwords)) == (True, ["z", "a", "m"])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([], "empty"),
        ({}, "empty"),
        (None, "A corpus is"),
        (b"secret", "A corpus is"),
        ({1234: 2}, "not int"),
        (["secret", 7], "not int"),
        ([("secret", 1), "secret"], "mixture"),
        ([1, "secret"], "numbers"),
        *(({"secret": n}, "integers") for n in [-1, 0.5, "secret", None, float("nan"), 10**30]),
        (["secret", "secrets"], "no repeats"),
        (["secret\n", "secret\n"], "line break"),
    ],
)
def test_invalid_source_error_contains_no_password(source, cause):
    with pytest.raises(CorpusError, match=cause) as caught:
        read_corpus(source)
    assert "secret" not in str(caught.value)
    assert caught.value.__context__ is None


def test_reading_a_mapping_imports_only_numpy():
    code = "import sys, pwdist; pwdist.read_corpus({'a': 2}).split(0.5); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "nanoarrow", "scipy", "numba", "tqdm", "click"} & set(loaded)
