"""Generates ordered sequences: counting, calendars, alphabets, keyboard rows and constants."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal

from meter.building.default import public_lists

_MAX_RUN_TERMS, _MAX_INNER_RUN_TERMS, _MAX_REVERSED_TERMS = 10, 5, 4
_MIN_SUBSTRING_LENGTH, _MAX_SUBSTRING_LENGTH = 4, 13
_ROMAN_SYMBOLS = "ivx", "xlc", "cdm", "m  "  # 1, 5 and 10 at each decimal position
_ROMAN_DIGITS = "", "0", "00", "000", "01", "1", "10", "100", "1000", "02"


def iter_series() -> Iterator[list[str]]:
    """List the bundled series, number words, calendar names and abbreviations.

    Yields:
        Each series' terms, in order.
    """
    bundled = [line.split() for line in public_lists.load_bundled_list("series")]
    yield from bundled
    yield from public_lists.iter_number_words()
    yield from public_lists.iter_calendar_names()
    for terms in bundled:
        if len(terms) in (7, 12) and terms[0].isalpha():
            yield [term[:3] for term in terms]


def iter_month_names() -> Iterator[str]:
    """List the month names of every language.

    Yields:
        Each name, and the three-letter abbreviation of each ASCII one.
    """
    for names in public_lists.iter_calendar_names():
        if len(names) == 12:
            yield from names
            yield from (name[:3] for name in names if name.isascii())


def generate_term_runs(terms: Sequence[str]) -> Iterator[str]:
    """Concatenate consecutive terms. Runs from the first two terms may be longer, or reversed.

    Args:
        terms: A cyclic series.

    Yields:
        Each run.
    """
    for start in range(len(terms)):
        max_length = (
            _MAX_RUN_TERMS if start <= 1 or len(terms[start]) <= 2 else _MAX_INNER_RUN_TERMS
        )
        for length in range(2, min(len(terms), max_length) + 1):
            run = (*terms, *terms)[start : start + length]
            yield "".join(run)
            if length <= _MAX_REVERSED_TERMS and start <= 1:
                yield "".join(reversed(run))


def generate_substrings(row: str) -> Iterator[str]:
    """Enumerate the substrings of an alphabet or a keyboard row.

    Args:
        row: Its characters, in order.

    Yields:
        Each substring, and the reverse of each suffix.
    """
    for start in range(len(row)):
        max_length = len(row) if start == 0 else _MAX_SUBSTRING_LENGTH
        for end in range(start + _MIN_SUBSTRING_LENGTH, min(start + max_length, len(row)) + 1):
            yield row[start:end]
            if end == len(row):
                yield row[start:end][::-1]


def _format_roman(number: int) -> str:
    symbols_and_digits = zip(_ROMAN_SYMBOLS, map(int, reversed(str(number))), strict=False)
    parts = [
        _ROMAN_DIGITS[digit].translate(str.maketrans("012", symbols))
        for symbols, digit in symbols_and_digits
    ]
    return "".join(reversed(parts))


def generate_famous_numbers() -> Iterator[list[str]]:
    """Generate Roman numerals, and prefixes of constants and of integer sequences.

    Yields:
        One list per range, constant or sequence.
    """
    for numbers in range(2, 51), range(1940, 2060):
        yield [_format_roman(number) for number in numbers]
    fibonacci = [1, 1]
    while len(fibonacci) < 14:
        fibonacci.append(sum(fibonacci[-2:]))
    primes = [n for n in range(2, 50) if all(n % divisor for divisor in range(2, n))]
    powers = [[n**power for n in range(1, 12)] for power in (2, 3)]
    rows = [fibonacci, [0, *fibonacci], primes, *powers, [2**n for n in range(12)]]
    rows.append([2**n for n in range(1, 12)])
    counting = [range(step, 15 * step, step) for step in (1, 2, 3, 4, 5, 10, 11, 100, 111)]
    # sin(x) is about pi - x near pi, which corrects the float's rounding error.
    pi = Decimal(math.pi) + Decimal(math.sin(math.pi))
    roots = [Decimal(n).sqrt() for n in (2, 3, 5)]
    constants = [
        str(x).replace(".", "") for x in (pi, Decimal(1).exp(), (1 + roots[2]) / 2, *roots)
    ]
    physical = ["299792458", "602214076", "662607015", "2147483647", "4294967296"]
    concatenated = ["".join(map(str, row)) for row in [*rows, *counting]]
    for digits in *constants, constants[0][1:], *physical, *concatenated:
        yield [digits[:length] for length in range(6, len(digits) + 1)]
