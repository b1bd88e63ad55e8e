"""Beam search over word sequences. The phrase matchers supply each word's cost."""

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import FOREIGN, LETTER, SYMBOL
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import FAMOUS, SERIES, WORD, WORDS, Kind
from meter.model.shared import GENERATOR_WORD, MIN_SENTENCE_WORDS, SENTENCE_START
from meter.model.trie import LEXICON
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.trie_reader import TrieReader

PHRASE = 29
PHRASE_KIND = Kind(PHRASE, "phrase", WORDS)

_WORD_ROW_COST = 4 * BIT  # a row of words that is no sentence counts as 1 piece in 16
_SEPARATOR_CHANGE_COST = 4 * BIT  # one of 8 separators, at one of 2 likely boundaries
# Short words can spell almost any text. Joined words that cost more than this are such an accident.
_MAX_COST_PER_LETTER = 3 * BIT
# A generator's word, drawn from 2,048 or more, costs at least 11 bits in any context. A published
# phrase seldom has more than two such words, so each further one is 16 times less likely in it.
MIN_SURPRISE_COST, _USUAL_SURPRISE_COUNT, _FURTHER_SURPRISE_COST = 11 * BIT, 2, 4 * BIT
# Of a character. A phrase starts inside a run of letters only after a piece that is this likely.
_MAX_PREFIX_COST = 4 * BIT
_MAX_SEPARATOR_LENGTH = 3
_MAX_SEARCH_LENGTH = 128  # characters; a longer weak password is a repeat
_BEAM_THRESHOLD = 16 * BIT  # relative to starting a new phrase at the same position
_APOSTROPHE = ord("'")
_NO_SEPARATOR_YET = -1
_LETTER_CLASSES = LETTER, FOREIGN


