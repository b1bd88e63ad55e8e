"""Deciding whether a list has one entry a line, or is a table.

Unlike a corpus, a list may be one line long and may hold only PINs or passphrases. So it is a
table only on positive evidence: a header, or a column structure in most of its lines.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pwdist.reading.columns import match_column_roles
from pwdist.reading.corpus_validation import EMAIL_PATTERN, HASH_PATTERN
from pwdist.reading.detection import (
    QUOTED_CELL,
    TABLE_FILE_NAME,
    TableLayout,
    detect_layout,
    find_column_heading,
    has_csv_quoting,
)
from pwdist.reading.dialect import Dialect, find_header
from pwdist.reading.document_detection import refuse_document
from pwdist.reading.errors import ColumnError, FormatError
from pwdist.reading.options import ReadOptions

_WORD_COLUMNS = ("word", "words", "term")
_PADDED_COUNT = r"(?= +\d+ )(?:[ \d]{3}\d|[ \d]{6}\d) "  # `uniq -c` of BSD, and of GNU
_NUMBER = r'"?\d[\d.]*%?"?'
_NOT_A_YEAR = r"(?!(?:19|20)\d\d\b)"
_COLUMN_PATTERNS = (
    # A line's pattern, the minimum number of distinct matching lines, and the cause.
    (r".*\t.*", 1, "have columns separated by tabs"),
    (
        rf"{EMAIL_PATTERN}[ ,;:|].+|.+[,;:|]{EMAIL_PATTERN}",
        1,
        "have an email address and another column",
    ),
    (r'".*"[,;].*|.*[,;]".*"', 1, "have quoted columns"),
    (rf" *{_NUMBER}[,;:|].+|\d+[.)] .+", 2, "begin with a number, such as a count or a rank"),
    (rf" *{_NOT_A_YEAR}\d+ .*[^\d ].*| *\d+ \d+", 3, "begin with counts or ranks"),
    (rf".+[,;:|] ?{_NOT_A_YEAR}{_NUMBER} *", 2, "end with a number, such as a count or a rank"),
    (rf".+ {_NOT_A_YEAR}(?:\d+|\(\d+\))", 3, "end with a number, such as a count or a rank"),
    (r"[,;]+[^,;]+[,;]*|[^,;]+[,;]+", 2, "have empty columns"),
    (r"[^\s,;:|]+[,;:|]\S.*|[^,;]+[,;]\S+", 2, "have columns, as user:password does"),
    (r"[-*•] .+", 2, "begin with a list marker"),
)
_ONE_ROW = r"[^,;]{4,}(?:[,;][^\s,;][^,;]{3,}){2,}|[^,;]{4,}(?:[,;][^,;]{4,}){9,}"
_KEEP_ONE_COLUMN = "Keep only the passwords, one a line"
_IF_LITERAL = "If each whole line is one entry, put each in double quotes, as CSV does."


def detect_list(lines: list[str], name: str, options: ReadOptions | None) -> TableLayout:
    """Find the dialect of a list, and its columns.

    Args:
        lines: A sample from `sample_lines`.
        name: The file's name, whose extension may mark it as CSV.
        options: None if the caller has no reader options and needs no counts.

    Raises:
        CorpusError: The lines are a document, or a table whose password column is unknown.
    """
    if options and (options.format or options.columns):
        return detect_layout(lines, name, options)
    refuse_document(lines)
    rows = [line.rstrip() for line in lines if line.strip() and not re.match("# |#TYPE ", line)]
    if dialect := _find_list_header(lines):
        if options:
            return detect_layout(lines, name, options)
        indexes = match_column_roles(dialect.names, {}).get("count")
        counts = {"count": indexes[0]} if indexes else {}
        return dialect, {"password": _find_entry_column(dialect.names)} | counts
    if any(re.match(_PADDED_COUNT, row) for row in rows) and _is_common(r" *\d+( .*)?", rows, 1):
        return Dialect(" ", ["", ""]), {"count": 0, "password": 1}
    is_csv = bool(TABLE_FILE_NAME.search(name))
    is_quoted = has_csv_quoting(rows) and (not options or options.quotes)
    masked_rows = [
        row if not QUOTED_CELL.fullmatch(row) else f"cell{n}" for n, row in enumerate(rows)
    ]
    if cause := _find_column_structure(masked_rows, is_csv):
        if (
            options
            and not (layout := detect_layout(lines, name, options))[0].is_list
            and layout[0].separator
        ):
            return layout
        raise ColumnError(
            f"{cause}, but no header names a password column.",
            "Give --password-column, or --format list if each line is one password.",
            f"{_KEEP_ONE_COLUMN}, or save it as CSV with a password header. {_IF_LITERAL}",
        )
    if heading := find_column_heading(lines, is_quoted or is_csv, ReadOptions()):
        dialect, columns = heading
        if "count" in columns:
            raise ColumnError(
                "The table has a count column, but no password column.",
                "Export the passwords too, or give --format list if the numbers are PINs.",
                "Export the passwords too, or remove the header if the numbers are PINs.",
            )
        # A bare `password` may be the list's most common entry, so it is never dropped.
        if "password" in columns and dialect.header != "password":
            return heading
    return Dialect(is_list=not is_quoted), {"password": 0}


def refuse_hashes(entries: Sequence[str]) -> None:
    """Raise `FormatError` if most of a list's `entries` are hashes, which match no password."""
    if _is_common(HASH_PATTERN, [entry.strip() for entry in entries], 1):
        raise FormatError(
            "The list holds hashes, which match no password.",
            "Give the passwords themselves.",
            "Give the passwords themselves, or build a breach file from SHA-1 hashes. "
            "Write a password that looks like a hash as $HEX[...].",
        )


def _find_list_header(lines: list[str]) -> Dialect | None:
    choices = [{}, *({"password": name} for name in _WORD_COLUMNS)]
    return next(filter(None, (find_header(lines, chosen) for chosen in choices)), None)


def _find_entry_column(names: Sequence[str]) -> int:
    roles = match_column_roles(names, {})
    known = {index for indexes in roles.values() for index in indexes}
    unknown = [index for index, name in enumerate(names) if name and index not in known]
    words = [index for index in unknown if names[index].lower() in _WORD_COLUMNS]
    is_count_table = roles.keys() <= {"count", "rank"}
    candidates = roles.get("password") or words or (unknown if is_count_table else [])
    if len(candidates) != 1:
        kind = "holds hashes, and has" if "digest" in roles and not candidates else "has"
        raise ColumnError(
            f"The table {kind} {len(candidates) or 'no'} columns that could be the password.",
            "Give --password-column.",
            f"{_KEEP_ONE_COLUMN}, or name exactly one column password.",
        )
    return candidates[0]


def _find_column_structure(rows: Sequence[str], is_csv: bool) -> str | None:
    """Return a description of the columns that most of `rows` have, if they have any."""
    if len(rows) == 1 and re.fullmatch(_ONE_ROW, rows[0]):
        return "The only line has several columns"
    for pattern, min_count, description in _COLUMN_PATTERNS:
        if _is_common(pattern, rows, min_count):
            return f"Most lines {description}"
    return "Most lines have columns" if is_csv and _is_common(".*[,;].*", rows, 1) else None


def _is_common(pattern: str, rows: Iterable[str], min_count: int) -> bool:
    matches = Counter(map(bool, map(re.compile(pattern).fullmatch, set(rows))))
    return matches[True] >= min_count and matches[True] > matches[False]
