"""Ranks the default lexicon's entries within groups, and selects the first of each group."""

from collections.abc import Iterable, Mapping

import numpy as np

from meter.building.default.compact.character_models import round_up
from meter.building.default.compact.trie_strings import TrieStrings
from meter.model import kinds
from meter.model.entries import LexiconEntries

SERIES_KINDS = kinds.SERIES, kinds.KEYBOARD_ROW, kinds.ALPHABET
# The kinds in each group of ASCII entries. The groups "series" and "other_scripts" have the rest.
_GROUP_KINDS = {
    "common": [kinds.COMMON],
    "words": [kinds.WORD],
    "names": [kinds.NAME],
    "numbers": [kinds.NUMBER],
    "reversed": [kinds.REVERSED],
    "edited": [kinds.EDITED],
    "famous": [kinds.FAMOUS],
}


class LexiconCandidates:
    """The default lexicon's entries, by ascending cost within each group.

    Args:
        strings: The lexicon's strings.
    """

    def __init__(self, strings: TrieStrings) -> None:
        self._strings = strings
        self._rows = {text: row for row, text in enumerate(strings.texts)}
        entries = LexiconEntries.from_payloads(strings.payloads)
        is_ascii = np.fromiter(map(str.isascii, strings.texts), bool)
        order = np.argsort(entries.cost, stable=True)
        masks = {name: is_ascii & np.isin(entries.kind, k) for name, k in _GROUP_KINDS.items()}
        masks["series"] = np.isin(entries.kind, SERIES_KINDS)
        masks["other_scripts"] = ~is_ascii & ~masks["series"]
        self._groups = {name: order[mask[order]] for name, mask in masks.items()}

    def select_entries(self, selection: Mapping[str, int], texts: Iterable[str]) -> dict[str, int]:
        """Select entries, and round their costs up.

        Args:
            selection: The number of entries in each group, and "entry_step".
            texts: Strings that another trie holds. Their entries add only a payload, so they stay.

        Returns:
            The payload of each selected string.
        """
        shared_rows = np.array([self._rows[text] for text in texts if text in self._rows], np.int64)
        group_rows = [rows[: selection[name]] for name, rows in self._groups.items()]
        selected = self._strings.select_rows(np.concatenate([shared_rows, *group_rows]))
        entries = LexiconEntries.from_payloads(selected.payloads)
        rounded = entries._replace(cost=round_up(entries.cost, selection["entry_step"]))
        return selected._replace(payloads=rounded.to_payloads()).to_dict()
