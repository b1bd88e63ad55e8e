"""Converting hash files, range directories and password lists to keys and counts."""

import math
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from hashlib import sha1
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

import numpy as np

from meter.native.records import as_pointer
from meter.policy.breaches.coverage import PrefixCoverage
from meter.policy.breaches.discovery import list_source_files, match_range_name
from meter.policy.breaches.file import PREFIX_DIGITS, UnicodeForm
from meter.policy.breaches.kernel import HEX_DIGITS, HashLineParser, bind_native
from meter.policy.breaches.writer import Batch, map_in_threads
from pwdist.errors import CorpusError
from pwdist.progress import create_progress_bar
from pwdist.reading.cells import Cells
from pwdist.reading.corpus_validation import EMAIL_PATTERN, is_majority_match, refuse_other_encoding
from pwdist.reading.hexcode import to_bytes
from pwdist.reading.lines import count_lines, read_chunks
from pwdist.reading.lists import EmptyListError, split_list
from pwdist.reading.options import ReadOptions
from pwdist.spectrum import Ints

type Job = Callable[[], Batch]

_SAMPLE_BYTES = 4096
_SAMPLE_ROWS = 2000
# The suffix of an NTLM hash is the shortest. `$HEX[` holds a password.
_search_hash = re.compile(rb"(?<![0-9a-fA-F[])[0-9a-fA-F]{27,}").search
_match_range_row = re.compile(rb"[0-9A-F]{35}:\d+\n").match
_match_hex = re.compile(rb"[0-9a-fA-F]*").match
_match_hash_and_text = re.compile(rb"[0-9a-fA-F]{32,}:(?![-\d,. ]*\n)").match
_GROUPED_COUNT = re.compile(rb":\d{1,3}(?:,\d{3})+(?= *\n)")
_ERRORS_BY_DIGIT_COUNT = {
    27: "is from a range of NTLM hashes. Download the SHA-1 hashes instead.",
    32: "has an NTLM or MD5 hash. Download the SHA-1 hashes instead.",
    35: "is from a range. Give the files of ranges, named after the prefix, like 21BD1.txt.",
    **dict.fromkeys([56, 64, 96, 128], "has a hash other than SHA-1, which can't be converted."),
}
_NOT_A_PASSWORD = (
    rf"[0-9a-fA-F]{{27,}}[:,;\t ].+|\{{[A-Z\d]+\}}[\w+/=]{{16,}}|{EMAIL_PATTERN}[ \t,;:|].+"
)


