import random
from string import ascii_lowercase

import pytest

from meter.building.default.kneser_ney import build_ngram_tables
from meter.building.ngrams import encode_ngrams
from meter.model.characters import NGRAM_ALPHABET_SIZE, PackedStrings


def test_dense_table_is_normalized_and_preserves_initial_frequencies():
    dense, _ = build_ngram_tables(["zorblat"] * 900 + ["quenix"] * 100)
    assert dense.reshape(-1, NGRAM_ALPHABET_SIZE).sum(axis=1) == pytest.approx(1)
    initial_ngrams = encode_ngrams(PackedStrings.from_strings(["z", "q"]), 4)[0][::2]
    assert dense[initial_ngrams] == pytest.approx([0.9, 0.1], abs=0.01)


def test_ngrams_below_privacy_threshold_are_not_stored():
    rng = random.Random(0)
    rare = ["".join(rng.choices(ascii_lowercase, k=9)) for _ in range(20)]
    none, four, five = (len(build_ngram_tables(["zorblat"] * 50 + rare * n)[1]) for n in (0, 4, 5))
    assert none == four < five
