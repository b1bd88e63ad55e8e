import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meter.editpsm.keys import (
    CAPS,
    OPERATION_COUNT,
    SHIFT,
    STOP,
    SYMBOL_COUNT,
    count_legal_operations,
    encode_keys,
    expand_edit_script,
    to_keys,
)

PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " "


def test_symbol_and_operation_counts_match_paper():
    assert (SYMBOL_COUNT, OPERATION_COUNT) == (51, 1561)


def test_printable_characters_have_distinct_key_sequences():
    presses = {encode_keys(to_keys(character), 2) for character in PRINTABLE}
    assert len(presses) == 95
    assert max(b"".join(presses)) == SYMBOL_COUNT - 1


@pytest.mark.parametrize(
    ("password", "keys"),
    [
        ("Pass!", f"{SHIFT}pass{SHIFT}1"),
        ("PASS", f"{CAPS}pass"),
        ("PASSword", f"{CAPS}pass{CAPS}word"),
        ("a" * 30, "a" * 30),
        ("a" * 31, None),
        ("!" * 16, None),
        ("пароль", None),
        (f"{SHIFT}a", None),
        ("a\ud800", None),
    ],
)
def test_to_keys_encodes_modifiers_and_rejects_unsupported_input(password, keys):
    assert to_keys(password) == keys


@given(st.text(PRINTABLE, max_size=7), st.text(PRINTABLE, max_size=7))
def test_steps_are_legal_and_stop_at_the_target(original, target):
    steps = expand_edit_script(to_keys(original), to_keys(target))
    assert steps[0].current == to_keys(original)
    assert steps[-1] == (to_keys(target), STOP)
    assert all(
        STOP < step.operation < count_legal_operations(len(step.current)) for step in steps[:-1]
    )


def test_script_exceeding_max_keys_returns_none():
    assert expand_edit_script("a" * 29 + "b", "c" + "a" * 29) is None
    assert expand_edit_script("a" * 29, "a" * 30)[0].operation < OPERATION_COUNT
