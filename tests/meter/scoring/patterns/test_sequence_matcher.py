import pytest


@pytest.mark.parametrize("run", ["hijklmnopq", "zxvtrpnl", "бвгдежзи", "MNOPQRSTU", "tsrqponm"])
def test_sequence_is_one_piece(get_pieces, run):
    assert get_pieces(run) == [(run, "sequence")]


def test_descending_order_and_larger_stride_increase_cost(get_guesses_log10):
    assert (
        get_guesses_log10("hijklmnop")
        < get_guesses_log10("ponmlkjih")
        < get_guesses_log10("zwtqnkheb")
    )
