"""Builds the tables of `UnigramPhraseMatcher`: frequent non-English and jargon words, by rank."""

import unicodedata
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from meter.building.default import public_lists
from meter.model.characters import PackedStrings, fold_strings
from meter.model.file import Arrays
from meter.model.trie import LEXICON, Trie

# These languages' frequencies come from subtitles, which omit capitalised words and terms of
# affection; the bundled list adds those. Other languages' come from news and legal text.
_SUBTITLE_LANGUAGES = "ar", "de", "es", "fr", "it", "nl", "pt", "ru"
_MAX_WORD_COUNT = 4000
_MAX_RANK_BY_LENGTH = {1: 60, 2: 400}  # a rarer short word is an initial or a typo
_RANK_OFFSET = 8  # gives the most frequent word a positive cost
_TRANSLITERATIONS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "æ": "ae", "ø": "oe", "å": "aa"}
)


def build_unigram_tables(
    language_words: Mapping[str, list[str]], characters: NDArray[np.int64]
) -> Arrays:
    """Merge the bundled word lists with subtitle frequencies.

    Args:
        language_words: Each language's words, most frequent first.
        characters: The model's character table.

    Returns:
        The shared tables "small_talk_words" and "small_talk".
    """
    entries = [(0, 0, 0)]
    word_ids: dict[str, int] = {}  # by spelling: the head of its linked list of entries
    for language_id, line in enumerate(public_lists.load_bundled_list("small_talk")):
        language, *bundled = line.split()
        subtitle_words = language_words[language] if language in _SUBTITLE_LANGUAGES else []
        ranks = _compute_min_ranks(
            [*enumerate(bundled), *_filter_rare_words(subtitle_words)], characters
        )
        for text, rank in ranks.items():
            entries.append((language_id, rank + _RANK_OFFSET, word_ids.get(text, 0)))
            word_ids[text] = len(entries) - 1
    trie = Trie()
    trie.set_payloads(
        trie.insert_strings(LEXICON, PackedStrings.from_strings([*word_ids])),
        np.array([*word_ids.values()]),
    )
    return {
        "small_talk_words": trie.compact_table(),
        "small_talk": np.array(entries, np.uint16).T.copy(),
    }


def _filter_rare_words(words: list[str]) -> Iterator[tuple[int, str]]:
    for rank, word in enumerate(words[:_MAX_WORD_COUNT]):
        if rank < _MAX_RANK_BY_LENGTH.get(len(word), _MAX_WORD_COUNT):
            yield rank, word


def _compute_min_ranks(
    ranked: list[tuple[int, str]], characters: NDArray[np.int64]
) -> dict[str, int]:
    """Return the lowest rank of each folded or transliterated form of the words."""
    ranks: dict[str, int] = {}
    for rank, word in sorted(ranked):
        lowercase = unicodedata.normalize("NFC", word).lower().replace("'", "")
        for text in fold_strings([lowercase, lowercase.translate(_TRANSLITERATIONS)], characters):
            ranks.setdefault(text, rank)
    return ranks
