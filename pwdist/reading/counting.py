"""Counting with DuckDB, which spills to disk past its memory limit.

The input of each GROUP BY is bounded, since DuckDB cannot spill a few bytes of each row: a single
query over 300 million lines exceeds 2GB.
"""

import itertools
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from pwdist.corpus import Corpus, PackedPasswords
from pwdist.errors import CorpusError, require_extra
from pwdist.reading.arrow import fetch_batches, run_with_stream
from pwdist.reading.cells import CountedKeys
from pwdist.reading.corpus_validation import HEAD_SIZE, SAMPLE_SIZE
from pwdist.reading.options import MIN_MEMORY_BYTES, ReadOptions, parse_byte_size
from pwdist.spectrum import Ints, Spectrum
from pwdist.temporary_directory import create_private_directory

with require_extra("full"):
    from duckdb import DuckDBPyConnection as Connection
    from duckdb import Error, connect

# The rest of the limit is for Python, and for allocations that DuckDB does not track.
_RESERVED_BYTES = 250 * 10**6
_ENGINE_SHARE = 0.72
_BYTES_PER_THREAD = 125 * 10**6
# With this row weight, a query fails at about nine times its memory limit.
_ROW_WEIGHT = 32
_WEIGHT_PER_MEMORY_BYTE = 2.5
_MAX_WEIGHT_PER_INPUT_BYTE = _ROW_WEIGHT / 2 + 2  # rows of one character and a line feed

type Totals = tuple[PackedPasswords, Ints, Spectrum]
"""The passwords that are named, their counts, and the spectrum of the rest."""


def count_keys(
    batches: Iterator[CountedKeys], has_counts: bool, options: ReadOptions, max_input_bytes: float
) -> Corpus:
    """Sum the counts of each key.

    Args:
        batches: The keys and their counts.
        has_counts: If false, each row counts as 1.
        options: Without `keep_passwords`, only the passwords that validation reads are kept.
        max_input_bytes: An upper bound on the size of the text, which may be infinite.

    Returns:
        The corpus, not yet validated.

    Raises:
        CorpusError: Memory or disk space ran out.
    """
    accounts, groups = ("sum(count)", "key, count < 0") if has_counts else ("count(*)", "key")
    totals_query = (
        f"SELECT key, {accounts}::BIGINT AS count FROM feed WHERE key <> '' GROUP BY {groups}"
    )
    fetch_totals = _fetch_all if options.keep_passwords else _fetch_sample
    with _open_connection(options.memory_limit) as (connection, max_weight):
        if max_input_bytes * _MAX_WEIGHT_PER_INPUT_BYTE <= max_weight:  # one round suffices
            result = run_with_stream(
                connection,
                batches,
                has_counts,
                lambda: fetch_totals(connection, f"({totals_query})"),
            )
        else:
            for table in "rounds", "merged":
                connection.execute(f"CREATE TABLE {table} (key BLOB, count BIGINT)")
            insert, round_count = (
                partial(connection.execute, f"INSERT INTO rounds {totals_query}"),
                0,
            )
            for first in batches:
                run_with_stream(
                    connection, _take_round(first, batches, max_weight), has_counts, insert
                )
                round_count += 1
            result = fetch_totals(
                connection, _merge_rounds(connection, max_weight) if round_count > 1 else "rounds"
            )
    return Corpus.from_table(*result)  # allocate only after DuckDB has released its memory


def _take_round(
    first: CountedKeys, rest: Iterator[CountedKeys], remaining_weight: float
) -> Iterator[CountedKeys]:
    for keys, counts in itertools.chain([first], rest):
        yield keys, counts
        remaining_weight -= _ROW_WEIGHT * len(keys) + int(keys.lengths.sum())
        if remaining_weight < 0:
            return


def _merge_rounds(connection: Connection, max_weight: float) -> str:
    weight_query = f"SELECT coalesce(sum({_ROW_WEIGHT} + octet_length(key)), 1) FROM rounds"
    partition_count = math.ceil(connection.sql(weight_query).fetchall()[0][0] / max_weight)
    for partition in range(partition_count):
        connection.sql(
            "INSERT INTO merged SELECT key, sum(count) FROM rounds "
            f"WHERE hash(key, 'part') % {partition_count} = {partition} GROUP BY key, count < 0"
        )
    return "merged"


@contextmanager
def _open_connection(memory_limit: str | None) -> Iterator[tuple[Connection, float]]:
    """Yield a connection, and the maximum total row weight of one query."""
    with (
        create_private_directory() as spill_directory,
        connect(config={"temp_directory": spill_directory}) as connection,
    ):
        # DuckDB's defaults respect cgroup limits: all of the cores and 80% of the memory.
        defaults = "SELECT current_setting('threads'), current_setting('memory_limit')"
        ((core_count, default_limit),) = connection.execute(defaults).fetchall()
        limit = (
            parse_byte_size(memory_limit) if memory_limit else parse_byte_size(default_limit) / 1.6
        )
        memory = int(_ENGINE_SHARE * (max(limit, MIN_MEMORY_BYTES) - _RESERVED_BYTES))
        connection.execute(
            f"SET memory_limit = '{memory}B';"
            f"SET threads = {min(core_count, memory // _BYTES_PER_THREAD)};"
            "SET preserve_insertion_order = false;"
            "SET enable_progress_bar = false"
        )
        try:
            yield connection, _WEIGHT_PER_MEMORY_BYTE * memory
        except (Error, RuntimeError) as error:
            # Match the message: an error that passes through an Arrow stream loses its type.
            if re.search("(?i)out of memory|io error", str(error)):
                raise CorpusError(
                    "Counting ran out of memory or of disk space. Raise --memory-limit, or set "
                    "TMPDIR to a directory with more free space."
                ) from None
            raise KeyboardInterrupt if "interrupt" in str(error).lower() else error from None


def _fetch_sample(connection: Connection, table: str) -> Totals:
    query = (
        f"SELECT count, count(*), min_by(key, hash(key), {SAMPLE_SIZE}) FROM {table} GROUP BY count"
    )
    rows = sorted(connection.sql(query).fetchall(), reverse=True)
    distinct, unnamed_multiplicities = sum(multiplicity for _, multiplicity, _ in rows), []
    named: dict[bytes, int] = {}
    for count, multiplicity, keys in rows:
        selected = (
            keys[: max(HEAD_SIZE - len(named), SAMPLE_SIZE * multiplicity // distinct)]
            if count > 0
            else []
        )
        named |= dict.fromkeys(selected, count)
        unnamed_multiplicities.append(multiplicity - len(selected))
    unnamed = Spectrum([abs(count) for count, _, _ in rows], unnamed_multiplicities)
    return PackedPasswords.pack(list(named)), np.array([*named.values()], np.int64), unnamed


def _fetch_all(connection: Connection, table: str) -> Totals:
    """Pack the passwords as they arrive. Of the digests, keep only the counts."""
    query = f"SELECT if(count > 0, key, ''::BLOB) AS named, count FROM {table} ORDER BY named"
    data, offsets, counts = bytearray(), bytearray(8), bytearray()  # these grow without a copy
    for keys, accounts in fetch_batches(connection, query):
        offsets += (keys.ends + len(data)).data
        counts += accounts.data
        data += keys.text
    ends, totals = np.frombuffer(offsets, np.int64), np.frombuffer(counts, np.int64)
    return PackedPasswords(data, ends), totals, Spectrum.from_counts(-totals[totals < 0])
