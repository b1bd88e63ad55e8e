"""A table's dialect: its separator, its header and the lines before its rows."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from pwdist.reading.columns import KEY_ROLES, match_column_roles

SEPARATORS = "\t,;|: "
MAX_TITLE_LINES = 30
_NOT_A_NAME = re.compile(r"[\d\s.,+-]+(e[+-]?\d+)?|.*\w@\w.*|.{65,}", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Dialect:
    """The syntax of a text table.

    Attributes:
        separator: The column separator. If it is empty, the whole line is the only column.
        names: The column names, which are empty strings if there is no header.
        preamble_line_count: The number of lines before the first row, the header included.
        header: The header line as written.
        is_list: Whether lines are literal entries, with no quoting.
    """

    separator: str = ""
    names: Sequence[str] = ("",)
    preamble_line_count: int = 0
    header: str = ""
    is_list: bool = False

    def parse_rows(self, lines: Sequence[str]) -> list[list[str]]:
        """Return the cells of each non-blank line in `lines` that has the expected column count."""
        cells = (_split_line(line, self.separator) for line in lines[self.preamble_line_count :])
        return [row for row in cells if len(row) == len(self.names) and any(row)]


def sample_lines(chunks: Iterator[bytes]) -> tuple[list[str], Iterator[bytes]]:
    """Sample the lines of a file's first chunk.

    Args:
        chunks: The text, from `read_chunks`.

    Returns:
        The first 2,000 lines and about 500 later ones, and an iterator over the whole text.
    """
    head = next(chunks, b"")
    if len(head) < 1 << 20:  # an unterminated last line is a separate chunk
        head += next(chunks, b"")
    # A sorted list starts with one password repeated, so sample the whole chunk.
    lines = head.split(b"\n")
    sample = lines[:2000] + lines[2000 :: len(lines) // 500 + 1]
    decoded = [line[:4096].decode("utf-8", "surrogateescape") for line in sample]
    return decoded, itertools.chain([head], chunks)


def find_separators(lines: Iterable[str]) -> list[str]:
    """Return the separators that occur in over half of the distinct non-blank `lines`."""
    distinct = {line for line in lines if line.strip()}
    return [
        separator
        for separator in SEPARATORS
        if 2 * sum(separator in x for x in distinct) > len(distinct)
    ]


def infer_headerless_dialect(lines: Sequence[str]) -> Dialect:
    """Return a dialect with the first common separator of `lines` and their modal column count."""
    separator = next(iter(find_separators(lines)), ",")
    widths = [len(_split_line(line, separator)) for line in lines if line.strip()]
    return Dialect(separator, [""] * mode(widths or [1]))


def find_header(lines: Sequence[str], chosen: dict[str, str]) -> Dialect | None:
    """Find a header of two or more columns among the first `MAX_TITLE_LINES`.

    Args:
        lines: A sample from `sample_lines`.
        chosen: The caller's column for each role.

    Returns:
        The dialect whose header matches the most roles, or None if no line is a header.
    """
    by_name = {role: column for role, column in chosen.items() if not column.isdecimal()}
    candidates = []
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in filter(line.__contains__, SEPARATORS):
            names = [name.strip(' "') for name in _split_line(line, separator)]
            roles = (
                {} if any(map(_NOT_A_NAME.fullmatch, names)) else match_column_roles(names, by_name)
            )
            if len(names) < 2 or not roles.keys() & {*KEY_ROLES, "count"}:
                continue
            if separator == " " and not (len(names) == len(roles) == 2 and "count" in roles):
                continue  # a title also consists of words and spaces
            dialect = Dialect(separator, names, index + 1, line)
            follows_data_row = any(map(all, Dialect(separator, names).parse_rows(lines[:index])))
            is_certain = len(roles) > 1  # even if title lines outnumber or resemble the rows
            if separator in find_separators(lines[index * is_certain :]) and (
                is_certain or not follows_data_row
            ):
                candidates.append((len(roles), dialect))
    return max(candidates, key=lambda pair: pair[0])[1] if candidates else None


def _split_line(line: str, separator: str) -> list[str]:
    if separator in ("", " "):
        return line.split() if separator else [line]
    return next(csv.reader([line], delimiter=separator)) if '"' in line else line.split(separator)
