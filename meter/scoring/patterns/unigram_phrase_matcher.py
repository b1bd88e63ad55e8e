"""Matches sequences of frequent words from one non-English language or one jargon."""

from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.native.records import as_buffer
from meter.scoring.lattice import Lattice
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.phrase_beam_search import MIN_SURPRISE_COST, PHRASE_KIND, PhraseBeamSearch

_LANGUAGE_COST = 5 * BIT  # one of about 32 languages and jargons
# Zipf's law gives P(word) = 1 / (rank * H). For ranks from 8 to 4,000, H = ln(500) = 2^2.6.
_NORMALIZATION_COST = 21 * BIT // 8
_MIN_LETTER_COUNT = 10  # the known passwords cover shorter Latin text
_BEAM_WIDTH = 8  # a short word belongs to many languages


class UnigramPhraseMatcher(Matcher):
    """Scores word sequences by word rank, without a model of word order.

        word cost = log2(rank in its language * H), or log2(rank) for a frequent word

    A frequent word is spared H in place of a model of word order, by which its context would
    make it several times likelier.

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (PHRASE_KIND,)

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.beam = PhraseBeamSearch(model, lattice, model["small_talk_words"], _BEAM_WIDTH)
        self.language, self.rank, self.next_homograph = map(as_buffer, model["small_talk"])

    def prepare_text(self) -> None:
        """Reset the beam, and enable it for a long or non-Latin password."""
        self.beam.prepare_text(
            self.text.letter_count >= _MIN_LETTER_COUNT or self.text.has_other_script
        )

    def add_edges(self, start: int) -> None:
        """Extend each hypothesis with its language's words that begin at `start`.

        Args:
            start: Index of the first character.
        """
        beam = self.beam
        if start < beam.search_end and (beam.counts[start] or self._is_word_start(start)):
            for word_index in range(beam.find_words(start)):
                word = beam.word_ids[word_index]
                while word:
                    self._add_word(word, start, beam.word_ends[word_index])
                    word = self.next_homograph[word]

    def _is_word_start(self, start: int) -> bool:
        return not self.text.is_inside_word(start)

    def _add_word(self, word: int, start: int, end: int) -> None:
        beam, cost = self.beam, self.log_table.log2[self.rank[word]]
        if cost + _NORMALIZATION_COST >= MIN_SURPRISE_COST:
            cost += _NORMALIZATION_COST
        if self._is_word_start(start):
            beam.add_word(beam.initial_row, word, end, cost + _LANGUAGE_COST)
        for row in beam.get_rows(start):
            if self.language[beam.word[row]] == self.language[word] and beam.is_within_beam(row):
                beam.add_word(row, word, end, cost)
