"""The large tables that all models share. They are packaged, and memory-mapped once."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from meter.model.costs import MILLI
from meter.model.file import DEFAULT_PATH, Arrays, read_arrays
from meter.model.fingerprints import build_fingerprint_table, extend_hash
from meter.model.trie import Trie

SHARED_PATH = DEFAULT_PATH.with_name("shared.pwm")

# Known passwords are keyed by their letters and digits alone, where they have this many.
MIN_KNOWN_LENGTH = 8
# Maximum order and quantization step of the n-grams that extend a model's dense table.
MAX_NGRAM_ORDER = 7
LONG_NGRAM_COST_STEP = 10
# Quantization step of word costs. Word ID 0 is no word, and 1 is the start of a sentence.
WORD_COST_STEP = 16
SENTENCE_START = 1
MIN_SENTENCE_WORDS = 3
GENERATOR_WORD = 1 << 19  # added to the ID of a word that is on a passphrase generator's list
MAX_REORDERED_GUESSES = 6 * MILLI  # below this, a site's order may raise a guess number
# "attacker_curves" has a row for each composition rule, which demands four character classes and
# one of these lengths. The mask attacker's row follows.
RULE_MIN_LENGTHS = 8, 10
MASK_ATTACKER = len(RULE_MIN_LENGTHS)

_EMPTY_TABLE = build_fingerprint_table(np.zeros(0, np.int64), 1)

EMPTY_SHARED_TABLES: Arrays = {
    "long_grams": _EMPTY_TABLE,
    "known": _EMPTY_TABLE,
    "network": np.zeros(0, np.int16),  # the weights of `CharacterNetwork`
    "sentence_words": Trie().table,  # the payload is the word ID
    # By word ID: unigram cost, backoff cost, and 1 + the sentence-initial cost (or 0).
    "word_costs": np.zeros((3, 2), np.uint8),
    "word_grams": _EMPTY_TABLE,  # word bigrams and trigrams
    "small_talk_words": Trie().table,
    # By word ID: language, rank in that language, and the next ID with the same spelling (or 0).
    "small_talk": np.zeros((3, 1), np.uint16),
    # From a phrase's cost under its word model to its cost as a piece.
    "sentence_costs": np.zeros(0, np.int32),
    # For each attacker but the general one: from a cost to a guess number.
    "attacker_curves": np.zeros(0, np.int32),
    # Not stored: a meter sets it from its policy, in the unit of guess numbers.
    "policy_min_guesses": np.zeros(1, np.int32),
}


def hash_ngram[Key: (int, NDArray[np.int64])](ngram: Key, order: Key) -> Key:
    """Compute the key of a character n-gram in "long_grams".

    Args:
        ngram: The n-gram, as a number in base `NGRAM_ALPHABET_SIZE`.
        order: Its length.

    Returns:
        The hash key.
    """
    return extend_hash(ngram * MAX_NGRAM_ORDER, order)


def hash_bigram[Key: (int, NDArray[np.int64])](previous_word: Key, word: Key) -> Key:
    """Compute the key of a word bigram in "word_grams".

    Args:
        previous_word: ID of the first word.
        word: ID of the second word.

    Returns:
        The hash key. Extend it by the word before both to get a trigram's key.
    """
    return extend_hash(extend_hash(0 * word, word), previous_word)


@cache
def load_shared_tables() -> Arrays:
    """Memory-map the packaged shared tables, once.

    Returns:
        The tables, by name.
    """
    return EMPTY_SHARED_TABLES | read_arrays(SHARED_PATH, trusted=True)[1]
