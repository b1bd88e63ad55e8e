"""Matches years and dates. A year's cost depends on its distance from the current year."""

import time

from meter.model.characters import DIGIT, SYMBOL
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import NUMBERS, Kind
from meter.model.trie import MONTHS
from meter.scoring.lattice import Lattice
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.trie_reader import TrieReader

YEAR = 20
DATE = 21

_DAY_OF_YEAR_COST = 17 * BIT // 2  # log2(365)
# log2 of about 16 years around today, of the 45 likeliest years in a lifetime, and of 256 years.
_RECENT_YEAR_COST, _LIFETIME_YEAR_COST, _OTHER_YEAR_COST = 4 * BIT, 11 * BIT // 2, 8 * BIT
_SHORT_YEAR_COST = 6 * BIT  # the last 64 years or so
_OTHER_CALENDAR_COST = 10 * BIT  # 80 years in 3 calendars, used by 1 date in 4
_CALENDAR_OFFSETS = -621, -579, 543  # Persian, Islamic and Thai year minus Gregorian year
_FORMAT_COST = 2 * BIT  # 4 usual orders and widths of the fields
_DELIMITED_COST = 4 * BIT  # 16 styles of separators and months' names
_UNPADDED_COST = 2 * BIT  # the day and the month each have a leading zero or not
_MAX_MONTH_LENGTH = 12
_ZERO = ord("0")
_ORDINALS = tuple(map(tuple, (b"st", b"nd", b"rd", b"th")))
_JOINING_WORDS = tuple(map(tuple, (b"of", b"de")))
_FIELD_SUFFIXES = tuple(map(ord, "年月년월"))
_DAY_SUFFIXES = tuple(map(ord, "日일"))
# Digits in each field of a date with no separators.
_WIDTHS = ((2, 2, 2), (2, 2, 4), (4, 2, 2), (1, 1, 4), (1, 2, 4), (2, 1, 4), (1, 2, 2))

type DateField = tuple[int, int]  # start index and width


