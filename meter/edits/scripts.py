"""Shortest edit scripts of insertions and deletions."""

from typing import NamedTuple

DELETE = ""


class Edit(NamedTuple):
    """One insertion or deletion.

    Attributes:
        position: The offset in the text as the preceding edits left it.
        symbol: The character to insert, or `DELETE`.
    """

    position: int
    symbol: str

    def apply(self, text: str) -> str:
        """Return `text` with this edit applied."""
        suffix_start = self.position + (self.symbol == DELETE)
        return text[: self.position] + self.symbol + text[suffix_start:]


def shortest_script(source: str, target: str) -> list[Edit]:
    """Compute a minimal edit script.

    If `source` is a substring of `target`, it is kept contiguous. A substitution is a deletion
    followed by an insertion.

    Args:
        source: The text before the edits.
        target: The text after them.

    Returns:
        The edits, in order of position.
    """
    start = target.find(source)
    if start >= 0:
        inserted_positions = (*range(start), *range(start + len(source), len(target)))
        return [Edit(position, target[position]) for position in inserted_positions]
    lcs_rows = _compute_lcs_bit_vectors(source, target)
    script = []
    remaining, position = len(source), 0
    while remaining or position < len(target):
        if remaining and source[-remaining] == target[position : position + 1]:
            remaining -= 1
            position += 1
        elif remaining and lcs_rows[position] >> (remaining - 1) & 1:
            script.append(Edit(position, DELETE))
            remaining -= 1
        else:
            script.append(Edit(position, target[position]))
            position += 1
    return script


def _compute_lcs_bit_vectors(source: str, target: str) -> list[int]:
    """Return the longest-common-subsequence table as one bit vector per row (Hyyrö's algorithm).

    Bit n - 1 of row j is set if removing the first character of source[-n:] does not shorten its
    LCS with target[j:].
    """
    symbol_masks: dict[str, int] = {}
    for bit, symbol in enumerate(reversed(source)):
        symbol_masks[symbol] = symbol_masks.get(symbol, 0) | 1 << bit
    row = full_mask = (1 << len(source)) - 1
    rows = [row]
    for symbol in reversed(target):
        matched = row & symbol_masks.get(symbol, 0)
        row = ((row + matched) | (row - matched)) & full_mask
        rows.append(row)
    return rows[::-1]
