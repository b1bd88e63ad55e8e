import math

import pytest


@pytest.mark.parametrize(
    ("text", "alphabet_size"),
    [("kdfjkjdkfjdkkfdj", 4), ("gattcagcatgccagtta", 4), ("1001110100011011", 2)],
)
def test_known_alphabet_bounds_guesses_by_search_space(get_guesses_log10, text, alphabet_size):
    assert get_guesses_log10(text) <= len(text) * math.log10(alphabet_size)


def test_custom_alphabet_costs_more_than_known_alphabet(get_pieces, get_guesses_log10):
    assert get_pieces("xqzzqxqqzxzqxxzq") == [("xqzzqxqqzxzqxxzq", "few_keys")]
    assert get_guesses_log10("fjddjfjjdfdjffdj") < get_guesses_log10("xqzzqxqqzxzqxxzq")