class SourceReader:
    """Reads the sources of a breach file.

    Args:
        names: Files, directories, or "-" for standard input.
        options: How to read the files of passwords.
        are_hashes: Read every file as SHA-1 hashes. Otherwise each file's format is detected.
        allow_partial: Accept an incomplete download.

    Attributes:
        forms: The number of files read in each format.
        skipped: The number of lines skipped for each reason.
        notes: Warnings for the user.
    """

    def __init__(
        self, names: Sequence[str], options: ReadOptions, are_hashes: bool, allow_partial: bool
    ) -> None:
        self._names, self._options = names, options
        self._are_hashes, self._allow_partial = are_hashes, allow_partial
        self._parse_native = bind_native(HashLineParser().parse_lines, is_long=True)
        self._coverage = PrefixCoverage()
        self.forms: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []

    def read_batches(self) -> Iterator[Batch]:
        """Yield keys with their counts.

        Raises:
            CorpusError: If a source is malformed, could match no password, or is incomplete.
        """
        paths = [*chain.from_iterable(map(self._list_files, self._names))]
        size = math.inf if "-" in paths else sum(map(os.path.getsize, paths))
        self._coverage.set_input_size(size)
        show = self._options.progress
        with create_progress_bar("Reading", size, show=show, unit="B", unit_scale=True) as bar:
            jobs = chain.from_iterable(self._create_jobs(path, bar.update) for path in paths)
            yield from map_in_threads(lambda job: job(), jobs)
        if note := self._coverage.validate_completeness(self._allow_partial):
            self.notes.append(note)

    def _list_files(self, name: str) -> Iterable[str]:
        if name == "-" or not Path(name).is_dir():
            return [name]
        ignored: list[str] = []
        paths = [*list_source_files(str(Path(name)), ignored)]
        if ignored:
            more = f" and {len(ignored) - 1:,} more" * (len(ignored) > 1)
            self.notes.append(f"Ignored {min(ignored)}{more}.")
        return paths

    def _create_jobs(self, path: str, report_progress: Callable[[int], object]) -> Iterator[Job]:
        name, source = ("The input", sys.stdin.buffer) if path == "-" else (path, Path(path))
        chunks = read_chunks(source, self._options.encoding, report_progress, self.notes.append)
        try:
            first = list(islice(chunks, 2))  # an unterminated last line is a separate chunk
            sample = b"".join(text[:_SAMPLE_BYTES] for text in first)
            if first and (self._are_hashes or self._has_hashes(sample)):
                yield from self._create_hash_jobs(name, chain(first, chunks))
            else:
                yield from self._create_password_jobs(name, chain(first, chunks))
        except EmptyListError:
            if not match_range_name(Path(name).name):  # the coverage check reports those
                self.notes.append(f"{name} is empty.")
        except CorpusError as error:
            raise CorpusError(f"{name}: {error}") from None

    def _has_hashes(self, sample: bytes) -> bool:
        """Detect hashes in any layout, since hashes read as passwords would match nothing."""
        if self._options.format or self._options.columns:
            return False
        if _match_range_row(sample):  # a million files must not each be sampled
            return True
        lines = [line for line in sample.split(b"\n") if line.strip(b" ,;\t")]
        return 2 * sum(map(bool, map(_search_hash, lines))) >= len(lines) > 0

    def _create_hash_jobs(self, name: str, chunks: Iterator[bytes]) -> Iterator[Job]:
        prefix, digits, line_offset = 0, HEX_DIGITS, 0
        for text in chunks:
            if not line_offset:
                range_name = match_range_name(name.rpartition(os.sep)[2])
                if range_name and _count_hex_digits(text[:_SAMPLE_BYTES].lstrip()) != HEX_DIGITS:
                    prefix, digits = int(range_name[1], 16), HEX_DIGITS - PREFIX_DIGITS
                    self._coverage.add_range(prefix)
                self.forms["hashes" if digits == HEX_DIGITS else "ranges"] += 1
            yield partial(self._read_hashes, text, prefix, digits, name, line_offset)
            line_offset += count_lines(text)

    def _read_hashes(
        self, text: bytes, prefix: int, digits: int, name: str, line_offset: int
    ) -> Batch:
        row_count, keys, counts = self._parse_lines(text, prefix, digits)
        if row_count < 0:  # the service has written counts with thousands separators
            text = _GROUPED_COUNT.sub(lambda count: count[0].replace(b",", b""), text)
            row_count, keys, counts = self._parse_lines(text, prefix, digits)
        if row_count < 0:
            offset = -1 - row_count
            line_number = line_offset + text.count(b"\n", 0, offset) + 1
            may_be_passwords = line_number == 1 and not self._are_hashes
            error = _describe_line(text[offset:], digits, may_be_passwords)
            raise CorpusError(f"{name}: Line {line_number:,} {error}")
        if digits == HEX_DIGITS:
            self._coverage.add_hashes(text, row_count)
        return keys[:row_count], counts[:row_count]

    def _parse_lines(self, text: bytes, prefix: int, digits: int) -> tuple[int, Ints, Ints]:
        """Return the result of `HashLineParser.parse_lines`, and the buffers of keys and counts."""
        keys, counts = np.empty((2, len(text) // digits + 1), np.int64)
        result = self._parse_native(
            text, len(text), prefix, digits, as_pointer(keys), as_pointer(counts)
        )
        return result, keys, counts

    def _create_password_jobs(self, name: str, chunks: Iterator[bytes]) -> Iterator[Job]:
        batches = split_list(chunks, name, self._options, self.skipped)
        for index, (cells, counts) in enumerate(batches):
            if index == 0:
                self._validate_passwords(cells)
                self.forms["passwords" if counts is None else "passwords with counts"] += 1
            yield partial(self._hash_passwords, cells, counts)

    def _validate_passwords(self, cells: Cells) -> None:
        """Refuse entries that no user types, even if `--format` says that they are passwords."""
        rows = np.arange(0, len(cells), len(cells) // _SAMPLE_ROWS + 1)
        sample = cells.take(rows).to_strings()
        if is_majority_match(_NOT_A_PASSWORD, sample):
            raise CorpusError(
                "Most entries have a hash or an email address in them, so they would match no "
                "password. Give only SHA-1 hashes in hex, or only passwords."
            )
        if not self._options.encoding:
            refuse_other_encoding(sample)

    def _hash_passwords(self, cells: Cells, counts: Ints | None) -> Batch:
        """Hash each password's NFC, which every lookup tries, and its other plausible forms."""
        passwords = [x if x.isascii() else _normalize_bytes("NFC", x) for x in cells.tolist()]
        if counts is None:
            counts = np.ones(len(passwords), np.int64)
        # Outer spaces may be the file's, and a host may normalise to NFKC or NFKD before a lookup.
        variants = [
            x.strip() if x.isascii() else _normalize_bytes("NFKC", x).strip() for x in passwords
        ]
        if variants != passwords:
            rows = [row for row, text in enumerate(variants) if text and text != passwords[row]]
            passwords += [variants[row] for row in rows]
            counts = np.append(counts, counts[rows])
        lines = "\n".join([*[sha1(password).hexdigest() for password in passwords], ""])
        return self._parse_lines(lines.encode(), 0, HEX_DIGITS)[1][: len(passwords)], counts


def _describe_line(text: bytes, expected_digits: int, may_be_passwords: bool) -> str:
    """Return the cause and the remedy for the malformed line at the start of `text`."""
    digit_count = _count_hex_digits(text)
    if _match_hash_and_text(text):
        return (
            "has text after its hash. If that is the password, pipe in `cut -d: -f2-` of the "
            "file. A salted hash can't be used."
        )
    if digit_count != expected_digits and digit_count in _ERRORS_BY_DIGIT_COUNT:
        return _ERRORS_BY_DIGIT_COUNT[digit_count]
    first_hash = _search_hash(text, 0, _SAMPLE_BYTES)
    is_digest = not first_hash or len(first_hash[0]) in (HEX_DIGITS, *_ERRORS_BY_DIGIT_COUNT)
    hint = " If these are passwords, give --format list." * (may_be_passwords and not is_digest)
    return f"is not HASH or HASH:count, with a SHA-1 in hex.{hint}"


def _count_hex_digits(text: bytes) -> int:
    run = _match_hex(text)
    return run.end() if run else 0


def _normalize_bytes(form: UnicodeForm, password: bytes) -> bytes:
    return to_bytes(normalize(form, password.decode("utf-8", "surrogateescape")))
