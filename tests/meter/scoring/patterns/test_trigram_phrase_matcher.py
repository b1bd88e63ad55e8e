import random
import string
from importlib.resources import files

import pytest


@pytest.mark.parametrize(
    "sentence",
    [
        "what time is it now",
        "Thank you very much for everything",
        "ThisIsTheBestDayOfMyLife",
        "i don't want to go to work today",
        "have-a-nice-day-at-work",
        "du bist meine ganze Welt",
        "DuBistMeineGanzeWelt",
        "das-ist-ein-schoener-tag",
        "hoy es un buen día para todos",
        "c'est l'amour de ma vie",
        "oggi è un giorno molto bello",
        "to jest moja nowa praca",
        "bugün çok güzel bir gün",
        "мы всегда будем вместе",
        "أنا أحب كل شيء هنا",
        "我们今天都很开心啊",
        "あなたがずっと大好きです",
        "우리 가족 항상 사랑해요",
    ],
)
def test_common_sentence_is_rejected_as_phrase(check_password, sentence):
    result = check_password(sentence)
    assert not result.acceptable
    assert {"phrase", "known_password"} & {reason.code for reason in result.feedback}


def test_shuffled_words_cost_more_than_sentence(get_guesses_log10):
    assert get_guesses_log10("we need to talk about the money") + 4 < get_guesses_log10(
        "money the to about we talk need"
    )


def test_separator_and_case_cost_is_added_once_per_phrase(get_guesses_log10):
    words = ["we", "need", "to", "talk", "about", "the", "money"]
    styles = " ".join(words), "_".join(words), " ".join(words).title()
    assert max(map(get_guesses_log10, styles)) < get_guesses_log10("".join(words)) + 1


def test_most_probable_phrase_ranks_after_popular_password(get_guesses_log10):
    assert get_guesses_log10("i don't know") > get_guesses_log10("sunshine")


@pytest.mark.parametrize("separator", ["", " ", "-"])
@pytest.mark.parametrize("words", ["eff-long", "eff-short"])
def test_generated_passphrases_are_accepted(default_meter, words, separator):
    rng, listed = random.Random(0), files("xkcdpass").joinpath("static", words).read_text().split()
    phrases = [separator.join(rng.choices(listed, k=4)) for _ in range(5000)]
    assert default_meter.check_many(phrases).acceptable.mean() >= 0.999


def test_generated_passwords_are_accepted(default_meter):
    rng = random.Random(0)
    alphabets = string.ascii_lowercase, string.ascii_letters + string.digits + string.punctuation
    passwords = ["".join(rng.choices(alphabet, k=12)) for alphabet in alphabets * 5000]
    assert default_meter.check_many(passwords).acceptable.mean() >= 0.999
