"""A site's corpus and words may only lower a password's guess number."""

import random
import string

import numpy as np
import pytest

import pwdist
from meter import Meter, Policy
from meter.policy.policy import PRESETS

DOMINANT = "Xk7#Welcome!q9"
SHORT_WORDS = "the of and to in it is you that he was for on are with as his they be at one we can"
CYRILLIC = "абвгдежзиклмнопрстуя"


def generate_string(rng, alphabet, min_length, max_length):
    return "".join(rng.choices(alphabet, k=rng.randint(min_length, max_length)))


SITES = {
    "PINs": lambda rng, _: generate_string(rng, string.digits, 4, 6),
    "one dominant": lambda rng, words: DOMINANT if rng.random() < 0.3 else rng.choice(words),
    "composition rule": lambda rng, words: (
        rng.choice(words).title() + generate_string(rng, string.digits, 1, 4) + rng.choice("!@#$")
    ),
    "another script": lambda rng, _: (
        generate_string(rng, CYRILLIC, 6, 9) + generate_string(rng, string.digits, 0, 2)
    ),
}


def build_site_meter(kind, default):
    rng, words = random.Random(0), default.popular(5000)
    choices = [SITES[kind](rng, words) for _ in range(6000)]
    accounts = choices + rng.choices(choices, [1 / rank for rank in range(1, 6001)], k=3000)
    return Meter.build(pwdist.read_corpus(accounts, format="list"), law="lognormal")


@pytest.fixture(scope="module")
def probe_passwords(default_meter):
    """Passwords on both sides of every preset's threshold."""
    rng, words = random.Random(1), default_meter.popular(10_000)
    alphabets = string.ascii_lowercase, "aeioulnrst18", string.digits, CYRILLIC, "!._1"
    return [
        "".join(
            rng.choice([str, str.title])(rng.choice(words))
            if rng.random() < 0.5
            else generate_string(rng, rng.choice(alphabets), 1, 7)
            for _ in range(rng.randint(1, 4))
        )
        for _ in range(20_000)
    ]


def assert_no_new_acceptances(meter, baseline, probe_passwords):
    low_thresholds = [Policy(min_length=0, min_guesses=guesses) for guesses in (30, 5000, 250_000)]
    for policy in *map(Policy.preset, PRESETS), *low_thresholds:
        accepted, before = (
            m.with_policy(policy).check_many(probe_passwords).acceptable for m in (meter, baseline)
        )
        assert before.any() and not before.all()
        assert not (accepted & ~before).any()


@pytest.mark.parametrize("kind", SITES)
def test_site_model_rejects_every_password_that_default_rejects(
    default_meter, probe_passwords, kind
):
    assert_no_new_acceptances(
        build_site_meter(kind, default_meter), default_meter, probe_passwords[:4000]
    )


@pytest.mark.parametrize("setting", ["site_words", "word_list"])
def test_adding_words_never_increases_guesses(default_meter, probe_passwords, setting):
    rng = random.Random(2)
    extra_words = [generate_string(rng, string.ascii_lowercase, 3, 9) for _ in range(100)]
    probe_passwords = [*probe_passwords, "Zorblax#4821", *(f"{word}#4821" for word in extra_words)]
    none, one, many = (
        Meter.default(**{setting: words}).check_many(probe_passwords).guesses_log10
        for words in ([], ["zorblax"], [*extra_words, "zorblax"])
    )
    assert np.all(many <= one) and np.all(one <= none)
    assert many[-101:].max() < 10.5 and one[-101] < none[-101] - 2


def test_small_edit_of_dominant_password_is_rejected(default_meter):
    meter, rng = build_site_meter("one dominant", default_meter), random.Random(3)
    edited = [DOMINANT[:-1] + "8", DOMINANT.swapcase(), DOMINANT[1:] + "2027"]
    for _ in range(300):
        characters = list(DOMINANT)
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(characters))
            characters[index : index + rng.randint(0, 1)] = generate_string(
                rng, string.printable[:94], 0, 1
            )
        edited.append("".join(characters))
    assert default_meter.check_many(edited).acceptable.mean() > 0.95
    assert not meter.check_many(edited).acceptable.any()
    assert meter.check(edited[0]).score <= 1
    assert meter.check(edited[0]).feedback[0].code == "edited"


def test_cheap_symbols_lower_only_pieces_that_pay_for_them(default_meter):
    rng, words = random.Random(0), default_meter.popular(3000)
    accounts = [f"{rng.choice(words)}{rng.choice('~^')}{rng.randrange(99)}" for _ in range(3000)]
    meter = Meter.build(
        pwdist.read_corpus(accounts + rng.choices(words[:200], k=400)), law="lognormal"
    )
    password = "a~b^c~d^e~f^g~h^"
    costs = meter._engine.score_batch([password])["lattice_cost"]
    with_word = meter.with_policy(Policy(site_words=[password]))._engine.score_batch([password])
    assert 0 < with_word["lattice_cost"] < costs
    assert meter.check("harbour~71").guesses_log10 < default_meter.check("harbour~71").guesses_log10


def test_small_edit_of_only_password_is_rejected():
    with pytest.warns(pwdist.PwdistWarning, match="typical site"):
        meter = Meter.build(pwdist.read_corpus({DOMINANT: 50, "other": 1}))
    assert meter.check(DOMINANT[:-1] + "8").score <= 1


def test_personal_feedback_stays_when_site_attacker_finds_password_first(site_meter, default_meter):
    for meter in default_meter, site_meter:
        result = meter.check("xk7-Tarvo1", old_password="xk7-Tarve9")
        assert result.feedback[0].code == "user_input"
    assert result.guesses_log10 < default_meter.check("xk7-Tarvo1", ["xk7-Tarve9"]).guesses_log10


@pytest.mark.parametrize("setting", ["site_words", "word_list"])
def test_word_matches_with_any_punctuation_or_length(default_meter, setting):
    words = [
        "Vexmoor! The Grindlewick Saga",
        "Quarnex/Tholby 7",
        "Blorvick (Thandril)",
        "किताबों की दुकान वाला",
        "Whose gloaming thrushes wend beneath the sallow moon tonight",
        generate_string(random.Random(4), string.ascii_lowercase, 1024, 1024),
    ]
    typed = [*words, *(word.replace(" ", "").lower() for word in words)]
    assert default_meter.check_many(typed).acceptable.all()
    assert not Meter.default(**{setting: words}).check_many(typed).acceptable.any()


def test_site_word_does_not_evict_phrase_from_beam(default_meter):
    rng = random.Random(3)
    words = SHORT_WORDS.split()
    phrases = ["".join(rng.choices(words, k=6)) for _ in range(10_000)]
    fragments = {phrase[start : start + 4] for phrase in phrases[:300] for start in (0, 2)}
    before, after = (
        meter.check_many(phrases).guesses_log10
        for meter in (default_meter, Meter.default(word_list=sorted(fragments)))
    )
    assert (after < before).any()
    assert (after <= np.maximum(before, 6)).all()
