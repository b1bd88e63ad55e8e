"""Matches text over a small alphabet: home-row keys, bits, or a few arbitrary characters."""

from meter.model.characters import DIGIT
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import PATTERNS, Kind
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.upper_bound import UpperBound

SMALL_ALPHABET = 24

# An attacker tries growing prefixes of these alphabets: bits, digits and hex; the home row; DNA.
_ALPHABETS = ("0123456789abcdef", "fjdkslagh;", "acgt")
_RANKS = [[alphabet.find(chr(code)) + 1 for code in range(128)] for alphabet in _ALPHABETS]
_MIN_LENGTH = 6
_MAX_ALPHABET_SIZE = 8
_MIN_BOUND_COST = 15 * BIT  # these searches follow the 2^15 or so listed passwords


class SmallAlphabetMatcher(Matcher):
    """Matches runs that use only k distinct characters.

        cost = length * log2(k) + alphabet cost + log2(length)

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (Kind(SMALL_ALPHABET, "few_keys", PATTERNS),)

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.alphabet_count = len(_ALPHABETS)
        self.ranks = as_buffer(_RANKS)
        self.seen = allocate_buffer(_MAX_ALPHABET_SIZE)

    def add_edges(self, start: int) -> None:
        """Add the maximal run of one character class that begins at `start`.

        Args:
            start: Index of the first character.
        """
        classes = self.text.classes
        if start > 0 and classes[start - 1] == classes[start]:
            return
        end, is_varied = start + 1, False  # a run of one character is a repeat
        while classes[end] == classes[start]:
            is_varied |= self.text.folded[end] != self.text.folded[start]
            end += 1
        if is_varied and end - start >= _MIN_LENGTH:
            cost = self._compute_custom_alphabet_cost(start, end)
            if classes[start] != DIGIT:  # CharacterRunMatcher already covers the ten digits
                cost = min(cost, self._compute_known_alphabet_cost(start, end))
            cost += self.log_table.log2[end - start]
            self.lattice.add_edge(end, SMALL_ALPHABET, cost)

    def update_upper_bound(self, upper_bound: UpperBound) -> None:
        """Add the search over all strings of the password's length and alphabet.

        Args:
            upper_bound: The bound to update.
        """
        length = self.text.length
        cost = min(
            self._compute_known_alphabet_cost(0, length),
            self._compute_custom_alphabet_cost(0, length),
        )
        upper_bound.add_search(SMALL_ALPHABET, max(cost, _MIN_BOUND_COST) + upper_bound.style_cost)

    def _compute_known_alphabet_cost(self, start: int, end: int) -> int:
        """Return length * log2(k), for the shortest sufficient prefix k of one of `_ALPHABETS`."""
        cost = INFINITE_COST
        for alphabet in range(self.alphabet_count):
            size = 2
            for index in range(start, end):
                folded = self.text.folded[index]
                rank = self.ranks[128 * alphabet + folded] if folded < 128 else 0
                if rank == 0:
                    break
                size = max(size, rank)
            else:
                cost = min(cost, (end - start) * self.log_table.log2[size])
        return cost

    def _compute_custom_alphabet_cost(self, start: int, end: int) -> int:
        """Return length * log2(k), plus the cost of choosing the set of k characters."""
        text, log_table = self.text, self.log_table
        size = alphabet_cost = 0
        for index in range(start, end):
            for seen_index in range(size):
                if self.seen[seen_index] == text.folded[index]:
                    break
            else:
                if size == _MAX_ALPHABET_SIZE or 2 * (size + 1) > end - start:
                    return INFINITE_COST
                self.seen[size] = text.folded[index]
                size += 1
                alphabet_cost += max(
                    text.character_costs[index],
                    log_table.log2[10 if text.classes[index] == DIGIT else 26],
                )
        return (end - start) * log_table.log2[size] + alphabet_cost - log_table.log2_factorial[size]
