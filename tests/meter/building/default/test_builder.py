import numpy as np
import pytest

from meter.building import curves, ngrams, tallies
from meter.building.default.builder import compute_builder_digest
from meter.building.fragments import discount_counts
from meter.model.characters import PackedStrings
from meter.model.costs import BIT


def test_default_model_digest_matches_builder_source(default_meter):
    assert default_meter.info["builder"] == compute_builder_digest(), "Rebuild it: pip install -e ."


def test_guess_estimate_matches_known_distribution():
    # Half of the accounts are spread evenly over 2**21 passwords, and half over 2**41.
    shares = tallies.compute_cost_histogram(np.array([22 * BIT, 42 * BIT]), [0.5, 0.5])
    guesses = np.log2(curves.estimate_guesses_by_cost(shares, np.array([BIT, 2 * BIT])))
    assert guesses[[0, 3 * BIT]] == pytest.approx(np.log2([1, 3]))
    assert guesses[[30 * BIT, 50 * BIT]] == pytest.approx([21, 41], abs=tallies.BIN_BITS / 2)


def test_ngram_probabilities_sum_to_one_and_ignore_counts_below_privacy_threshold():
    common = [f"cat{number}" for number in range(50)]
    table = ngrams.estimate_probabilities(
        PackedStrings.from_strings([*common, *["zqzqzqzqzqzq"] * 4]), 3, discount_counts
    )
    other_table = ngrams.estimate_probabilities(
        PackedStrings.from_strings([*common, *["qzqzqzqzqzqz"] * 4]), 3, discount_counts
    )
    assert table.sum(axis=1) == pytest.approx(1)
    assert (
        table[
            ngrams.encode_ngrams(PackedStrings.from_strings(["ca"]), 2)[0][1], ord("t") - ord("a")
        ]
        > 0.8
    )
    assert table == pytest.approx(other_table)
