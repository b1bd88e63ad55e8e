"""Feedback names the piece at fault, is true of it, and helps when it is followed."""

import random

import pytest

import pwdist
from meter.building.default import public_lists


def list_codes(meter, password, *inputs):
    return [reason.code for reason in meter.check(password, inputs).feedback]


@pytest.mark.parametrize("password", ["i love my dog", "i love you", "let me in", "a big dog"])
def test_ordinary_spaces_are_not_reported_as_obfuscation(default_meter, password):
    assert list_codes(default_meter, password)
    assert "disguise" not in list_codes(default_meter, password)


@pytest.mark.parametrize("password", ["жжжжжжжжжж", "ฟฟฟฟฟฟฟฟฟฟ", "😀😀😀😀😀😀😀😀"])
def test_repeat_is_reported_in_any_script(default_meter, password):
    assert "repeat" in list_codes(default_meter, password)


def test_interleaved_name_is_reported_as_user_input(default_meter):
    assert list_codes(default_meter, "b1r2e3n4v5i6k7", "Brenvik") == ["user_input", "disguise"]


@pytest.mark.parametrize(
    ("password", "code", "piece"),
    [
        ("Password2027!", "common", "Password"),
        ("Dragon2027!", "common", "Dragon"),
        ("Charlie2015!", "name", "Charlie"),
        ("Bella2019!", "name", "Bella"),
        ("Lighthouse2019!", "word", "Lighthouse"),
        ("비밀번호1234", "common", "비밀번호"),
    ],
)
def test_first_reason_names_the_piece_at_fault(default_meter, password, code, piece):
    reason = default_meter.check(password).feedback[0]
    assert (reason.code, password[slice(*reason.span)]) == (code, piece)


def test_sentence_about_the_user_is_not_reported_as_a_known_phrase(default_meter):
    assert list_codes(default_meter, "John Smith is my name", "John Smith") == ["user_input"]
    assert list_codes(default_meter, "John Smith is my name") == ["phrase"]


def test_decoded_phrase_is_reported_with_its_look_alikes(default_meter):
    assert "leet" in list_codes(default_meter, "MyStr0ngP@ssw0rd")


def apply_advice(password, reason, draw_words):
    """Follow the advice literally, with the fewest words that it allows."""
    verb = reason.advice.split()[0]
    start, end = reason.span or (0, len(password))
    if verb in ("Make", "Add"):
        return password + draw_words(2)
    if verb in ("Replace", "Use"):
        return password[:start] + draw_words(1 if reason.code == "repeat" else 2) + password[end:]
    assert verb in ("Try", "Pick", "Start"), reason.advice
    return draw_words(4)


def test_following_the_first_advice_raises_the_guess_number(default_meter, data_directory):
    rng, words = random.Random(0), public_lists.load_passphrase_lists()[0]
    passwords = rng.sample(
        list(pwdist.read_corpus(data_directory / "corpora/phpbb.txt").passwords), 20_000
    )
    is_raised = []
    for password in passwords:
        result = default_meter.check(password)
        if not result.acceptable:
            changed = apply_advice(
                password, result.feedback[0], lambda count: "".join(rng.choices(words, k=count))
            )
            is_raised.append(default_meter.check(changed).guesses_log10 > result.guesses_log10)
    assert sum(is_raised) >= 0.99 * len(is_raised) > 0