class DateMatcher(Matcher):
    """Matches years, year ranges, and dates with or without delimiters.

        date cost = day-of-year cost + year cost + format costs

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (Kind(YEAR, "year", NUMBERS), Kind(DATE, "date", NUMBERS))

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.trie = TrieReader(model["trie"])
        self.current_year = time.gmtime().tm_year

    def add_edges(self, start: int) -> None:
        """Add the years and dates that begin at `start`.

        Args:
            start: Index of the first character.
        """
        digit_count = self._count_digits(start, 8)
        if digit_count >= 4:
            self.lattice.add_edge(
                start + 4, YEAR, self._compute_year_cost(self._parse_field((start, 4)), 4)
            )
            if _is_day_and_month(self._parse_field((start, 2)), self._parse_field((start + 2, 2))):
                self.lattice.add_edge(start + 4, DATE, _DAY_OF_YEAR_COST + _FORMAT_COST)
            for first, second, third in _WIDTHS:
                if first + second + third <= digit_count:
                    middle, last = start + first, start + first + second
                    cost = self._compute_date_cost((start, first), (middle, second), (last, third))
                    self.lattice.add_edge(last + third, DATE, cost)
        if digit_count <= 4 and (
            start == 0 or self.text.classes[start - 1] != self.text.classes[start]
        ):
            self._match_delimited_date(start, digit_count)
            self._match_year_range(start, digit_count)

    def _match_year_range(self, start: int, width: int) -> None:
        """Match two consecutive years: 2026-2027, 2026/27, 26/27."""
        if width in (2, 4) and self.text.classes[start + width] == SYMBOL:
            year, next_start = self._parse_field((start, width)), start + width + 1
            digit_count = self._count_digits(next_start, width)
            if (
                digit_count >= 2
                and self._parse_field((next_start, digit_count)) == (year + 1) % 10**digit_count
            ):
                cost = self._compute_year_cost(year, width) + _FORMAT_COST + BIT
                self.lattice.add_edge(next_start + digit_count, YEAR, cost)

    def _match_delimited_date(self, start: int, digit_count: int) -> None:
        """Match a date with delimiters or a month name: 27.8.94, May 1st 1985, 1985年3月15日."""
        text = self.text
        first = digit_count or self._match_month_name(start)
        if first == 0:
            return
        middle = self._skip_delimiter(start + first)
        second = self._count_digits(middle, 2)
        if second == 0 and digit_count:
            second = self._match_month_name(middle)
        last = self._skip_delimiter(middle + second)
        if second == 0 or (
            digit_count and text.classes[middle] == DIGIT and last == middle + second
        ):
            return
        for third in range(1, self._count_digits(last, 4) + 1):
            end = last + third
            cost = self._compute_date_cost((start, first), (middle, second), (last, third))
            cost += _DELIMITED_COST
            self.lattice.add_edge(end + (text.folded[end] in _DAY_SUFFIXES), DATE, cost)

    def _compute_date_cost(self, first: DateField, second: DateField, third: DateField) -> int:
        """Return the cost of a date whose year is the `first` or the `third` field."""
        first_value = self._parse_field(first)
        second_value = self._parse_field(second)
        third_value = self._parse_field(third)
        year_cost = INFINITE_COST
        if _is_day_and_month(first_value, second_value):
            year_cost = self._compute_year_cost(third_value, third[1])
        if _is_day_and_month(second_value, third_value):
            year_cost = min(year_cost, self._compute_year_cost(first_value, first[1]) + BIT)
        is_unpadded = min(first[1], second[1], third[1]) == 1
        return _DAY_OF_YEAR_COST + _FORMAT_COST + year_cost + _UNPADDED_COST * is_unpadded

    def _compute_year_cost(self, year: int, width: int) -> int:
        if width == 2:
            return _SHORT_YEAR_COST
        year_offset = year - self.current_year
        if width != 4:
            return INFINITE_COST
        if year < 1900 or year_offset > 75:
            for calendar_offset in _CALENDAR_OFFSETS:
                if -65 <= year_offset - calendar_offset <= 15:
                    return _OTHER_CALENDAR_COST
            return INFINITE_COST
        if -3 <= year_offset <= 5:
            return _RECENT_YEAR_COST
        return _LIFETIME_YEAR_COST if -65 <= year_offset <= 15 else _OTHER_YEAR_COST

    def _match_month_name(self, start: int) -> int:
        """Return the length of the longest month name at `start`, or 0."""
        node, length = MONTHS, 0
        for index in range(start, min(start + _MAX_MONTH_LENGTH, self.text.length)):
            node = self.trie.find_child(node, self.text.folded[index])
            if node == 0:
                break
            if self.trie.get_payload(node):
                length = index + 1 - start
        return length

    def _skip_delimiter(self, index: int) -> int:
        text = self.text
        if self._has_bigram(_ORDINALS, index):
            index += 2
        for _ in range(2):
            index += text.classes[index] == SYMBOL or text.folded[index] in _FIELD_SUFFIXES
        if self._has_bigram(_JOINING_WORDS, index) and text.classes[index + 2] == SYMBOL:
            index += 3
        return index

    def _has_bigram(self, bigrams: tuple[tuple[int, ...], ...], index: int) -> bool:
        return (self.text.folded[index], self.text.folded[index + 1]) in bigrams

    def _count_digits(self, start: int, max_count: int) -> int:
        count = 0
        while count < max_count and self.text.classes[start + count] == DIGIT:
            count += 1
        return count

    def _parse_field(self, field: DateField) -> int:
        """Return a numeric field's value, or 1 for a month name, since all months cost the same."""
        start, width = field
        if self.text.classes[start] != DIGIT:
            return 1
        value = 0
        for index in range(start, start + width):
            value = 10 * value + self.text.folded[index] - _ZERO
        return value


def _is_day_and_month(first_value: int, second_value: int) -> bool:
    return 1 <= min(first_value, second_value) <= 12 and max(first_value, second_value) <= 31
