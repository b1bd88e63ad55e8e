"""Each attacker refuses its own kind of password, and leaves generated ones alone."""

import random
import string
from pathlib import Path

import numpy as np
import pytest

from meter.building.default import public_lists
from meter.model.costs import BIT, MILLI
from meter.model.formats import load_default_arrays
from meter.model.schema import CURVE_SIZE
from meter.model.shared import MASK_ATTACKER, load_shared_tables
from meter.scoring.engine import Engine

FIXTURES = Path(__file__).parents[1] / "fixtures"
LOOK_ALIKES = str.maketrans("aeios", "@310$")


@pytest.fixture(scope="module")
def measure_acceptance(default_meter):
    return lambda passwords: default_meter.check_many(list(passwords)).acceptable.mean()


@pytest.fixture(scope="module")
def popular_words(default_meter):
    return [text.title() for text in default_meter.popular(400) if text.isalpha()][:200]


def test_word_year_symbol_and_character_is_refused(measure_acceptance, popular_words):
    rng = random.Random(0)
    passwords = (
        f"{word}{rng.randint(1990, 2027)}{rng.choice('!@#$')}{rng.choice(string.ascii_lowercase)}"
        for word in popular_words * 5
    )
    assert measure_acceptance(passwords) <= 0.05


def test_word_in_look_alikes_with_year_and_symbol_is_refused(measure_acceptance, popular_words):
    passwords = (f"{word.translate(LOOK_ALIKES)}2027{s}" for word in popular_words for s in "!#")
    assert measure_acceptance(passwords) <= 0.05


def test_stock_phrases_in_look_alikes_are_refused(measure_acceptance):
    phrases = [
        f"{start}{adjective}{noun}"
        for start in ("", "My", "Very", "Super")
        for adjective in ("Strong", "Secure", "Secret", "Complex", "New", "Safe")
        for noun in ("Password", "Pass", "Login")
    ]
    phrases += ["LetMeInPlease", "ChangeMeNow", "ILoveYouSoMuch", "ThisIsMyPassword", "GodIsGood"]
    assert measure_acceptance(phrase.translate(LOOK_ALIKES) for phrase in phrases) <= 0.05


@pytest.mark.parametrize("name", ["personal-sentences.txt", "more-personal-sentences.txt"])
def test_personal_sentences_are_accepted(measure_acceptance, name):
    assert measure_acceptance((FIXTURES / name).read_text("utf-8").splitlines()) >= 0.9


def test_plain_sentence_outranks_word_year_and_symbol(default_meter):
    sentence, formula = default_meter.check_many(
        ["we met on a train in the snow", "Password2027!"]
    ).guesses_log10
    assert sentence > formula + 1


@pytest.mark.parametrize("separator", [" ", "-", ""])
def test_four_word_passphrases_are_accepted(measure_acceptance, separator):
    rng, words = random.Random(0), public_lists.load_passphrase_lists()[0]
    passphrases = (separator.join(rng.choices(words, k=4)) for _ in range(10_000))
    assert measure_acceptance(passphrases) >= 0.999


@pytest.mark.parametrize("alphabet_size", [36, 62, 94])
def test_ten_random_characters_are_accepted(measure_acceptance, alphabet_size):
    rng, alphabet = random.Random(0), string.printable[:alphabet_size]
    passwords = ("".join(rng.choices(alphabet, k=10)) for _ in range(10_000))
    assert measure_acceptance(passwords) >= 0.999


def test_mask_attacker_lowers_initials_beside_digits():
    rng, tables = random.Random(0), load_shared_tables()
    passwords = [
        "".join(rng.choices(string.ascii_lowercase, k=2) + rng.choices(string.digits, k=8))
        for _ in range(500)
    ]
    curves = tables["attacker_curves"].reshape(-1, CURVE_SIZE).copy()
    curves[MASK_ATTACKER] = 99 * MILLI
    with_attacker, without_attacker = (
        Engine(load_default_arrays() | tables | changed).score_batch(passwords)["guesses"]
        for changed in ({}, {"attacker_curves": curves})
    )
    assert np.mean(with_attacker < without_attacker) > 0.5


def test_every_curve_rises_with_no_flat_stretch():
    special_curves = load_shared_tables()["attacker_curves"].reshape(-1, CURVE_SIZE)
    for curve in load_default_arrays()["curve"], *special_curves:
        guesses_log10 = curve[::BIT] / MILLI
        slopes = np.diff(guesses_log10[guesses_log10 > 5]) / np.log10(2)
        assert slopes.min() > 0.3
