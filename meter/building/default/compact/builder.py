"""Builds the compact model: the parts of the default model that selection.json counts."""

import json
from pathlib import Path

import numpy as np

from meter.browser.compact_model import PackedModel
from meter.browser.unpacker import TABLES
from meter.building.default.compact import character_models
from meter.building.default.compact.character_models import round_up
from meter.building.default.compact.lexicon import LexiconCandidates
from meter.building.default.compact.packing import encode_column, pack_tries
from meter.building.default.compact.phrases import EnglishPhrases, OtherPhrases
from meter.building.default.compact.trie_strings import extract_strings
from meter.model.file import Arrays
from meter.model.schema import COST_TABLE_FIELDS, encode_json
from meter.model.trie import LEXICON, LISTED, MONTHS

SELECTION_PATH = Path(__file__).with_name("selection.json")

type Selection = dict[str, int]
"""The size or the precision of each part. scripts/choose_compact_model.py describes the keys."""

# Every other array is reduced or left empty, so a table that the default gains is not published.
_COPIED_ARRAYS = "info", "law", "insertion", "deletion", *COST_TABLE_FIELDS


def load_selection() -> Selection:
    """Read selection.json.

    Returns:
        The parameters that scripts/choose_compact_model.py chose.
    """
    selection: Selection = json.loads(SELECTION_PATH.read_text("utf-8"))
    return selection


class CompactModelBuilder:
    """Ranks the default model's entries once, and packs any selection of them.

    Args:
        model: The default model's arrays, with the shared tables.
    """

    def __init__(self, model: Arrays) -> None:
        self._model = model
        strings = extract_strings(model["trie"])
        self._months = strings[MONTHS].to_dict()
        self._listed = strings[LISTED].select_rows(
            np.argsort(strings[LISTED].payloads, stable=True)
        )
        self._lexicon = LexiconCandidates(strings[LEXICON])
        self._english, self._other_phrases = EnglishPhrases(model), OtherPhrases(model)
        self._ngram_counts = character_models.compute_ngram_counts(model["grams"])

    def pack_model(self, selection: Selection) -> PackedModel:
        """Select and encode the entries.

        Args:
            selection: The parameters, as in selection.json.

        Returns:
            The packed model.
        """
        model = self._model
        arrays = {name: model[name] for name in _COPIED_ARRAYS} | {"popular": encode_json([])}
        listed = self._listed.select_rows(np.arange(selection["listed"]))
        listed = listed._replace(payloads=round_up(listed.payloads, selection["entry_step"]))
        tries = {"listed": listed.to_dict(), "months": self._months}
        tries["sentence_words"], english_tables = self._english.select_tables(
            selection["sentence_words"], selection["word_ngrams"]
        )
        tries["small_talk_words"], other_tables = self._other_phrases.select_tables(
            selection["small_talk_words"]
        )
        tries["lexicon"] = self._lexicon.select_entries(selection, set().union(*tries.values()))
        columns, sizes = pack_tries(tries)

        tables = model | self._reduce_character_models(selection)
        columns |= {name: encode_column(tables[name]) for name in TABLES}
        sizes |= {name: len(model[name]) if len(tables[name]) else 0 for name in TABLES}
        return PackedModel(arrays | english_tables | other_tables, columns, sizes)

    def _reduce_character_models(self, selection: Selection) -> Arrays:
        weights, step = self._model["network"], selection["network_step"]
        return {
            "grams": character_models.reduce_ngram_order(
                self._ngram_counts, selection["ngram_order"], selection["letter_penalty"]
            ),
            "run_grams": round_up(self._model["run_grams"], selection["run_gram_step"]),
            "network": np.rint(weights / step) * step if step else weights[:0],
        }
