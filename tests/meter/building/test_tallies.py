import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from meter.building.tallies import TALLY_SIZE, count_structures, split_tally
from meter.model import kinds
from meter.model.schema import ALL_UPPERCASE

PASSWORDS = st.text("abpsword1987#!É ж", min_size=1, max_size=30)


@given(st.lists(PASSWORDS, max_size=4, unique=True))
def test_tallies_add_up_and_count_each_password_once_per_cell(passwords):
    tallies = [count_structures([password]) for password in passwords]
    assert all(tally.max() <= 1 for tally in tallies)
    assert np.array_equal(count_structures(passwords), sum(tallies, np.zeros(TALLY_SIZE)))


def test_tally_counts_transitions_symbols_and_case():
    words = "garden", "monkey", "summer", "dragon", "flower", "silver", "orange"
    counts = split_tally(count_structures([f"4821#{word.upper()}" for word in words]))
    discounted_count = len(words) - 4
    assert counts["transition"][kinds.BOUNDARY, kinds.NUMBERS] == discounted_count
    assert counts["transition"][kinds.SYMBOL_RUNS, kinds.WORDS] == discounted_count
    assert counts["symbol"][ord("#")] == counts["symbol"].sum() == discounted_count
    assert counts["case"][ALL_UPPERCASE] == counts["case"].sum() == discounted_count


def test_cells_below_min_count_are_zero():
    counts = split_tally(count_structures([f"garden~{digit}" for digit in range(4)]))
    assert not any(table.any() for table in counts.values())


def test_layout_matches_stored_collections():
    shapes = {name: table.shape for name, table in split_tally(np.zeros(TALLY_SIZE)).items()}
    assert list(shapes.items()) == [
        ("transition", (8, 8)),
        ("kind", (32,)),
        ("run_length", (4, 12)),
        ("symbol", (128,)),
        ("case", (3,)),
        ("cost", (32,)),
        ("lattice_cost", (32,)),
    ]
