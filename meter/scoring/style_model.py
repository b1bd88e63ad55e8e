"""The cost of a password's capitals and diacritics, which the matchers never see."""

from meter.model.characters import SYMBOL
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import PERSONAL, REPEATS, WORDS
from meter.model.schema import ALL_UPPERCASE, CAPITALISED
from meter.native.records import as_buffer
from meter.scoring.lattice import Lattice

_MIXED_CASE_COST = 5 * BIT  # one of about 32 styles and numbers of uppercase letters
_CAMEL_CASE_COST = BIT  # 2 variants: the first word alone is capitalised, or every word
_MIN_MEAN_WORD_LENGTH = 2  # in CamelCase, so that the rule excludes most random strings
_DIACRITIC_COST = 2 * BIT  # 4 variants: plain, correct, decorative or full-width
_SPACE = ord(" ")


class StyleModel:
    """Kernel class that counts the variants of a folded password that an attacker must try.

        case cost = the fitted cost of Capitalised or of UPPERCASE; one more bit for CamelCase;
                    otherwise 5 bits + log2 min(C(n, k), 2 * C(n - 1, case changes))
        diacritic cost = 2 bits + log2 C(length, diacritics) / 2

    Here k of n cased letters are uppercase. The binomial of the diacritics is halved because about
    half of a text's letters can take one. A piece that copies a user input, a site word or an
    earlier piece is left out of both counts: an attacker copies its style too. The same goes for a
    phrase that is written as prose.

    Args:
        model: The model's arrays.
        lattice: The lattice that holds the password's best path.
    """

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        self.text = lattice.text
        self.log_table = lattice.text.log_table
        self.lattice = lattice
        self.case_costs = as_buffer(model["case"])
        self.cased_count = self.uppercase_count = self.change_count = self.diacritic_count = 0
        self.starts_uppercase = self.is_camel_case = self.is_title_case = False
        self.case_style = -1  # the entry of `case_costs` that was used, or -1
        self.irregular_cost = 0  # the case cost, unless the case has one of the usual styles

    def compute_cost(self) -> int:
        """Score the style of the buffer's text. Call `Lattice.compute_best_cost` first.

        Returns:
            The case cost plus the diacritic cost.
        """
        self.irregular_cost, self.case_style = 0, -1
        if not self.text.has_style:
            return 0
        self.cased_count = self.uppercase_count = self.change_count = self.diacritic_count = 0
        self.is_camel_case = self.is_title_case = True
        lattice = self.lattice
        state = lattice.get_final_state()
        while lattice.get_state_position(state) > 0:
            previous_state = lattice.backpointers[state]
            if lattice.get_state_group(state) not in (PERSONAL, REPEATS):
                start = lattice.get_state_position(previous_state)
                end = lattice.get_state_position(state)
                if lattice.get_state_group(state) != WORDS or not self._is_written_as_prose(
                    start, end
                ):
                    self._count_piece(start, end)
            state = previous_state
        return self._compute_case_cost() + self._compute_diacritic_cost()

    def _is_written_as_prose(self, start: int, end: int) -> bool:
        """Return whether a span has spaces, and uppercase letters only at the starts of words."""
        text, has_space = self.text, False
        for index in range(start + 1, end):
            has_space |= text.folded[index] == _SPACE
            if text.is_upper[index] and text.classes[index - 1] != SYMBOL:
                return False
        return has_space

    def _count_piece(self, start: int, end: int) -> None:
        """Add a piece to the counts, from its last character to its first."""
        text = self.text
        for index in range(end - 1, start - 1, -1):
            self.diacritic_count += text.has_diacritic(index)
            if text.is_cased(index):
                is_upper = text.is_upper[index]
                self.change_count += self.cased_count > 0 and is_upper != self.starts_uppercase
                self.cased_count += 1
                self.uppercase_count += is_upper
                self.starts_uppercase = is_upper > 0
                if is_upper and index > 0 and text.classes[index - 1] != SYMBOL:
                    self.is_title_case = False
                if is_upper and text.is_upper[index + 1] and text.is_upper[index + 2]:
                    self.is_camel_case = False  # two in a row are a one-letter word: ILoveYou

    def _compute_case_cost(self) -> int:
        cased_count, uppercase_count = self.cased_count, self.uppercase_count
        if uppercase_count == 0:
            return 0
        if uppercase_count == 1 and self.starts_uppercase:
            return self._choose_case_style(CAPITALISED)
        if uppercase_count == cased_count:
            return self._choose_case_style(ALL_UPPERCASE)
        has_long_words = cased_count > _MIN_MEAN_WORD_LENGTH * uppercase_count
        if self.is_title_case or (self.is_camel_case and has_long_words):
            return self._choose_case_style(CAPITALISED) + _CAMEL_CASE_COST * (
                2 - self.starts_uppercase
            )
        self.irregular_cost = _MIXED_CASE_COST + min(
            self.log_table.compute_binomial_cost(cased_count, uppercase_count),
            BIT + self.log_table.compute_binomial_cost(cased_count - 1, self.change_count),
        )
        return self.irregular_cost

    def _choose_case_style(self, case_style: int) -> int:
        self.case_style = case_style
        return self.case_costs[case_style]

    def _compute_diacritic_cost(self) -> int:
        if self.diacritic_count == 0:
            return 0
        positions_cost = self.log_table.compute_binomial_cost(
            self.text.length, self.diacritic_count
        )
        return _DIACRITIC_COST + positions_cost // 2
