"""Replaces look-alike characters by their letters throughout a password: Str0ngP@ssw0rd."""

from meter.model.characters import (
    LETTER,
    NGRAM_ALPHABET_SIZE,
    NGRAM_BOUNDARY,
)
from meter.model.costs import BIT, NGRAM_COST_STEP
from meter.model.file import Arrays
from meter.model.schema import CONTEXT_COUNT
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.password_buffer import MAX_POSITIONS
from meter.scoring.substitution_table import (
    FIRST_SUBSTITUTION_COST,
    FURTHER_SUBSTITUTION_COST,
    MAX_SUBSTITUTIONS,
    SubstitutionTable,
)

LIKELIEST, COMPLETE = range(2)
"""The decoding modes."""

_BEAM_WIDTH = 4
_SUFFIX_COST = 2 * BIT  # a look-alike after the last letter is taken for a letter 1 time in 4
_LETTER_A, _LETTER_COUNT = ord("a"), 26
_LITERAL = -1  # in place of a row of the substitution table


class SubstitutionDecoder:
    """Kernel class that finds the plain text behind look-alikes, by beam search.

        plain text = argmax over readings of P(reading) under the character 4-gram model
        cost = 2.5 bits + sum over substituted letters of (0.5 + log2 C(occurrences, substituted))

    In `LIKELIEST` mode each look-alike may stay as typed, since a digit may be a digit. In
    `COMPLETE` mode each one before the last letter takes its first reading and the suffix stays as
    typed. That makes the bound on the cost hold for text that the 4-grams predict badly.

    Args:
        model: The model's arrays.
        substitutions: The table of look-alikes in the password.
    """

    def __init__(self, model: Arrays, substitutions: SubstitutionTable) -> None:
        self.text = substitutions.text
        self.substitutions = substitutions
        self.ngram_costs = as_buffer(model["grams"])
        self.mode = self.last_letter = self.word_end = 0
        # Row of hypothesis n at a position = position * _BEAM_WIDTH + n.
        self.costs = allocate_buffer(MAX_POSITIONS * _BEAM_WIDTH)
        self.contexts = allocate_buffer(MAX_POSITIONS * _BEAM_WIDTH)
        self.backpointers = allocate_buffer(MAX_POSITIONS * _BEAM_WIDTH)
        self.choices = allocate_buffer(MAX_POSITIONS * _BEAM_WIDTH)
        self.path = allocate_buffer(MAX_POSITIONS)  # rows, from the last position to the first
        self.occurrence_counts = allocate_buffer(_LETTER_COUNT)
        self.substitution_counts = allocate_buffer(_LETTER_COUNT)
        self.needs_complete_mode = False

    def has_candidates(self) -> bool:
        """Check the password as typed for look-alikes that a second reading could explain.

        Returns:
            Whether one precedes a letter.
        """
        text = self.text
        for index in range(text.length):
            precedes_letter = text.classes[index] != LETTER == text.classes[index + 1]
            if precedes_letter and self.substitutions.is_look_alike(index):
                return True
        return False

    def decode_text(self, mode: int, word_end: int) -> int:
        """Rewrite the buffer's text, whose features must be current.

        Args:
            mode: `LIKELIEST` or `COMPLETE`.
            word_end: The end of the last word that the dictionary found in look-alikes, or 0. Up
                to there, `LIKELIEST` mode takes the look-alikes after the last letter as letters.

        Returns:
            The cost of the substitutions, or 0 if the text is unchanged.
        """
        text = self.text
        self.substitutions.find_substitutions()
        last_letter = text.length - 1
        while last_letter > 0 and text.classes[last_letter] != LETTER:
            last_letter -= 1
        self.mode, self.last_letter, self.word_end = mode, last_letter, word_end
        for row in range((text.length + 1) * _BEAM_WIDTH):
            self.costs[row] = INFINITE_COST
        self.costs[0], self.contexts[0] = 0, CONTEXT_COUNT - 1
        for row in range(text.length * _BEAM_WIDTH):
            if self.costs[row] < INFINITE_COST:
                self._extend_hypothesis(row)
        self._apply_path(self._find_best_row())
        return self._compute_substitution_cost()

    def _get_complete_choice(self, index: int) -> int:
        """Return the substitution that `COMPLETE` mode makes at an index, or `_LITERAL`."""
        is_replaced = index < self.last_letter and self.substitutions.is_look_alike(index)
        return index * MAX_SUBSTITUTIONS if is_replaced else _LITERAL

    def _extend_hypothesis(self, row: int) -> None:
        index = row // _BEAM_WIDTH
        if self.mode == COMPLETE:
            self._add_choice(row, self._get_complete_choice(index))
            return
        if not (self.last_letter < index < self.word_end and self.substitutions.counts[index]):
            self._add_choice(row, _LITERAL)
        if self.text.classes[index] != LETTER:  # the dictionary search covers "ph" for "f"
            first_choice = index * MAX_SUBSTITUTIONS
            for choice in range(first_choice, first_choice + self.substitutions.counts[index]):
                self._add_choice(row, choice)

    def _add_choice(self, row: int, choice: int) -> None:
        text, table, index = self.text, self.substitutions, row // _BEAM_WIDTH
        if choice == _LITERAL:
            end, code, cost = index + 1, text.ngram_codes[index], text.character_costs[index]
        else:
            end, code = table.end[choice], table.letter[choice] - _LETTER_A
            cost = FURTHER_SUBSTITUTION_COST + BIT * table.is_second_choice[choice]
            cost += _SUFFIX_COST * (index > self.last_letter)
        self._add_hypothesis(row, end, code, cost, choice)

    def _add_hypothesis(self, row: int, end: int, code: int, extra_cost: int, choice: int) -> None:
        """Replace the hypothesis at `end` that has the same context, or else the worst one."""
        ngram = self.contexts[row] * NGRAM_ALPHABET_SIZE + code
        cost = self.costs[row] + extra_cost + NGRAM_COST_STEP * self.ngram_costs[ngram]
        target = end * _BEAM_WIDTH
        for other in range(end * _BEAM_WIDTH, (end + 1) * _BEAM_WIDTH):
            if self.costs[other] < INFINITE_COST and self.contexts[other] == ngram % CONTEXT_COUNT:
                target = other
                break
            if self.costs[other] > self.costs[target]:
                target = other
        if cost < self.costs[target]:
            self.costs[target], self.contexts[target] = cost, ngram % CONTEXT_COUNT
            self.backpointers[target], self.choices[target] = row, choice

    def _find_best_row(self) -> int:
        best_row, best_cost = 0, INFINITE_COST
        for row in range(self.text.length * _BEAM_WIDTH, (self.text.length + 1) * _BEAM_WIDTH):
            if self.costs[row] < INFINITE_COST:
                ngram = self.contexts[row] * NGRAM_ALPHABET_SIZE + NGRAM_BOUNDARY
                cost = self.costs[row] + NGRAM_COST_STEP * self.ngram_costs[ngram]
                if cost < best_cost:
                    best_row, best_cost = row, cost
        return best_row

    def _apply_path(self, last_row: int) -> None:
        """Write the path's characters into the buffer, and count its letters."""
        text, length, row = self.text, 0, last_row
        while row >= _BEAM_WIDTH:
            self.path[length] = row
            length, row = length + 1, self.backpointers[row]
        for letter in range(_LETTER_COUNT):
            self.occurrence_counts[letter] = self.substitution_counts[letter] = 0
        self.needs_complete_mode = False
        for target in range(length):
            row = self.path[length - 1 - target]
            source, choice = self.backpointers[row] // _BEAM_WIDTH, self.choices[row]
            self.needs_complete_mode |= choice != self._get_complete_choice(source)
            text.move_character(source, target)
            if choice != _LITERAL:
                text.raw[target] = self.substitutions.letter[choice]
                self.substitution_counts[text.raw[target] - _LETTER_A] += 1
            elif text.classes[source] == LETTER:
                self.occurrence_counts[text.ngram_codes[source] % _LETTER_COUNT] += 1
        text.truncate_text(length)

    def _compute_substitution_cost(self) -> int:
        cost = 0
        for letter in range(_LETTER_COUNT):
            substituted = self.substitution_counts[letter]
            if substituted:
                total = substituted + self.occurrence_counts[letter]
                cost += FURTHER_SUBSTITUTION_COST
                cost += self.text.log_table.compute_binomial_cost(total, substituted)
        return cost and cost + FIRST_SUBSTITUTION_COST - FURTHER_SUBSTITUTION_COST
