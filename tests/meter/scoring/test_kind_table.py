import pytest

from meter.model.kinds import KIND_COUNT, NUMBERS, Kind
from meter.scoring.kind_table import KINDS, collect_kinds
from meter.scoring.patterns import MATCHERS
from meter.scoring.patterns.date_matcher import YEAR
from meter.scoring.patterns.matcher import Matcher


def define_matcher(kind):
    return type("TrialMatcher", (Matcher,), {"kinds": (kind,)})


def test_released_kind_numbers_are_stable():
    assert [kind.name for kind in KINDS[1:12]] == [
        "common", "word", "name", "reversed", "series", "edited", "number", "site_word", "famous",
        "keyboard", "sequence",
    ]  # fmt: skip
    assert [kind.name for kind in KINDS[16:30]] == [
        "letters", "digits", "symbols", "other_script", "year", "date", "keyboard", "sequence",
        "few_keys", "repeat", "user_input", "interleaved", "known_password", "phrase",
    ]  # fmt: skip


def test_kind_is_collected_only_from_listed_matchers():
    kind = Kind(31, "trial", NUMBERS)
    assert collect_kinds([define_matcher(kind)])[31] == kind
    assert kind not in collect_kinds(MATCHERS)


@pytest.mark.parametrize(
    ("number", "message"), [(YEAR, "same number"), (0, "must be in"), (KIND_COUNT, "must be in")]
)
def test_duplicate_or_out_of_range_kind_number_raises_value_error(number, message):
    with pytest.raises(ValueError, match=message):
        collect_kinds([*MATCHERS, define_matcher(Kind(number, "trial", NUMBERS))])
