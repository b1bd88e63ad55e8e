import numpy as np
import pytest

from meter.building.editpsm.examples import (
    append_identity_examples,
    build_examples,
    split_into_batches,
)
from meter.editpsm.keys import STOP, expand_edit_script
from meter.editpsm.profiles import Profile
from meter.edits.matching import PopularIndex


@pytest.mark.parametrize(("password_count", "is_learned"), [(4, False), (5, True)])
def test_operation_requires_five_distinct_passwords(popular_words, password_count, is_learned):
    eight_letter_words = [word for word in popular_words if len(word) == 8]
    passwords = [word + "1" for word in eight_letter_words] + [
        word + "z" for word in eight_letter_words[:password_count]
    ]
    examples = build_examples(passwords, PopularIndex(popular_words), Profile())
    rare_operation = expand_edit_script("password", "passwordz")[0].operation
    assert (rare_operation in examples["operation"]) == is_learned


def test_each_password_pairs_with_top_five_matches():
    index = PopularIndex(["unrelated", *(f"password{digit}" for digit in range(8))])
    examples = build_examples([f"password{letter}" for letter in "abcde"], index, Profile())
    assert np.count_nonzero(examples["operation"] == STOP) == 5 * 5


def test_identity_examples_are_proportional_to_weights(variant_corpus, popular_words):
    examples = build_examples(variant_corpus.passwords, PopularIndex(popular_words), Profile())
    added = append_identity_examples(examples, ["abc", "abcd"], np.array([3.0, 1]))[len(examples) :]
    assert (added["operation"] == STOP).all()
    assert np.mean(added["length"] == 3) == pytest.approx(0.75, abs=0.01)


def test_batches_partition_the_examples(variant_corpus, popular_words):
    examples = build_examples(variant_corpus.passwords, PopularIndex(popular_words), Profile())
    indices = np.concatenate(split_into_batches(examples, 64, np.random.default_rng(0)))
    assert sorted(indices) == list(range(len(examples)))
