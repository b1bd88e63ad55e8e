"""Sets of 64-bit digests, stored so that a database does not record their insertion order.

With a row for each digest, rowids, page layout and PostgreSQL's xmin and ctid all preserve
insertion order, which links the n-th account to the n-th password. Here a row (a bucket) holds
hundreds of sorted digests and is always rewritten in full. Buckets are the leaves of a binary trie:
node 1 is the root, node n has the children 2n and 2n + 1, and a leaf splits when it overflows. So
the rows depend only on the set, and their write order identifies no digest.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pwdist.errors import require_extra

with require_extra("collect"):
    import sqlalchemy as sql

DIGEST_BITS = 64
BUCKET_CAPACITY = 512
_ROWS_PER_QUERY = 256

type Digests = NDArray[np.uint64]


@dataclass(repr=False)
class BucketBatch:
    """Several buckets concatenated into one array, for vectorized operations.

    Attributes:
        nodes: The buckets' trie nodes, in digest order.
        entries: Records sorted by their "digest" field.
        texts: The plaintext of some of the digests.
    """

    nodes: list[int]
    entries: NDArray[np.void]
    texts: dict[int, str]

    def filter_in_range(self, digests: Digests) -> Digests:
        """Return the `digests` that fall in the range of one of these buckets."""
        lower_bounds, upper_bounds = _get_digest_bounds(self.nodes)
        return digests.compress(
            lower_bounds.searchsorted(digests, "right") > upper_bounds.searchsorted(digests)
        )

    def find_missing(self, digests: Digests) -> Digests:
        """Return the `digests` that have no entry in these buckets."""
        stored = np.ascontiguousarray(self.entries["digest"])
        return digests.compress(
            stored.searchsorted(digests) == stored.searchsorted(digests, "right")
        )

    def insert_digests(self, digests: Digests) -> NDArray[np.intp]:
        """Insert a zero-filled entry for each digest that has none.

        Args:
            digests: Sorted, distinct digests in the range of these buckets.

        Returns:
            The index in `entries` of each of `digests`.
        """
        missing = self.find_missing(digests)
        new_entries = np.zeros(len(missing), self.entries.dtype)
        new_entries["digest"] = missing
        indices = self.entries["digest"].searchsorted(missing)
        raw_dtype = (
            f"V{new_entries.itemsize}"  # numpy copies records field by field, many times slower
        )
        self.entries = np.insert(
            self.entries.view(raw_dtype), indices, new_entries.view(raw_dtype)
        ).view(new_entries.dtype)
        return self.entries["digest"].searchsorted(digests)

    def encode_rows(self) -> Iterator[dict[str, Any]]:
        """Yield each node's table row or, if it exceeds `BUCKET_CAPACITY`, its leaves' rows."""
        digests, texts = np.ascontiguousarray(self.entries["digest"]), sorted(self.texts.items())
        nodes = self.nodes
        while nodes:
            lower_bounds, upper_bounds = _get_digest_bounds(nodes)
            starts, stops = (
                digests.searchsorted(lower_bounds),
                digests.searchsorted(upper_bounds, "right"),
            )
            children: list[int] = []
            for node, start, stop in zip(nodes, starts.tolist(), stops.tolist(), strict=True):
                if stop - start > BUCKET_CAPACITY:
                    children += 2 * node, 2 * node + 1
                else:
                    yield {
                        "node": node,
                        "entries": self.entries[start:stop].tobytes(),
                        "texts": json.dumps(_slice_texts(texts, node)),
                    }
            nodes = children


class BucketTable:
    """A database table with one bucket in each row.

    Args:
        name: The table name.
        schema: The metadata to register the table with.
        **fields: The numpy dtype of each entry field besides "digest".
    """

    def __init__(self, name: str, schema: sql.MetaData, **fields: str) -> None:
        self._entry_dtype = np.dtype([("digest", "<u8"), *fields.items()])
        self._table = sql.Table(
            name,
            schema,
            sql.Column("node", sql.Integer, primary_key=True, autoincrement=False),
            sql.Column("padding", sql.LargeBinary, nullable=False),
            sql.Column("entries", sql.LargeBinary, nullable=False),
            sql.Column("texts", sql.Text, nullable=False),
        )
        columns = self._table.c
        self._select = sql.select(columns.node, columns.entries, columns.texts)

    def insert_root(self, connection: sql.Connection) -> None:
        """Insert the empty root bucket through `connection`."""
        self._insert_rows(connection, BucketBatch([1], np.zeros(0, self._entry_dtype), {}))

    def drop_table(self, connection: sql.Connection) -> None:
        """Drop the table through `connection`."""
        self._table.drop(connection)

    def stream_batches(self, connection: sql.Connection) -> Iterator[BucketBatch]:
        """Iterate over all buckets in batches, from a single snapshot of `connection`."""
        query = self._select.execution_options(yield_per=_ROWS_PER_QUERY)
        return map(self._decode_rows, connection.execute(query).partitions())

    def find_missing(self, connection: sql.Connection, digests: Iterable[int]) -> list[int]:
        """Look up digests.

        Args:
            connection: An open transaction.
            digests: The digests to look up.

        Returns:
            The digests that are not stored.
        """
        missing: list[int] = []
        for batch, batch_digests in self._load_batches(connection, digests):
            missing += batch.find_missing(batch_digests).tolist()
        return missing

    def update_entries(
        self,
        connection: sql.Connection,
        digests: Iterable[int],
        mutate: Callable[[BucketBatch, Digests], object],
    ) -> None:
        """Load, modify and rewrite the buckets whose ranges contain `digests`.

        Args:
            connection: An open write transaction.
            digests: Distinct digests.
            mutate: Called with each batch and the digests in its range. It modifies the batch in
                place.
        """
        for batch, batch_digests in self._load_batches(connection, digests):
            mutate(batch, batch_digests)
            connection.execute(sql.delete(self._table).where(self._table.c.node.in_(batch.nodes)))
            self._insert_rows(connection, batch)

    def _load_batches(
        self, connection: sql.Connection, digests: Iterable[int]
    ) -> Iterator[tuple[BucketBatch, Digests]]:
        """Yield the buckets of `digests` in batches, each with the digests in its range."""
        node, sorted_digests = self._table.c.node, np.sort(np.fromiter(digests, np.uint64))
        extremes = (
            sql.select(aggregate(node)).scalar_subquery()
            for aggregate in (sql.func.min, sql.func.max)
        )
        min_node, max_node = connection.execute(sql.select(*extremes)).one()
        candidates = [
            sorted_digests >> np.uint64(DIGEST_BITS - depth) | np.uint64(1 << depth)
            for depth in range(_get_depth(min_node), _get_depth(max_node) + 1)
        ]
        # Deepest first, so that the children of a bucket split meanwhile are not visited again.
        nodes = np.unique(candidates)[::-1].tolist()
        for start in range(0, len(nodes), _ROWS_PER_QUERY):
            query = self._select.where(node.in_(nodes[start : start + _ROWS_PER_QUERY]))
            if rows := connection.execute(query).all():
                batch = self._decode_rows(rows)
                yield batch, batch.filter_in_range(sorted_digests)

    def _decode_rows(self, rows: Sequence[Any]) -> BucketBatch:
        nodes, entries, texts = zip(
            *sorted(rows, key=lambda row: _get_digest_range(row[0])), strict=True
        )
        return BucketBatch(
            list(nodes),
            np.frombuffer(b"".join(entries), self._entry_dtype),
            dict(chain.from_iterable(json.loads(f"[{','.join(texts)}]"))),
        )

    def _insert_rows(self, connection: sql.Connection, batch: BucketBatch) -> None:
        # When SQLite moves a row, it can leave a copy of the row's first bytes even with
        # secure_delete, and the difference of two versions reveals the newest digests. A page of
        # padding moves the digests to overflow pages, which it does zero.
        padding = {"padding": bytes(connection.info.get("sqlite_page_size", 0))}
        connection.execute(sql.insert(self._table), [row | padding for row in batch.encode_rows()])


def _get_depth(node: int) -> int:
    return node.bit_length() - 1


def _get_digest_range(node: int) -> tuple[int, int]:
    """Return the first and last digest whose prefix is `node` without its leading 1 bit."""
    free_bits = DIGEST_BITS - _get_depth(node)
    first = (node << free_bits) - (1 << DIGEST_BITS)
    return first, first + (1 << free_bits) - 1


def _get_digest_bounds(nodes: list[int]) -> Digests:
    """Return two rows: the first and the last digest of each node's range."""
    return np.array(list(map(_get_digest_range, nodes)), np.uint64).T


def _slice_texts(sorted_texts: list[tuple[int, str]], node: int) -> list[tuple[int, str]]:
    first, last = _get_digest_range(node)
    return sorted_texts[
        bisect_left(sorted_texts, (first,)) : bisect_left(sorted_texts, (last + 1,))
    ]
