import pytest


@pytest.mark.parametrize(
    "date",
    [
        "27081994", "19940827", "08271994", "270894", "7081994", "27.08.1994", "8/27/94",
        "1994-08-27", "October 22nd, 1991", "03-Feb-1979", "1992年11月8日", "3rd of June 1988",
        "9 de julio de 1983", "1372/05/14", "14-08-2539",
    ],
)  # fmt: skip
def test_date_is_one_piece(get_pieces, date):
    assert get_pieces(f"{date}~qx")[0] == (date, "date")


@pytest.mark.parametrize("digits", ["47531994", "27.48.1994", "27083994"])
def test_invalid_date_does_not_match(get_pieces, digits):
    assert (digits, "date") not in get_pieces(f"xkq{digits}")


@pytest.mark.parametrize("span", ["2031-2032", "2031/32", "31/32", "1999/00"])
def test_consecutive_year_range_is_one_piece(get_pieces, span):
    assert get_pieces(f"xkqv{span}")[-1] == (span, "year")


def test_non_consecutive_year_range_has_more_pieces(get_pieces):
    assert len(get_pieces("xkqv2031/37")) > len(get_pieces("xkqv2031/32"))


def test_year_cost_increases_with_distance_from_current_year(get_pieces, get_guesses_log10):
    assert get_pieces("xkqv2031")[-1] == ("2031", "year")
    assert (
        get_guesses_log10("lighthouse2031")
        < get_guesses_log10("lighthouse2089")
        < get_guesses_log10("lighthouse8392")
    )