class PhraseBeamSearch:
    """Kernel class that keeps the lowest-cost partial phrases (hypotheses) at each position.

        words cost = sum of word costs
        cost = sentence_costs[words cost] + separator costs, for what may be a sentence
        cost = 4 bits + words cost + separator costs, for any other row of words
        row of hypothesis n = position * width + n

    `sentence_costs` is the sentence attacker's curve. That attacker tries published phrases, in
    the order of the word model, and not every row of words. The curve is kept as a cost, so that
    the lattice can put digits and symbols around a sentence as around any other piece.

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
        words: A trie whose payloads are word IDs.
        width: Maximum number of hypotheses per position.
    """

    def __init__(
        self, model: Arrays, lattice: Lattice, words: NDArray[np.int64], width: int
    ) -> None:
        self.text = lattice.text
        self.lattice = lattice
        self.words = TrieReader(words)
        self.word_ids = allocate_buffer(_MAX_SEARCH_LENGTH)
        self.word_ends = allocate_buffer(_MAX_SEARCH_LENGTH)
        self.ends_generator_word = allocate_buffer(_MAX_SEARCH_LENGTH + 1)  # by position
        self.search_end = 0
        self.may_start_phrase = False
        self.sentence_costs = as_buffer(model["sentence_costs"])
        self.max_words_cost = len(self.sentence_costs) - 1

        self.width = width
        row_count = (_MAX_SEARCH_LENGTH + 1) * width + 1
        self.counts = allocate_buffer(_MAX_SEARCH_LENGTH + 1)
        self.cost = allocate_buffer(row_count)  # of the whole path, from index 0
        self.fixed_cost = allocate_buffer(row_count)  # of the path before it, and its separators
        self.words_cost = allocate_buffer(row_count)
        self.generator_word_count = allocate_buffer(row_count)
        self.surprise_count = allocate_buffer(row_count)
        self.word_count = allocate_buffer(row_count)
        self.word = allocate_buffer(row_count)
        self.previous_word = allocate_buffer(row_count)
        # The character between words, or 0 if they are adjacent.
        self.separator = allocate_buffer(row_count)
        self.origin = allocate_buffer(row_count)  # the lattice's state before its first word
        self.initial_row = row_count - 1  # the empty hypothesis, which starts a new phrase
        self.word[self.initial_row] = SENTENCE_START
        self.separator[self.initial_row] = _NO_SEPARATOR_YET

    def prepare_text(self, is_enabled: bool) -> None:
        """Clear the hypotheses.

        Args:
            is_enabled: Whether to search the current password at all.
        """
        is_enabled &= self.max_words_cost > 0
        self.search_end = min(self.text.length, _MAX_SEARCH_LENGTH) if is_enabled else 0
        for position in range(self.search_end):
            self.counts[position] = 0

    def find_words(self, start: int) -> int:
        """Reset the initial hypothesis, and fill `word_ids` and `word_ends` with the matches.

        Args:
            start: The lattice's current position.

        Returns:
            The number of words that begin at `start`.
        """
        if start >= self.search_end or self.text.classes[start] not in _LETTER_CLASSES:
            return 0
        prefix_cost, self.origin[self.initial_row] = self.lattice.get_best_predecessor(PHRASE)
        self.cost[self.initial_row] = self.fixed_cost[self.initial_row] = prefix_cost
        self.may_start_phrase = (
            not self.text.is_inside_word(start) or prefix_cost <= _MAX_PREFIX_COST * start
        )
        if not self.may_start_phrase and self.counts[start] == 0:
            return 0
        node, word_count = LEXICON, 0
        for index in range(start, self.search_end):
            if self.text.folded[index] != _APOSTROPHE:
                node = self.words.find_child(node, self.text.folded[index])
                if node == 0:
                    break
                payload = self.words.get_payload(node)
                self.word_ids[word_count] = payload % GENERATOR_WORD
                self.ends_generator_word[index + 1] = payload // GENERATOR_WORD
                self.word_ends[word_count] = index + 1
                word_count += self.word_ids[word_count] > 0
        return word_count

    def get_rows(self, position: int) -> range:
        """Get the hypotheses whose next word begins at a position.

        Args:
            position: Character index.

        Returns:
            Their rows.
        """
        return range(position * self.width, position * self.width + self.counts[position])

    def is_within_beam(self, row: int) -> bool:
        """Apply the pruning threshold.

        Args:
            row: Row of the hypothesis.

        Returns:
            Whether the hypothesis is within the threshold of starting a new phrase here.
        """
        return self.cost[row] < self.cost[self.initial_row] + _BEAM_THRESHOLD

    def add_word(self, row: int, word: int, end: int, word_cost: int) -> None:
        """Extend a hypothesis by one word: add the phrase to the lattice, and keep it in the beam.

        Args:
            row: Row of the hypothesis.
            word: The word's ID.
            end: Index after the word's last character.
            word_cost: The word's cost in this context.
        """
        words_cost, word_count = self.words_cost[row] + word_cost, self.word_count[row] + 1
        surprise_count = self.surprise_count[row]
        if word_cost >= MIN_SURPRISE_COST:
            surprise_count += 1
            words_cost += _FURTHER_SURPRISE_COST * (surprise_count > _USUAL_SURPRISE_COUNT)
        generator_word_count = self.generator_word_count[row] + self.ends_generator_word[end]
        origin, fixed_cost = self.origin[row], self.fixed_cost[row]
        sentence_cost = self._get_sentence_cost(words_cost)
        if self._is_sentence(row, end, words_cost, generator_word_count):
            # Words that do not predict each other are no phrase that anyone knows.
            kind = self._choose_kind(row, end) if surprise_count < word_count else WORD
            self.lattice.relax_edge(origin, end, kind, fixed_cost + sentence_cost)
        elif word_count > 1:
            self.lattice.relax_edge(origin, end, WORD, fixed_cost + _WORD_ROW_COST + words_cost)
        next_row = self._continue_hypothesis(row, end, sentence_cost)
        if next_row >= 0:
            self.words_cost[next_row], self.word_count[next_row] = words_cost, word_count
            self.surprise_count[next_row] = surprise_count
            self.generator_word_count[next_row] = generator_word_count
            self.word[next_row], self.previous_word[next_row] = word, self.word[row]

    def _get_sentence_cost(self, words_cost: int) -> int:
        index = min(words_cost, self.max_words_cost)
        return self.sentence_costs[index] + words_cost - index

    def _is_sentence(self, row: int, end: int, words_cost: int, generator_word_count: int) -> bool:
        """Return whether a hypothesis and one more word may be a published phrase."""
        word_count = self.word_count[row] + 1
        text, is_separated = self.text, self.separator[row] > 0
        if word_count < MIN_SENTENCE_WORDS:
            return is_separated
        if text.has_other_script and not is_separated:  # the tests below suit Latin letters only
            return True
        if generator_word_count == word_count:  # generators' lists lack "the" and "of"
            return False
        length = end - self.lattice.get_state_position(self.origin[row])
        return is_separated or words_cost <= _MAX_COST_PER_LETTER * length

    def _continue_hypothesis(self, row: int, end: int, sentence_cost: int) -> int:
        """Pass the separator after a word. Return the hypothesis's row at the next word, or -1."""
        text, next_start = self.text, end
        while text.classes[next_start] == SYMBOL and next_start < end + _MAX_SEPARATOR_LENGTH:
            next_start += 1
        if next_start >= self.search_end or text.classes[next_start] not in _LETTER_CLASSES:
            return -1
        separator = text.folded[next_start - 1] if next_start > end else 0
        if separator == _APOSTROPHE:  # l'amour: an apostrophe is no separator
            separator = self.separator[row]
        fixed_cost = self.fixed_cost[row]
        if self.separator[row] not in (separator, _NO_SEPARATOR_YET):
            fixed_cost += _SEPARATOR_CHANGE_COST
        next_row = self._allocate_row(next_start, fixed_cost + sentence_cost)
        if next_row >= 0:
            self.cost[next_row], self.fixed_cost[next_row] = fixed_cost + sentence_cost, fixed_cost
            self.separator[next_row], self.origin[next_row] = separator, self.origin[row]
        return next_row

    def _choose_kind(self, row: int, end: int) -> int:
        """Keep the kind of a title or a series that the dictionary found in the same span."""
        kind = self.lattice.find_edge_kind(self.origin[row], end, PHRASE)
        return kind if kind in (FAMOUS, SERIES) else PHRASE

    def _allocate_row(self, position: int, cost: int) -> int:
        """Return a free row, else the highest-cost row, or -1 if no row costs more than `cost`."""
        worst_row, count = position * self.width, self.counts[position]
        if count < self.width:
            self.counts[position] = count + 1
            return worst_row + count
        for row in self.get_rows(position):
            if self.cost[row] > self.cost[worst_row]:
                worst_row = row
        return worst_row if cost < self.cost[worst_row] else -1
