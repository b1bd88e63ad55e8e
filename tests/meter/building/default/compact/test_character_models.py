import numpy as np
import pytest

from meter.building import ngrams
from meter.building.default.compact.character_models import (
    compute_ngram_counts,
    reduce_ngram_order,
    round_up,
)
from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY, NGRAM_CODES, PackedStrings
from meter.model.costs import BIT, NGRAM_COST_STEP
from meter.model.schema import NGRAM_ORDER


@pytest.fixture(scope="module")
def ngram_counts():
    """The counts under a model that generates "ab1" twice as often as "ac"."""
    texts = PackedStrings.from_strings(["ab1"] * 2000 + ["ac"] * 1000)
    probabilities = ngrams.estimate_probabilities(texts, NGRAM_ORDER, lambda counts: 1.0 * counts)
    return compute_ngram_counts(ngrams.quantize_costs(probabilities))


def test_round_up_never_lowers_a_cost():
    assert round_up(np.array([0, 1, 8, 9, 255], np.uint8), 8).tolist() == [0, 8, 8, 16, 256]


def test_ngram_counts_are_those_of_one_generated_password(ngram_counts):
    symbol_counts = ngram_counts.reshape(-1, NGRAM_ALPHABET_SIZE).sum(axis=0)
    symbols = [*NGRAM_CODES[list(b"abc1")], NGRAM_BOUNDARY]
    assert symbol_counts[symbols] == pytest.approx([1, 2 / 3, 1 / 3, 2 / 3, 1], abs=0.04)


def test_reduced_order_is_conditional_and_penalizes_letters_only(ngram_counts):
    table = reduce_ngram_order(ngram_counts, 2, 3 * BIT).reshape(-1, NGRAM_ALPHABET_SIZE)
    bits = table * NGRAM_COST_STEP / BIT
    assert bits[NGRAM_CODES[list(b"aab")], NGRAM_CODES[list(b"bc1")]].tolist() == [4, 5, 0]
