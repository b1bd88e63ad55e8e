import pytest


@pytest.mark.parametrize(
    "walk",
    [
        "ertyuiop[",
        "xsw2CDE#vfr4",
        "5t6y7u8i9o0p[",
        "yxcvbnm,.-",
        "sdfghjklmù",
        "ывапролджэ",
        "oeuidhtns",
    ],
)
def test_keyboard_walk_is_one_piece(get_pieces, walk):
    assert get_pieces(walk) == [(walk, "keyboard")]


def test_turns_and_shift_changes_increase_cost(get_guesses_log10):
    assert (
        get_guesses_log10("sdfghjkl;")
        < get_guesses_log10("sdfgHJKL:")
        < get_guesses_log10("sdrtgbnjk")
    )
