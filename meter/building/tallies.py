"""Counts how passwords are built, with no text, for a collector to store and a builder to read.

A tally is one flat array: the tables in `_SHAPES`, for each band of guess numbers. A password adds
at most 1 to each cell, so a cell counts distinct passwords, and tallies of disjoint sets add up.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meter.building.fragments import discount_counts
from meter.building.parses import Parses, parse_with_engine
from meter.model import kinds
from meter.model.costs import BIT, MILLI
from meter.model.formats import load_default_arrays
from meter.model.schema import COST_TABLE_FIELDS, CURVE_SIZE, LATTICE_COMPONENT, MAX_RUN_LENGTH
from meter.scoring.engine import Engine
from meter.scoring.kind_table import KINDS
from meter.scoring.patterns.character_run_matcher import LETTERS, OTHER_SCRIPT
from pwdist.corpus import Corpus
from pwdist.spectrum import Floats, Ints

BIN_BITS = 4
BIN_COUNT = CURVE_SIZE // (BIN_BITS * BIT)

# Collections store this layout, so a change to it needs a new collection format.
BAND_EDGES = 7, 9, 11  # log10 of guess numbers under the default model
BAND_COUNT = len(BAND_EDGES) + 1
_SHAPES = {
    name: COST_TABLE_FIELDS[name].shape for name in ("transition", "kind", "run_length", "symbol")
} | {
    "case": (3,),  # capitalised, all uppercase, any other with cased letters
    "cost": (BIN_COUNT,),  # under the default's mixture
    "lattice_cost": (BIN_COUNT,),  # under its lattice alone
}
_OFFSETS = np.cumsum([math.prod(shape) for shape in _SHAPES.values()])
TALLY_SIZE = BAND_COUNT * int(_OFFSETS[-1])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TalliedCorpus(Corpus):
    """A corpus whose rare passwords have no text, with the tallies that describe them.

    Attributes:
        structure_counts: The sum of `count_structures` over its distinct passwords.
        guess_counts: The number of accounts whose guess number under the default model is in each
            power of ten, from 10^0. The last item includes all higher numbers.
    """

    structure_counts: Ints
    guess_counts: Ints

    @classmethod
    def from_corpus(
        cls, corpus: Corpus, structure_counts: ArrayLike, guess_counts: ArrayLike
    ) -> Self:
        """Attach tallies to a corpus.

        Args:
            corpus: The counts, and the text of the popular passwords.
            structure_counts: `TALLY_SIZE` counts.
            guess_counts: Accounts by power of ten.

        Returns:
            A corpus that shares the arrays of `corpus`.
        """
        return cls(
            **{field.name: getattr(corpus, field.name) for field in fields(Corpus)},
            structure_counts=np.asarray(structure_counts, np.int64),
            guess_counts=np.asarray(guess_counts, np.int64),
        )


def count_structures(passwords: Sequence[str]) -> Ints:
    """Segment passwords with the default model, and tally them.

    Args:
        passwords: Distinct, normalized passwords within the length limit.

    Returns:
        `TALLY_SIZE` counts.
    """
    characters = load_default_arrays()["characters"]
    return count_features(parse_with_engine(_get_default_engine(), characters, passwords))


@cache  # a collector tallies a small batch every second
def _get_default_engine() -> Engine:
    return Engine.create_with_default({})


def count_features(parses: Parses) -> Ints:
    """Tally the transitions, kinds, run lengths, symbols, case styles and costs.

    Args:
        parses: The segmented passwords.

    Returns:
        `TALLY_SIZE` counts.
    """
    tally = np.zeros((BAND_COUNT, _OFFSETS[-1]), np.int64)
    bands = np.digitize(parses.guesses // MILLI, BAND_EDGES)
    for band in set(bands.tolist()):
        tables = _count_tables(parses.select_rows(bands == band))
        tally[band] = np.concatenate([tables[name] for name in _SHAPES])
    return tally.ravel()


def _count_tables(parses: Parses) -> dict[str, ArrayLike]:
    piece_kinds = parses.kinds % kinds.KIND_COUNT
    groups = np.where(
        piece_kinds, np.array([kind.group for kind in KINDS])[piece_kinds], kinds.BOUNDARY
    )
    padded = np.pad(groups[piece_kinds[:, 0] > 0], ((0, 0), (1, 1)), constant_values=kinds.BOUNDARY)
    transitions = padded[:, :-1] * kinds.GROUP_COUNT + padded[:, 1:]
    is_padding = transitions == kinds.BOUNDARY * kinds.GROUP_COUNT + kinds.BOUNDARY
    is_run = (piece_kinds >= LETTERS) & (piece_kinds <= OTHER_SCRIPT)
    runs = (piece_kinds - LETTERS) * MAX_RUN_LENGTH + parses.ends - parses.starts - 1
    symbol_counts = Counter(
        symbol for text in parses.folded if not text.isalnum() for symbol in set(text)
    )
    cased = [password for password in parses.passwords if password.swapcase() != password]
    capitalised = sum(password[0].isupper() and password[1:].islower() for password in cased)
    all_uppercase = sum(map(str.isupper, cased))
    return {
        "transition": _count_cells(np.where(is_padding, -1, transitions), "transition"),
        "kind": _count_cells(np.where(piece_kinds, piece_kinds, -1), "kind"),
        "run_length": _count_cells(np.where(is_run, runs, -1), "run_length"),
        "symbol": [0 if chr(c).isalnum() else symbol_counts[chr(c)] for c in range(128)],
        "case": [capitalised, all_uppercase, len(cased) - capitalised - all_uppercase],
        **_count_costs(parses),
    }


def _count_costs(parses: Parses) -> dict[str, Floats]:
    """Both costs include the case and the diacritics."""
    components = parses.component_costs
    mixture_costs = -BIT * np.logaddexp2.reduce(-components / BIT, axis=1)
    weight_cost = load_default_arrays()["component"][LATTICE_COMPONENT]
    excess_costs = components[:, LATTICE_COMPONENT] - weight_cost - mixture_costs.astype(np.int64)
    # The components' costs are those of the password as typed, so they don't fit another reading.
    lattice_costs = parses.total_costs + excess_costs * (parses.kinds[:, 0] > 0)
    ones = np.ones(len(components))
    return {
        "cost": compute_cost_histogram(parses.total_costs, ones),
        "lattice_cost": compute_cost_histogram(np.maximum(lattice_costs, 0), ones),
    }


def split_tally(tally: ArrayLike, band: int | None = None) -> dict[str, Floats]:
    """Split a tally into its tables, and apply `discount_counts`.

    Args:
        tally: `TALLY_SIZE` counts.
        band: The band to read, or None for the sum of all.

    Returns:
        The two histograms, and the counts for each cost table that a site learns.
    """
    bands = np.reshape(tally, (BAND_COUNT, -1))
    counts = bands.sum(axis=0) if band is None else bands[band]
    tables = np.split(discount_counts(counts), _OFFSETS[:-1])
    return {name: table.reshape(_SHAPES[name]) for name, table in zip(_SHAPES, tables, strict=True)}


def compute_cost_histogram(costs: NDArray[np.int64], accounts: ArrayLike) -> Floats:
    """Aggregate sampled passwords by cost, so that only the histogram is stored.

    Args:
        costs: Cost of each password.
        accounts: Account count of each password.

    Returns:
        The number of accounts in each of `BIN_COUNT` bins.
    """
    bins = np.minimum(costs // (BIN_BITS * BIT), BIN_COUNT)
    return np.bincount(bins, np.asarray(accounts, float), BIN_COUNT + 1)[:BIN_COUNT].astype(float)


def _count_cells(cells: Ints, name: str) -> Ints:
    """Count the rows of `cells` that contain each flat index of table `name`. -1 is no index."""
    ordered = np.sort(cells, axis=1)
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    return np.bincount(distinct, minlength=math.prod(_SHAPES[name]))
