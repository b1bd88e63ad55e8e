"""Matches English phrases with a word trigram model."""

from meter.model.file import Arrays
from meter.scoring.lattice import Lattice
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.phrase_beam_search import PHRASE_KIND, PhraseBeamSearch
from meter.scoring.word_ngram_model import WordNgramModel

_MIN_LETTER_COUNT = 8  # the dictionary and the n-grams cover shorter text
_BEAM_WIDTH = 3


class TrigramPhraseMatcher(Matcher):
    """Scores word sequences with a backoff trigram model.

        word cost = -log2 P(word | previous two words)

    Args:
        model: The model's arrays.
        lattice: The lattice that receives the edges.
    """

    kinds = (PHRASE_KIND,)

    def __init__(self, model: Arrays, lattice: Lattice) -> None:
        super().__init__(model, lattice)
        self.beam = PhraseBeamSearch(model, lattice, model["sentence_words"], _BEAM_WIDTH)
        self.word_model = WordNgramModel(model)

    def prepare_text(self) -> None:
        """Reset the beam, and enable it if the password has enough letters, or a symbol."""
        text = self.text
        has_symbol = text.previous_symbols[text.length - 1] >= 0
        self.beam.prepare_text(text.letter_count >= _MIN_LETTER_COUNT or has_symbol)

    def add_edges(self, start: int) -> None:
        """Extend each hypothesis with the words that begin at `start`.

        Args:
            start: Index of the first character.
        """
        beam = self.beam
        word_count = beam.find_words(start)
        if word_count == 0:
            return
        for row in beam.get_rows(start):
            for word_index in range(word_count):
                self.word_model.prefetch_bigram(beam.word[row], beam.word_ids[word_index])
        if beam.may_start_phrase:
            self._add_words(beam.initial_row, start, word_count)
        for row in beam.get_rows(start):
            if beam.is_within_beam(row):
                self._add_words(row, start, word_count)

    def _add_words(self, row: int, start: int, word_count: int) -> None:
        beam = self.beam
        for word_index in range(word_count):
            word = beam.word_ids[word_index]
            cost = self.word_model.compute_cost(beam.previous_word[row], beam.word[row], word)
            beam.add_word(row, word, beam.word_ends[word_index], cost)
