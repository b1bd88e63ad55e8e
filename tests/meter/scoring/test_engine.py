import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import meter

PIECES = [
    "pass",
    "word",
    "P@ss",
    "1987",
    "12",
    "qwer",
    "abc",
    "-",
    " ",
    "é",
    "ж",
    "!",
    "aa",
    "1",
    "\0",
]
ANY_CHARACTER = st.characters(exclude_categories=())
passwords = st.lists(st.sampled_from(PIECES) | ANY_CHARACTER, max_size=12).map("".join)


@pytest.fixture(scope="module")
def interpreted_meter(make_interpreted_meter):
    return make_interpreted_meter()


@settings(max_examples=300)
@given(passwords, st.lists(passwords, max_size=3))
def test_interpreted_and_compiled_results_are_equal(
    default_meter, interpreted_meter, password, inputs
):
    assert interpreted_meter.check(password, inputs) == default_meter.check(password, inputs)


@pytest.mark.parametrize(
    "unit", ["a", "1", "qw", "a.", "a1", "password", "1l!i", "aAAa", "\ufb2c", "😀", "\ud800"]
)
def test_max_length_repeats_are_weak_in_both_kernels(default_meter, interpreted_meter, unit):
    password = (unit * 1024)[:1024]
    result = default_meter.check(password)
    assert result == interpreted_meter.check(password)
    assert result.guesses_log10 < 12
    assert default_meter.check(password, [password] * 64).guesses_log10 <= result.guesses_log10


@given(st.lists(passwords, max_size=20))
def test_result_is_independent_of_previous_calls(default_meter, batch):
    batch_results = default_meter.check_many(batch)
    single_results = [default_meter.check(password) for password in reversed(batch)][::-1]
    for field in ("guesses_log10", "score", "cracked_share", "acceptable"):
        assert getattr(batch_results, field).tolist() == [
            getattr(result, field) for result in single_results
        ]


def test_results_are_equal_across_threads_and_forks(default_meter):
    batch = [f"monkey{number}!"[number % 5 :] for number in range(6000)]
    expected = [default_meter.check(password).guesses_log10 for password in batch]
    assert default_meter.check_many(batch).guesses_log10.tolist() == expected
    with ThreadPoolExecutor(8) as pool:
        assert [r.guesses_log10 for r in pool.map(default_meter.check, batch)] == expected

    context = multiprocessing.get_context("fork")
    result_queue = context.Queue()
    children = [
        context.Process(
            target=lambda: result_queue.put(default_meter.check_many(batch).guesses_log10)
        )
        for _ in range(2)
    ]
    for child in children:
        child.start()
    for _ in children:
        assert result_queue.get(timeout=60).tolist() == expected
    for child in children:
        child.join()


def test_scoring_imports_no_large_dependency_except_numpy(default_meter, tmp_path):
    packages = Path(np.__file__).parents[1]
    for library in *packages.glob("numpy*"), *packages.glob("lazy_loader"), packages / "anyascii":
        (tmp_path / library.name).symlink_to(library)
    program = """
from meter import Meter
meter = Meter.default(site_words=["zorblat"])
print(meter.check("Summer2031!", ["kim"]).to_dict()["guesses_log10"])
print(len(meter.check_many(["q" * 1000] * 21)))
"""
    path = os.pathsep.join([str(tmp_path), str(Path(meter.__file__).parents[1])])
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", program], env={"PYTHONPATH": path}
    )
    assert output.split() == [str(default_meter.check("Summer2031!").guesses_log10).encode(), b"21"]
