import random
from unittest import mock

import numpy as np
import pytest

from meter.browser.compact_model import create_empty_packed_model, unpack_model
from meter.browser.unpacker import TRIES
from meter.building.default.compact.packing import encode_column, pack_tries
from meter.building.default.compact.trie_strings import extract_strings
from meter.model.characters import PackedStrings
from meter.model.trie import MAX_LOAD, PAYLOAD_MASK, Trie
from meter.native.library import NativeLibrary, load_library


@pytest.fixture(params=["native", "interpreted"])
def unpack_columns(request):
    def unpack_columns(columns, sizes):
        empty = create_empty_packed_model()
        sizes = dict.fromkeys(empty.sizes, 0) | sizes
        return unpack_model(empty._replace(columns=empty.columns | columns, sizes=sizes))

    library = load_library() if request.param == "native" else None
    with mock.patch.object(NativeLibrary, "loaded", library):
        yield unpack_columns


def generate_entries(rng, count):
    """Short strings over few symbols, so that many are prefixes of others."""
    texts = ("".join(rng.choices("ab\0я😀", k=rng.randint(1, 6))) for _ in range(count))
    return {text: rng.randint(1, PAYLOAD_MASK) for text in texts}


@pytest.mark.parametrize("counts", [(900, 300, 20, 500, 1), (0, 40, 0, 0, 40), (0, 0, 0, 0, 0)])
def test_tries_round_trip(unpack_columns, counts):
    rng = random.Random(0)
    tries = {name: generate_entries(rng, count) for name, count in zip(TRIES, counts, strict=True)}
    model = unpack_columns(*pack_tries(tries))
    for name, (table_name, root) in TRIES.items():
        table, expected = model[table_name], tries[name]
        assert extract_strings(table)[root].to_dict() == expected
        found = Trie(table).find_payloads(root, PackedStrings.from_strings([*expected]))
        assert found.tolist() == [*expected.values()]
        assert np.count_nonzero(table) <= MAX_LOAD * len(table)


@pytest.mark.parametrize(
    ("values", "is_delta"),
    [
        (np.random.default_rng(0).integers(-400, 400, 5000), False),  # two-byte indexes
        (np.cumsum(np.random.default_rng(0).integers(-3, 9, 5000)), True),
    ],
)
def test_table_round_trips(unpack_columns, values, is_delta):
    column = encode_column(values)
    assert column.is_delta == is_delta
    model = unpack_columns({"network": column}, {"network": len(values)})
    assert model["network"].tolist() == values.tolist()


def test_short_column_repeats_to_fill_table(unpack_columns):
    model = unpack_columns({"grams": encode_column([255, 0, 7])}, {"grams": 8})
    assert model["grams"].tolist() == [255, 0, 7, 255, 0, 7, 255, 0]


def test_column_with_too_many_distinct_values_is_rejected():
    with pytest.raises(ValueError, match="at most 16576 distinct items, got 20000"):
        encode_column(np.arange(20_000) ** 2)
