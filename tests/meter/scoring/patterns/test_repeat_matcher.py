import pytest


@pytest.mark.parametrize("copy", ["xkqvjwzgf", "XKQVJWZGF", "fgzwjvqkx", "xkqvjwzgfxkqvjwzgfxkq"])
def test_copy_of_earlier_substring_matches_as_repeat(get_pieces, copy):
    assert get_pieces(f"xkqvjwzgf{copy}")[-1] == (copy, "repeat")


@pytest.mark.parametrize("part", ["brenvik", "Br3nv1k", "kivnerb", "olthuinbrenvik", "renvi"])
def test_substring_of_user_input_matches(get_pieces, part):
    assert get_pieces(f"{part}#8392", "olthuin.brenvik@example.org")[0] == (part, "user_input")


def test_whole_token_costs_less_than_partial_token(get_guesses_log10):
    assert get_guesses_log10("xkqvjw#8392", "bb.xkqvjw.cc") < get_guesses_log10(
        "xkqvjw#8392", "bbxkqvjwcc"
    )
