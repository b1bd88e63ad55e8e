"""A table of edit probabilities: a lightweight alternative to the Pass2Edit network."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import log10

import numpy as np
from numpy.typing import NDArray

from meter.edits.matching import PopularIndex
from meter.edits.scripts import DELETE, shortest_script
from pwdist.privacy import MIN_ACCOUNT_COUNT

MIN_SIMILARITY = 0.5
SMOOTHING = 0.5

START, INTERIOR, END = range(3)
ASCII = 128
OTHER_CHARACTER, DELETION = ASCII, ASCII + 1
SHAPE = (END + 1, DELETION + 1)


@dataclass(frozen=True, eq=False)
class EditTable:
    """The probabilities of edits to popular passwords.

    Attributes:
        steps: The probability that a script's next step is an edit, indexed by [zone, column].
            `1 - steps.sum()` is the probability of stopping.
        interior_insert: By ASCII code, the probability that a password is a popular one with only
            that insertion, at one given interior position.
        interior_delete: The same for a deletion.
    """

    steps: NDArray[np.float64]
    interior_insert: NDArray[np.float64]
    interior_delete: float


def compute_script_log10(steps: NDArray[np.float64], source: str, target: str) -> float:
    """Return log10 of the probability of the shortest edit script.

    Args:
        steps: An `EditTable.steps`.
        source: The popular password.
        target: The edited password.
    """
    total = log10(1 - steps.sum())
    for zone, column in _get_edit_cells(source, target):
        total += log10(steps[zone, column] / (len(source) - 1 if zone == INTERIOR else 1))
    return total


def learn_edit_table(passwords: Iterable[str], popular: Iterable[str]) -> EditTable:
    """Estimate a table from the edit script between each password and its closest popular one.

    An edit counts only if at least `MIN_ACCOUNT_COUNT` distinct passwords use it.

    Args:
        passwords: The training passwords. Duplicates are ignored.
        popular: The popular passwords, most popular first.
    """
    index = PopularIndex(popular)
    distinct = set(passwords)
    cell_counts: Counter[tuple[int, int]] = Counter()
    single_edit_counts: Counter[tuple[int, int]] = Counter()
    pair_count = gap_count = 0
    for password in distinct:
        match_index, similarity = index.closest(password)
        if similarity > MIN_SIMILARITY:
            source = index.popular[match_index]
            cells = _get_edit_cells(source, password)
            cell_counts.update(set(cells))
            if len(cells) == 1:
                single_edit_counts[cells[0]] += 1
            pair_count += 1
            gap_count += len(source) - 1

    counts, single_counts = (
        _to_thresholded_array(cell_counts) + SMOOTHING,
        _to_thresholded_array(single_edit_counts)[INTERIOR],
    )
    if pair_count < MIN_ACCOUNT_COUNT:
        pair_count = gap_count = 0
    # Single insertions below MIN_ACCOUNT_COUNT are pooled, and the pool is distributed in
    # proportion to the interior insertions of scripts of any length.
    pooled_count = (
        sum(single_edit_counts[INTERIOR, code] for code in range(ASCII))
        - single_counts[:ASCII].sum()
    )
    pooled_count = (pooled_count if pooled_count >= MIN_ACCOUNT_COUNT else 0) + SMOOTHING
    inserted = (
        single_counts[:ASCII]
        + pooled_count * counts[INTERIOR, :ASCII] / counts[INTERIOR, :ASCII].sum()
    )
    # A pseudocount of 100 passwords keeps the rates low for a small corpus.
    position_count = (len(distinct) + 100) * (gap_count + 7) / (pair_count + 1)
    return EditTable(
        steps=counts / (counts.sum() + pair_count + SMOOTHING),
        interior_insert=inserted / position_count,
        interior_delete=float(single_counts[DELETION] + SMOOTHING) / position_count,
    )


def _get_edit_cells(source: str, target: str) -> list[tuple[int, int]]:
    """Return each edit's (zone, column). The zone is relative to the characters that are kept."""
    script = shortest_script(source, target)
    kept_count = len(source) - sum(symbol == DELETE for _, symbol in script)
    cells = []
    inserted = 0
    for position, symbol in script:
        kept_before = position - inserted
        zone = END if kept_before == kept_count else INTERIOR if kept_before else START
        cells.append((zone, DELETION if symbol == DELETE else min(ord(symbol), OTHER_CHARACTER)))
        inserted += symbol != DELETE
    return cells


def _to_thresholded_array(counter: Counter[tuple[int, int]]) -> NDArray[np.float64]:
    counts = np.zeros(SHAPE)
    for cell, count in counter.items():
        if count >= MIN_ACCOUNT_COUNT:
            counts[cell] = count
    return counts
