"""Approximate search for a trie's entries in the password."""

from meter.limits import MAX_PASSWORD_LENGTH
from meter.model.characters import SYMBOL
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.trie import LEXICON, MAX_ENTRY_LENGTH, SITE_WORDS
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.substitution_table import (
    FIRST_SUBSTITUTION_COST,
    FURTHER_SUBSTITUTION_COST,
    MAX_SUBSTITUTIONS,
    SubstitutionTable,
)
from meter.scoring.trie_reader import TrieReader

UNCHANGED, LEET_SPELLING, SKIPPED, SPACED = range(4)

_SITE_WORD_EDIT_COST = 4 * BIT  # one of about 8 positions, inserted or replaced
_REPETITION_COST = 5 * BIT  # one of about 8 letters, stretched to one of 4 lengths
SEPARATOR_COST = 3 * BIT  # one of about 8 separators, paid once for the whole entry
_SINGLE_LETTER_COST = 2 * BIT  # one of 4 word lengths; the deobfuscator is cheaper for s.p.e.l.t
SEPARATORS = tuple(b" -_.,':")
_MAX_REPETITION_LENGTH = 16
_BATCH_SIZE = 16
_MAX_EDITED_STEPS = 2048  # bounds the queue, so that time is linear


class FuzzyTrieSearch:
    """Kernel class for a breadth-first trie search that allows leet, separators and one skip.

        edit cost of a match = sum of the costs of its substitutions, separators and skip

    It searches a batch of start positions at once, so each step's slot is prefetched while the step
    is queued.

    Args:
        model: The model's arrays.
        substitutions: The password's leet substitutions.
        use_site_words: Whether to search the site words instead of the lexicon.
    """

    def __init__(
        self, model: Arrays, substitutions: SubstitutionTable, *, use_site_words: bool
    ) -> None:
        self.text = substitutions.text
        self.substitutions = substitutions
        self.trie = TrieReader(model["site_words" if use_site_words else "trie"])
        self.root = SITE_WORDS if use_site_words else LEXICON
        self.insertion_costs = as_buffer(model["insertion"])

        self.max_length = MAX_PASSWORD_LENGTH if use_site_words else MAX_ENTRY_LENGTH
        max_steps = _MAX_EDITED_STEPS + _BATCH_SIZE * self.max_length
        self.step_count = 0
        self.start = allocate_buffer(max_steps)
        self.node = allocate_buffer(max_steps)  # the parent node while queued, then the child node
        self.symbol = allocate_buffer(max_steps)
        self.end = allocate_buffer(max_steps)
        self.edit_costs = allocate_buffer(max_steps)  # accumulated along the path
        self.edit_types = allocate_buffer(max_steps)
        # For each start, a linked list of the steps that matched an entry, terminated by -1.
        self.last_match = allocate_buffer(_BATCH_SIZE)
        self.previous_match = allocate_buffer(max_steps)

    def find_last_match(self, start: int) -> int:
        """Find the entries that begin at a position.

        Args:
            start: Character index. Calls must use 0, 1, 2 and so on, in order.

        Returns:
            The last matching step, or -1. `previous_match` links to the others.
        """
        if start % _BATCH_SIZE == 0:
            self._search_batch(start, min(start + _BATCH_SIZE, self.text.length))
        return self.last_match[start % _BATCH_SIZE]

    def _search_batch(self, first: int, stop: int) -> None:
        self.step_count = step = 0
        for start in range(first, stop):
            self.last_match[start - first] = -1
            self._expand_node(start, self.root, start, 0, UNCHANGED)
        while step < self.step_count:
            node = self.node[step] = self.trie.find_child(self.node[step], self.symbol[step])
            start, end = self.start[step], self.end[step]
            if node and self.trie.get_payload(node):
                self.previous_match[step] = self.last_match[start - first]
                self.last_match[start - first] = step
            if node and end < min(self.text.length, start + self.max_length):
                self._expand_node(start, node, end, self.edit_costs[step], self.edit_types[step])
            step += 1

    def _expand_node(
        self, start: int, node: int, index: int, edit_cost: int, edit_type: int
    ) -> None:
        text = self.text
        self._enqueue_step(start, node, text.folded[index], index + 1, edit_cost, edit_type)
        if edit_type == SKIPPED:
            return
        if self.substitutions.counts[index]:
            self._enqueue_leet_steps(start, node, index, edit_cost, edit_type)
        if index > start and text.classes[index] == SYMBOL and text.folded[index] in SEPARATORS:
            next_index = index + 1 + (text.folded[index + 1] == SEPARATORS[0])
            if text.classes[next_index] not in (SYMBOL, -1):
                follows_single_letter = index > 1 and text.folded[index - 2] == text.folded[index]
                cost = (
                    edit_cost
                    + SEPARATOR_COST * (edit_type != SPACED)
                    + _SINGLE_LETTER_COST * follows_single_letter
                )
                self._enqueue_step(
                    start, node, text.folded[next_index], next_index + 1, cost, SPACED
                )
        if edit_type == UNCHANGED and index > start and text.letter_count:
            self._enqueue_skip_step(start, node, index)

    def _enqueue_step(
        self, start: int, node: int, symbol: int, end: int, edit_cost: int, edit_type: int
    ) -> None:
        step = self.step_count
        if edit_type == UNCHANGED or step < _MAX_EDITED_STEPS:
            self.trie.prefetch_child(node, symbol)
            self.start[step], self.node[step], self.symbol[step] = start, node, symbol
            self.end[step], self.edit_costs[step], self.edit_types[step] = end, edit_cost, edit_type
            self.step_count = step + 1

    def _enqueue_leet_steps(
        self, start: int, node: int, index: int, edit_cost: int, edit_type: int
    ) -> None:
        substitutions = self.substitutions
        if index > start or substitutions.is_valid_word_start(index):
            edit_cost += (
                FURTHER_SUBSTITUTION_COST if edit_type == LEET_SPELLING else FIRST_SUBSTITUTION_COST
            )
            for row in range(
                index * MAX_SUBSTITUTIONS, index * MAX_SUBSTITUTIONS + substitutions.counts[index]
            ):
                cost = edit_cost + BIT * substitutions.is_second_choice[row]
                self._enqueue_step(
                    start,
                    node,
                    substitutions.letter[row],
                    substitutions.end[row],
                    cost,
                    LEET_SPELLING,
                )

    def _enqueue_skip_step(self, start: int, node: int, index: int) -> None:
        """Skip a repetition, or an insertion in a site word or in an entry that starts at 0."""
        folded, character, next_index = self.text.folded, self.text.folded[index], index + 1
        if character == folded[index - 1]:
            while folded[next_index] == character and next_index < index + _MAX_REPETITION_LENGTH:
                next_index += 1
            cost = _REPETITION_COST
        elif self.root == SITE_WORDS:
            cost = _SITE_WORD_EDIT_COST
        elif start == 0:
            cost = self.insertion_costs[min(character, 127)]
        else:
            return
        if folded[next_index] >= 0:
            self._enqueue_step(start, node, folded[next_index], next_index + 1, cost, SKIPPED)
