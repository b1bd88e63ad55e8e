from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meter.edits.scripts import DELETE, shortest_script

texts = st.text("abc1😀", max_size=12)


@cache
def compute_edit_distance(source, target):
    if not source or not target:
        return len(source) + len(target)
    if source[0] == target[0]:
        return compute_edit_distance(source[1:], target[1:])
    return 1 + min(
        compute_edit_distance(source[1:], target), compute_edit_distance(source, target[1:])
    )


@settings(max_examples=400)
@given(texts, texts)
def test_script_is_minimal_ordered_and_produces_target(source, target):
    script = shortest_script(source, target)
    text = source
    for edit in script:
        text = edit.apply(text)
    assert text == target
    assert len(script) == compute_edit_distance(source, target)
    positions = [edit.position for edit in script]
    assert positions == sorted(positions)


@pytest.mark.parametrize(
    ("source", "target", "script"),
    [
        ("abc123", "a1c123", [(1, DELETE), (1, "1")]),
        ("111", "1111", [(3, "1")]),
        ("pass", "papass", [(0, "p"), (1, "a")]),
    ],
)
def test_ties_prefer_contiguous_source_and_deletion_first(source, target, script):
    assert shortest_script(source, target) == script
