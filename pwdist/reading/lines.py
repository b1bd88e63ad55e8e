"""Reading chunks of whole lines from files, directories and standard input."""

import codecs
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pwdist.errors import CorpusError
from pwdist.reading.errors import EncodingError

CHUNK_BYTES = 1 << 22
MAX_LINE_BYTES = 1 << 20

type InputFile = Path | BinaryIO

PARQUET_SIGNATURE = rb"PAR1\x15"
CODECS = {
    rb"\x1f\x8b": ("gzip", "BadGzipFile"),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": ("zstd", "ZstdError"),
    rb"BZh\d(?:1AY&SY|\x17rE8P)": ("bz2", ""),
    rb"\xfd7zXZ": ("lzma", "LZMAError"),
}
"""By signature: the module of `compression`, and the name of its exception if it has one."""

NOT_A_SHARD = re.compile(r"[._].*|(readme|licen[cs]e|sha\d*sums|manifest)\b.*|.*\.md", re.I)
_WIDE_ENCODINGS = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"(?:\xff\xfe|\xfe\xff)[^\0]*\0": "utf-16",
    rb"(?:[^\0]\0){4}": "utf-16-le",
    rb"(?:\0[^\0]){4}": "utf-16-be",
}
_UNSUPPORTED_FORMATS = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or a zip archive. Save it as CSV, or unpack it.",
    b"|".join([*CODECS, rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|(?s:.{257})ustar[\0 ]"]): (
        "an archive other than plain gzip, zstd, bzip2 or xz. Unpack it."
    ),
    PARQUET_SIGNATURE: "Parquet, which is read only as a corpus file, not piped or compressed.",
    rb"SQLite format 3\0": "a database. Export the passwords as CSV.",
    rb"(?:[^\0-\x08]{0,200}[\0-\x08]){9}": "binary data, or UTF-16 text.",
}
_WIDE_TEXT = re.compile(rb"\0(?:[^\0]\0[^\0]\0|[^\0\n]*\n\0|\n[^\0\n]*\0\n)")
_NARROW_TEXT = re.compile(rb"\n[ -~\t\r]{3,}\n[ -~\t\r]{3,}\n")
_ASCII = bytes(range(128)).replace(b"\n", b"")
_MIXED_ENCODINGS = "It joins text in two encodings. Save every part as UTF-8."


def find_files(names: Iterable[Any], skipped_files: list[str]) -> Iterator[InputFile]:
    """Expand the names of a corpus to its files.

    Args:
        names: Paths of files or directories, open binary files, or "-" for standard input.
        skipped_files: Receives the directory entries that match `NOT_A_SHARD`.

    Raises:
        CorpusError: A name is neither a path nor a binary file.
    """
    for name in names:
        if name == "-":
            yield sys.stdin.buffer
        elif hasattr(name, "read"):
            if name.read(0) != b"":
                raise CorpusError('Open the file in binary mode ("rb"), or give its path.')
            yield name
        elif not isinstance(name, str | os.PathLike) or not re.fullmatch(r"[^\0\n]+", str(name)):
            raise CorpusError("Each file of a corpus must be given by its path.")
        elif Path(name).is_dir():
            for child in sorted(Path(name).iterdir()):
                if NOT_A_SHARD.fullmatch(child.name):
                    skipped_files.append(str(child))
                else:
                    yield from find_files([child], skipped_files)
        else:
            yield Path(name)


def read_chunks(
    file: InputFile,
    encoding: str | None = None,
    report_progress: Callable[[int], object] = int,
    add_note: Callable[[str], object] = str,
) -> Iterator[bytes]:
    """Yield a file's decompressed text in chunks of whole lines, each ending in one line feed.

    Args:
        file: A path or an open binary file, which is left open.
        encoding: The encoding to convert to UTF-8. By default the bytes are unchanged.
        report_progress: Called with the number of input bytes read since the last call.
        add_note: Called with each warning about the text.

    Raises:
        CorpusError: The data is corrupt or binary, has another encoding, or has a line over 1 MiB.
    """
    blocks = _validate_encoding(_read_blocks(file, report_progress), encoding, add_note)
    remainder, line_count = b"", 0
    for block in _transcode_blocks(blocks, encoding) if encoding else blocks:
        text, boundary = normalize_line_ends(remainder + block), 0
        while (end := text.rfind(b"\n", boundary, boundary + MAX_LINE_BYTES + 1)) >= 0:
            boundary = end + 1
        chunk, remainder = text[:boundary], text[boundary:]
        line_count += count_lines(chunk)
        if len(remainder) > MAX_LINE_BYTES:
            raise CorpusError(f"Line {line_count + 1:,} is over 1 MiB long.")
        if chunk:
            yield chunk
    if remainder:
        yield normalize_line_ends(remainder + b"\n")


