"""Reading one or many files into one corpus."""

import hashlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pwdist.corpus import Corpus, ReadSummary, join_spectra
from pwdist.errors import CorpusError
from pwdist.progress import create_progress_bar
from pwdist.reading.accounts import AccountRows
from pwdist.reading.cells import Cells, CountedKeys
from pwdist.reading.columns import KEY_ROLES, ColumnIndexes, Rows
from pwdist.reading.corpus_validation import validate_corpus
from pwdist.reading.detection import detect_layout
from pwdist.reading.dialect import sample_lines
from pwdist.reading.escapes import refuse_backslash_escapes
from pwdist.reading.hexcode import decode_password, to_bytes
from pwdist.reading.lines import CODECS, PARQUET_SIGNATURE, InputFile, find_files, read_chunks
from pwdist.reading.objects import as_corpus
from pwdist.reading.options import ReadOptions
from pwdist.reading.splitting import split_table
from pwdist.spectrum import MAX_ACCOUNTS, Ints, Spectrum

type CellsByRole = dict[str, Cells]

_FORMATS_BY_ROLE = {"multiplicity": "spectrum", "digest": "digests", "count": "counts"}


def read_files(names: Iterable[Any], options: ReadOptions) -> Corpus:
    """Count several files as one corpus.

    Args:
        names: Paths of files or directories, open binary files, or "-" for standard input.
        options: The reader's options.

    Returns:
        The validated corpus.

    Raises:
        CorpusError: A file is unreadable or ambiguous, or the files cannot be merged.
    """
    summary = ReadSummary(format="")
    files = list(find_files(names, summary.skipped_files))
    sizes = [file.stat().st_size for file in files if isinstance(file, Path) and file.is_file()]
    summary.files, size = len(files), sum(sizes) if len(sizes) == len(files) else math.inf
    with create_progress_bar(
        "Counting", size, show=options.progress, unit="B", unit_scale=True
    ) as bar:
        is_compressed = any(_has_signature(file, *CODECS, PARQUET_SIGNATURE) for file in files)
        return _ShardReader(options, summary, bar.update).read_corpus(
            files, math.inf if is_compressed else size
        )


def _has_signature(file: InputFile, *signatures: bytes) -> bool:
    if isinstance(file, Path) and file.is_file():  # a pipe can't be read twice
        with suppress(OSError), file.open("rb") as opened:
            return bool(re.match(b"|".join(signatures), opened.read(10)))
    return False


