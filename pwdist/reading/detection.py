"""Detecting a file's format from a sample of its first few megabytes.

A pattern applies only if most distinct lines match it, so commas, digits or spaces in some
passwords do not turn a list into a table. An ambiguous sample raises an error. `splitting` then
enforces the detected layout on the rest of the file.
"""

import re
from collections.abc import Sequence

from pwdist.errors import CorpusError
from pwdist.reading.cells import parse_integer
from pwdist.reading.columns import (
    KEY_ROLES,
    ColumnIndexes,
    choose_columns,
    is_count_column,
    is_row_number_sequence,
    match_column_roles,
)
from pwdist.reading.corpus_validation import is_majority_match, refuse_salted
from pwdist.reading.dialect import (
    MAX_TITLE_LINES,
    Dialect,
    find_header,
    find_separators,
    infer_headerless_dialect,
)
from pwdist.reading.document_detection import refuse_document
from pwdist.reading.errors import ColumnError
from pwdist.reading.options import ReadOptions

type TableLayout = tuple[Dialect, ColumnIndexes]
"""A file's dialect, and the index of each column to read."""

_NUMBER = r""" *"?(?P<number>\d(?:[\d,.)'\xa0\u202f]|[eE]\+)*?)"?"""
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
TABLE_FILE_NAME = re.compile(r"(?i)\.[ct]sv(\.\w+)?$")


def detect_layout(lines: list[str], name: str, options: ReadOptions) -> TableLayout:
    """Find the dialect of a corpus file, and its columns.

    Args:
        lines: A sample from `sample_lines`.
        name: The file's name, whose extension may mark it as CSV.
        options: The reader's options.

    Raises:
        CorpusError: The format is unsupported or ambiguous.
    """
    is_powershell = lines[0].startswith("#TYPE ")  # Export-Csv writes this above the header
    is_table = options.format == "csv" or is_powershell or bool(TABLE_FILE_NAME.search(name))
    rows = [line for line in lines if line.strip()]
    if options.format == "list" or not rows:
        return Dialect(is_list=True), {"password": 0}
    refuse_document(lines)
    if dialect := find_header(lines, options.columns):
        return dialect, choose_columns(dialect.names, dialect.parse_rows(lines), options)
    if layout := find_column_heading(lines, is_table or bool(options.columns), options):
        return layout
    if is_powershell:
        raise CorpusError(
            "This is a PowerShell export whose header names no password column. Give "
            "--password-column with the column's name."
        )
    if options.columns:
        dialect = infer_headerless_dialect(lines)
        return dialect, choose_columns(dialect.names, [], options)
    if options.format == "counts":
        title_count = _count_title_lines(lines, r' *["+-]?\d')
        return Dialect("\t", preamble_line_count=title_count), {"count": 0}
    refuse_salted(rows)
    if layout := _detect_number_pairs(lines, options):
        return layout
    return _detect_single_column(rows, is_table, options), {"password": 0}


def find_column_heading(
    lines: list[str], is_table: bool, options: ReadOptions
) -> TableLayout | None:
    """Find the header of a one-column table. It may follow comments, or a title and a blank line.

    Args:
        lines: A sample from `sample_lines`.
        is_table: Whether the file is known to be a table. If not, `password` is an entry.
        options: The reader's options.

    Returns:
        The layout, or None if there is no such header.

    Raises:
        CorpusError: The rows under the header have several columns.
    """
    by_name = {role: x if not x.isdecimal() else "none" for role, x in options.columns.items()}
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        name = line.strip('" ')
        roles = (
            match_column_roles([name], by_name) if re.fullmatch(r"[^\W\d][\w ()*]*", name) else {}
        )
        next_lines = [item for item in lines[index + 1 :] if item.strip()] if roles else []
        previous_lines = [
            item for item in lines[:index] if not re.match(r'[" ]*(sep=|# |#TYPE |$)', item)
        ]
        is_titled = not lines[index - 1].strip('" ') and all(
            lines.count(x) == 1 for x in previous_lines
        )
        if (
            "count" in roles
            and (is_titled or not previous_lines)
            and is_majority_match(_NUMBER, next_lines)
        ):
            return Dialect("\t", [name], index + 1, line), {"count": 0}
        for role in roles.keys() & ({*KEY_ROLES} if is_table else {"digest"}):
            if (is_titled and is_table) or not previous_lines:
                _refuse_second_column(next_lines)
                return Dialect("", [name], index + 1, line), {role: 0}
    return None


def _count_title_lines(lines: Sequence[str], data_pattern: str) -> int:
    """Count the lines before the data. `data_pattern` must also match a malformed first row."""
    starts = (index for index, x in enumerate(lines[:MAX_TITLE_LINES]) if re.match(data_pattern, x))
    return next(starts, 0)


