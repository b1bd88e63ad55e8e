"""Collects the kinds that the lexicon, the deobfuscator and the matchers declare."""

from collections.abc import Iterable

from meter.model.kinds import KIND_COUNT, LEXICON_KINDS, WORDS, Kind
from meter.scoring.deobfuscator import Deobfuscator
from meter.scoring.patterns import MATCHERS
from meter.scoring.patterns.matcher import Matcher


def collect_kinds(matchers: Iterable[type[Matcher]]) -> list[Kind]:
    """Build the table of kinds for a set of matchers.

    Args:
        matchers: The matcher classes whose `kinds` to include.

    Returns:
        `KIND_COUNT` kinds, indexed by number. An undeclared number is a "word".

    Raises:
        ValueError: If a number is out of range, or two different kinds have the same number.
    """
    matcher_kinds = (kind for matcher in matchers for kind in matcher.kinds)
    declared: dict[int, Kind] = {}
    for kind in *LEXICON_KINDS, *Deobfuscator.kinds, *matcher_kinds:
        if not 0 < kind.number < KIND_COUNT:
            raise ValueError(f"kind number must be in [1, {KIND_COUNT - 1}], got {kind}")
        if declared.setdefault(kind.number, kind) != kind:
            raise ValueError(f"{kind} has the same number as {declared[kind.number]}")
    return [declared.get(number, Kind(number, "word", WORDS)) for number in range(KIND_COUNT)]


KINDS = collect_kinds(MATCHERS)
