import math
import random
import string

import pytest

ALPHABETS = [
    string.digits,
    string.ascii_lowercase,
    "0123456789abcdef",
    "0123456789ABCDEF",
    string.ascii_uppercase + "234567",
    string.ascii_letters + string.digits,
    string.ascii_letters + string.digits + "+/",
    string.ascii_letters + string.digits + string.punctuation,
    "абвгдежзийклмнопрстуфхцчшщъыьэюя",
]
# Each is among the thousand most used English words.
WORDS = "house water money night friend world music paper dog car to a sun door city love".split()  # noqa: SIM905


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("length", [4, 9, 16, 200])
def test_random_strings_stay_within_their_search_space(default_meter, alphabet, length):
    rng = random.Random(length)
    passwords = ["".join(rng.choices(alphabet, k=length)) for _ in range(100)]
    assert default_meter.check_many(passwords).guesses_log10.max() <= length * math.log10(
        len(alphabet)
    )


def test_fourteen_random_characters_score_four(default_meter, site_meter):
    rng = random.Random(0)
    alphabet = string.ascii_lowercase + string.digits
    passwords = ["".join(rng.choices(alphabet, k=14)) for _ in range(500)]
    assert (
        default_meter.check_many(passwords).score.min()
        == site_meter.check_many(passwords).score.min()
        == 4
    )


@pytest.mark.parametrize("word_count", [2, 3, 6])
@pytest.mark.parametrize(
    ("separator", "style"), [("", str), (" ", str), ("-", str.title), (".", str.upper)]
)
@pytest.mark.parametrize("suffix", ["", "7"])
def test_passphrases_stay_within_their_search_space(
    default_meter, word_count, separator, style, suffix
):
    rng = random.Random(word_count)
    phrases = [
        separator.join(map(style, rng.choices(WORDS, k=word_count))) + suffix for _ in range(50)
    ]
    assert default_meter.check_many(phrases).guesses_log10.max() <= 3 * word_count + len(suffix)