def _detect_number_pairs(lines: list[str], options: ReadOptions) -> TableLayout | None:
    """Detect two columns without a header, one of them numeric, as in the output of `uniq -c`."""
    distinct, is_uniq = {line for line in lines if line.strip()}, options.format == "uniq"
    patterns = {}
    for separator in " " if is_uniq else find_separators(distinct):
        key = "(?P<key>.*)" if separator in " :" else rf'(?P<key>".*"|[^{separator}]*)'
        patterns[separator, 0] = re.compile(f"{_NUMBER}[{separator}]{key}$")
        patterns[separator, 1] = re.compile(f"{key}[{separator}]{_NUMBER} *$")
    match_counts = {
        candidate: sum(bool(pattern.match(x)) for x in distinct)
        for candidate, pattern in patterns.items()
    }
    if not is_uniq and 2 * max(match_counts.values(), default=0) <= len(distinct):
        return None
    separator, number_index = (
        (" ", 0) if is_uniq else max(match_counts, key=match_counts.__getitem__)
    )
    pattern, is_uniq = patterns[separator, number_index], (separator, number_index) == (" ", 0)
    malformed_row = (
        r" *\d" if separator == " " else rf"(?!sep=)([^ ]+[{separator}]$|.+[{separator}].)"
    )
    dialect = Dialect(
        separator, ["", ""], _count_title_lines(lines, f"{pattern.pattern}|{malformed_row}")
    )
    matches = [match for match in map(pattern.match, lines) if match and match["key"]]
    numbers, keys = ([match[name].strip('" ') for match in matches] for name in ("number", "key"))
    are_integers = all(map(str.isdecimal, keys)) and bool(keys)
    if options.format == "spectrum" or (are_integers and _is_spectrum(numbers, keys, options)):
        return dialect, {"count": 0, "multiplicity": 1}
    rows = [(match["key"], parse_integer(match["number"].rstrip(".)")) or 0) for match in matches]
    is_padded = is_uniq and is_majority_match(r" +\d+ .*", distinct)
    if not options.format and not is_count_column(rows, is_declared=is_padded):
        raise CorpusError(
            f"Most lines {'end' if number_index else 'begin'} with a number, which may not be a "
            f"count. Give --format {'uniq' if is_uniq else 'csv'} if it is, --format list if each "
            f"line is one password, or --password-column {2 - number_index} to ignore it."
        )
    return dialect, {"count": number_index, "password": 1 - number_index}


def _is_spectrum(first_column: list[str], second_column: list[str], options: ReadOptions) -> bool:
    """Distinguish a spectrum from PINs with counts, and from ranks with counts."""
    has_repeats = len(set(first_column)) < len(first_column)
    if options.format or (has_repeats and _is_pin_column(second_column)):
        return False
    are_ranks = len(first_column) >= 10 and is_row_number_sequence(
        [parse_integer(x) or 0 for x in first_column]
    )
    if has_repeats or are_ranks or _is_pin_column(first_column) or _is_pin_column(second_column):
        raise CorpusError(
            "Two columns of numbers can be read in several ways. Give --format spectrum if they "
            "are frequency and multiplicity, in that order, --format uniq for the output of "
            "uniq -c, or add a header, such as password and count for PINs."
        )
    return True


def _is_pin_column(column: Sequence[str]) -> bool:
    padded = any(len(cell) > 1 and cell.startswith("0") for cell in column)
    return padded or (1 < len(column) == len(set(column)) and min(map(len, column)) >= 4)


def _detect_single_column(rows: list[str], is_table: bool, options: ReadOptions) -> Dialect:
    # Values that mostly have one or two digits are not passwords, whatever the others are.
    small_count = sum(bool(re.fullmatch(r' *"?\d\d?(\.0+)?"? *', row)) for row in rows)
    are_numbers = 2 * small_count > len(rows) or all(
        re.fullmatch(f"{_NUMBER} *", row) for row in rows
    )
    if are_numbers and not options.format:
        raise CorpusError(
            "These are bare numbers. Give --format counts if each is a password's count, or "
            "--format list if they are PINs."
        )
    _refuse_second_column(rows)
    if options.quotes and not is_table and has_csv_quoting(rows):
        raise CorpusError(
            "Some lines are quoted as in a CSV file. Give --format csv to remove the quotes, "
            "or --format list to keep them."
        )
    return Dialect(is_list=not is_table)


def has_csv_quoting(rows: Sequence[str]) -> bool:
    """Return whether `rows` are quoted as a spreadsheet would: all, or the ones that need it."""
    quoted = [row for row in rows if re.search('[,"]', row)]
    is_needed = any(re.search('[,;"]', row[1:-1]) for row in quoted) or 2 * len(quoted) > len(rows)
    return is_needed and all(map(QUOTED_CELL.fullmatch, quoted))


def _refuse_second_column(rows: Sequence[str]) -> None:
    """Refuse `user:password` lines, which would put names and addresses into a model."""
    unquoted = [row for row in rows if not QUOTED_CELL.fullmatch(row)]
    if (
        len(set(unquoted)) > 2
        and 2 * len(unquoted) > len(rows)
        and {*find_separators(unquoted)} - {" "}
    ):
        raise ColumnError(
            "This looks like a table, but no header names a password column.",
            "Give --password-column (and --count-column) by name or number, or --format list if "
            "each line is one password.",
            "Keep only the passwords, one a line.",
        )
