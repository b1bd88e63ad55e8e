"""The model's schema, and its validation before the kernel reads it."""

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.errors import ModelError
from meter.model.characters import CLASS_COUNT, NGRAM_ALPHABET_SIZE, TABLE_SIZE
from meter.model.costs import BIT, MAX_COST
from meter.model.file import Arrays
from meter.model.kinds import GROUP_COUNT, KIND_COUNT
from meter.model.shared import EMPTY_SHARED_TABLES
from meter.model.trie import MAX_LOAD, MAX_SLOTS, Trie

NGRAM_ORDER = 4
CONTEXT_COUNT = NGRAM_ALPHABET_SIZE ** (NGRAM_ORDER - 1)
MAX_RUN_LENGTH = 12
MAX_DOMINANT_COUNT = 256
MAX_STORED_PASSWORDS = 10_000  # as text, in "popular" and in "site.popular"
NO_OBSERVED_RANKS = -1.0  # info["seen_log10"] of a model without a corpus
CURVE_SIZE = 128 * BIT
LAW_STEPS_PER_DECADE, LAW_DECADES = 100, 30

# Indexes into the "component" and "case" arrays.
LISTED_COMPONENT, LATTICE_COMPONENT, NGRAM_COMPONENT = range(3)
DEFAULT_COMPONENT = LISTED_COMPONENT  # in "site.component", the default's whole mixture
CAPITALISED, ALL_UPPERCASE = range(2)

EDITPSM = "editpsm."  # name prefix of the network's arrays, which EditPsm validates


class Field(NamedTuple):
    """The schema of one array.

    Attributes:
        dtype: Item type.
        shape: Dimensions; -1 allows any length.
        max_value: Items must be in [0, max_value]. None allows any value.
    """

    dtype: type[np.generic]
    shape: tuple[int, ...]
    max_value: float | None = None


def _define_cost_field(*shape: int) -> Field:
    return Field(np.int16, shape, MAX_COST)


COST_TABLE_FIELDS = {
    "transition": _define_cost_field(GROUP_COUNT, GROUP_COUNT),  # [from, to]
    "kind": _define_cost_field(KIND_COUNT),
    "run_length": _define_cost_field(CLASS_COUNT, MAX_RUN_LENGTH),
    "symbol": _define_cost_field(128),
    "case": _define_cost_field(2),
    "component": _define_cost_field(3),
}
MATCHER_TABLE_FIELDS = {  # unlike those above, these are learned from text
    "run_grams": _define_cost_field(NGRAM_ALPHABET_SIZE**3),
    "insertion": _define_cost_field(128),
    "deletion": _define_cost_field(1),
}
OVERLAY_FIELDS = {
    "info": Field(np.uint8, (-1,)),  # JSON
    "site_words": Field(np.int64, (-1,)),  # a trie
    # Guess number to cracked share.
    "law": Field(np.float64, (LAW_STEPS_PER_DECADE * LAW_DECADES + 1,), 1),
    "site.popular": Field(np.uint8, (-1,)),  # JSON: the head's first passwords, in order
    "site.head_size": Field(np.int64, (1,), MAX_SLOTS),
    "site.trie": Field(np.int64, (-1,)),  # the head, and the site's own lexicon
    "site.dominant": Field(np.int32, (-1,), TABLE_SIZE - 1),  # see dominant.py
    # For each context of the site's n-grams, its row of costs. Empty if the site taught none.
    "site.ngram_rows": Field(np.uint16, (-1,)),
    "site.ngram_costs": Field(np.uint8, (-1, NGRAM_ALPHABET_SIZE)),
    # Cost to guess number. Empty if the site taught nothing but its head or its law.
    "site.curve": Field(np.int32, (-1,), 10**5),
} | {f"site.{name}": field for name, field in (COST_TABLE_FIELDS | MATCHER_TABLE_FIELDS).items()}
"""What a model file stores: all that a site adds to the default model."""

FIELDS = (
    {
        "popular": Field(np.uint8, (-1,)),  # JSON: the first popular passwords, in order
        "characters": Field(np.int64, (TABLE_SIZE,)),
        "trie": Field(np.int64, (-1,)),
        "grams": Field(np.uint8, (NGRAM_ALPHABET_SIZE**NGRAM_ORDER,)),
        "curve": Field(np.int32, (CURVE_SIZE,), 10**5),  # cost to guess number
    }
    | COST_TABLE_FIELDS
    | MATCHER_TABLE_FIELDS
    | OVERLAY_FIELDS
)
"""The arrays of the default model, whose overlay is empty."""


