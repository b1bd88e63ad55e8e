"""Mixes weighted sources of pieces into the trie's lexicon."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.building.popular import MAX_EDITED_PASSWORDS
from meter.model import kinds
from meter.model.characters import PackedStrings
from meter.model.costs import compute_cost
from meter.model.entries import LexiconEntries, generate_deletions
from meter.model.trie import LEXICON, Trie


class Source(NamedTuple):
    """A probability distribution over folded strings of one kind.

    Attributes:
        kind: Kind number of the strings.
        probabilities: Probability of each string within this source.
        preserves_kinds: Whether existing entries keep their kind, so that a word that is also a
            film title is still reported as a word.
    """

    kind: int
    probabilities: dict[str, float]
    preserves_kinds: bool = False


def normalize_weights(weights: Mapping[str, float]) -> dict[str, float]:
    """Scale weights to sum to 1.

    Args:
        weights: Weight of each string.

    Returns:
        Probability of each string.
    """
    total = sum(weights.values())
    return {text: weight / total for text, weight in weights.items()}


def sort_by_weight(weights: Mapping[str, float]) -> list[str]:
    """Rank strings by weight.

    Args:
        weights: Weight of each string.

    Returns:
        The non-empty strings, by descending weight.
    """
    return sorted(filter(None, weights), key=lambda text: -weights[text])


def add_source(trie: Trie, source: Source, weight: float) -> None:
    """Add a source's weighted probabilities. An entry has its most probable source's kind.

    Args:
        trie: The trie to modify.
        source: The source to add.
        weight: Its mixture weight.
    """
    slots, existing = _insert_entries(trie, list(source.probabilities))
    added = weight * np.fromiter(source.probabilities.values(), float)
    existing_probabilities = existing.compute_probabilities()
    kind = np.where(
        existing_probabilities == 0 if source.preserves_kinds else added > existing_probabilities,
        source.kind,
        existing.kind,
    )
    trie.set_payloads(
        slots,
        LexiconEntries(
            compute_cost(existing_probabilities + added), kind, existing.passphrase_cost
        ).to_payloads(),
    )


def set_kind(trie: Trie, texts: Sequence[str], kind: int) -> None:
    """Overwrite the kind of lexicon entries.

    Args:
        trie: The trie to modify.
        texts: Folded strings.
        kind: The new kind number.
    """
    slots, existing = _insert_entries(trie, texts)
    trie.set_payloads(slots, existing._replace(kind=np.full(len(slots), kind)).to_payloads())


def add_deletions(trie: Trie, popular: Mapping[str, float]) -> None:
    """Add single-character deletions of popular passwords, unless they are entries already.

    Args:
        trie: The trie to modify.
        popular: Probability of each popular password.
    """
    variants: dict[str, float] = {}
    for password, probability in normalize_weights(
        {p: popular[p] for p in sort_by_weight(popular)[:MAX_EDITED_PASSWORDS]}
    ).items():
        for variant in () if password.isdigit() else generate_deletions(password):
            variants[variant] = variants.get(variant, 0) + probability
    slots, existing = _insert_entries(trie, list(variants))
    cost = compute_cost(list(variants.values()))
    is_better = (existing.kind == 0) | (existing.kind == kinds.EDITED) & (cost < existing.cost)
    deletions = LexiconEntries(cost, np.full(len(slots), kinds.EDITED), existing.passphrase_cost)
    trie.set_payloads(slots[is_better], deletions.to_payloads()[is_better])


def add_passphrase_ranks(trie: Trie, ranks: Mapping[str, int]) -> None:
    """Store the ranks that `PassphraseSearch` uses.

    Args:
        trie: The trie to modify.
        ranks: Size of the smallest word list that contains each word.
    """
    slots, existing = _insert_entries(trie, list(ranks))
    half_bits = np.floor(2 * np.log2(list(ranks.values()))).astype(np.int64)
    kind = np.where(existing.kind, existing.kind, kinds.WORD)
    trie.set_payloads(
        slots, LexiconEntries(existing.cost, kind, np.minimum(half_bits, 31)).to_payloads()
    )


def _insert_entries(trie: Trie, texts: Sequence[str]) -> tuple[NDArray[np.int64], LexiconEntries]:
    slots = trie.insert_strings(LEXICON, PackedStrings.from_strings(texts))
    return slots, LexiconEntries.from_payloads(trie.get_payloads(slots))
