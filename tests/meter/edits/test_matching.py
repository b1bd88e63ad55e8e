from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meter.edits.matching import NO_MATCH, PopularIndex

texts = st.text("ab1я\0\ud800", max_size=9)


def compute_squared_cosine(first, second):
    if first == second:
        return 1
    a, b = (Counter(text[i : i + 2] for i in range(len(text) - 1)) for text in (first, second))
    dot = sum(a[gram] * b[gram] for gram in a)
    return dot and Fraction(dot**2, sum(n * n for n in a.values()) * sum(n * n for n in b.values()))


def search_by_brute_force(password, popular, threshold=0):
    scored = [
        (match_index, compute_squared_cosine(password, other))
        for match_index, other in enumerate(popular)
    ]
    scored.sort(key=lambda pair: (-pair[1], popular[pair[0]] != password))
    return [
        (match_index, pytest.approx(square**0.5))
        for match_index, square in scored
        if square > threshold**2
    ]


@settings(max_examples=200)
@given(st.lists(texts, max_size=30, unique=True), st.lists(texts, max_size=5))
def test_best_match_equals_brute_force(popular, passwords):
    passwords += popular[-2:]
    expected = [
        [*search_by_brute_force(password, popular), (NO_MATCH, 0)][0] for password in passwords
    ]
    assert list(zip(*PopularIndex(popular).find_closest_batch(passwords), strict=True)) == expected


@settings(max_examples=200)
@given(st.lists(texts, max_size=30, unique=True), texts, st.sampled_from([0, 0.25, 0.5, 0.75]))
def test_top_matches_equal_brute_force(popular, other, threshold):
    index = PopularIndex(popular)
    for password in [other, *popular[-1:]]:
        assert (
            index.find_top_matches(password, 3, threshold)
            == search_by_brute_force(password, popular, threshold)[:3]
        )


def test_ties_prefer_exact_match_then_lowest_index():
    indices, similarities = PopularIndex(["abc", "111", "1111"]).find_closest_batch(
        ["1111", "11111"]
    )
    assert indices.tolist() == [2, 1]
    assert similarities.tolist() == [1, 1]
