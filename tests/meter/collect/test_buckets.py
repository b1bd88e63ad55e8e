import json

import numpy as np
import pytest
import sqlalchemy as sql
from hypothesis import given
from hypothesis import strategies as st

from meter.collect.buckets import BucketTable

digests = st.integers(0, 255).map(lambda n: n << 56) | st.sampled_from([2**63 - 1, 2**64 - 1])


def increment_counts(buckets, digests):
    indices = buckets.insert_digests(digests)
    buckets.entries["count"][indices] += 1
    buckets.texts.update({digest: str(digest) for digest in digests.tolist()})


def store_batches(batches):
    schema = sql.MetaData()
    table = BucketTable("t", schema, count="<u4")
    with sql.create_engine("sqlite://", poolclass=sql.NullPool).begin() as connection:
        schema.create_all(connection)
        table.insert_root(connection)
        seen = set()
        for batch in batches:
            assert set(table.find_missing(connection, batch)) == batch - seen
            table.update_entries(connection, batch, increment_counts)
            seen |= batch
        return {
            row.node: (np.frombuffer(row.entries, "<u8,<u4").tolist(), dict(json.loads(row.texts)))
            for row in connection.exec_driver_sql("SELECT * FROM t")
        }


@given(st.lists(st.sets(digests, min_size=1, max_size=30), max_size=6))
def test_rows_store_counts_independently_of_insertion_order(batches):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("meter.collect.buckets.BUCKET_CAPACITY", 4)
        patch.setattr("meter.collect.buckets._ROWS_PER_QUERY", 3)
        rows = store_batches(batches)
        assert rows == store_batches(batches[::-1])
    counts = {digest: sum(digest in batch for batch in batches) for digest in set().union(*batches)}
    assert sorted(entry for entries, _ in rows.values() for entry in entries) == sorted(
        counts.items()
    )
    for entries, texts in rows.values():
        assert len(entries) <= 4
        assert texts == {digest: str(digest) for digest, _ in entries}
