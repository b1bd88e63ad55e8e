"""The packaged compact model, beside the default model that it is derived from."""

import random
import string
from itertools import compress

import numpy as np
import pytest

import pwdist
from meter import Meter
from meter.browser.compact_model import (
    COMPACT_PATH,
    allocate_model,
    load_packed_model,
    unpack_model,
)
from meter.building.default.compact.packing import measure_gzipped_size
from meter.building.default.compact.trie_strings import extract_strings
from meter.errors import ModelError
from meter.model.characters import PackedStrings
from meter.model.entries import LexiconEntries
from meter.model.file import DEFAULT_PATH
from meter.model.formats import load_default_arrays
from meter.model.schema import create_empty_model, create_empty_overlay
from meter.model.shared import GENERATOR_WORD, load_shared_tables
from meter.model.trie import HEAD, LEXICON, LISTED, MONTHS, SITE_WORDS, Trie
from meter.scoring.ensemble_scorer import EnsembleScorer
from meter.scoring.word_ngram_model import WordNgramModel


@pytest.fixture(scope="module")
def compact_arrays():
    return unpack_model(load_packed_model())


@pytest.fixture(scope="module")
def default_arrays():
    return load_default_arrays() | load_shared_tables()


@pytest.fixture(scope="module")
def compact_meter(compact_arrays):
    return Meter(compact_arrays)


def find_payloads(table, root, texts):
    return Trie(table).find_payloads(root, PackedStrings.from_strings([*texts]))


def test_size_is_within_budget():
    assert measure_gzipped_size(load_packed_model()) <= 745_000
    assert COMPACT_PATH.stat().st_size <= 1_000_000


def test_other_model_file_is_rejected():
    with pytest.raises(ModelError, match="corrupt"):
        load_packed_model(DEFAULT_PATH)


def test_tables_of_leaked_passwords_and_of_sites_are_empty(compact_arrays):
    empty = create_empty_model()
    for name in "known", "long_grams", *create_empty_overlay():
        assert np.array_equal(compact_arrays[name], empty[name])
    assert not compact_arrays["site_words"].any()
    strings = extract_strings(compact_arrays["trie"])
    assert len(strings[HEAD].texts) == len(strings[SITE_WORDS].texts) == 0


def test_every_entry_is_in_default_model_at_no_lower_cost(compact_arrays, default_arrays):
    strings = extract_strings(compact_arrays["trie"])
    default_payloads = {
        root: find_payloads(default_arrays["trie"], root, strings[root].texts)
        for root in (LEXICON, LISTED, MONTHS)
    }
    assert all(len(payloads) and payloads.all() for payloads in default_payloads.values())
    assert (strings[LISTED].payloads >= default_payloads[LISTED]).all()
    compact = LexiconEntries.from_payloads(strings[LEXICON].payloads)
    default = LexiconEntries.from_payloads(default_payloads[LEXICON])
    assert (compact.cost >= default.cost).all()
    assert (compact.kind == default.kind).all()
    assert (compact.passphrase_cost == default.passphrase_cost).all()


@pytest.mark.parametrize("name", ["sentence_words", "small_talk_words"])
def test_phrase_words_keep_their_generator_flag(compact_arrays, default_arrays, name):
    texts, payloads = extract_strings(compact_arrays[name])[LEXICON]
    default_payloads = find_payloads(default_arrays[name], LEXICON, texts)
    assert len(texts) and default_payloads.all()
    assert (payloads // GENERATOR_WORD == default_payloads // GENERATOR_WORD).all()


@pytest.mark.parametrize("words", ["one of the", "i dont know", "a lot of", "i dont think"])
def test_frequent_word_trigram_keeps_its_cost(compact_arrays, default_arrays, words):
    def compute_cost(model):
        payloads = find_payloads(model["sentence_words"], LEXICON, words.split())
        return WordNgramModel(model).compute_cost(*(payloads % GENERATOR_WORD).tolist())

    assert compute_cost(compact_arrays) == compute_cost(default_arrays)


@pytest.mark.parametrize(
    "name", ["characters", "curve", "attacker_curves", "sentence_costs", "law"]
)
def test_table_is_exact(compact_arrays, default_arrays, name):
    assert np.array_equal(compact_arrays[name], default_arrays[name])


def test_scorer_may_be_constructed_before_unpacking(compact_arrays):
    def list_integers(kernel_object):
        for value in vars(kernel_object).values():
            if isinstance(value, int):
                yield value
            elif not isinstance(value, memoryview) and id(value) not in visited:
                visited.add(id(value))
                yield from list_integers(value)

    visited = set()
    early, late = (
        EnsembleScorer(allocate_model(load_packed_model())[0]),
        EnsembleScorer(compact_arrays),
    )
    assert [*list_integers(early)] == [*list_integers(late)]


@pytest.mark.parametrize(
    "password",
    [
        "password123",
        "P@ssw0rd2024",
        "qwertyuiop",
        "to be or not to be",
        "ich liebe dich",
        "пароль123",
    ],
)
def test_weak_password_is_refused(compact_meter, password):
    assert not compact_meter.check(password).acceptable


def compute_local_refusal_share(compact_meter, default_meter, passwords):
    accepted = [*compress(passwords, default_meter.check_many(passwords).acceptable)]
    assert len(accepted) >= 3000
    return np.mean(~compact_meter.check_many(accepted).acceptable)


@pytest.mark.parametrize(
    "alphabet",
    [string.ascii_lowercase, string.ascii_letters + string.digits, "абвгдежзиклмнопрстуфхцчшыэюя"],
)
def test_random_passwords_are_seldom_refused_only_locally(compact_meter, default_meter, alphabet):
    rng = random.Random(0)
    passwords = ["".join(rng.choices(alphabet, k=8)) for _ in range(10_000)]
    assert compute_local_refusal_share(compact_meter, default_meter, passwords) < 0.001


@pytest.mark.parametrize("separator", ["", " "])
def test_word_rows_are_seldom_refused_only_locally(
    compact_meter, default_meter, default_arrays, separator
):
    texts, payloads = extract_strings(default_arrays["sentence_words"])[LEXICON]
    rng, common_words = random.Random(0), texts[payloads % GENERATOR_WORD < 2000]
    passwords = [separator.join(rng.choices(common_words, k=4)) for _ in range(6000)]
    assert compute_local_refusal_share(compact_meter, default_meter, passwords) < 0.001


@pytest.mark.parametrize("site", ["phpbb", "myspace"])
def test_real_passwords_are_seldom_refused_only_locally(
    compact_meter, default_meter, data_directory, site
):
    corpus = pwdist.read_corpus(data_directory / f"corpora/{site}.txt")
    passwords = [password for password in corpus.passwords if 8 <= len(password) <= 64]
    assert compute_local_refusal_share(compact_meter, default_meter, passwords) < 0.001
