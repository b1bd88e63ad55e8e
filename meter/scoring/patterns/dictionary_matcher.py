"""Matches lexicon entries and site words: exact, with separators, in leet, or with one edit."""

from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import EDITED, LEET_OFFSET, NUMBER, SITE_WORD
from meter.model.trie import COST_MASK, KIND_MASK, KIND_SHIFT, PASSPHRASE_SHIFT
from meter.scoring.fuzzy_trie_search import (
    LEET_SPELLING,
    SKIPPED,
    SPACED,
    UNCHANGED,
    FuzzyTrieSearch,
)
from meter.scoring.lattice import Lattice
from meter.scoring.passphrase_search import PassphraseSearch
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.substitution_table import SubstitutionTable
from meter.scoring.upper_bound import UpperBound

_MIN_LEET_LENGTH = 3
_MIN_EDITED_LENGTH = 5
_MIN_SPACED_LENGTH = 6


class DictionaryMatcher(Matcher):
    """Matches the entries that `FuzzyTrieSearch` finds.

        cost = entry cost + edit cost

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.substitutions = SubstitutionTable(self.text)
        self.lexicon = FuzzyTrieSearch(model, self.substitutions, use_site_words=False)
        self.site_words = FuzzyTrieSearch(model, self.substitutions, use_site_words=True)
        self.has_site_words = bool(model["site_words"].any())
        self.deletion_cost = int(model["deletion"][0])
        self.passphrase_search = PassphraseSearch(self.text)

    def prepare_text(self) -> None:
        """Find the password's substitutions, and reset the passphrase search."""
        self.substitutions.find_substitutions()
        self.passphrase_search.reset_states()

    def add_edges(self, start: int) -> None:
        """Add the entries that begin at `start`.

        Args:
            start: Index of the first character.
        """
        self._add_matches(self.lexicon, start)
        if self.has_site_words:
            self._add_matches(self.site_words, start)
        self.passphrase_search.add_separator(start)

    def update_upper_bound(self, upper_bound: UpperBound) -> None:
        """Add the search over passphrases of listed words.

        Args:
            upper_bound: The bound to update.
        """
        upper_bound.add_search(0, self.passphrase_search.get_cost() + upper_bound.style_cost)

    def _add_matches(self, search: FuzzyTrieSearch, start: int) -> None:
        step = search.find_last_match(start)
        while step >= 0:
            entry = search.trie.get_payload(search.node[step])
            self._add_match(
                start, search.end[step], entry, search.edit_costs[step], search.edit_types[step]
            )
            step = search.previous_match[step]

    def _add_match(self, start: int, end: int, entry: int, edit_cost: int, edit_type: int) -> None:
        kind = entry >> KIND_SHIFT & KIND_MASK
        cost = (entry & COST_MASK) + edit_cost
        self.text.has_site_word |= kind == SITE_WORD
        # An EDITED entry is a deletion. Together with a skip, it counts as one substitution.
        if kind == EDITED and (edit_type != SKIPPED or start > 0):
            cost += self.deletion_cost
        if edit_type == UNCHANGED:
            self.lattice.add_edge(end, kind, cost)
            if entry >> PASSPHRASE_SHIFT:
                self.passphrase_search.add_word(start, end, (entry >> PASSPHRASE_SHIFT) * BIT // 2)
        elif edit_type == SPACED:
            if end - start >= _MIN_SPACED_LENGTH:
                self.lattice.add_edge(end, kind, cost)
        elif edit_type == LEET_SPELLING:
            if end - start >= _MIN_LEET_LENGTH:
                self.lattice.add_edge(end, kind + LEET_OFFSET, cost)
        elif end - start >= _MIN_EDITED_LENGTH and kind != NUMBER:
            self.lattice.add_edge(end, kind if kind == SITE_WORD else EDITED, cost)
