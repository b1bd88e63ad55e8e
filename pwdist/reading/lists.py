"""The reader for lists: blocklists, word lists, breach sources, token files and `check`'s input.

It shares decompression, detection and splitting with the corpus reader, and needs only numpy.
"""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pwdist.errors import CorpusError, PwdistWarning, SettingError
from pwdist.reading.cells import Cells
from pwdist.reading.corpus_validation import TOTAL_LABEL, refuse_salted
from pwdist.reading.dialect import sample_lines
from pwdist.reading.errors import EncodingError, describe_without_options
from pwdist.reading.escapes import refuse_backslash_escapes
from pwdist.reading.hexcode import decode_password, to_bytes
from pwdist.reading.lines import count_lines, normalize_line_ends, read_chunks
from pwdist.reading.list_detection import detect_list, refuse_hashes
from pwdist.reading.options import ReadOptions
from pwdist.reading.splitting import split_table
from pwdist.spectrum import Ints

type ListSource = os.PathLike[str] | BinaryIO | Iterable[str]
"""A path, an open file, or lines."""

_BATCH_ROWS = 1 << 14
_BATCH_LINES = 1 << 12
_SAMPLE_ROWS = 500
_MAX_INVALID_SHARE = 0.01


class EmptyListError(CorpusError):
    """The list has no entries."""


def read_list(source: ListSource, setting: str) -> Iterator[list[str]]:
    """Yield the entries of a list that a setting gives, in batches.

    Args:
        source: UTF-8 text with one entry a line, or a table that names its password column.
            A path or a binary file may be compressed.
        setting: The setting's name, for error messages.

    Raises:
        SettingError: `source` can't be read as a list, or is a file without entries.
    """
    is_path = isinstance(source, os.PathLike)
    is_file = is_path or hasattr(source, "read")
    name = str(source if is_path else getattr(source, "name", ""))

    def read_batches() -> Iterator[list[str]]:
        with suppress(*([] if is_file else [EmptyListError])):  # `blocklist=[]` is deliberate
            for cells, _ in split_list(_read_utf8_chunks(source), name):
                yield cells.to_strings()

    return _convert_errors(read_batches(), f"{setting} {name}".strip())


