import pytest


@pytest.mark.parametrize("password", ["zhyixjwkvl", "k9l8m7n6o5", "Mm3!Nn4!Oo5!Pp6!"])
def test_interleaved_sequences_are_rejected(check_password, password):
    assert not check_password(password).acceptable


def test_interleaved_sequence_is_one_piece(get_pieces):
    assert get_pieces("zhyixjwkvl") == [("zhyixjwkvl", "sequence")]


def test_shuffled_letters_cost_more_than_interleaved_sequence(get_guesses_log10):
    assert get_guesses_log10("zhyixjwkvl") + 3 < get_guesses_log10("xlzjvhwiyk")
