"""Converts CMU Sphinx's language model of American English for `TrigramPhraseMatcher`."""

import math
import re
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import PackedStrings
from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.fingerprints import build_fingerprint_table, extend_hash
from meter.model.shared import SENTENCE_START, WORD_COST_STEP, hash_bigram
from meter.model.trie import LEXICON, Trie
from pwdist.spectrum import Floats, Ints

_MAGIC = b"Trie Language Model\x03"
_BITS_PER_UNIT = -math.log2(1.0001)  # its logarithms are to that base
_WORD_BITS, _INDEX_BITS, _CHILD_BITS = 17, 16, 21
_UNIGRAM = np.dtype([("cost", "<f4"), ("backoff", "<f4"), ("first_child", "<u4")])
_MAX_WORD_COUNT = 55_000  # a rarer word costs too much to be part of a weak phrase
_MAX_RANK_BY_LENGTH = {2: 2000, 3: 25_000}  # short words match often, and slow the search
_FINGERPRINT_BITS, _VALUE_BITS = 12, 5


class WordNgrams(NamedTuple):
    """The n-grams of one order. Each prepends a word to an n-gram of the next lower order.

    Attributes:
        parent: Index of the lower-order n-gram.
        word: Index of the prepended word.
        bits: -log2 of the conditional probability.
    """

    parent: Ints
    word: Ints
    bits: Floats


class WordNgramModel:
    """The trigram model that pocketsphinx ships.

    Raises:
        ValueError: If its file has an unexpected format.
    """

    def __init__(self) -> None:
        """Parse the file: a trie keyed from the last word backwards, with bit-packed levels."""
        path = distribution("pocketsphinx").locate_file("pocketsphinx/model/en-us/en-us.lm.bin")
        data = Path(str(path)).read_bytes()
        if not data.startswith(_MAGIC):
            raise ValueError(f"{path} does not start with the expected magic bytes {_MAGIC!r}")
        word_count, bigram_count, trigram_count = np.frombuffer(
            data, "<u4", 3, len(_MAGIC)
        ).tolist()
        offset = len(_MAGIC) + 16
        quantised = (
            np.frombuffer(data, "<f4", 3 << _INDEX_BITS, offset).reshape(3, -1) * _BITS_PER_UNIT
        )
        offset += 4 * quantised.size
        unigrams = np.frombuffer(data, _UNIGRAM, word_count + 1, offset)
        widths = _WORD_BITS, _INDEX_BITS, _INDEX_BITS, _CHILD_BITS
        (word, _, index, first_child), offset = _unpack_fields(
            data, offset + unigrams.nbytes, bigram_count + 1, widths
        )
        self.bigrams = _build_ngrams(unigrams["first_child"], word, quantised[0, index])
        (word, index), offset = _unpack_fields(data, offset, trigram_count + 1, widths[:2])
        self.trigrams = _build_ngrams(
            first_child[: len(self.bigrams.word) + 1], word, quantised[2, index]
        )
        self.words = data[offset + 4 :].decode().split("\0")[:word_count]
        self.bits = unigrams["cost"][:word_count] * _BITS_PER_UNIT
        self.backoff_bits = unigrams["backoff"][:word_count] * _BITS_PER_UNIT

    def compute_probabilities(self) -> dict[str, float]:
        """Compute unigram probabilities, dropping apostrophes as passwords do.

        Returns:
            Each word's probability, in descending order.
        """
        probabilities: dict[str, float] = {}
        for row in np.argsort(self.bits, kind="stable").tolist():
            if re.fullmatch(r"a|i|[a-z][a-z']+", self.words[row]):
                probabilities.setdefault(
                    self.words[row].replace("'", ""), 2 ** -float(self.bits[row])
                )
        return probabilities

    def build_tables(self) -> Arrays:
        """Quantize the model for the kernel.

        Returns:
            The shared tables "sentence_words", "word_costs" and "word_grams".
        """
        texts = [
            text
            for rank, text in enumerate(self.compute_probabilities())
            if rank < _MAX_RANK_BY_LENGTH.get(len(text), _MAX_WORD_COUNT)
        ]
        ids_by_text = dict(zip(texts, range(SENTENCE_START + 1, 1 << _WORD_BITS), strict=False))
        trie = Trie()
        trie.set_payloads(
            trie.insert_strings(LEXICON, PackedStrings.from_strings(texts)),
            np.array([*ids_by_text.values()]),
        )
        ids_by_text["<s>"] = SENTENCE_START
        word_ids = np.array([ids_by_text.get(word.replace("'", ""), 0) for word in self.words])

        # Where two spellings share an ID, the more probable one is assigned last.
        order = np.argsort(-self.bits, kind="stable")
        costs = np.zeros((3, len(ids_by_text) + 1), np.uint8)
        costs[:2, word_ids[order]] = (
            _quantize_bits(self.bits[order]),
            _quantize_bits(self.backoff_bits[order]),
        )
        costs[1, SENTENCE_START] = 0  # a phrase need not be the start of a sentence

        bigrams, trigrams = self.bigrams, self.trigrams
        bigram_keys = hash_bigram(word_ids[bigrams.word], word_ids[bigrams.parent])
        is_bigram = (word_ids[bigrams.parent] > SENTENCE_START) & (word_ids[bigrams.word] > 0)
        trigram_keys = extend_hash(bigram_keys[trigrams.parent], word_ids[trigrams.word])
        is_trigram = is_bigram[trigrams.parent] & (word_ids[trigrams.word] > 0)
        keys = np.append(bigram_keys[is_bigram], trigram_keys[is_trigram])
        max_value = (1 << _VALUE_BITS) - 1
        quantized = np.minimum(
            _quantize_bits(np.append(bigrams.bits[is_bigram], trigrams.bits[is_trigram])), max_value
        )
        is_first = is_bigram & (word_ids[bigrams.word] == SENTENCE_START)
        costs[2, word_ids[bigrams.parent[is_first]]] = (
            1 + quantized[: is_bigram.sum()][is_first[is_bigram]]
        )
        order = np.lexsort((quantized, keys))
        min_cost_rows = order[np.diff(keys[order], prepend=-1) != 0]
        table = build_fingerprint_table(
            keys[min_cost_rows], _FINGERPRINT_BITS, quantized[min_cost_rows], _VALUE_BITS
        )
        return {"sentence_words": trie.compact_table(), "word_costs": costs, "word_grams": table}


def _quantize_bits(bits: Floats) -> Ints:
    return np.clip(np.rint(bits * BIT / WORD_COST_STEP), 0, 255).astype(np.int64)


def _build_ngrams(first_child: NDArray[np.integer], word: Ints, bits: Floats) -> WordNgrams:
    parent = np.repeat(np.arange(len(first_child) - 1), np.diff(first_child))
    return WordNgrams(parent, word[: len(parent)], bits[: len(parent)])


def _unpack_fields(
    data: bytes, offset: int, count: int, widths: tuple[int, ...]
) -> tuple[list[Ints], int]:
    """Return the fields of `count` bit-packed entries, and the offset of the next section."""
    size = (count * sum(widths) + 7) // 8 + 8
    windows: Ints = np.ndarray(size - 7, "<i8", data, offset, (1,))
    fields, bits = [], np.arange(count) * sum(widths)
    for width in widths:
        fields.append(windows[bits >> 3] >> (bits & 7) & (1 << width) - 1)
        bits = bits + width
    return fields, offset + size
