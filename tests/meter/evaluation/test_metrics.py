import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from meter.evaluation.metrics import auc, weighted_spearman
from pwdist.errors import SettingError

small_integers = st.integers(0, 6)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rockyou-online", 0.812),
        ("000webhost-online", 0.435),
        ("rockyou-offline", 0.772),
        ("000webhost-offline", 0.904),
    ],
)
def test_spearman_reproduces_published_zxcvbn_results(data_directory, name, expected):
    lines = (data_directory / "benchmark" / f"{name}.tsv").read_bytes().splitlines()[1:]
    strength, weight, zxcvbn = np.array([line.split(b"\t")[-3:] for line in lines], float).T
    assert round(weighted_spearman(strength, zxcvbn, weight), 3) == expected


@given(st.lists(st.tuples(small_integers, small_integers, st.integers(1, 5)), min_size=2))
def test_integer_weight_equals_repeated_rows(rows):
    a, b, weights = np.array(rows).T
    assume(np.ptp(a) and np.ptp(b))
    expected = stats.spearmanr(np.repeat(a, weights), np.repeat(b, weights)).statistic
    assert weighted_spearman(a, b, weights) == pytest.approx(expected)
    assert weighted_spearman(a, b) == pytest.approx(stats.spearmanr(a, b).statistic)


@pytest.mark.parametrize(("a", "b"), [([], []), ([1], [2]), ([1, 1], [1, 2]), ([1, 2], [3, 3])])
def test_constant_or_empty_input_returns_nan(a, b):
    assert math.isnan(weighted_spearman(a, b))


def test_infinite_strength_ranks_last():
    assert weighted_spearman([1, 2, 3], [0, 5, math.inf]) == 1


@pytest.mark.parametrize(
    "arguments", [([1, 2], [1]), ([1, math.nan], [1, 2]), ([1, 2], [1, 2], [1, 0]), (1, 1)]
)
def test_invalid_arguments_raise(arguments):
    with pytest.raises(SettingError):
        weighted_spearman(*arguments)


@given(st.lists(small_integers, min_size=1), st.lists(small_integers, min_size=1))
def test_auc_equals_share_of_concordant_pairs(positives, negatives):
    wins = [(p > n) + (p == n) / 2 for p in positives for n in negatives]
    assert auc(positives, negatives) == pytest.approx(np.mean(wins))


def test_auc_with_empty_group_raises():
    with pytest.raises(SettingError):
        auc([1], [])
