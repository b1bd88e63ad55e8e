"""Upper bounds on the guess number, from exhaustive searches that contain the password."""

from meter.model.characters import DIGIT, FOREIGN, LETTER, SYMBOL
from meter.native.records import count_bits
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.password_buffer import PasswordBuffer

_ASCII_SYMBOLS = 33
_DIACRITIC_LETTERS = 6  # those that a national keyboard adds
_MAX_CASED_SCRIPT_SIZE = 40  # larger scripts have no case
_DIGITS_AMONG_LETTERS = 6  # generators omit ambiguous digits, as base 32 and base 58 do


class UpperBound:
    """Kernel class that tracks the smallest exhaustive search.

    cost = min over searches of log2(size) * BIT

    A search over folded text adds `style_cost`, for a case that no generator would use.
    """

    def __init__(self) -> None:
        self.cost = INFINITE_COST
        self.kind = 0
        self.style_cost = 0

    def reset_searches(self, style_cost: int) -> None:
        """Forget the searches so far.

        Args:
            style_cost: `StyleModel.irregular_cost` for the next text.
        """
        self.cost, self.kind, self.style_cost = INFINITE_COST, 0, style_cost

    def add_search(self, kind: int, cost: int) -> None:
        """Lower the bound to a search's size, unless the bound is already lower.

        Args:
            kind: Kind number to report for the search, or 0.
            cost: log2(size) * BIT.
        """
        if cost <= self.cost:
            self.cost, self.kind = cost, kind


def compute_brute_force_cost(text: PasswordBuffer, style_cost: int) -> int:
    """Compute the size of a brute-force search over the password's character classes.

    Only distinct symbols that occur count, since a generator may use few of them.

    Args:
        text: The buffer that holds the password.
        style_cost: The cost of its case and diacritics.

    Returns:
        length * log2(alphabet size) * BIT: for the alphabet as typed, or for the folded one plus
        `style_cost`, whichever is less.
    """
    has_letter = has_digit = symbol_set = script_size = has_diacritic = cases = 0
    for index in range(text.length):
        has_diacritic |= text.has_diacritic(index)
        cases |= text.is_cased(index) << text.is_upper[index]
        if text.classes[index] == LETTER:
            has_letter = 1
        elif text.classes[index] == DIGIT:
            has_digit = 1
        elif text.classes[index] == SYMBOL:
            symbol_set |= 1 << text.folded[index] % 59
        elif text.classes[index] == FOREIGN:
            script_size = max(script_size, text.get_script_size(index))
    size = 26 * has_letter + script_size
    size += has_digit * (_DIGITS_AMONG_LETTERS if size else 10)
    size = size + min(count_bits(symbol_set), _ASCII_SYMBOLS) if size else _ASCII_SYMBOLS
    typed_size = size + _DIACRITIC_LETTERS * has_diacritic
    if count_bits(cases) == 2:
        typed_size += 26 * has_letter + min(script_size, _MAX_CASED_SCRIPT_SIZE)
    log2 = text.log_table.log2
    return min(text.length * log2[typed_size], text.length * log2[size] + style_cost)
