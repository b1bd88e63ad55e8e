import random
import unicodedata
from importlib.resources import files

import pytest


@pytest.mark.parametrize(
    "password", ["local-admin-secret-key", "ResetThisTempLogin", "https://www.paypal.co.uk"]
)
def test_login_and_url_terms_are_rejected(check_password, password):
    assert not check_password(password).acceptable


@pytest.mark.parametrize(
    "sentence",
    [
        "mein Toaster bügelt lila Giraffen",
        "la jirafa plancha un tenedor triste",
        "мой утюг жуёт кактус под мостом",
        "紫色的章鱼在冰箱里弹钢琴",
    ],
)
def test_improbable_sentence_is_accepted(check_password, sentence):
    assert check_password(sentence).acceptable


def test_mixed_language_phrase_costs_more_than_single_language(get_guesses_log10):
    assert get_guesses_log10("wir sind immer zusammen") + 3 < get_guesses_log10(
        "wir jesteśmy siempre birlikte"
    )


def test_generated_passphrases_are_accepted_in_every_language(default_meter):
    rng = random.Random(0)
    for file in sorted(files("mnemonic").joinpath("wordlist").iterdir(), key=str):
        if "chinese" not in file.name:  # four of its words are under eight characters
            words = unicodedata.normalize("NFC", file.read_text("utf-8")).split()
            phrases = [" ".join(rng.choices(words, k=4)) for _ in range(5000)]
            assert default_meter.check_many(phrases).acceptable.mean() >= 0.995, file.name
