"""A small neural network that gives the probability of a folded password."""

import numpy as np

from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.native.records import VECTOR_SIZE, as_buffer, compute_dot_product
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.password_buffer import PasswordBuffer

# The shape that scripts/train_network.py trains.
HIDDEN_SIZE, CONTEXT_LENGTH, POSITION_COUNT, WEIGHT_SCALE = VECTOR_SIZE, 6, 24, 256

# The first row of each matrix in the "network" table.
_HISTORY = CONTEXT_LENGTH * NGRAM_ALPHABET_SIZE
_POSITION = _HISTORY + NGRAM_ALPHABET_SIZE
_OUTPUT = _POSITION + POSITION_COUNT
_BIAS = _OUTPUT + NGRAM_ALPHABET_SIZE


class CharacterNetwork:
    """Kernel class for a feed-forward character model with one hidden layer, in integers.

        hidden = relu(sum of context[distance, symbol] over the last 6 symbols
                      + sum of history[symbol] over all earlier symbols + position[index])
        log2 P(symbol | earlier symbols) = hidden . output[symbol] + bias[symbol]

    It was trained to normalize itself, so scoring needs no softmax. Unlike the n-grams, it knows
    how long the password is so far and which classes it has used.

    Args:
        model: The model's arrays.
        text: The buffer that holds the password.
    """

    def __init__(self, model: Arrays, text: PasswordBuffer) -> None:
        self.text = text
        self.weights = as_buffer(model["network"])
        self.max_length = POSITION_COUNT - 1 if len(self.weights) else 0
        # 16-bit items let the compiler use vector instructions.
        self.history = as_buffer(np.zeros(HIDDEN_SIZE, np.int16))
        self.hidden = as_buffer(np.zeros(HIDDEN_SIZE, np.int16))

    def compute_cost(self) -> int:
        """Score the buffer's text and its end boundary.

        Returns:
            The cost, or `INFINITE_COST` for a longer text than the network was trained on.
        """
        text = self.text
        if text.length > self.max_length:
            return INFINITE_COST
        for unit in range(HIDDEN_SIZE):
            self.history[unit] = 0
        cost = 0
        for index in range(text.length + 1):
            self._compute_hidden_layer(index)
            cost += self._compute_symbol_cost(self._get_symbol(index))
            cost += text.character_costs[index] if index < text.length else 0
        return cost

    def _get_symbol(self, index: int) -> int:
        return self.text.ngram_codes[index] if 0 <= index < self.text.length else NGRAM_BOUNDARY

    def _get_context_offset(self, index: int, distance: int) -> int:
        row = (distance - 1) * NGRAM_ALPHABET_SIZE + self._get_symbol(index - distance)
        return row * HIDDEN_SIZE

    def _compute_hidden_layer(self, index: int) -> None:
        weights, history, hidden = self.weights, self.history, self.hidden
        latest = (_HISTORY + self._get_symbol(index - 1)) * HIDDEN_SIZE
        position = (_POSITION + index) * HIDDEN_SIZE
        for unit in range(HIDDEN_SIZE):
            history[unit] += weights[latest + unit]
            hidden[unit] = history[unit] + weights[position + unit]
        for distance in range(1, CONTEXT_LENGTH, 2):
            first = self._get_context_offset(index, distance)
            second = self._get_context_offset(index, distance + 1)
            for unit in range(HIDDEN_SIZE):
                hidden[unit] += weights[first + unit] + weights[second + unit]
        for unit in range(HIDDEN_SIZE):
            hidden[unit] = max(hidden[unit], 0)

    def _compute_symbol_cost(self, symbol: int) -> int:
        logit = compute_dot_product(self.hidden, self.weights, (_OUTPUT + symbol) * HIDDEN_SIZE)
        logit += self.weights[_BIAS * HIDDEN_SIZE + symbol] * WEIGHT_SCALE
        return max(-logit * BIT // WEIGHT_SCALE**2, 0)
