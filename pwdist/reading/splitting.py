"""Splitting text into columns with numpy.

CSV libraries either refuse bytes that are not UTF-8, or merge the lines that follow an unpaired
quotation mark. Here a malformed line raises an error with its line number.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pwdist.errors import CorpusError
from pwdist.reading.cells import Cells
from pwdist.reading.dialect import Dialect
from pwdist.reading.document_detection import refuse_row_count_footer
from pwdist.reading.errors import FormatError, QuotingError
from pwdist.reading.hexcode import to_bytes
from pwdist.reading.lines import MAX_LINE_BYTES, count_lines
from pwdist.spectrum import Ints

type BoolArray = NDArray[np.bool_]

_LINE_FEED, _QUOTE = b'\n"'
_QUOTE_CELLS = 'Quote the passwords as CSV does ("a,b" and "a""b")'
_QUOTING_REMEDIES = f"{_QUOTE_CELLS}, or give --no-quotes.", f"{_QUOTE_CELLS}."


def split_table(
    chunks: Iterator[bytes],
    dialect: Dialect,
    columns: dict[str, int],
    quotes: bool,
    skipped: Counter[str],
    raw_columns: dict[str, int] | None = None,
) -> Iterator[dict[str, Cells]]:
    """Yield the cells of each chunk, by role.

    Args:
        chunks: The text, from `read_chunks`.
        dialect: The table's dialect. A space or a colon as the separator disables quoting.
        columns: The index of the column for each role.
        quotes: If false, quotation marks are literal and extra separators belong to the password.
        skipped: Receives the number of lines skipped, by reason.
        raw_columns: Further columns to yield, without unquoting.

    Raises:
        CorpusError: A line has the wrong column count or inconsistent quoting.
    """
    *preamble, head = next(chunks, b"").split(b"\n", dialect.preamble_line_count)
    for line in preamble:
        reason = "header" if line == to_bytes(dialect.header) else "title"
        skipped[reason if line.strip(b" \t,;") else "blank"] += 1
    chunks, first_line = itertools.chain([head], chunks), len(preamble) + 1
    quotes = quotes and not dialect.is_list and dialect.separator not in (" ", ":")
    key_index = columns.get("password", columns.get("digest", len(dialect.names) - 1))
    quoting = _QuoteTracker(dialect.separator, may_span_lines=len(dialect.names) > len(columns))
    for text in filter(None, _align_to_rows(chunks) if quotes else chunks):
        refuse_row_count_footer(text[-64:].decode("latin-1"))
        data = np.frombuffer(text, np.uint8)
        is_delimiter = _find_delimiters(data, dialect.separator, key_index)
        is_quoted = (
            quoting.find_quoted_bytes(text, is_delimiter, first_line)
            if quotes and b'"' in text
            else None
        )
        delimiter_offsets = np.flatnonzero(
            is_delimiter if is_quoted is None else is_delimiter & ~is_quoted
        )
        fields = Cells(
            text,
            np.append(0, delimiter_offsets[:-1] + 1),
            delimiter_offsets,
            first_line,
            dialect.separator == ";",
        )
        if dialect.separator:
            first, last = _find_rows(fields, dialect, quotes, columns.get("count") == 0, skipped)
            table = {
                role: _extract_column(
                    fields, first + index, last + index + 1 - len(dialect.names), index - key_index
                )
                for role, index in (columns | (raw_columns or {})).items()
            }
        else:
            skipped["blank"] += (blank := int(np.count_nonzero(fields.lengths == 0)))
            table = dict.fromkeys(columns, fields.take(fields.lengths > 0) if blank else fields)
        if is_quoted is not None:
            table |= {role: _unquote_cells(table[role], data, is_quoted) for role in columns}
        yield table
        first_line += count_lines(text)


def _align_to_rows(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Move a last row whose quotes are still open to the next chunk."""
    remainder = b""
    for chunk in chunks:
        text, remainder = remainder + chunk, b""
        data = np.frombuffer(text, np.uint8)
        if b'"' in text and np.count_nonzero(data == _QUOTE) % 2:
            is_end = (data == _LINE_FEED) & ~np.logical_xor.accumulate(data == _QUOTE)
            boundary = np.flatnonzero(is_end).max(initial=-1) + 1
            if len(text) - boundary < MAX_LINE_BYTES:
                text, remainder = text[:boundary], text[boundary:]
        yield text
    yield remainder


def _find_delimiters(data: NDArray[np.uint8], separator: str, key_index: int) -> BoolArray:
    """Flag line feeds and separators. In a run of spaces, flag the farthest from the key."""
    is_line_feed: BoolArray = data == _LINE_FEED
    if not separator:
        return is_line_feed
    is_delimiter: BoolArray = is_line_feed | (data == ord(separator))
    if separator == " ":
        is_delimiter &= is_line_feed | ~np.roll(is_delimiter, 1 if key_index else -1)
    return is_delimiter


