"""Recognizing the text exports of PostgreSQL and MySQL, which double each backslash."""

import re
from collections.abc import Iterator

import numpy as np

from pwdist.reading.cells import Cells
from pwdist.reading.dialect import Dialect
from pwdist.reading.errors import FormatError

# The minimum number of rows with `\\`, by separator. Both databases write tabs.
_MIN_ESCAPED = {"\t": 1, "": 3}
_is_escaped = re.compile(rb"(?:[^\\]|\\[\\tnr0])*|\\N").fullmatch
_EXPORT_RAW = "Export without escapes, as psql --csv and mysql --raw do"


def refuse_backslash_escapes(
    tables: Iterator[dict[str, Cells]], dialect: Dialect
) -> Iterator[dict[str, Cells]]:
    """Yield `tables`, and inspect the backslashes in their password column.

    Args:
        tables: Batches of cells by role.
        dialect: Only tab-separated and one-column tables are inspected.

    Raises:
        FormatError: After the last table, if some backslashes are doubled and none is bare.
    """
    escaped_count = 0
    for table in tables if dialect.separator in _MIN_ESCAPED else ():
        cells = table["password"]
        yield table
        if b"\\" in cells.text:
            offsets = np.flatnonzero(np.frombuffer(cells.text, np.uint8) == ord("\\"))
            passwords = cells.take(cells.find_covering_rows(offsets)).tolist()
            if not all(map(_is_escaped, set(passwords))):
                escaped_count = 0
                break
            escaped_count += sum(b"\\\\" in password for password in passwords)
    yield from tables
    if escaped_count >= _MIN_ESCAPED.get(dialect.separator, 1):
        raise FormatError(
            "Every backslash in the passwords is doubled, as in a database's text export.",
            f"{_EXPORT_RAW}, or give --keep-doubtful to keep them doubled.",
            f"{_EXPORT_RAW}, or write those passwords as $HEX[...].",
        )
