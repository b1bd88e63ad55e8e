"""The attackers, and the least of their guess numbers."""

from meter.model.characters import (
    DIGIT,
    LETTER,
    NGRAM_ALPHABET_SIZE,
    NGRAM_BOUNDARY,
    SYMBOL,
)
from meter.model.file import Arrays
from meter.model.schema import CURVE_SIZE
from meter.model.shared import MASK_ATTACKER, RULE_MIN_LENGTHS
from meter.native.records import IntBuffer, as_buffer, count_bits
from meter.scoring.log_table import INFINITE_COST, convert_to_guesses
from meter.scoring.password_buffer import PasswordBuffer

_RULE_CLASS_COUNT = 4

_MAX_MASK_LETTERS = 3
_MIN_MASK_DIGITS, _MAX_MASK_DIGITS = 6, 11  # from a date to a telephone number
_MASK_COUNT = 2 * _MAX_MASK_LETTERS * (_MAX_MASK_DIGITS - _MIN_MASK_DIGITS + 1)  # in either order
_SPACE = ord(" ")


class Attackers:
    """Kernel class that converts costs to a guess number.

        guesses = min over attackers of min(curve[cost + t], curve[cost] * 2^t)

    `cost` is -log2 of the plain text's probability under the attacker's model, and `t` is log2 of
    the variants that its transformations make. So a transformation never multiplies the guess
    number by more than its variants. Each curve gives the calibrated number of the attacker's
    candidates that cost less. The attackers are:

    - the general one, whose model is the `Mixture`;
    - two who know that the site demands four classes, in eight or in ten characters, and so skip
      the mixture's other candidates;
    - one who tries masks of a few letters beside a long run of digits.

    The sentence attacker's guess numbers enter through the lattice: see `PhraseBeamSearch`.
    A site's overlay adds the `SiteAttacker`.

    Args:
        model: The model's arrays.
        text: The buffer that holds the password.
    """

    def __init__(self, model: Arrays, text: PasswordBuffer) -> None:
        self.text = text
        self.general_curve = as_buffer(model["curve"])
        self.special_curves = as_buffer(model["attacker_curves"])
        self.has_special_curves = len(self.special_curves) > 0
        self.run_ngram_costs = as_buffer(model["run_grams"])
        self.rule_count = 0

    def count_rules(self) -> None:
        """Count the composition rules that the password meets. Call it on the text as typed."""
        text, classes = self.text, 0
        if text.length >= RULE_MIN_LENGTHS[0]:
            for index in range(text.length):
                if text.classes[index] not in (DIGIT, SYMBOL):
                    classes |= 1 << text.is_upper[index]
                elif text.folded[index] != _SPACE:  # most rules do not count it as a symbol
                    classes |= 2 << text.classes[index]
        self.rule_count = 0
        if count_bits(classes) == _RULE_CLASS_COUNT:
            for min_length in RULE_MIN_LENGTHS:
                self.rule_count += text.length >= min_length

    def compute_guesses(self, mixture_cost: int, transformation_cost: int) -> int:
        """Compute the guess number of the buffer's current text.

        Args:
            mixture_cost: The text's cost under the mixture.
            transformation_cost: The cost of the transformations that were undone to get the text.

        Returns:
            log10 of the guess number, times `MILLI`.
        """
        guesses = apply_curve(self.general_curve, 0, mixture_cost, transformation_cost)
        if not self.has_special_curves:
            return guesses
        curves = self.special_curves
        for rule in range(self.rule_count):
            guesses = min(guesses, apply_curve(curves, rule, mixture_cost, transformation_cost))
        mask_cost = self.compute_mask_cost()
        if mask_cost < INFINITE_COST:
            masked = apply_curve(curves, MASK_ATTACKER, mask_cost, transformation_cost)
            guesses = min(guesses, masked)
        return guesses

    def compute_mask_cost(self) -> int:
        """Score the buffer's current text under the mask attacker's model.

        Returns:
            log2(number of masks) + the trigram costs of the letters and of the digits, or
            `INFINITE_COST` if the text fits no mask.
        """
        text = self.text
        digit_count = text.length - text.letter_count
        if not 0 < text.letter_count <= _MAX_MASK_LETTERS:
            return INFINITE_COST
        if not _MIN_MASK_DIGITS <= digit_count <= _MAX_MASK_DIGITS:
            return INFINITE_COST
        starts_with_letter = text.classes[0] == LETTER
        split = text.letter_count if starts_with_letter else digit_count
        cost = text.log_table.log2[_MASK_COUNT]
        context = 0
        for index in range(text.length):
            if text.classes[index] != (LETTER if (index < split) == starts_with_letter else DIGIT):
                return INFINITE_COST
            if index in (0, split):
                context = NGRAM_BOUNDARY * NGRAM_ALPHABET_SIZE + NGRAM_BOUNDARY
            trigram = context * NGRAM_ALPHABET_SIZE + text.ngram_codes[index]
            cost += self.run_ngram_costs[trigram]
            context = trigram % NGRAM_ALPHABET_SIZE**2
        return cost


def apply_curve(curves: IntBuffer, row: int, cost: int, transformation_cost: int) -> int:
    """Convert a cost to a guess number.

    Args:
        curves: Curves of `CURVE_SIZE` items each.
        row: Which curve to use.
        cost: The plain text's cost.
        transformation_cost: log2 of its variants, times `BIT`.

    Returns:
        min(curve[cost + t], curve[cost] * 2^t), as log10 times `MILLI`.
    """
    return min(
        _look_up_guesses(curves, row, cost + transformation_cost),
        _look_up_guesses(curves, row, cost) + convert_to_guesses(transformation_cost),
    )


def _look_up_guesses(curves: IntBuffer, row: int, cost: int) -> int:
    """Beyond a curve's end, each further bit doubles the guess number."""
    index = min(cost, CURVE_SIZE - 1)
    return curves[row * CURVE_SIZE + index] + convert_to_guesses(cost - index)
