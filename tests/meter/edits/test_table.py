import numpy as np
import pytest

from meter.edits.table import compute_script_log10, learn_edit_table

POPULAR = ["password", "sunshine", "princess", "football", "welcome", "dragonfly", "whatever"]


def insert_symbol(symbol, words):
    return [word[:4] + symbol + word[4:] for word in words]


@pytest.mark.parametrize(("words", "learned"), [(4, False), (5, True)])
def test_edit_requires_five_distinct_passwords(words, learned):
    passwords = [word + "1" for word in POPULAR] + insert_symbol("#", POPULAR[:words]) * 50
    table = learn_edit_table(passwords, POPULAR)
    assert (table.interior_insert[ord("#")] > table.interior_insert[ord("%")]) == learned
    seen, unseen = (
        compute_script_log10(table.steps, "whatever", f"what{symbol}ever") for symbol in "#%"
    )
    assert (seen > unseen) == learned


def test_single_edit_rates_are_per_password_and_position():
    popular = [f"{word}{word}"[:9] + str(digit) for word in POPULAR for digit in range(100, 200)]
    shortened = [word[:4] + word[5:] for word in popular[:350]]
    table = learn_edit_table(insert_symbol("_", popular) + shortened + popular, popular)
    assert table.interior_insert[ord("_")] == pytest.approx(700 / 1750 / 11, rel=0.1)
    assert table.interior_delete == pytest.approx(350 / 1750 / 11, rel=0.1)


def test_script_probability_depends_on_zone_and_length():
    table = learn_edit_table([word + "1" for word in POPULAR], POPULAR)
    passwords = ["welcome", "welcome1", "1welcome", "1welcome1"]
    assert (
        np.diff([compute_script_log10(table.steps, "welcome", password) for password in passwords])
        < 0
    ).all()


@pytest.mark.parametrize(("passwords", "popular"), [([], []), (["abc"], []), (["", "я"], ["я"])])
def test_empty_input_gives_small_positive_rates(passwords, popular):
    table = learn_edit_table(passwords, popular)
    assert table.interior_insert.shape == (128,)
    assert table.interior_insert.min() > 0
    assert 0 < table.interior_insert.sum() + table.interior_delete < 0.01
    assert 0 < table.steps.sum() < 1
