"""Matches any run of one character class, so that every password has a path in the lattice."""

from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY, SYMBOL
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import LETTER_RUNS, NUMBERS, SYMBOL_RUNS, Kind
from meter.model.schema import MAX_RUN_LENGTH
from meter.native.records import as_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.patterns.matcher import Matcher

# A run's kind number is LETTERS + its character class.
LETTERS = 16
DIGITS = 17
SYMBOLS = 18
OTHER_SCRIPT = 19

_REPEATED_SYMBOL_COST = BIT // 2  # a further symbol is the same one more often than not


class CharacterRunMatcher(Matcher):
    """Matches runs of letters, digits, symbols or non-Latin characters.

        cost = sum of trigram costs (or per-character costs) + length cost

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (
        Kind(LETTERS, "letters", LETTER_RUNS),
        Kind(DIGITS, "digits", NUMBERS),
        Kind(SYMBOLS, "symbols", SYMBOL_RUNS),
        Kind(OTHER_SCRIPT, "other_script", LETTER_RUNS),
    )

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.trigram_costs = as_buffer(model["run_grams"])
        self.length_costs = as_buffer(model["run_length"])

    def add_edges(self, start: int) -> None:
        """Add each run of up to `MAX_RUN_LENGTH` characters that begins at `start`.

        Args:
            start: Index of the first character.
        """
        text = self.text
        run_class = text.classes[start]
        second_last = last = NGRAM_BOUNDARY
        cost, origin = self.lattice.get_best_predecessor(LETTERS + run_class)
        for index in range(start, start + MAX_RUN_LENGTH):
            if text.classes[index] != run_class:
                return
            code = text.ngram_codes[index]
            if run_class < SYMBOL:
                cost += self.trigram_costs[
                    (second_last * NGRAM_ALPHABET_SIZE + last) * NGRAM_ALPHABET_SIZE + code
                ]
            elif text.folded[index] == text.previous_symbols[index]:
                cost += min(text.character_costs[index], _REPEATED_SYMBOL_COST)
            else:
                cost += text.character_costs[index]
            second_last, last = last, code
            length_cost = self.length_costs[run_class * MAX_RUN_LENGTH + index - start]
            # A site's lattice has its own instance of this matcher.
            self.lattice.relax_unrecorded_edge(
                origin, index + 1, LETTERS + run_class, cost + length_cost
            )
