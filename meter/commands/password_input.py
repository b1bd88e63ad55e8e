"""Reads passwords from standard input, in batches of the lines that are available."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader
from typing import Any

from meter.limits import MAX_PASSWORD_LENGTH
from pwdist.errors import CorpusError
from pwdist.reading.errors import (
    ColumnError,
    EncodingError,
    describe_without_options,
)
from pwdist.reading.hexcode import decode_password, to_bytes
from pwdist.reading.lines import open_decompressed, read_chunks
from pwdist.reading.options import ReadOptions

_READ_SIZE = 1 << 18
_MAX_LINE_LENGTH = 8 * MAX_PASSWORD_LENGTH  # a longer line is truncated: it is invalid anyway
_SAMPLE_LINES = 200
_LITERAL_FORMAT_HINT = "--format list if each whole line is one password."
_find_undecoded = re.compile("[\0\udc80-\udcff]").search
_match_count = re.compile(r"\s*\d+(?:[ \t]|$)").match


def read_passwords(stream: Any, encoding: str, input_format: str | None) -> Iterator[list[str]]:
    """Yield the passwords of a list as soon as they arrive.

    Args:
        stream: A binary file.
        encoding: Its encoding.
        input_format: "list" or "uniq", which may be compressed and hold `$HEX[...]`; None, for a
            list that is validated first; or "literal" or "null", for text exactly as a user typed
            it, terminated by line feeds or by NULs.

    Raises:
        CorpusError: The input is empty, or does not have this format or encoding.
    """
    if input_format in ("literal", "null"):
        yield from _parse_records(stream, encoding, input_format)
        return
    buffered = stream if isinstance(stream, BufferedReader) else BufferedReader(stream)
    with open_decompressed(buffered) as decompressed:
        yield from _parse_records(decompressed, encoding, input_format)


def read_password_column(stream: Any, encoding: str, column: str | None) -> Iterator[list[str]]:
    """Yield the password of each row of a table.

    Args:
        stream: A binary file.
        encoding: Its encoding.
        column: The password column's name or number, if the header does not identify it.

    Raises:
        CorpusError: The input is not a table of passwords in this encoding.
    """
    from pwdist.reading.corpus_validation import refuse_padding
    from pwdist.reading.lists import split_list

    options = ReadOptions(password_column=column, count_column="none") if column else None
    chunks = read_chunks(stream, None if encoding == "utf-8" else encoding)
    try:
        for index, (cells, _) in enumerate(
            split_list(chunks, "input.csv", options, keep_empty=True)
        ):
            if _find_undecoded("".join(passwords := cells.to_strings())):
                raise CorpusError("A password is not text in this encoding. Give --encoding.")
            if not index:
                refuse_padding(passwords)
            yield passwords
    except ColumnError, EncodingError:
        raise  # `check` has the options that these name
    except CorpusError as error:
        raise CorpusError(describe_without_options(error)) from None


def _parse_records(
    stream: BufferedIOBase, encoding: str, input_format: str | None
) -> Iterator[list[str]]:
    line_count, first_line = 0, ""
    for records in _split_records(stream, encoding, "\0" if input_format == "null" else "\n"):
        # PAM ends its one password with a NUL, and that password is whatever the user typed.
        is_literal = input_format in ("literal", "null") or records[0].endswith("\0")
        if input_format != "null":
            records = [line.removesuffix("\r").removesuffix("\0") for line in records]
        text = "".join(records)
        if "\r" in text and input_format is None:
            raise CorpusError(
                "A line holds a carriage return, as if that ended the lines. End them with "
                "line feeds, or give --format list if it is part of a password."
            )
        _reject_undecoded(text, records, line_count)
        if input_format is None and not line_count and not is_literal:
            _validate_list(records)
            first_line = records[0]
        elif line_count == 1 and first_line and _is_header(first_line, records):
            # The header arrived in an earlier read than its rows.
            _validate_list([first_line, *records])
        if input_format == "uniq":
            records = _remove_counts(records, line_count)
        if "$HEX[" in text and not is_literal:
            records = [_decode_hex(line, encoding) for line in records]
            _reject_undecoded("".join(records), records, line_count)
        yield records
        line_count += len(records)
    if not line_count:  # exit status 0 would accept the password of a caller that sent nothing
        raise CorpusError("Standard input is empty: there is no password to check.")


def _split_records(stream: BufferedIOBase, encoding: str, terminator: str) -> Iterator[list[str]]:
    remainder = ""
    for text in _decode_stream(stream, encoding):
        # Concatenated files each retain their byte order mark.
        pending = (terminator + remainder + text).replace(terminator + "\ufeff", terminator)
        *records, remainder = pending.split(terminator)[1:]
        remainder = remainder[:_MAX_LINE_LENGTH]
        if records:
            yield records
    if remainder:
        yield [remainder]


def _decode_stream(stream: BufferedIOBase, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    try:
        while block := stream.read1(_READ_SIZE):
            yield decoder.decode(block)
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise CorpusError(
            f"Standard input is not valid {encoding} text. "
            "With no byte order mark, give --encoding utf-16-le."
        ) from None


def _reject_undecoded(text: str, lines: list[str], line_count: int) -> None:
    """Raise `CorpusError` if `text`, the joined `lines`, has a NUL or an undecodable byte.

    A weak password that is decoded incorrectly would be rated as strong.
    """
    if _find_undecoded(text):
        line_number = next(
            n for n, line in enumerate(lines, line_count + 1) if _find_undecoded(line)
        )
        raise CorpusError(
            f"Line {line_number} has a NUL, or bytes that are not text in this encoding. Give "
            "--encoding, such as utf-16 or cp1252, or --null if NULs separate the passwords."
        )


def _is_header(line: str, rows: list[str]) -> bool:
    from pwdist.reading.dialect import find_header

    return find_header([x[:MAX_PASSWORD_LENGTH] for x in [line, *rows]], {}) is not None


def _validate_list(lines: list[str]) -> None:
    """Raise `CorpusError` unless `lines` are a plain list. A single line is always a password."""
    if len(lines) == 1 and not lines[0].startswith(" "):
        return
    from pwdist.reading.corpus_validation import refuse_padding
    from pwdist.reading.list_detection import detect_list, refuse_hashes

    sample = lines[:_SAMPLE_LINES] + lines[_SAMPLE_LINES :: len(lines) // _SAMPLE_LINES + 1]
    sample = [line[:MAX_PASSWORD_LENGTH] for line in sample]
    try:
        dialect, _ = detect_list(sample, "", None)
        refuse_hashes(sample)
        if dialect.is_list:
            refuse_padding(sample)
    except ColumnError as error:
        remedy = "Give --password-column, --format uniq for the output of `uniq -c`, or"
        problem = f"{error.cause} {remedy}"
    except CorpusError as error:
        problem = f"{error} Or give"
    else:
        if dialect.is_list:
            return
        problem = (
            "The lines begin with counts. Give --format uniq to remove them, or"
            if dialect.separator == " " and not dialect.header
            else "This is a CSV table. Give --format csv to rate its password column, or"
        )
    raise CorpusError(f"{problem} {_LITERAL_FORMAT_HINT}")


def _remove_counts(lines: list[str], line_count: int) -> list[str]:
    passwords = []
    for line_number, line in enumerate(lines, line_count + 1):
        if not (count := _match_count(line)):
            raise CorpusError(f"Line {line_number} does not begin with a count.")
        passwords.append(line[count.end() :])
    return passwords


def _decode_hex(line: str, encoding: str) -> str:
    """Decode `$HEX[...]`. Its bytes are in UTF-8 or a code page, even in a UTF-16 file."""
    if (decoded := decode_password(field := to_bytes(line))) == field:
        return line
    return decoded.decode(
        "utf-8" if b"\0" in "\n".encode(encoding) else encoding, "surrogateescape"
    )