def encode_json(value: object) -> NDArray[np.uint8]:
    """Serialize a value for storage in a model.

    Args:
        value: A JSON-serializable value.

    Returns:
        Its JSON, as an array of bytes.
    """
    return np.frombuffer(json.dumps(value, sort_keys=True).encode(), np.uint8)


def decode_json(array: NDArray[np.uint8] | None, expected_type: type) -> Any:
    """Parse a JSON array of a model.

    Args:
        array: The result of `encode_json`, or None if it is missing.
        expected_type: Required type of the value.

    Returns:
        The value.

    Raises:
        ModelError: If `array` is missing, is not JSON, or has another type.
    """
    try:
        value = json.loads(b"" if array is None else array.tobytes())
    except ValueError, RecursionError:
        value = None
    if not isinstance(value, expected_type):
        raise ModelError(f"The model is corrupt: expected a JSON {expected_type.__name__}.")
    return value


def cast_to_schema(arrays: Arrays) -> Arrays:
    """Cast newly built arrays to the dtypes in `FIELDS`.

    Args:
        arrays: The model's arrays.

    Returns:
        Contiguous arrays. Those without a field are unchanged.
    """
    return {
        name: np.ascontiguousarray(array, FIELDS[name].dtype) if name in FIELDS else array
        for name, array in arrays.items()
    }


def validate_overlay(arrays: Arrays) -> None:
    """Validate what a model file may hold, since the compiled kernel does no bounds checks.

    Args:
        arrays: The model's arrays.

    Raises:
        ModelError: If an array of `OVERLAY_FIELDS` is missing or violates the schema.
    """
    for name in OVERLAY_FIELDS:
        validate_array(arrays, name, OVERLAY_FIELDS[name])
    rows = arrays["site.ngram_rows"]
    info, popular = decode_json(arrays["info"], dict), decode_json(arrays["site.popular"], list)
    conditions = {
        "info": isinstance(info.get("seen_log10"), float),
        "site_words": _is_valid_trie(arrays["site_words"]),
        "site.trie": _is_valid_trie(arrays["site.trie"]),
        "site.popular": all(isinstance(password, str) for password in popular),
        "site.dominant": np.count_nonzero(arrays["site.dominant"] == 0) <= MAX_DOMINANT_COUNT,
        "site.curve": len(arrays["site.curve"]) in (0, CURVE_SIZE),
        "site.ngram_rows": len(rows) in (0, CONTEXT_COUNT)
        and (rows < len(arrays["site.ngram_costs"])).all(),
    }
    for name, is_valid in conditions.items():
        if not is_valid:
            raise ModelError(f"The model is corrupt: its {name} table is malformed.")


def validate_array(arrays: Arrays, name: str, field: Field) -> None:
    """Check one array's type, shape and range.

    Args:
        arrays: The model's arrays.
        name: The array to check.
        field: Its schema.

    Raises:
        ModelError: If the array is missing or violates `field`.
    """
    if name not in arrays or not _is_valid_array(arrays[name], field):
        raise ModelError(f"The model is corrupt: its {name} table is missing or malformed.")


def _is_valid_trie(table: NDArray[np.int64]) -> bool:
    """Linear probing needs an empty slot to terminate."""
    return 0 < len(table) <= MAX_SLOTS and bool(np.count_nonzero(table) <= MAX_LOAD * len(table))


def _is_valid_array(array: NDArray[Any], field: Field) -> bool:
    return bool(
        array.dtype == field.dtype
        and array.flags.aligned
        and array.ndim == len(field.shape)
        and all(
            expected in (-1, actual)
            for expected, actual in zip(field.shape, array.shape, strict=True)
        )
        and (field.max_value is None or (((array >= 0) & (array <= field.max_value)).all()))
    )


def create_empty_overlay() -> Arrays:
    """Create the "site." arrays of a model that has learned nothing from a site.

    Returns:
        Arrays that are empty, or else zero-filled.
    """
    arrays: Arrays = {
        name: np.zeros([max(size, 0) for size in field.shape], field.dtype)
        for name, field in OVERLAY_FIELDS.items()
        if name.startswith("site.")
    }
    return arrays | {"site.trie": Trie().table, "site.popular": encode_json([])}


def create_empty_model() -> Arrays:
    """Create a model with the schema's types and no data.

    Returns:
        Zero-filled arrays, an empty overlay and empty shared tables.
    """
    arrays = {
        name: np.zeros([*map(abs, field.shape)], field.dtype) for name, field in FIELDS.items()
    }
    return arrays | create_empty_overlay() | EMPTY_SHARED_TABLES
