"""Selects the phrase matchers' commonest words, and the word n-grams that save the most."""

import numpy as np

from meter.building.default.compact.trie_strings import extract_strings
from meter.building.default.word_ngram_model import WordNgramModel
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.fingerprints import FingerprintTable, build_fingerprint_table, extend_hash
from meter.model.shared import GENERATOR_WORD, SENTENCE_START, WORD_COST_STEP, hash_bigram
from meter.model.trie import LEXICON
from pwdist.spectrum import Floats, Ints

_FIRST_WORD = SENTENCE_START + 1
_MAX_NGRAM_COUNT = 200_000
_RANK_STEPS_PER_BIT = 2
_FINGERPRINT_BITS = 22  # more than the default's, since a false match can cause a local refusal
# An omitted n-gram may cost more than its backoff estimate, but seldom by more than this. Without
# it, the page alone would refuse about 0.3% of the rows of common words that the server accepts.
_BACKOFF_PENALTY = 2 * BIT // WORD_COST_STEP


class EnglishPhrases:
    """The candidates for `TrigramPhraseMatcher`'s tables.

    Args:
        model: The default model's arrays, with the shared tables.
    """

    def __init__(self, model: Arrays) -> None:
        self._payloads = extract_strings(model["sentence_words"])[LEXICON].to_dict()
        self._words = sorted(self._payloads, key=self._get_word_id)  # the commonest first
        self._costs = model["word_costs"]
        self._table = FingerprintTable(model["word_grams"])
        # The default's table has only fingerprints, so its source supplies the n-grams.
        source = WordNgramModel()
        word_ids = np.array([self._get_word_id(word.replace("'", "")) for word in source.words])
        word_ids[source.words.index("<s>")] = SENTENCE_START
        self._ngrams = _rank_ngrams(source, word_ids)

    def _get_word_id(self, word: str) -> int:
        return self._payloads.get(word, 0) % GENERATOR_WORD

    def select_tables(self, word_count: int, ngram_count: int) -> tuple[dict[str, int], Arrays]:
        """Keep the first words and n-grams. Words get new IDs, in alphabetical order.

        Args:
            word_count: Number of words.
            ngram_count: Number of bigrams and trigrams of those words.

        Returns:
            The payloads of "sentence_words", and the tables "word_costs" and "word_grams".
        """
        words = sorted(self._words[:word_count])
        old_ids = np.array([*range(_FIRST_WORD), *map(self._get_word_id, words)])
        new_ids = np.full(self._costs.shape[1], -1)
        new_ids[old_ids] = np.arange(len(old_ids))
        ngrams = self._ngrams[(new_ids[self._ngrams] >= 0).all(axis=1)][:ngram_count]
        values = np.array([*map(self._table.find_value, _hash_ngrams(ngrams).tolist())], np.int64)
        table = build_fingerprint_table(
            _hash_ngrams(new_ids[ngrams]), _FINGERPRINT_BITS, values, self._table.value_bits
        )
        payloads = {
            word: word_id + (self._payloads[word] & GENERATOR_WORD)
            for word_id, word in enumerate(words, _FIRST_WORD)
        }
        costs = self._costs.take(old_ids, axis=1)
        costs[1, _FIRST_WORD:] += _BACKOFF_PENALTY
        return payloads, {"word_costs": costs, "word_grams": table}


def _hash_ngrams(ngrams: Ints) -> Ints:
    first, second, third = ngrams.T
    bigram_keys = hash_bigram(second, third)
    keys: Ints = np.where(first, extend_hash(bigram_keys, first), bigram_keys)
    return keys


def _rank_ngrams(source: WordNgramModel, word_ids: Ints) -> Ints:
    """Return rows of three word IDs, a bigram's first being 0, by descending saving.

    saving = P(n-gram) * (bits under the next lower order - bits)
    """
    bigrams, trigrams = source.bigrams, source.trigrams
    unigram_bits = source.bits.copy()
    unigram_bits[word_ids == SENTENCE_START] = source.bits[source.words.index("</s>")]
    joint_bits = unigram_bits[bigrams.word] + bigrams.bits
    backed_off_bits = source.bits[bigrams.parent] + source.backoff_bits[bigrams.word]
    bigram_savings: Floats = np.exp2(-joint_bits) * (backed_off_bits - bigrams.bits)

    first, second, third = (
        trigrams.word,
        bigrams.word[trigrams.parent],
        bigrams.parent[trigrams.parent],
    )
    pair_keys = bigrams.parent * len(word_ids) + bigrams.word
    contexts = np.searchsorted(pair_keys, second * len(word_ids) + first)
    trigram_savings = np.exp2(-joint_bits.take(contexts, mode="clip") - trigrams.bits) * (
        bigrams.bits[trigrams.parent] - trigrams.bits
    )
    is_bigram = (word_ids[bigrams.word] >= _FIRST_WORD) & (word_ids[bigrams.parent] >= _FIRST_WORD)
    trigram_savings *= is_bigram[trigrams.parent] & (word_ids[first] > 0)
    bigram_savings *= is_bigram
    # The kernel reads a trigram only after its final bigram, which therefore ranks no lower.
    np.maximum.at(bigram_savings, trigrams.parent, trigram_savings)

    savings = np.append(bigram_savings, trigram_savings)
    rows = np.flatnonzero(savings > np.partition(savings, -_MAX_NGRAM_COUNT)[-_MAX_NGRAM_COUNT])
    rows = rows[np.argsort(-savings[rows], kind="stable")]
    columns = (
        np.append(np.zeros_like(bigrams.word), word_ids[first]),
        word_ids[np.append(bigrams.word, second)],
        word_ids[np.append(bigrams.parent, third)],
    )
    return np.column_stack([column[rows] for column in columns])


class OtherPhrases:
    """The candidates for `UnigramPhraseMatcher`'s tables.

    Args:
        model: The default model's arrays, with the shared tables.
    """

    def __init__(self, model: Arrays) -> None:
        languages, ranks, next_ids = model["small_talk"].tolist()
        self._entries = []
        for word, payload in extract_strings(model["small_talk_words"])[LEXICON].to_dict().items():
            word_id = payload % GENERATOR_WORD
            while word_id:
                flag = payload & GENERATOR_WORD
                self._entries.append((ranks[word_id], word, languages[word_id], flag))
                word_id = next_ids[word_id]
        self._entries.sort()

    def select_tables(self, word_count: int) -> tuple[dict[str, int], Arrays]:
        """Keep the words of the lowest ranks. They get new IDs, in alphabetical order.

        Args:
            word_count: Number of words, in all languages together.

        Returns:
            The payloads of "small_talk_words", and the table "small_talk".
        """
        payloads: dict[str, int] = {}
        rows = [(0, 1, 0)]
        for rank, word, language, flag in sorted(self._entries[:word_count], key=lambda e: e[1]):
            rows.append((language, rank, payloads.get(word, 0) % GENERATOR_WORD))
            payloads[word] = len(rows) - 1 + flag
        table = np.array(rows, np.uint16).T.copy()
        steps = np.ceil(np.log2(table[1]) * _RANK_STEPS_PER_BIT)
        table[1] = np.ceil(np.exp2(steps / _RANK_STEPS_PER_BIT))
        return payloads, {"small_talk": table}
