"""Reading a corpus from Python objects. This module needs only numpy."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from pwdist.corpus import Corpus, PackedPasswords, ReadSummary
from pwdist.errors import CorpusError, SettingError
from pwdist.reading.columns import is_count_column
from pwdist.reading.corpus_validation import validate_corpus
from pwdist.reading.hexcode import to_bytes
from pwdist.reading.options import ReadOptions
from pwdist.spectrum import MAX_ACCOUNTS, Spectrum


def read_object(source: Any, options: ReadOptions) -> Corpus:
    """Count a corpus that is in memory.

    Args:
        source: A `Corpus`, a `Spectrum`, a mapping, or an iterable of passwords, pairs or counts.
        options: The reader's options.

    Returns:
        The validated corpus.

    Raises:
        CorpusError: `source` has an unsupported type, or invalid passwords or counts.
        SettingError: `options.format` applies only to files.
    """
    format_name = options.format
    if format_name not in (None, "list", "ranked", "counts", "spectrum"):
        raise SettingError(f"The {format_name} format is for files.")
    if isinstance(source, Corpus | Spectrum):
        return source if isinstance(source, Corpus) else Corpus(source)
    if hasattr(source, "columns"):
        raise CorpusError("Give one column of the table, or (password, count) pairs.")
    if isinstance(source, bytes | bytearray) or not isinstance(source, Iterable):
        raise CorpusError("A corpus is a path, an open file, a mapping or an iterable.")
    first, items = _peek_first_item(_get_items(source, format_name))
    if format_name == "spectrum":
        rows = list(map(_to_pair, items))
        spectrum = Spectrum([row[0] for row in rows], [row[1] for row in rows])
        return Corpus(spectrum, reading=ReadSummary("spectrum"))
    if isinstance(first, Number) or format_name == "counts":
        if format_name in ("list", "ranked"):
            raise CorpusError("Passwords must be text: as a number, 007 would be 7.")
        counts = source if isinstance(source, np.ndarray) else list(items)
        return Corpus(Spectrum.from_counts(counts), reading=ReadSummary("counts"))
    has_pairs = not isinstance(first, str | bytes | None)
    has_counts = has_pairs and format_name != "ranked" and options.count_column != "none"
    passwords = (_to_pair(item)[0] for item in items) if has_pairs else items
    table = (
        _sum_counts(items, options) if has_counts else Counter(map(_to_password_bytes, passwords))
    )
    empty = [table.pop(key) for key in {b"", *map(to_bytes, options.skip)} if key in table]
    reading = ReadSummary("mapping" if has_counts else format_name or "list")
    reading.skipped["empty password"] = len(empty) if has_counts else sum(empty)
    return validate_corpus(
        as_corpus(table, reading), options, has_counts=has_counts, skipped_accounts=sum(empty)
    )


def as_corpus(table: dict[bytes, int], reading: ReadSummary) -> Corpus:
    """Convert a table of counts to a corpus.

    Args:
        table: The count of each password.
        reading: The summary. If its format is "ranked", the table's order replaces the counts.
    """
    is_ranked = reading.format == "ranked"
    keys = list(table) if is_ranked else sorted(table)
    counts = np.fromiter(map(table.__getitem__, keys), np.int64, len(keys))
    if is_ranked:
        reading.skipped["repeated"], counts = int(counts.sum()) - len(keys), np.ones_like(counts)
    corpus = Corpus.from_table(PackedPasswords.pack(keys), counts)
    return replace(corpus, ranked=is_ranked, reading=reading)


def _get_items(source: Any, format_name: str | None) -> Any:
    """Return a mapping's pairs. A pandas Series is one only if it maps text to numbers."""
    is_mapping = hasattr(source, "items")
    if is_mapping and hasattr(source, "dtype") and format_name != "spectrum":
        is_mapping = source.dtype.kind in "iuf" and source.index.dtype.kind == "O"
    return source.items() if is_mapping else source


def _is_missing(item: Any) -> bool:
    """Return whether `item` is None, NaN or pandas's NA, which does not support comparison."""
    return not isinstance(item, str | bytes) and str(item) in ("None", "nan", "<NA>")


def _peek_first_item(items: Iterable[Any]) -> tuple[Any, Iterator[Any]]:
    """Return the first item that is not missing, and all of the items."""
    lookahead, all_items = itertools.tee(items)
    return next(itertools.filterfalse(_is_missing, lookahead), None), all_items


def _to_pair(item: Any) -> tuple[Any, ...]:
    if isinstance(item, str | bytes) or not hasattr(item, "__len__") or len(item) != 2:
        raise CorpusError("Give passwords as text, counts as numbers, or pairs; not a mixture.")
    return tuple(item)


def _to_password_bytes(password: Any) -> bytes:
    if isinstance(password, str):
        return to_bytes(password)
    if isinstance(password, bytes) or _is_missing(password):
        return password if isinstance(password, bytes) else b""
    raise CorpusError(f"Passwords must be str or bytes, not {type(password).__name__}.")


def _to_count(count: Any) -> int:
    is_number = isinstance(count, int) or (isinstance(count, Number) and count == count)
    if not is_number or not 0 <= count <= MAX_ACCOUNTS or count % 1:
        raise CorpusError(f"Counts must be integers from 0 to {MAX_ACCOUNTS:,}.")
    return int(count)


def _sum_counts(pairs: Iterable[Any], options: ReadOptions) -> dict[bytes, int]:
    rows = (
        (_to_password_bytes(password), _to_count(count)) for password, count in map(_to_pair, pairs)
    )
    head = list(itertools.islice(rows, 2500))
    non_empty = [row for row in head if row[0]]
    if options.count_column is None and not is_count_column(non_empty, is_declared=True):
        raise CorpusError(
            "Passwords repeat with numbers that may not be counts. Give count_column=2 if "
            'they are, or count_column="none" if each pair is one account.'
        )
    table: dict[bytes, int] = {}
    for password, count in itertools.chain(head, rows):
        table[password] = table.get(password, 0) + count
    return table
