"""Recognizing text that is neither a list nor a delimited table: JSON, LDIF, console output."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pwdist.errors import CorpusError
from pwdist.reading.columns import KEY_ROLES, match_column_roles
from pwdist.reading.corpus_validation import is_majority_match
from pwdist.reading.dialect import MAX_TITLE_LINES

_JSON = r"""(?:\[\s*)?\{\s*["'][^"\n]*["']\s*:|\[[\s\[]*["'][^\n]*["']\s*(?:,\s*["'\d]|\]\s*$)"""
_DOCUMENT = rf"\s*(?:{_JSON}|<\?xml|<!(?i:doctype html)|<html[ >]|%PDF-\d|\{{\\rtf1)"
_JSON_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_JSON_ESCAPE = r'\\\\|\\".|\\u[0-9a-fA-F]{4}'
_LDIF_ENTRY = r"dn: \w+=|dn:: [\w+/]{8}|(?i:userPassword)::? \S"
_SQL_LITERALS = r"(?:[^',]*,)*\s*'.*'(?:,[^',]*)*|(?i:insert into) .+"
_BORDER = r"[┌╭┏╔][─━═┬┳╦]{3,}[┐╮┓╗]|[-+|: ]*--[-+|: ]*"
_EXPORT_CSV = "Export CSV instead, as psql --csv and sqlite3 -csv -header do."


def refuse_document(lines: Sequence[str]) -> None:
    """Refuse a structured document or a database console's output.

    Args:
        lines: A sample of the input that begins with its first lines.

    Raises:
        CorpusError: The lines are in such a format.
    """
    rows = [line for line in lines if line.strip()]
    head = rows[:MAX_TITLE_LINES]
    if re.match(_DOCUMENT, "\n".join(head[:4])) or _has_json_strings(rows):
        raise CorpusError("This is JSON, markup or a document. Save it as plain text or CSV.")
    if any(re.match(_LDIF_ENTRY, row) for row in head):
        raise CorpusError("This is LDIF. Export the passwords alone, one a line.")
    if any(_is_border(*pair) for pair in pairwise(head[:5])):
        raise CorpusError(f"This is a table aligned for display, with borders. {_EXPORT_CSV}")
    if re.search(r"\x1b\[[\d;]*m", "".join(head)):
        raise CorpusError("This has terminal color codes. Save the output without color.")
    if len(set(rows)) > 1 and is_majority_match(_SQL_LITERALS, rows):
        raise CorpusError(f"The values are in single quotes, as in SQL. {_EXPORT_CSV}")
    refuse_row_count_footer("\n".join(rows[-2:]))


def refuse_row_count_footer(tail: str) -> None:
    """Raise `CorpusError` if `tail`, the end of some text, is a footer such as `(3 rows)`."""
    if re.search(r"\n\(\d+ rows?(?: affected)?\)\s*$", tail):
        raise CorpusError(f"This ends with a database's row count, (N rows). {_EXPORT_CSV}")


def _has_json_strings(rows: Sequence[str]) -> bool:
    """Strings without escape sequences are also CSV cells, and are read as those."""
    escaped = [row for row in rows if "\\" in row]
    return (
        any(re.search(_JSON_ESCAPE, row) for row in escaped)
        and all(re.fullmatch(_JSON_STRING, row) for row in escaped)
        and is_majority_match(_JSON_STRING, rows)
    )


def _is_border(first: str, second: str) -> bool:
    """A row of dashes is also a password, so the adjacent line must be a header or have bars."""
    if re.fullmatch(_BORDER, first) and re.fullmatch(r"[|│┃║] .* [|│┃║]", second):
        return True
    if not re.fullmatch(_BORDER, second):
        return False
    names = re.findall(r"\w+", first)
    is_header = bool(match_column_roles(names, {}).keys() & {*KEY_ROLES}) or " | " in first
    return is_header and len(second.strip()) >= len(first.strip())
