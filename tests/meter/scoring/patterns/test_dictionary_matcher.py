import pytest


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("lighthouse", "word"),
        ("KRANKENHAUS", "word"),
        ("Bibliothèque", "word"),
        ("l1ghth0u$e", "word"),
        ("krzysztof", "name"),
        ("etalocohc", "reversed"),
        ("marchaprilmay", "series"),
        ("mcmlxxvii", "number"),
        ("ᴍᴏɴᴋᴇʏ", "common"),
        ("basketbzall", "edited"),
        ("basketbll", "edited"),
        ("sunshiiiiine", "edited"),
        ("zorblat", "site_word"),
        ("z0rbl4t", "site_word"),
        ("zorplat", "site_word"),
        ("xineuq", "site_word"),
    ],
)
def test_lexicon_entry_is_one_piece(get_pieces, text, kind):
    assert get_pieces(f"{text}#qj8392")[0] == (text, kind)


@pytest.mark.parametrize("mistyped", ["ыгтыршту", "dimdjomr", "aybagubw"])
def test_popular_password_matches_with_wrong_or_shifted_layout(get_pieces, mistyped):
    assert get_pieces(f"{mistyped}#qj8392")[0] == (mistyped, "common")


def test_capitalisation_and_leet_each_increase_cost(get_guesses_log10):
    assert (
        get_guesses_log10("lighthousexq")
        < get_guesses_log10("Lighthousexq")
        < get_guesses_log10("L1ghthousexq")
    )
