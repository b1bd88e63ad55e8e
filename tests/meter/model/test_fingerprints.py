from functools import reduce

import numpy as np
import pytest

from meter.model.characters import PackedStrings
from meter.model.fingerprints import (
    ABSENT,
    KEY_BITS,
    SLOT_LOAD,
    FingerprintTable,
    build_fingerprint_table,
    extend_hash,
    hash_strings,
)


@pytest.mark.parametrize("count", [0, 1, 119, 5000])
@pytest.mark.parametrize(("fingerprint_bits", "value_bits"), [(23, 0), (23, 3), (24, 7)])
def test_lookup_returns_value_of_every_inserted_key(count, fingerprint_bits, value_bits):
    rng = np.random.default_rng(0)
    keys, values = (
        rng.integers(1 << KEY_BITS, size=count),
        rng.integers(1 << value_bits, size=count),
    )
    table = FingerprintTable(build_fingerprint_table(keys, fingerprint_bits, values, value_bits))
    assert list(map(table.find_value, keys.tolist())) == values.tolist()
    assert table.find_value(12345) == ABSENT


def test_duplicate_key_keeps_largest_value():
    table = build_fingerprint_table(np.full(400, 77), 20, np.arange(400) % 6, 3)
    assert FingerprintTable(table).find_value(77) == 5


def test_size_and_false_positive_rate_match_formula_for_similar_strings():
    keys = hash_strings(PackedStrings.from_strings([f"tarvo{number}" for number in range(60_000)]))
    table = build_fingerprint_table(keys[:30_000], 10)
    assert 8 * table.nbytes / 30_000 < 10 + 1.6
    found = (
        np.array(list(map(FingerprintTable(table).find_value, keys[30_000:].tolist()))) != ABSENT
    )
    assert found.mean() == pytest.approx(SLOT_LOAD / 2**10, rel=0.2)


def test_vectorized_hash_equals_scalar_hash():
    texts = ["", "a", "ж\0😀" * 20]
    assert hash_strings(PackedStrings.from_strings(texts)).tolist() == [
        reduce(extend_hash, map(ord, t), 0) for t in texts
    ]
