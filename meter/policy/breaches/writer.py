"""Writing a breach file from unordered keys, in constant memory.

Keys are spilled to a temporary file in runs, each sorted by partition. Each shard then merges its
partitions from every run, sums the counts of equal keys, and is written as a fingerprint table.
"""

import os
import tempfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.model.fingerprints import build_fingerprint_table, get_block_offsets
from meter.native.records import as_pointer
from meter.policy.breaches.header import MIN_COUNTS_BY_CLASS, Header, compute_header_size, read_at
from meter.policy.breaches.kernel import (
    CLASS_BITS,
    FINGERPRINT_BITS,
    MAX_COUNT,
    PARTITION_BITS,
    SHORT_KEY_BITS,
    BlockIndex,
    bind_native,
    get_partition,
    to_table_key,
)
from pwdist.errors import CorpusError
from pwdist.files import open_private_output
from pwdist.progress import create_progress_bar
from pwdist.spectrum import Ints

type Batch = tuple[Ints, Ints]
"""Keys and their counts."""

RUN_KEYS = 1 << 22
SHARD_KEYS = 200_000

_PARTITION_COUNT = 1 << PARTITION_BITS
_COUNT_BITS = MAX_COUNT.bit_length()  # a record is a short key and then its count
_THREAD_COUNT = min(os.cpu_count() or 1, 4)
_CLASS_BY_COUNT = (
    np.searchsorted(MIN_COUNTS_BY_CLASS, np.arange(MAX_COUNT + 1), "right").astype(np.int8) - 1
)


class _Shard(NamedTuple):
    table: NDArray[np.uint32]
    block_count: int
    salt: int
    class_sizes: Ints


def write_breaches(
    batches: Iterable[Batch],
    path: str | os.PathLike[str],
    min_count: int = 1,
    progress: bool = False,
) -> Header:
    """Write a breach file atomically.

    Args:
        batches: Keys and their counts, in any order. The counts of equal keys are summed.
        path: The output file.
        min_count: The minimum total count of a key that is written.
        progress: Show a progress bar.

    Returns:
        The file's header.

    Raises:
        CorpusError: No key reaches `min_count`.
    """
    with (
        open_private_output(path, is_secret=False) as file,
        tempfile.TemporaryFile(dir=Path(path).resolve().parent) as spill_file,
    ):
        runs = _SpilledRuns(spill_file)
        deque(map_in_threads(runs.add_run, _group_into_runs(batches), 1), 0)
        spill_file.flush()
        shard_count = min(runs.record_count // SHARD_KEYS + 1, _PARTITION_COUNT)
        shards = map_in_threads(
            partial(_build_shard, runs, shard_count, min_count), range(shard_count)
        )
        shard_rows, class_sizes = [], np.zeros(len(MIN_COUNTS_BY_CLASS), np.int64)
        file.seek(compute_header_size(shard_count))
        with create_progress_bar("Packing", shard_count, show=progress, unit="shard") as bar:
            for shard in shards:
                shard_rows.append((file.tell(), shard.block_count, shard.salt))
                class_sizes += shard.class_sizes
                file.write(shard.table.astype("<u4", copy=False).data)
                bar.update()
        if not class_sizes.any():  # an empty file would accept every password
            raise CorpusError(f"There is no hash or password with a count of {min_count} or more.")
        header = Header(file.tell(), class_sizes.tolist(), np.array(shard_rows))
        file.seek(0)
        file.write(header.to_bytes())
    return header


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int = _THREAD_COUNT
) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, with a bounded number of pending calls.

    Args:
        function: Runs in a worker thread.
        items: Consumed lazily, in the caller's thread.
        thread_count: The number of worker threads, and of items to read ahead.
    """
    with ThreadPoolExecutor(thread_count) as pool:
        yield from pool.map(function, items, buffersize=thread_count)


def _group_into_runs(batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    run: list[Batch] = []
    size = 0
    for keys, counts in batches:
        run.append((keys, counts))
        size += len(keys)
        if size >= RUN_KEYS:
            yield run
            run, size = [], 0
    if run:
        yield run


class _SpilledRuns:
    def __init__(self, spill_file: IO[bytes]) -> None:
        self._spill_file = spill_file
        self._runs: list[tuple[int, NDArray[np.uint32]]] = []  # run offset, partition offsets
        self.record_count = 0

    def add_run(self, run: list[Batch]) -> None:
        partitions = np.concatenate([get_partition(keys).astype(np.uint16) for keys, _ in run])
        records = np.concatenate([_pack_records(*batch) for batch in run])
        run.clear()
        self._spill_file.write(records.take(np.argsort(partitions, kind="stable")).data)
        sizes = np.bincount(partitions, minlength=_PARTITION_COUNT)
        self._runs.append((self.record_count, np.append(0, sizes).cumsum().astype(np.uint32)))
        self.record_count += len(records)

    def merge_partitions(self, first_partition: int, end_partition: int) -> Batch:
        """Return the distinct short keys in a range of partitions, and their total counts."""
        segments, remaining_capacity = [np.zeros(0, np.int64)], RUN_KEYS
        for base, starts in self._runs:
            start, end = starts.item(first_partition), starts.item(end_partition)
            segment = read_at(self._spill_file.fileno(), 8 * (end - start), 8 * (base + start))
            segments.append(np.frombuffer(segment, np.int64))
            remaining_capacity -= end - start
            if remaining_capacity < 0:  # a password repeated on millions of lines
                segments, remaining_capacity = [_pack_records(*_sum_counts(segments))], RUN_KEYS
        return _sum_counts(segments)


def _pack_records(keys: Ints, counts: Ints) -> Ints:
    records: Ints = (keys & (1 << SHORT_KEY_BITS) - 1) << _COUNT_BITS
    records |= np.minimum(counts, MAX_COUNT)
    return records


def _sum_counts(segments: list[Ints]) -> Batch:
    records = np.concatenate(segments)
    records.sort()
    keys, counts = records >> _COUNT_BITS, records & MAX_COUNT
    is_first = np.diff(keys, prepend=-1) != 0
    if is_first.all():
        return keys, counts
    return keys[is_first], np.add.reduceat(counts, np.flatnonzero(is_first)).clip(max=MAX_COUNT)


def _build_shard(runs: _SpilledRuns, shard_count: int, min_count: int, shard_index: int) -> _Shard:
    # This inverts `BlockIndex`'s mapping: shard = partition * shard_count // _PARTITION_COUNT.
    first_partition, end_partition = (
        -(-index * _PARTITION_COUNT // shard_count) for index in (shard_index, shard_index + 1)
    )
    keys, counts = runs.merge_partitions(first_partition, end_partition)
    is_kept = counts >= min_count
    classes = _CLASS_BY_COUNT.take(counts[is_kept]).astype(np.int64)
    table = build_fingerprint_table(
        to_table_key(keys[is_kept]), FINGERPRINT_BITS, classes, CLASS_BITS, spare_words=1
    )
    starts, salt = get_block_offsets(table), zlib.crc32(table.data) >> 1
    checksums = np.zeros(len(starts) - 1, np.int64)
    write_checksums = bind_native(
        BlockIndex(np.zeros((0, 3), np.int64)).write_checksums, is_long=True
    )
    write_checksums(
        table.astype("<u4").tobytes(),
        as_pointer(starts),
        len(checksums),
        salt,
        as_pointer(checksums),
    )
    table[starts[1:] - 1] = checksums
    return _Shard(
        table, len(checksums), salt, np.bincount(classes, minlength=len(MIN_COUNTS_BY_CLASS))
    )
