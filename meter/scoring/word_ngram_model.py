"""The probability of an English word, given the two before it."""

from meter.model.file import Arrays
from meter.model.fingerprints import ABSENT, FingerprintTable, extend_hash
from meter.model.shared import SENTENCE_START, WORD_COST_STEP, hash_bigram
from meter.native.records import as_buffer


class WordNgramModel:
    """Kernel class for a backoff trigram model of words.

        cost = -log2 P(word | the longest stored context) + the backoff cost, if that is empty

    Args:
        model: The model's arrays.
    """

    def __init__(self, model: Arrays) -> None:
        self.unigram_costs, self.backoff_costs, self.initial_costs = map(
            as_buffer, model["word_costs"]
        )
        self.ngrams = FingerprintTable(model["word_grams"])

    def prefetch_bigram(self, last: int, word: int) -> None:
        """Prefetch the entry that `compute_cost` reads first.

        Args:
            last: ID of the previous word.
            word: ID of the word.
        """
        self.ngrams.prefetch_entry(hash_bigram(last, word))

    def compute_cost(self, second_last: int, last: int, word: int) -> int:
        """Score a word in its context.

        Args:
            second_last: ID of the word before `last`, or 0.
            last: ID of the previous word, or `SENTENCE_START`.
            word: ID of the word.

        Returns:
            The word's cost.
        """
        key = hash_bigram(last, word)
        steps = (
            self.initial_costs[word] - 1 if last == SENTENCE_START else self.ngrams.find_value(key)
        )
        if steps == ABSENT:
            steps = self.unigram_costs[word] + self.backoff_costs[last]
        elif second_last:
            trigram_steps = self.ngrams.find_value(extend_hash(key, second_last))
            if trigram_steps != ABSENT:
                steps = trigram_steps
        return WORD_COST_STEP * steps
