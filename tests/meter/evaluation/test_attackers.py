from collections import Counter

import pytest

import pwdist
from meter.evaluation.attackers import accuracy, attacker_samples
from pwdist.errors import CorpusError, SettingError

CORPUS = pwdist.read_corpus({"first": 12, "second": 4, "a": 1, "b": 1, "c": 1, "d": 1})


def count_sampled_passwords(attacker, size):
    samples = (attacker_samples(CORPUS, size=size, rng=seed)[attacker] for seed in range(1000))
    return Counter(password for sample in samples for password in sample.passwords)


def test_knowledgeable_attacker_breaks_ties_at_cutoff_randomly():
    expected = {"first": 1000, "second": 1000, "a": 250, "b": 250, "c": 250, "d": 250}
    assert count_sampled_passwords("knowledgeable", 3) == pytest.approx(expected, abs=50)


def test_general_attacker_samples_in_proportion_to_accounts():
    expected = {"first": 600, "second": 200, "a": 50, "b": 50, "c": 50, "d": 50}
    assert count_sampled_passwords("general", 1) == pytest.approx(expected, abs=40)


def test_small_corpus_is_fully_sampled_and_ranks_are_clipped():
    sample = attacker_samples(CORPUS)["general"]
    assert sample.passwords[:2] == ["first", "second"]
    assert sample.counts.tolist() == [12, 4, 1, 1, 1, 1]
    assert "first" not in repr(sample)
    assert accuracy(sample, [2, 1, 3, 3, 3, 3], [2, 10, 100])[0] == (2, -1, -1)
    assert accuracy(sample, [1, 2, 3, 3, 3, 3]) == [(6, 1, 1)]
    with pytest.raises(SettingError):
        accuracy(sample, [1, 2])


def test_corpus_without_passwords_or_counts_raises():
    for corpus in pwdist.read_corpus([3, 2, 1]), pwdist.read_corpus(["a", "b"], format="ranked"):
        with pytest.raises(CorpusError):
            attacker_samples(corpus)
