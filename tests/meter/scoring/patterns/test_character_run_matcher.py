def test_random_text_is_segmented_by_character_class(get_pieces):
    assert get_pieces("qjvxwk8392%~щъжц") == [
        ("qjvxwk", "letters"),
        ("8392", "digits"),
        ("%~", "symbols"),
        ("щъжц", "other_script"),
    ]


def test_probable_trigrams_cost_less_than_random_letters(get_guesses_log10):
    assert get_guesses_log10("brondeling") < get_guesses_log10("xkqvjwzgfp") - 3


def test_repeated_separator_costs_less_than_distinct_separators(get_guesses_log10):
    assert get_guesses_log10("xkqv%jwzg%fpbq") < get_guesses_log10("xkqv%jwzg&fpbq")
