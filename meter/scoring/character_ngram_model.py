"""The character n-gram component of the mixture."""

from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY
from meter.model.costs import BIT, NGRAM_COST_STEP
from meter.model.file import Arrays
from meter.model.fingerprints import ABSENT, FingerprintTable
from meter.model.schema import NGRAM_ORDER
from meter.model.shared import LONG_NGRAM_COST_STEP, MAX_NGRAM_ORDER, hash_ngram
from meter.native.records import allocate_buffer, as_buffer, prefetch_item
from meter.scoring.password_buffer import MAX_POSITIONS, PasswordBuffer

_BACKOFF_COST = BIT  # for a stored context that lacks the next character
_INITIAL_NGRAM = NGRAM_ALPHABET_SIZE**MAX_NGRAM_ORDER - 1
_CONTEXT_COUNT = NGRAM_ALPHABET_SIZE ** (MAX_NGRAM_ORDER - 1)
_DENSE_SIZE = NGRAM_ALPHABET_SIZE**NGRAM_ORDER


class CharacterNgramModel:
    """Kernel class for a backoff n-gram model of the folded password and its end boundary.

        cost = sum over characters of (-log2 P(character | longest stored context) + backoff costs)

    An n-gram is encoded as a number in base `NGRAM_ALPHABET_SIZE`, one digit per character.

    Args:
        model: The model's arrays.
        text: The buffer that holds the password.
    """

    def __init__(self, model: Arrays, text: PasswordBuffer) -> None:
        self.text = text
        self.dense_costs = as_buffer(model["grams"])
        self.long_ngrams = FingerprintTable(model["long_grams"])
        self.max_order = NGRAM_ORDER if self.long_ngrams.block_count == 1 else MAX_NGRAM_ORDER
        self.dense_indexes = allocate_buffer(MAX_POSITIONS)
        self.keys = allocate_buffer(
            MAX_POSITIONS * (MAX_NGRAM_ORDER + 1)
        )  # by position, then by order

    def prefetch_entries(self) -> None:
        """Compute the keys of the entries that `compute_cost` reads, and prefetch the entries."""
        text, ngram = self.text, _INITIAL_NGRAM
        for index in range(text.length + 1):
            code = text.ngram_codes[index] if index < text.length else NGRAM_BOUNDARY
            ngram = ngram % _CONTEXT_COUNT * NGRAM_ALPHABET_SIZE + code
            self.dense_indexes[index] = ngram % _DENSE_SIZE
            prefetch_item(self.dense_costs, ngram % _DENSE_SIZE)
            ngram_count = _DENSE_SIZE
            for order in range(NGRAM_ORDER + 1, MAX_NGRAM_ORDER + 1):
                ngram_count *= NGRAM_ALPHABET_SIZE
                if order <= self._get_max_order(index):
                    key = hash_ngram(ngram % ngram_count, order)
                    self.keys[index * (MAX_NGRAM_ORDER + 1) + order] = key
                    self.long_ngrams.prefetch_entry(key)

    def compute_cost(self) -> int:
        """Score the password. Call `prefetch_entries` first.

        Returns:
            The cost of the folded password.
        """
        text = self.text
        cost, order = 0, NGRAM_ORDER
        for index in range(text.length + 1):
            # An n-gram is stored only if its prefix is.
            order = max(min(order + 1, self._get_max_order(index)), NGRAM_ORDER)
            quantized_cost = ABSENT
            while order > NGRAM_ORDER:
                quantized_cost = self.long_ngrams.find_value(
                    self.keys[index * (MAX_NGRAM_ORDER + 1) + order]
                )
                if quantized_cost != ABSENT:
                    break
                order -= 1
                cost += _BACKOFF_COST * (order > NGRAM_ORDER)
            if quantized_cost == ABSENT:
                cost += NGRAM_COST_STEP * self.dense_costs[self.dense_indexes[index]]
            else:
                cost += LONG_NGRAM_COST_STEP * quantized_cost
            cost += text.character_costs[index] if index < text.length else 0
        return cost

    def _get_max_order(self, index: int) -> int:
        return min(self.max_order, index + 2)  # a context has at most one start boundary