class _ShardReader:
    """Reads files in order. Their dialects may differ, but their column roles must be equal."""

    def __init__(
        self, options: ReadOptions, summary: ReadSummary, report_progress: Callable[[int], object]
    ) -> None:
        self._options, self._summary, self._report_progress = options, summary, report_progress
        self._roles: set[str] = set()
        self._has_counts = False
        self._account_rows = AccountRows(options)
        self._skipped_accounts = self._account_count = self._last_rank = 0
        self._spectra: list[Spectrum] = []
        self._file_names_by_key: dict[bytes | int, str] = {}

    def read_corpus(self, files: list[InputFile], size: float) -> Corpus:
        with closing(self._read_batches(files)) as batches:
            corpus = replace(self._count_batches(batches, size), reading=self._summary)
        self._account_rows.refuse_repeated_accounts()
        corpus = validate_corpus(
            corpus,
            self._options,
            has_counts=self._has_counts,
            skipped_accounts=self._skipped_accounts,
        )
        is_named = corpus.passwords and "password" in self._roles
        return corpus if is_named else corpus.drop_plaintext()

    def _count_batches(self, batches: Iterator[CountedKeys], size: float) -> Corpus:
        if not (first := next(batches, None)):
            return Corpus(join_spectra(self._spectra))
        batches = itertools.chain([first], batches)
        if self._options.format == "ranked":
            passwords = (key for keys, _ in batches for key in keys.tolist() if key)
            return as_corpus(Counter(passwords), self._summary)
        from pwdist.reading.counting import count_keys

        keep_passwords = self._options.keep_passwords and "password" in self._roles
        # A later file may have counts where this one has none.
        may_have_counts = self._has_counts or len(self._roles) > 1 or self._summary.files > 1
        return count_keys(
            batches, may_have_counts, replace(self._options, keep_passwords=keep_passwords), size
        )

    def _read_batches(self, files: list[InputFile]) -> Generator[CountedKeys]:
        for file in files:
            name = str(file) if isinstance(file, Path) else "The input"
            try:
                yield from self._read_file(file, name)
                continue
            except CorpusError as error:
                message = str(error)
            except OSError as error:
                message = error.strerror or "It can't be read."
            raise CorpusError(f"{name}: {message}")

    def _read_file(self, file: InputFile, name: str) -> Iterator[CountedKeys]:
        """Yield a file's keys. A file that has only counts is appended to `_spectra` instead."""
        format_name, tables = self._open_tables(file, name)
        content_hash, row_count, spectra = hashlib.sha1(usedforsecurity=False), 0, []
        is_export = False
        for table in (table for table in tables if any(map(len, table.values()))):
            self._account_rows.add_table(table)
            if self._options.format == "digests" and "digest" not in table:
                table = {role.replace("password", "digest"): x for role, x in table.items()}
            self._register_format(format_name, table)
            cells = next(iter(table.values()))
            row_count += len(cells)
            content_hash.update(cells.text if self._summary.files > 1 else b"")
            is_export |= len(self._roles) > 1 and len(table["digest"].find_equal_rows(b"1")) > 0
            counts = self._parse_counts(table, len(cells))
            if self._roles & {*KEY_ROLES}:
                yield from self._extract_keys(table, counts)
            elif multiplicities := table.get("multiplicity"):
                spectra.append(Spectrum(counts, multiplicities.parse_integers("multiplicity")))
            else:
                self._spectra.append(Spectrum.from_counts(counts))
        if row_count > 1 and not self._options.keep_doubtful:
            remedy = "Leave one out, or give --keep-doubtful."
            self._register_unique([content_hash.digest()], name, f"It is a copy of {{}}. {remedy}")
        if is_export:  # its digests are serial numbers
            self._register_unique(
                [b"1"], name, "Two collections can't be merged, and {} is one too."
            )
        remedy = "Spectra can't be merged: they don't say which passwords they share."
        frequencies = join_spectra(spectra).frequencies.tolist()
        self._register_unique(frequencies, name, f"It has a frequency that {{}} has too. {remedy}")
        self._spectra += spectra

    def _register_unique(self, keys: Sequence[bytes | int], name: str, message: str) -> None:
        """Record `keys` for the file `name`. Raise `message` if an earlier file has one of them."""
        for key in self._file_names_by_key.keys() & keys:
            raise CorpusError(message.format(self._file_names_by_key[key]))
        self._file_names_by_key |= dict.fromkeys(keys, name)

    def _open_tables(self, file: InputFile, name: str) -> tuple[str, Iterator[CellsByRole]]:
        options, summary = self._options, self._summary
        if _has_signature(file, PARQUET_SIGNATURE):
            from pwdist.reading.parquet import read_parquet

            return "parquet", read_parquet(
                Path(name), options, self._register_columns, self._report_progress
            )
        if options.format == "parquet":
            raise CorpusError("This is not a Parquet file. Parquet can't be piped or gzipped.")
        chunks = read_chunks(file, options.encoding, self._report_progress, summary.notes.append)
        lines, chunks = sample_lines(chunks)
        dialect, columns = detect_layout(lines, name, options)
        is_possible_header = lines[0].lower() == "password" and lines.count(lines[0]) == 1
        if dialect.is_list and is_possible_header and not options.format:
            summary.notes.append("The first line counts; if it is a header, give --format csv.")
        is_uniq = dialect.separator == " " and columns.get("count") == 0
        id_columns = (
            {}
            if dialect.is_list
            else self._register_columns(columns, dialect.names, dialect.parse_rows(lines))
        )
        tables = split_table(chunks, dialect, columns, options.quotes, summary.skipped, id_columns)
        if options.keep_passwords and not options.keep_doubtful and "password" in columns:
            tables = refuse_backslash_escapes(tables, dialect)
        return "list" if dialect.is_list else "uniq" if is_uniq else "csv", tables

    def _register_columns(
        self, columns: ColumnIndexes, names: Sequence[str], rows: Rows
    ) -> ColumnIndexes:
        """Add `columns` to the summary, and return the other columns that may identify accounts."""
        for role, index in columns.items():
            # If the caller chose the column by number, the presumed header may be a data row.
            is_name = names[index] and not self._options.columns.get(role, "").isdecimal()
            name = f" ({names[index]})" if is_name else ""
            self._summary.columns.append(f"{role} from column {index + 1}{name}")
        return self._account_rows.select_columns(columns, names, rows)

    def _register_format(self, format_name: str, table: CellsByRole) -> None:
        roles, expected = table.keys() - {"count", "rank"} or {"count"}, self._options.format
        format_name = "ranked" if expected == "ranked" else format_name
        format_name = next(
            (_FORMATS_BY_ROLE[role] for role in _FORMATS_BY_ROLE if role in roles), format_name
        )
        if expected not in (None, "csv", "parquet", format_name):
            raise CorpusError(
                f"This reads as {format_name}, which conflicts with --format {expected}."
            )
        if self._roles and roles != self._roles:
            raise CorpusError(
                f"This reads as {format_name} and an earlier file as {self._summary.format}, "
                "with other columns, so they can't be merged. If they have one format, "
                "give it with --format."
            )
        self._roles, self._has_counts = roles, self._has_counts or "count" in table
        if format_name not in self._summary.format:
            self._summary.format = f"{self._summary.format} + {format_name}".lstrip(" +")

    def _parse_counts(self, table: CellsByRole, row_count: int) -> Ints:
        if "rank" in table:
            ranks = table["rank"].parse_integers("rank")
            if (np.diff(ranks, prepend=self._last_rank) < 0).any():
                raise CorpusError("The rank column is out of order. Sort the rows by it.")
            self._last_rank = ranks[-1]
        if "count" not in table:
            return np.broadcast_to(np.int64(1), row_count)
        counts = table["count"].parse_integers("count")
        self._summary.skipped["count of zero"] += int(np.count_nonzero(counts == 0))
        self._account_count += int(counts.sum())
        if self._account_count > MAX_ACCOUNTS:
            raise CorpusError(f"The counts add up to more than {MAX_ACCOUNTS:,}.")
        return counts

    def _extract_keys(self, table: CellsByRole, counts: Ints) -> Iterator[CountedKeys]:
        """Yield the decoded keys with their counts. Empty keys remain: `count_keys` drops them."""
        keys = table.get("password") or table["digest"]
        keys = keys.rewrite_rows(keys.find_prefix_rows(b"$HEX["), decode_password)
        for marker in self._options.skip:
            keys = keys.rewrite_rows(keys.find_equal_rows(to_bytes(marker)), lambda _: b"")
        empty = np.flatnonzero(keys.lengths == 0)
        if len(self._roles) > 1:
            digests = table["digest"].take(empty)
            yield digests, -counts[empty]
            empty = empty[digests.lengths == 0]
        self._summary.skipped["empty password"] += int(np.count_nonzero(counts[empty]))
        self._skipped_accounts += int(counts[empty].sum())
        yield keys, counts