class _QuoteTracker:
    """Detects whether a file uses CSV quoting, and enforces that across its chunks."""

    def __init__(self, separator: str, may_span_lines: bool) -> None:
        edges, excluded = separator.encode() + b"\n", b'"' if may_span_lines else b'"\n'
        self._cell = re.compile(rb'"(?<![^%b]")(?:[^%b]|"")*+"[%b]' % (edges, excluded, edges))
        self._has_quoted = self._has_bare = False

    def find_quoted_bytes(
        self, text: bytes, is_delimiter: BoolArray, first_line: int
    ) -> BoolArray | None:
        """Flag the bytes from each opening quote to its closing one, or return None if none."""
        is_quote = np.frombuffer(text, np.uint8) == _QUOTE
        is_quoted, is_edge = np.logical_xor.accumulate(is_quote), is_delimiter | is_quote
        is_bare = is_quote & ~(
            (is_quoted & np.roll(is_edge, 1)) | (~is_quoted & np.roll(is_edge, -1))
        )
        is_bare[text.rfind(b'"')] |= is_quoted[-1]
        cell = self._cell.search(text)
        self._has_quoted |= cell is not None
        self._has_bare |= cell is None or bool(is_bare.any())
        if self._has_quoted and self._has_bare:
            first = is_bare.argmax() if is_bare.any() else text.find(b'"')
            line = first_line + text.count(b"\n", 0, first)
            raise QuotingError(
                f"Line {line:,} is not quoted as the others are.", *_QUOTING_REMEDIES
            )
        return is_quoted if self._has_quoted else None


def _find_rows(
    fields: Cells, dialect: Dialect, is_strict: bool, is_count_first: bool, skipped: Counter[str]
) -> tuple[Ints, Ints]:
    """Return each row's first and last field index. Raise at a malformed, non-blank line."""
    data, width = np.frombuffer(fields.text, np.uint8), len(dialect.names)
    last = np.flatnonzero(data[fields.ends] == _LINE_FEED)
    first = np.append(0, last[:-1] + 1)
    lines, widths = (
        replace(fields, starts=fields.starts[first], ends=fields.ends[last]),
        last - first + 1,
    )
    # Editors trim the space after the count of an empty password.
    is_malformed = (widths != width) if is_strict else (widths < width)
    is_malformed &= not (is_count_first and dialect.separator == " " and width == 2)
    filler = dialect.separator.encode() + b' "\n'
    short = np.flatnonzero(is_malformed | (lines.lengths < 3 * width) | (widths == 1))
    short = short[np.isin(data[lines.starts[short]], list(filler))]
    is_blank = re.compile(rb'(?:""|[ %b])*' % filler[:1]).fullmatch
    blank = short[[bool(is_blank(line)) for line in lines.take(short).tolist()]]
    is_malformed[blank] = False
    if is_malformed.any():
        row = int(is_malformed.argmax())
        location = lines.describe_location(row)
        cause = f"{location} does not have the table's {width} columns, but {widths[row]}."
        if widths[row] > width:
            raise FormatError(cause, *_QUOTING_REMEDIES)
        raise CorpusError(f"{cause} Correct or remove it.")
    # Concatenated shards each keep their header. A one-column header may be a password.
    is_named = sum(map(bool, dialect.names)) > 1
    headers = lines.find_equal_rows(to_bytes(dialect.header)) if is_named else blank[:0]
    skipped.update(blank=len(blank), header=len(headers))
    unused = np.append(blank, headers)
    return (np.delete(first, unused), np.delete(last, unused)) if len(unused) else (first, last)


def _extract_column(
    fields: Cells, from_left: Ints, from_right: Ints, offset_from_key: int
) -> Cells:
    """Index the fields before the key from the left, and those after it from the right."""
    starts = fields.starts.take(from_right if offset_from_key > 0 else from_left, mode="clip")
    ends = fields.ends[from_left if offset_from_key < 0 else from_right]
    if offset_from_key == 0:  # the key's cell may be missing
        starts = np.where(from_left > from_right, ends, starts)
    return replace(fields, starts=starts, ends=ends)


def _unquote_cells(cells: Cells, data: NDArray[np.uint8], is_quoted: BoolArray) -> Cells:
    if len(
        multiline_rows := cells.find_covering_rows(np.flatnonzero(is_quoted & (data == _LINE_FEED)))
    ):
        cause = "has an unpaired quotation mark, or a password with a line break"
        raise QuotingError(
            f"{cells.describe_location(multiline_rows[0])} {cause}.", *_QUOTING_REMEDIES
        )
    is_wrapped = data[cells.starts] == _QUOTE
    cells = replace(cells, starts=cells.starts + is_wrapped, ends=cells.ends - is_wrapped)
    doubled = np.flatnonzero(~is_quoted[:-1] & (data[:-1] == _QUOTE) & (data[1:] == _QUOTE))
    return cells.rewrite_rows(
        cells.find_covering_rows(doubled), lambda cell: cell.replace(b'""', b'"')
    )
