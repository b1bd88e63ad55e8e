OLD_PASSWORD = "Xq7!vvR2#pLm9"


def test_cost_increases_with_edit_distance_up_to_three(get_pieces, get_guesses_log10):
    edited = [OLD_PASSWORD, "Xqe!vvR2#pLm9", "Xqe!vtR2#pLm9", "Xqe!vtR2%pLm9"]
    assert all(
        get_pieces(password, OLD_PASSWORD) == [(password, "user_input")] for password in edited
    )
    guesses = [get_guesses_log10(password, OLD_PASSWORD) for password in edited]
    assert guesses == sorted(set(guesses))
    assert guesses[-1] < 6


def test_unrelated_old_password_does_not_change_guesses(get_guesses_log10):
    assert get_guesses_log10("Hw3$plomZ8&tc", OLD_PASSWORD) == get_guesses_log10("Hw3$plomZ8&tc")
