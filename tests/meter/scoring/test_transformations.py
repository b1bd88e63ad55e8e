"""No transformation multiplies a guess number by more than the variants that it makes."""

import math
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

# One rounding step for each table that a guess number passes through, and beam pruning.
TOLERANCE_BITS = 0.5

WORDS = st.sampled_from(
    [
        "my", "new", "strong", "password", "let", "me", "in", "please", "love", "you", "summer",
        "dragon", "harbour", "quilt", "mango", "schatz", "hola", "maria", "qwerty", "asdf",
        "abcdef", "zzz",
    ]
)  # fmt: skip
LETTERS = st.one_of(
    st.text(string.ascii_lowercase, min_size=6, max_size=20),
    st.lists(WORDS, min_size=2, max_size=5).map("".join),
)
SUFFIXES = st.one_of(st.sampled_from(["", "1", "123", "2027"]), st.text(string.digits, max_size=6))
PASSWORDS = st.builds(str.__add__, LETTERS, SUFFIXES)
LOOK_ALIKES = {"a": "@", "e": "3", "i": "1", "o": "0", "s": "$", "t": "7"}

many_examples = settings(max_examples=300)


@pytest.fixture(scope="module")
def get_added_bits(default_meter):
    """Return a function that gives log2 of the ratio of two passwords' guess numbers."""

    def compare_guesses(transformed, plain):
        first, second = default_meter.check_many([transformed, plain]).guesses_log10
        return (first - second) * math.log2(10) - TOLERANCE_BITS

    return compare_guesses


def replace_characters(text, indexes, replace):
    return "".join(replace(char) if index in indexes else char for index, char in enumerate(text))


def draw_indexes(data, text, alphabet):
    candidates = [index for index, char in enumerate(text) if char in alphabet]
    return data.draw(st.sets(st.sampled_from(candidates))) if candidates else set()


@many_examples
@given(PASSWORDS, st.data())
def test_case_adds_at_most_the_choice_of_letters(get_added_bits, password, data):
    indexes = draw_indexes(data, password, string.ascii_lowercase)
    transformed = replace_characters(password, indexes, str.upper)
    letter_count = sum(map(str.isalpha, password))
    limit = 5.5 + math.log2(math.comb(letter_count, len(indexes)))
    assert get_added_bits(transformed, password) <= limit


@many_examples
@given(PASSWORDS, st.sampled_from([str.capitalize, str.upper]))
def test_usual_case_styles_add_at_most_five_bits(get_added_bits, password, convert):
    assert get_added_bits(convert(password), password) <= 5


@many_examples
@given(LETTERS, SUFFIXES, st.data())
def test_look_alikes_add_at_most_the_choice_of_rules(get_added_bits, letters, suffix, data):
    # A look-alike after the last letter can't be told from a suffix, so it has no such bound.
    indexes = draw_indexes(data, letters[:-1], LOOK_ALIKES)
    transformed = replace_characters(letters, indexes, LOOK_ALIKES.get)
    replaced = [letters[index] for index in indexes]
    limit = 2.5 + sum(
        0.5 + math.log2(math.comb(letters.count(letter), replaced.count(letter)))
        for letter in set(replaced)
    )
    assert get_added_bits(transformed + suffix, letters + suffix) <= limit


@many_examples
@given(PASSWORDS, st.data())
def test_diacritics_add_at_most_the_choice_of_letters(get_added_bits, password, data):
    accented = dict(zip("aeiounc", "áèïöûñç", strict=True))
    indexes = draw_indexes(data, password, accented)
    transformed = replace_characters(password, indexes, accented.get)
    limit = 2 + math.log2(math.comb(len(password), len(indexes))) / 2
    assert get_added_bits(transformed, password) <= limit


@many_examples
@given(PASSWORDS, st.sampled_from(" -_."), st.data())
def test_separators_add_at_most_the_choice_of_gaps(get_added_bits, password, separator, data):
    indexes = draw_indexes(data, password[:-1], password)
    transformed = replace_characters(password, indexes, lambda char: char + separator)
    assert get_added_bits(transformed, password) <= 3 + 1.5 * len(indexes)


@many_examples
@given(st.text(string.printable[:94], min_size=1, max_size=20), st.data())
def test_compatibility_forms_add_at_most_two_bits(get_added_bits, password, data):
    indexes = draw_indexes(data, password, password)
    full_width = replace_characters(password, indexes, lambda char: chr(ord(char) + 0xFEE0))
    assert get_added_bits(full_width.replace("fi", "ﬁ"), password) <= 2


@pytest.mark.parametrize(
    "emoji",
    [
        "🇳🇴",
        "👍🏽",
        "👩‍👩‍👧‍👦",
        "❤️",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    ],
)
@given(st.sampled_from(["{}1", "sunshine{}", "{}dragon2027", "kq8zr2vn{}"]))
def test_emoji_sequence_costs_as_one_symbol(get_added_bits, emoji, template):
    assert get_added_bits(template.format(emoji), template.format("🌵")) <= 0


def test_plain_form_spans_index_the_password_as_typed(default_meter):
    password = "oﬃce2020!"
    spans = default_meter.check(password).spans
    assert [password[span.start : span.end] for span in spans] == ["oﬃce", "2020", "!"]


def test_span_shares_add_up_when_a_piece_lies_within_a_ligature(default_meter):
    result = default_meter.check("…xx")
    total = sum(span.guesses_log10 for span in result.spans)
    assert total == pytest.approx(result.guesses_log10, abs=0.01)


@pytest.mark.parametrize(
    "hide",
    [
        lambda text: "".join(f"\u200b{character}" for character in text),
        lambda text: f"\u202a{text}\u202c",
        lambda text: text.replace("s", "ѕ").replace("a", "а"),
        lambda text: "".join(chr(ord(letter) - ord("a") + 0x1F170) for letter in text),
    ],
    ids=["zero-width spaces", "direction marks", "Cyrillic", "squared letters"],
)
def test_popular_password_is_refused_behind_unicode_characters(default_meter, hide):
    words = [text for text in default_meter.popular(1000) if text.isalpha() and text.isascii()]
    assert not default_meter.check_many(map(hide, words)).acceptable.any()


def test_password_of_only_invisible_characters_is_refused(make_interpreted_meter):
    assert not make_interpreted_meter().check("\u200b" * 9).acceptable


def test_batch_scores_unicode_forms_as_single_checks_do(default_meter):
    passwords = ["sunﬂower2020", "plain", "ﾊﾟｽﾜｰﾄﾞ123", "🇳🇴🇳🇴1", "ﷺ" * 1024]
    expected = [default_meter.check(password).guesses_log10 for password in passwords]
    assert default_meter.check_many(passwords).guesses_log10.tolist() == expected


def test_diacritics_in_user_input_add_no_cost(default_meter):
    accented, plain = (
        default_meter.check(f"{name}-14.03.1990", ["José García"])
        for name in ("José-García", "Jose-Garcia")
    )
    assert accented.guesses_log10 == plain.guesses_log10
    assert not accented.acceptable
