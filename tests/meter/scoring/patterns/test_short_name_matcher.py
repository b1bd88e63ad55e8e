import pytest


@pytest.mark.parametrize(
    ("password", "name"),
    [
        ("WuXi19940827", "Wu Xi"),
        ("juergenmuessig7", "Jürgen Müßig"),
        ("zoyakhvostova88", "Зоя Хвостова"),
        ("thorsteinnAgustsson1", "Þorsteinn Ágústsson"),
    ],
)
def test_short_or_transliterated_name_matches_user_input(check_password, password, name):
    result = check_password(password, [name])
    assert not result.acceptable
    assert result.feedback[0].code == "user_input"
    assert result.guesses_log10 < check_password(password).guesses_log10 - 1


def test_top_level_domain_does_not_match_as_name(get_guesses_log10):
    assert get_guesses_log10("ukVornqueel", "ann@example.uk") == get_guesses_log10("ukVornqueel")


def test_random_password_containing_short_name_is_accepted(check_password):
    assert check_password("g7Twu#Kq2xiZ4", ["Wu Xi"]).acceptable
