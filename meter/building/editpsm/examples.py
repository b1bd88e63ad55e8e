"""Builds the training examples: edit steps from popular passwords to similar ones."""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from meter.editpsm.keys import (
    MAX_KEYS,
    OPERATION_COUNT,
    STOP,
    Step,
    count_legal_operations,
    encode_keys,
    expand_edit_script,
    to_keys,
)
from meter.editpsm.profiles import Profile
from meter.edits.matching import PopularIndex
from pwdist.privacy import MIN_ACCOUNT_COUNT

type Examples = NDArray[np.void]

IDENTITY_EXAMPLE_RATIO = 0.15  # identity examples per other example

# One packed record per step: millions of Python objects would take gigabytes.
_RECORD = struct.Struct(f"={MAX_KEYS}s{MAX_KEYS}shhh")
EXAMPLE = np.dtype(
    [
        ("original", "u1", MAX_KEYS),
        ("current", "u1", MAX_KEYS),
        ("length", "i2"),
        ("legal", "i2"),
        ("operation", "i2"),
    ]
)


def build_examples(passwords: Iterable[str], index: PopularIndex, profile: Profile) -> Examples:
    """Pair passwords with their closest popular ones, and return an `EXAMPLE` per edit step.

    A step is dropped unless at least `MIN_ACCOUNT_COUNT` passwords use its operation.

    Args:
        passwords: Distinct passwords.
        index: The popular dictionary, as key sequences.
        profile: Supplies `matches` and `similarity`.
    """
    records = bytearray()
    password_counts = np.zeros(OPERATION_COUNT, np.int64)
    for keys in filter(None, map(to_keys, passwords)):
        operations = set()
        for match_index, _ in index.find_top_matches(keys, profile.matches, profile.similarity):
            original = index.popular[match_index]
            steps = expand_edit_script(original, keys) or []
            records += pack_steps(original, steps)
            operations |= {step.operation for step in steps}
        password_counts[list(operations)] += 1
    examples = np.frombuffer(records, EXAMPLE)
    return examples.compress(password_counts[examples["operation"]] >= MIN_ACCOUNT_COUNT)


def append_identity_examples(
    examples: Examples, popular: list[str], weights: NDArray[np.float64]
) -> Examples:
    """Return `examples` plus empty edit scripts, for each popular password by its weight.

    Without the weighting, the passwords with the most variants would get the lowest probability
    of `STOP`. The model file already contains the weights, so this discloses nothing.

    Args:
        examples: The output of `build_examples`.
        popular: The dictionary, as key sequences.
        weights: The dictionary's prior weights.
    """
    stop_records = b"".join(pack_steps(keys, [Step(keys, STOP)]) for keys in popular)
    repeats = np.rint(IDENTITY_EXAMPLE_RATIO * len(examples) * weights / weights.sum()).astype(
        np.int64
    )
    return np.concatenate([examples, np.frombuffer(stop_records, EXAMPLE).repeat(repeats)])


def pack_steps(original: str, steps: list[Step]) -> bytes:
    """Serialize the `steps` of a script from the keys `original` as `EXAMPLE` records."""
    original_codes = encode_keys(original, MAX_KEYS)
    return b"".join(
        _RECORD.pack(
            original_codes,
            encode_keys(current, MAX_KEYS),
            max(len(original), len(current)),
            count_legal_operations(len(current)),
            operation,
        )
        for current, operation in steps
    )


def split_into_batches(
    examples: Examples, batch_size: int, rng: np.random.Generator
) -> list[NDArray[np.intp]]:
    """Return shuffled batches of indices, bucketed by length to minimize padding.

    Args:
        examples: The examples to index.
        batch_size: The maximum number of indices in a batch.
        rng: The source of the shuffles.
    """
    order = rng.permutation(len(examples))
    order = order[np.argsort(examples["length"][order], kind="stable")]
    return [
        order[start : start + batch_size]
        for start in rng.permutation(range(0, len(order), batch_size))
    ]
