"""Matches leaked passwords, ignoring case, spaces, punctuation and a numeric suffix."""

from meter.model.characters import DIGIT, LETTER, SYMBOL
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.fingerprints import ABSENT, FingerprintTable, extend_hash
from meter.model.kinds import WORDS, Kind
from meter.model.shared import MIN_KNOWN_LENGTH
from meter.native.records import allocate_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.upper_bound import UpperBound

KNOWN_PASSWORD = 28

_LIST_COST = 22 * BIT  # log2 of four million entries
_PIECE_COST = 26 * BIT  # the list, as 1 piece in 16
_COMMON_SUFFIX_COST = 4 * BIT  # the 16 or so endings that attackers try first
_MAX_SUFFIX_LENGTH = 4  # digits
_ZERO = ord("0")


class KnownPasswordMatcher(Matcher):
    """Looks up the password's letters and digits in the fingerprint table of leaked passwords.

        edge cost = piece cost
        upper bound = log2(list size) + suffix cost

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (Kind(KNOWN_PASSWORD, "known_password", WORDS),)

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.table = FingerprintTable(model["known"])
        # Ring buffers, indexed by the count of letters and digits: each prefix's hash and end.
        self.keys = allocate_buffer(_MAX_SUFFIX_LENGTH + 1)
        self.ends = allocate_buffer(_MAX_SUFFIX_LENGTH + 1)
        self.alphanumeric_count = 0
        self.is_enabled = False
        self.search_cost = INFINITE_COST

    def prepare_text(self) -> None:
        """Hash the password's prefixes, and prefetch their table entries."""
        text = self.text
        self.search_cost = INFINITE_COST
        self.alphanumeric_count = key = 0
        self.is_enabled = text.length >= MIN_KNOWN_LENGTH and self.table.block_count > 1
        if not self.is_enabled:
            return
        for index in range(text.length):
            if text.classes[index] != SYMBOL:
                key = extend_hash(key, text.folded[index])
                self.alphanumeric_count += 1
                ring_index = self.alphanumeric_count % (_MAX_SUFFIX_LENGTH + 1)
                self.keys[ring_index], self.ends[ring_index] = key, index + 1
                if (
                    self.alphanumeric_count >= MIN_KNOWN_LENGTH
                    and text.classes[index + 1] != LETTER
                ):
                    self.table.prefetch_entry(key)

    def add_edges(self, start: int) -> None:
        """Add the known passwords that are prefixes of the text, if `start` is 0.

        Args:
            start: Index of the first character.
        """
        text = self.text
        if start > 0 or not self.is_enabled:
            return
        if self.alphanumeric_count >= MIN_KNOWN_LENGTH:
            self._match_prefixes()
            return
        key = 0
        for index in range(text.length):
            key = extend_hash(key, text.folded[index])
        self._match_key(key, text.length, _LIST_COST)

    def update_upper_bound(self, upper_bound: UpperBound) -> None:
        """Add the search over the list with common suffixes, if it contains the password.

        Args:
            upper_bound: The bound to update.
        """
        upper_bound.add_search(KNOWN_PASSWORD, self.search_cost)

    def _match_prefixes(self) -> None:
        """Look up all the letters and digits, then again after removing each trailing digit."""
        alphanumeric_count, suffix = self.alphanumeric_count, 0
        for digit_count in range(
            min(_MAX_SUFFIX_LENGTH, alphanumeric_count - MIN_KNOWN_LENGTH) + 1
        ):
            ring_index = (alphanumeric_count - digit_count) % (_MAX_SUFFIX_LENGTH + 1)
            end = self.ends[ring_index]
            search_cost = _LIST_COST + _COMMON_SUFFIX_COST * (digit_count > 0)
            self._match_key(
                self.keys[ring_index],
                end,
                search_cost if _is_common_suffix(suffix, digit_count) else INFINITE_COST,
            )
            if self.text.classes[end - 1] != DIGIT:
                return
            suffix += (self.text.folded[end - 1] - _ZERO) * 10**digit_count

    def _match_key(self, key: int, end: int, search_cost: int) -> None:
        if self.table.find_value(key) != ABSENT:
            self.lattice.add_edge(end, KNOWN_PASSWORD, _PIECE_COST)
            self.search_cost = min(self.search_cost, search_cost)


def _is_common_suffix(suffix: int, digit_count: int) -> bool:
    return digit_count <= 2 or suffix in (123, 1234) or 1950 <= suffix < 2050
