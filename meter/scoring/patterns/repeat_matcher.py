"""Matches copies of an earlier part of the password, or of a user input."""

from meter.model.characters import DIGIT, SYMBOL
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.kinds import PERSONAL, REPEATS, Kind
from meter.native.records import allocate_buffer, as_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.password_buffer import BUFFER_SIZE, INPUTS_START, LOOK_AHEAD
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.substitution_table import SKELETONS

REPEAT = 25
USER_INPUT = 26

_SKELETON_CODES = [ord(SKELETONS.get(chr(code), chr(code))) for code in range(128)]
_BUCKET_COUNT = 1 << 14
_MAX_CHAIN_LENGTH = 6
_MAX_OVERLAP = 24  # no search starts earlier than this before a copy's end, so time is linear
_MAX_EDITS = 3
_MAX_STOP_WORD = 3  # letters: "the" in a user input is nothing personal
_REVERSAL_COST = 3 * BIT  # 1 copy in 8 is reversed
_SUBSTITUTION_COST = 3 * BIT // 2  # one of about 3 look-alikes
# Up or down; one of 10 digits, of 2 positions; 8 changes at 8 positions.
_INCREMENT_COST, _DIGIT_CHANGE_COST, _EDIT_COST = BIT, 4 * BIT, 6 * BIT
_SPLIT_TOKEN_COST = 3 * BIT  # one of about 8 positions in the token
_TOKEN_COST = 3 * BIT // 2  # one of about 3 tokens: first name, surname or user name
_PARTIAL_PERIOD_COST = BIT  # the last copy is whole or not


