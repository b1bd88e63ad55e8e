"""Passing columns to and from DuckDB as Arrow streams, since its readers require UTF-8."""

import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Semaphore
from typing import Any

import numpy as np

from pwdist.errors import require_extra
from pwdist.reading.cells import Cells, CountedKeys
from pwdist.spectrum import Ints

with require_extra("full"):
    import nanoarrow as na
    from nanoarrow import ipc


def run_with_stream[Result](
    connection: Any, batches: Iterable[CountedKeys], has_counts: bool, query: Callable[[], Result]
) -> Result:
    """Run a query on the table `feed`, and stream batches into that table.

    The query runs in a worker thread, since nanoarrow suppresses KeyboardInterrupt in its caller.

    Args:
        connection: A DuckDB connection.
        batches: The rows of `feed`.
        has_counts: Whether `feed` has a `count` column as well as `key`.
        query: Executes the query.

    Returns:
        The result of `query`.
    """
    stream = _QueuedStream(
        na.struct({"key": na.binary()} | ({"count": na.int64()} if has_counts else {}))
    )
    connection.register("feed", stream)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(query)
        result.add_done_callback(lambda _: stream.free_slots.release())
        try:
            for keys, counts in batches:
                stream.free_slots.acquire()
                if result.done():
                    break
                stream.put_batch(keys, [counts] if has_counts else [])
            stream.messages.put(b"")
            return result.result()
        finally:
            connection.interrupt()
            stream.messages.put(b"")


class _QueuedStream:
    """A file-like queue of IPC messages: nanoarrow creates a lazy stream only from a file."""

    def __init__(self, schema: Any) -> None:
        self.messages: SimpleQueue[bytes] = SimpleQueue()
        self.free_slots = Semaphore(2)
        self._schema = schema

    def put_batch(self, keys: Cells, integer_columns: list[Any]) -> None:
        """Enqueue a batch. The bytes between two cells become a null row, to avoid a copy."""
        if np.array_equal(keys.starts[1:], keys.ends[:-1]):
            rows_per_key, validity, offsets = 1, None, np.append(keys.starts[:1], keys.ends)
        else:
            rows_per_key, validity = 2, np.full(len(keys) // 4 + 1, 0b10101010, np.uint8)
            offsets = np.zeros(2 * len(keys) + 1, np.int32)
            offsets[1::2], offsets[2::2] = keys.starts, keys.ends
        row_count, buffers = (
            rows_per_key * len(keys),
            [validity, offsets.astype(np.int32, copy=False), keys.text],
        )
        columns = [
            na.c_array_from_buffers(
                na.binary(), row_count, buffers, null_count=row_count - len(keys)
            )
        ]
        for column in integer_columns:
            columns += [
                na.c_array_from_buffers(na.int64(), row_count, [None, column.repeat(rows_per_key)])
            ]
        batch = na.c_array_from_buffers(self._schema, row_count, [None], children=columns)
        self.messages.put(_serialize_batch(batch, with_schema=False))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        self._message = io.BytesIO(_serialize_batch(na.c_array([], self._schema), with_schema=True))
        return ipc.InputStream.from_readable(self).__arrow_c_stream__()

    def readinto(self, buffer: Any) -> int:
        if size := self._message.readinto(buffer):
            return size
        self._message = io.BytesIO(message := self.messages.get())
        self.free_slots.release()
        if not message:
            self.messages.put(message)  # each DuckDB thread must read the end marker
        return self._message.readinto(buffer)


def _serialize_batch(batch: Any, with_schema: bool) -> bytes:
    file = io.BytesIO()
    ipc.StreamWriter.from_writable(file).write_stream(batch, write_schema=with_schema)
    return file.getvalue()


def fetch_batches(connection: Any, query: str) -> Iterator[list[Any]]:
    """Run a query and stream its result.

    Args:
        connection: A DuckDB connection.
        query: SQL whose columns are all BLOB or BIGINT.

    Yields:
        The columns of one batch: `Cells` for a BLOB, and an array for a BIGINT.
    """
    connection.execute("SET arrow_large_buffer_size = true")
    for batch in na.c_array_stream(connection.sql(query)):
        yield [_convert_column(child.view()) for child in batch.children]


def _convert_column(view: Any) -> Cells | Ints:
    numbers = np.frombuffer(view.buffer(1), np.int64).copy()
    is_blob = view.n_buffers == 3
    return Cells(bytes(view.buffer(2)), numbers[:-1], numbers[1:]) if is_blob else numbers
