"""Reading a corpus in any supported format into counts.

`files` runs a file through these modules in order: `lines` yields its text, `detection` finds its
`dialect` and `columns`, `splitting` or `parquet` produces `cells`, `counting` aggregates them,
`accounts` refuses repeated account rows, and `corpus_validation` refuses invalid values.
`lists` reads blocklists and other lists with the same steps, up to `splitting`.
`objects` reads Python objects, and needs only numpy.
"""

import os
from collections.abc import Collection, Iterable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from pwdist.errors import CorpusError
from pwdist.reading.options import ReadOptions

if TYPE_CHECKING:  # `--help` imports this module, and must not import numpy
    from pwdist.corpus import Corpus

__all__ = ["read_corpus"]


def read_corpus(
    source: str | os.PathLike[str] | Iterable[Any],
    *more: str | os.PathLike[str],
    format: str | None = None,
    encoding: str | None = None,
    password_column: str | int | None = None,
    count_column: str | int | None = None,
    quotes: bool = True,
    skip: str | Collection[str] = (),
    keep_doubtful: bool = False,
    public: bool = False,
    keep_passwords: bool = True,
    memory_limit: str | None = None,
    progress: bool = False,
) -> Corpus:
    """Count a corpus.

    Args:
        source: A file, a directory of shards, "-" for standard input, an open file, a list of
            `Path`s, a mapping of password to count, an iterable of passwords or of
            (password, count) pairs, or an array of counts.
        more: Further files to merge with `source`.
        format: The input format. By default it is detected.
        encoding: The text encoding. By default bytes are read as UTF-8.
        password_column: The password column's name, or its number from 1.
        count_column: The count column's name or number, or "none" if each row is one account.
        quotes: If false, a quotation mark in a table is an ordinary character.
        skip: Null markers such as "NULL", which are not counted.
        keep_doubtful: Count values that look like a null marker, a total, a hash or a duplicate.
        public: Declare that a ranked list is not secret, so a model may store all of it.
        keep_passwords: If false, return only the spectrum, for a file of any size.
        memory_limit: A size such as "2GB". The default is half of the machine's memory.
        progress: Show a progress bar.

    Returns:
        The counts, with a summary of how the input was read.

    Raises:
        CorpusError: The input is unreadable, ambiguous or empty. The message never quotes a line.
        SettingError: An option is invalid.
    """
    skip = [skip] if isinstance(skip, str) else skip
    arguments = locals()
    options = ReadOptions(**{field.name: arguments[field.name] for field in fields(ReadOptions)})
    is_path_list = (
        isinstance(source, list | tuple) and source and isinstance(source[0], os.PathLike)
    )
    sources: Any = source if is_path_list else [source]  # strings in a list are passwords
    if more or isinstance(sources[0], str | os.PathLike) or hasattr(source, "read"):
        from pwdist.reading.files import read_files

        corpus = read_files([*sources, *more], options)
    else:
        from pwdist.reading.objects import read_object

        corpus = read_object(source, options)
    if not corpus.accounts:
        raise CorpusError("The corpus is empty: every password is blank, or every count is zero.")
    return replace(corpus, public=public) if keep_passwords else corpus.drop_plaintext()
