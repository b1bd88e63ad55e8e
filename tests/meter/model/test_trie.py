import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from meter.model.characters import PackedStrings
from meter.model.trie import HEAD, LEXICON, Trie

words = st.text("abж😀\0", min_size=1, max_size=6)
tables = st.dictionaries(words, st.integers(1, 2**20 - 1), max_size=40)


@given(st.lists(tables, max_size=3), st.lists(words))
def test_trie_matches_dict_after_growth_and_compaction(batches, other_words):
    trie, expected = Trie(), {}
    for batch in batches:
        trie.set_payloads(
            trie.insert_strings(HEAD, PackedStrings.from_strings(list(batch))),
            np.array(list(batch.values()), np.int64),
        )
        expected |= batch
    trie.compact_table()
    queries = [*expected, *other_words]
    assert trie.find_payloads(HEAD, PackedStrings.from_strings(queries)).tolist() == [
        expected.get(word, 0) for word in queries
    ]
    assert not trie.find_payloads(LEXICON, PackedStrings.from_strings(queries)).any()
