"""Encodes passwords as key sequences, and edits as the network's 1,561 operations."""

import re
from typing import NamedTuple

from meter.edits.scripts import DELETE, shortest_script

MAX_KEYS = 30
PLACEHOLDER, SHIFT, CAPS = "\0", "\1", "\2"
_UNSHIFTED = "abcdefghijklmnopqrstuvwxyz0123456789`-=[]\\;',./"
_SHIFTED = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ)!@#$%^&*(~_+{}|:"<>?'
_KEYS = f"{PLACEHOLDER}{SHIFT}{CAPS} {_UNSHIFTED}"
SYMBOL_COUNT = len(_KEYS)

# Operation 0 stops. Then each position has a block: insert each symbol there, or delete there.
STOP = 0
OPERATIONS_PER_POSITION = SYMBOL_COUNT + 1
OPERATION_COUNT = 1 + MAX_KEYS * OPERATIONS_PER_POSITION

_SHIFT_TABLE = str.maketrans(
    {shifted: SHIFT + key for key, shifted in zip(_UNSHIFTED, _SHIFTED, strict=True)}
)
_KEY_CODES = bytes.maketrans(_KEYS.encode(), bytes(range(SYMBOL_COUNT)))
_UPPERCASE_RUN = re.compile("[A-Z]{3,}")


class Step(NamedTuple):
    """One step of an edit script.

    Attributes:
        current: The key sequence before the step.
        operation: The index of the operation that the step applies.
    """

    current: str
    operation: int


def to_keys(password: str) -> str | None:
    """Convert a password to the key presses that type it on a US keyboard.

    Args:
        password: Any string.

    Returns:
        The key sequence, or None unless `password` is printable ASCII and fits `MAX_KEYS`.
    """
    if len(password) > MAX_KEYS or not (password.isascii() and password.isprintable()):
        return None
    keys = _UPPERCASE_RUN.sub(lambda run: CAPS + run[0].lower() + CAPS, password)
    keys = keys.removesuffix(CAPS).translate(_SHIFT_TABLE)
    return keys if len(keys) <= MAX_KEYS else None


def encode_keys(keys: str, width: int) -> bytes:
    """Return the symbol codes of `keys`, padded to `width` with `PLACEHOLDER`."""
    return keys.ljust(width, PLACEHOLDER).encode().translate(_KEY_CODES)


def count_legal_operations(length: int) -> int:
    """Return n such that the operations in [0, n) are legal on `length` keys."""
    return min(1 + length * OPERATIONS_PER_POSITION + SYMBOL_COUNT, OPERATION_COUNT)


def get_operation_position(operation: int) -> int:
    """Return the key position that `operation` edits, or -1 for `STOP`."""
    return (operation - 1) // OPERATIONS_PER_POSITION


def expand_edit_script(original: str, target: str) -> list[Step] | None:
    """Expand the shortest edit script into steps.

    Args:
        original: The source key sequence.
        target: The target key sequence.

    Returns:
        The steps, ending in `STOP`, or None if an intermediate sequence exceeds `MAX_KEYS`.
    """
    steps = []
    current = original
    for edit in shortest_script(original, target):
        column = SYMBOL_COUNT if edit.symbol == DELETE else _KEY_CODES[ord(edit.symbol)]
        steps.append(Step(current, 1 + edit.position * OPERATIONS_PER_POSITION + column))
        current = edit.apply(current)
        if len(current) > MAX_KEYS:
            return None
    return [*steps, Step(current, STOP)]