def split_list(
    chunks: Iterator[bytes],
    name: str,
    options: ReadOptions | None = None,
    skipped: Counter[str] | None = None,
    *,
    keep_empty: bool = False,
) -> Iterator[tuple[Cells, Ints | None]]:
    """Yield batches of a list's non-empty entries, with `$HEX[...]` decoded, and their counts.

    Args:
        chunks: The text, from `read_chunks`.
        name: The file's name, whose extension may mark it as CSV.
        options: None if the caller has no reader options and needs no counts.
        skipped: Receives the number of lines skipped, by reason.
        keep_empty: Also yield a table's empty password cells.

    Raises:
        CorpusError: The text is empty, holds hashes, or is not a list or a table of passwords.
    """
    lines, chunks = sample_lines(chunks)
    dialect, columns = detect_list(lines, name, options)
    if "password" not in columns:
        raise CorpusError("This holds hashes or counts, but no password column.")
    columns = {role: columns[role] for role in columns.keys() & {"password", "count"}}
    quotes, skipped = not options or options.quotes, Counter() if skipped is None else skipped
    is_validated = has_entries = False
    tables = split_table(chunks, dialect, columns, quotes, skipped)
    if dialect.separator and not options:
        tables = refuse_backslash_escapes(tables, dialect)
    if "count" in columns:
        tables = _remove_total_row(tables, skipped)
    for table in tables:
        cells = table["password"]
        if not is_validated and len(rows := np.flatnonzero(cells.lengths)):
            sample = cells.take(rows[:: len(rows) // _SAMPLE_ROWS + 1]).to_strings()
            (refuse_salted if options and options.format == "list" else refuse_hashes)(sample)
            is_validated, has_entries = True, any(map(str.strip, sample))
        counts = table["count"].parse_integers("count") if options and "count" in table else None
        cells = _decode_hex(cells)
        rows = np.flatnonzero(cells.lengths >= (not keep_empty))
        for start in range(0, len(rows), _BATCH_ROWS):
            batch = rows[start : start + _BATCH_ROWS]
            yield cells.take(batch), None if counts is None else counts[batch]
    if not has_entries:
        raise EmptyListError("The list is empty. Add an entry, or leave the list out.")


def read_lines(path: Path) -> list[str]:
    """Return the lines of a short file that can't be a table, such as a file of tokens.

    Raises:
        SettingError: The file can't be read, or is not UTF-8 text.
    """
    return b"".join(_convert_errors(_read_utf8_chunks(path), str(path))).decode().split("\n")


def _convert_errors[Item](items: Iterator[Item], description: str) -> Iterator[Item]:
    """Yield `items`, and turn their errors into a `SettingError` that names no option."""
    try:
        yield from items
        return
    except CorpusError as error:
        message = describe_without_options(error)
    except OSError as error:
        message = f"{error.strerror or 'It is not readable'}."
    raise SettingError(f"Can't read {description}: {message}")


def _remove_total_row(
    tables: Iterator[dict[str, Cells]], skipped: Counter[str]
) -> Iterator[dict[str, Cells]]:
    """Remove a row that is labelled as a total, and whose count is the sum of the others."""
    running_total = 0
    for table in tables:
        with suppress(CorpusError):  # a caller that needs the counts reports a bad one
            counts = table["count"].parse_integers("count")
            running_total += int(counts.sum())
            for row in np.flatnonzero(2 * counts == running_total)[-2:]:
                if re.fullmatch(TOTAL_LABEL, table["password"].take([row]).to_strings()[0]):
                    skipped["total row"] += 1
                    others = np.arange(len(counts)) != row
                    table = {role: cells.take(others) for role, cells in table.items()}
                    break
        yield table


def _decode_hex(cells: Cells) -> Cells:
    """Decode each `$HEX[...]` cell, whatever spaces surround it."""
    offsets = np.array([match.start() for match in re.finditer(rb"\$HEX\[", cells.text)], np.int64)

    def decode_cell(cell: bytes) -> bytes:
        decoded = decode_password(cell.strip())
        return cell if decoded == cell.strip() else decoded

    return (
        cells.rewrite_rows(cells.find_covering_rows(offsets), decode_cell)
        if len(offsets)
        else cells
    )


def _read_utf8_chunks(source: Any) -> Iterator[bytes]:
    if isinstance(source, os.PathLike):
        yield from _transcode_invalid_lines(read_chunks(Path(source)))
    elif hasattr(source, "read") and source.read(0) == b"":
        yield from _transcode_invalid_lines(read_chunks(source))
    else:
        with suppress(UnicodeError):  # it holds the text, so it must not be our error's context
            for chunk in _encode_lines(source):
                if b"\0" in chunk:
                    break
                yield chunk
            else:
                return
        raise CorpusError(
            "It is compressed, or in another encoding than the one it was opened with. "
            'Open a compressed file in binary mode ("rb"), and any other with its encoding.'
        )


def _transcode_invalid_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Decode a few non-UTF-8 lines as Windows-1252, since their bytes would match no password."""
    line_count = invalid_count = 0
    for chunk in chunks:
        line_count += count_lines(chunk)
        if len(chunk.decode(errors="ignore").encode()) < len(chunk):
            lines = chunk.split(b"\n")
            for index, line in enumerate(lines):
                if line.decode(errors="ignore").encode() != line:
                    lines[index] = line.decode("cp1252", "replace").encode()
                    invalid_count += 1
            chunk = b"\n".join(lines)
        if invalid_count > _MAX_INVALID_SHARE * line_count:
            raise EncodingError("It is not UTF-8 text.", "")
        yield chunk.replace(b"\0", b"")  # fixed-width exports pad with NUL
    if invalid_count:
        message = f"{invalid_count:,} lines of a list are not UTF-8, and were read as Windows-1252."
        warnings.warn(message, PwdistWarning, stacklevel=2)


def _encode_lines(lines: Iterable[str]) -> Iterator[bytes]:
    for batch in batched(lines, _BATCH_LINES, strict=False):
        if not all(isinstance(line, str) for line in batch):
            raise CorpusError("A list holds str, not bytes or numbers.")
        text = "\n".join([line.removesuffix("\n") for line in batch])
        yield normalize_line_ends(to_bytes(f"{text}\n"))
