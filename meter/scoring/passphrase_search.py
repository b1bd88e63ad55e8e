"""The upper bound for passphrases that a generator draws from word lists."""

from meter.model.characters import DIGIT, SYMBOL
from meter.model.costs import BIT
from meter.native.records import allocate_buffer
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.password_buffer import MAX_POSITIONS, PasswordBuffer

_STATE_COUNT = 3  # per position: zero words, one word, or more
_SYMBOL_COST = 3 * BIT  # one of a generator's 8 or so symbols
_DIGIT_COST = 10 * BIT // 3  # log2(10)


class PassphraseSearch:
    """Kernel class for the size of an exhaustive search over sequences of two or more words.

        size = product of the words' ranks * product of the separators' alphabet sizes

    Args:
        text: The buffer that holds the password.
    """

    def __init__(self, text: PasswordBuffer) -> None:
        self.text = text
        self.best_costs = allocate_buffer(MAX_POSITIONS * _STATE_COUNT)

    def reset_states(self) -> None:
        """Mark every state but the initial one as unreachable."""
        for state in range((self.text.length + 1) * _STATE_COUNT):
            self.best_costs[state] = INFINITE_COST
        self.best_costs[0] = 0

    def get_cost(self) -> int:
        """Get the size of the smallest search that contains the whole password.

        Returns:
            log2(size) * BIT, or `INFINITE_COST`.
        """
        return self.best_costs[(self.text.length + 1) * _STATE_COUNT - 1]

    def add_word(self, start: int, end: int, rank_cost: int) -> None:
        """Add a word of a list.

        Args:
            start: Index of the first character.
            end: Index after the last character.
            rank_cost: log2 of the word's rank in its list, times `BIT`.
        """
        self._relax_edge(start, end, 1, rank_cost)

    def add_separator(self, index: int) -> None:
        """Extend the paths over a digit or symbol. A consistent word separator costs 0.

        Args:
            index: Character index.
        """
        text = self.text
        if text.classes[index] == DIGIT:
            self._relax_edge(index, index + 1, 0, _DIGIT_COST)
        elif text.classes[index] == SYMBOL:
            is_between_words = (
                index > 0 and text.classes[index - 1] != SYMBOL and index + 1 < text.length
            )
            is_same_separator = (
                text.previous_symbols[index] < 0
                or text.previous_symbols[index] == text.folded[index]
            )
            self._relax_edge(
                index, index + 1, 0, 0 if is_between_words and is_same_separator else _SYMBOL_COST
            )

    def _relax_edge(self, start: int, end: int, word_count: int, cost: int) -> None:
        for previous_count in range(_STATE_COUNT):
            state = end * _STATE_COUNT + min(previous_count + word_count, _STATE_COUNT - 1)
            self.best_costs[state] = min(
                self.best_costs[state],
                self.best_costs[start * _STATE_COUNT + previous_count] + cost,
            )