def count_lines(text: bytes) -> int:
    """Count the line feeds in `text`, several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


@contextmanager
def open_decompressed(stream: io.BufferedReader) -> Iterator[io.BufferedIOBase]:
    """Yield `stream`, behind a decompressor if it begins with a signature in `CODECS`.

    Raises:
        CorpusError: The compressed data is corrupt or truncated.
    """
    head = stream.peek()
    for signature, (module_name, error_name) in CODECS.items():
        if re.match(signature, head):
            codec = import_module(f"compression.{module_name}")  # each is optional in CPython
            try:
                yield codec.open(stream)
            except EOFError, zlib.error, getattr(codec, error_name, OSError):
                raise CorpusError("The compressed data is corrupt or truncated.") from None
            return
    yield stream


def _read_blocks(file: InputFile, report_progress: Callable[[int], object]) -> Iterator[bytes]:
    with ExitStack() as stack:
        opened: Any = stack.enter_context(file.open("rb")) if isinstance(file, Path) else file
        raw = io.BufferedReader(opened)
        stack.callback(raw.detach)  # otherwise it closes the caller's file
        stream, offset = stack.enter_context(open_decompressed(raw)), 0
        while block := stream.read(CHUNK_BYTES):
            yield block + stream.readline(MAX_LINE_BYTES)
            previous_offset, offset = offset, raw.tell() if raw.seekable() else offset + len(block)
            report_progress(offset - previous_offset)


def _refuse_binary(head: bytes) -> None:
    for signature, encoding in _WIDE_ENCODINGS.items():
        if re.match(signature, head):
            cause = f"This is {encoding[:6].upper()} text."
            raise EncodingError(cause, f"Give --encoding {encoding}.")
    for signature, description in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, head):
            raise CorpusError(f"This is {description}")


def _validate_encoding(
    blocks: Iterator[bytes], encoding: str | None, add_note: Callable[[str], object]
) -> Iterator[bytes]:
    is_wide = b"\0" in "\n".encode(encoding or "utf-8")
    size = utf8_count = invalid_count = 0
    for block in blocks:
        if not size and not is_wide:
            _refuse_binary(block[:4096])
        if _NARROW_TEXT.search(block) if is_wide else b"\0" in block and _WIDE_TEXT.search(block):
            raise CorpusError(_MIXED_ENCODINGS)
        non_ascii = [] if is_wide or block.isascii() else block.translate(None, _ASCII).split()
        valid_count = sum(line.decode("utf-8", "ignore").encode() == line for line in non_ascii)
        size, utf8_count, invalid_count = (
            size + len(block),
            utf8_count + valid_count,
            invalid_count + len(non_ascii) - valid_count,
        )
        yield block
    # Tolerate a few lines of each kind: text in another encoding can be valid UTF-8 by chance.
    is_mixed = (
        min(utf8_count, invalid_count) >= max(5, size / 2000) and 4 * utf8_count > invalid_count
    )
    if is_mixed and not codecs.lookup(encoding or "ascii").name.startswith("utf-8"):
        raise EncodingError(
            _MIXED_ENCODINGS, "Or give --encoding utf-8 to count their bytes as they are.", ""
        )
    if invalid_count and not encoding:
        add_note(
            f"{invalid_count:,} of the lines are not UTF-8, and keep their bytes. See --encoding."
        )


def _transcode_blocks(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    with suppress(UnicodeError):  # it holds the text, so it must not be the context of our error
        for text in codecs.iterdecode(blocks, encoding, "surrogateescape"):
            yield text.encode("utf-8", "surrogateescape")
        return
    raise CorpusError(f"This is not {encoding} text. Check --encoding.")


def normalize_line_ends(text: bytes) -> bytes:
    """Convert the line ends of `text` to LF, and remove byte order marks at line starts.

    Trailing carriage returns are kept, since their line feed may be in the next block.
    """
    if b"\r" in text:  # deleting one byte is six times as fast as replacing a pair
        data, stripped = np.frombuffer(text, np.uint8), text.replace(b"\r", b"")
        crlf_count = np.count_nonzero((data[:-1] == ord("\r")) & (data[1:] == ord("\n")))
        text = stripped if len(stripped) + crlf_count == len(text) else text.replace(b"\r\n", b"\n")
    if b"\r" in text:  # Python's csv module writes CR CR LF on Windows; classic Mac OS writes CR
        body = text.rstrip(b"\r")
        text = body.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + text[len(body) :]
    if b"\xef" in text:  # each concatenated file keeps its byte order mark
        text = text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return text