class RepeatMatcher(Matcher):
    """Finds copies as LZ77 does, through hash chains of trigrams.

        cost = source and length cost + edit costs + substitution costs + reversal cost

    Characters are compared by skeleton, which ignores case, diacritics and leet.

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (Kind(REPEAT, "repeat", REPEATS), Kind(USER_INPUT, "user_input", PERSONAL))

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.skeleton_codes = as_buffer(_SKELETON_CODES)
        self.skeleton = allocate_buffer(BUFFER_SIZE)
        self.chain_heads = allocate_buffer(_BUCKET_COUNT)  # by bucket: the last indexed position
        # By position: the previous one in its bucket.
        self.chain_links = allocate_buffer(BUFFER_SIZE)
        self.next_search = 0

    def prepare_text(self) -> None:
        """Clear only the buckets that this password reads, and index the user inputs."""
        self.next_search = self.text.copy_start = self.text.copy_end = 0
        self._fill_skeleton(0, self.text.length)
        self._fill_skeleton(INPUTS_START, self.text.inputs_end)
        for index in range(self.text.length):
            self.chain_heads[self._hash_trigram(index, 1)] = self.chain_heads[
                self._hash_trigram(index, -1)
            ] = -1
        for index in range(self.text.inputs_end - 3, INPUTS_START - 1, -1):
            self._index_trigram(index)

    def _fill_skeleton(self, start: int, end: int) -> None:
        for index in range(start, end + LOOK_AHEAD):
            folded = self.text.folded[index]
            self.skeleton[index] = self.skeleton_codes[folded] if 0 <= folded < 128 else folded

    def _hash_trigram(self, index: int, direction: int) -> int:
        """Return the bucket of the three characters at `index`, read in `direction`."""
        first, last = self.skeleton[index + 1 - direction], self.skeleton[index + 1 + direction]
        return (first * 961 + self.skeleton[index + 1] * 31 + last) & (_BUCKET_COUNT - 1)

    def _index_trigram(self, index: int) -> None:
        bucket = self._hash_trigram(index, 1)
        self.chain_links[index] = self.chain_heads[bucket]
        self.chain_heads[bucket] = index

    def add_edges(self, start: int) -> None:
        """Add the forward and reversed copies that begin at `start`.

        Args:
            start: Index of the first character.
        """
        if start > 0:
            self._index_trigram(start - 1)
        if start < self.next_search:
            return
        for source in range(max(start - 2, 0), start):  # periods shorter than a trigram: aaa, abab
            if self.skeleton[source] == self.skeleton[start]:
                self._extend_match(start, source, 1)
        if start + 3 <= self.text.length:
            self._search_chain(start, 1)
            self._search_chain(start, -1)

    def _search_chain(self, start: int, direction: int) -> None:
        source = self.chain_heads[self._hash_trigram(start, direction)]
        for _ in range(_MAX_CHAIN_LENGTH):
            if source < 0:
                return
            first = source + 1 - direction
            if not start <= first < INPUTS_START and self.skeleton[first] == self.skeleton[start]:
                self._extend_match(start, first, direction)
            source = self.chain_links[source]

    def _extend_match(self, start: int, first: int, direction: int) -> None:
        """Extend a copy through up to `_MAX_EDITS` edits, adding an edge at each length."""
        text = self.text
        is_user_input = first >= INPUTS_START
        low, high = (INPUTS_START, text.inputs_end) if is_user_input else (0, text.length)
        min_length = 3 if is_user_input else min(start - first, 3)
        cost = _REVERSAL_COST if direction < 0 else 0
        index, source = start, first
        edit_count = substitution_count = 0
        while index < text.length and low <= source < high and substitution_count < _MAX_OVERLAP:
            if self.skeleton[index] == self.skeleton[source]:
                substitution_count += text.folded[index] != text.folded[source]
                index += 1
                source += direction
                if index - start >= min_length:
                    total_cost = cost + substitution_count * _SUBSTITUTION_COST
                    self._add_copy_edge(start, index, first, source, total_cost)
                continue
            if edit_count == _MAX_EDITS or index - start < 3 or direction < 0:
                break
            edit_cost, index, source = self._find_edit(index, source)
            cost += edit_cost
            edit_count += 1
            if edit_cost == 0 or (not is_user_input and source >= index):
                break
        self.next_search = max(self.next_search, index - _MAX_OVERLAP)

    def _add_copy_edge(self, start: int, end: int, first: int, source: int, cost: int) -> None:
        if first >= INPUTS_START:
            token_cost = self._compute_token_cost(min(first, source + 1), max(first + 1, source))
            self.lattice.add_edge(end, USER_INPUT, cost + token_cost)
            if cost + token_cost == _TOKEN_COST:
                self._record_exact_copy(start, end)
        else:
            self.lattice.add_edge(
                end, REPEAT, cost + self._compute_repeat_cost(start, end - start, first)
            )

    def _record_exact_copy(self, start: int, end: int) -> None:
        text = self.text
        is_whole_words = not text.is_inside_word(start) and not text.is_inside_word(end)
        if is_whole_words and end - start > max(text.copy_end - text.copy_start, _MAX_STOP_WORD):
            text.copy_start, text.copy_end = start, end

    def _find_edit(self, index: int, source: int) -> tuple[int, int, int]:
        """Return the cost of an edit that resolves a mismatch (or 0), and both next indexes."""
        skeleton = self.skeleton
        if self._is_aligned(index + 1, source + 1):
            return self._compute_replacement_cost(index, source), index + 1, source + 1
        if self._is_aligned(index + 1, source):
            return _EDIT_COST, index + 1, source
        if self._is_aligned(index, source + 1):
            return BIT if self.text.classes[source] == SYMBOL else _EDIT_COST, index, source + 1
        if skeleton[index] == skeleton[source + 1] and skeleton[index + 1] == skeleton[source]:
            return _EDIT_COST, index + 2, source + 2
        return 0, index, source

    def _is_aligned(self, index: int, source: int) -> bool:
        """Return whether the next two characters match, or the password's last one does."""
        skeleton = self.skeleton
        return skeleton[index] == skeleton[source] and (
            skeleton[index + 1] == skeleton[source + 1] or skeleton[index + 1] < 0
        )

    def _compute_replacement_cost(self, index: int, source: int) -> int:
        text = self.text
        if text.classes[index] != DIGIT or text.classes[source] != DIGIT:
            return _EDIT_COST
        return (
            _INCREMENT_COST if text.folded[index] == text.folded[source] + 1 else _DIGIT_CHANGE_COST
        )

    def _compute_repeat_cost(self, start: int, length: int, source: int) -> int:
        """Return the cost of the copy's length and, unless it is 0, of its source index."""
        period = start - source
        source_cost = self.log_table.log2[start] if source else 0
        if length >= period:
            remainder_cost = _PARTIAL_PERIOD_COST if length % period else 0
            return (
                source_cost + remainder_cost + self.log_table.log2[length // period + (period <= 2)]
            )
        return source_cost + self.log_table.log2[period] + BIT

    def _compute_token_cost(self, start: int, end: int) -> int:
        """Return the cost of a span of a user input, which is higher if it splits a token."""
        text, cost = self.text, _TOKEN_COST
        for index in (start, end):
            if (
                index > INPUTS_START
                and text.classes[index] == text.classes[index - 1] != SYMBOL
                and text.is_upper[index] <= text.is_upper[index - 1]
            ):
                cost += _SPLIT_TOKEN_COST
        return cost
