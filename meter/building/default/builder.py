"""Builds the default model from public lists."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from meter.browser.compact_model import COMPACT_PATH, serialize_packed_model
from meter.building import curves, lexicon, ngrams
from meter.building.default import public_lists
from meter.building.default.attackers import build_attacker_tables
from meter.building.default.character_table import build_character_table
from meter.building.default.chunks import build_word_and_number_sources, learn_chunk_sources
from meter.building.default.compact.builder import CompactModelBuilder, load_selection
from meter.building.default.kernel_process import compile_kernel_in_background
from meter.building.default.kneser_ney import build_ngram_tables
from meter.building.default.known import build_known_table, hash_known_passwords, iter_batches
from meter.building.default.unigram_phrases import build_unigram_tables
from meter.building.default.vocabulary import build_vocabulary
from meter.building.default.word_ngram_model import WordNgramModel
from meter.building.fragments import count_shared_fragments, find_runs
from meter.building.lexicon import sort_by_weight
from meter.building.popular import (
    compute_rank_probabilities,
    learn_edit_costs,
)
from meter.building.tuning import Tuning, load_tuning
from meter.model import kinds
from meter.model.characters import NGRAM_ALPHABET_SIZE, PackedStrings, fold_strings
from meter.model.costs import compute_cost
from meter.model.file import DEFAULT_PATH, Arrays, write_arrays
from meter.model.schema import (
    LISTED_COMPONENT,
    MAX_STORED_PASSWORDS,
    NO_OBSERVED_RANKS,
    cast_to_schema,
    create_empty_overlay,
    encode_json,
)
from meter.model.shared import EMPTY_SHARED_TABLES, GENERATOR_WORD, SHARED_PATH
from meter.model.trie import LEXICON, LISTED, MONTHS, Trie
from meter.native.digest import MODEL_SOURCES, compute_source_digest
from meter.native.library import load_library
from pwdist.laws import evaluate_law_cdf
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.spectrum import Floats

NETWORK_PATH = Path(__file__).with_name("character_network.npz")

_EDIT_SAMPLE_SIZE = 20_000
_NGRAM_WORD_COUNT = 20_000  # words per source that also train the n-grams
_DISCOUNT = 0.9
_CHUNK_STRIDE = 2  # chunks come from half of the known passwords, to keep the build short
_UNIFORM_WEIGHT = 0.01  # smoothing, since the lists underrepresent unusual passwords

_is_year = re.compile("(19[4-9]|20[0-3])[0-9]").fullmatch
_find_long_letter_runs = re.compile("[a-z]{4,}").findall


def compute_builder_digest() -> str:
    """Identify the code and the tuning that shape the default model, to notice a stale one."""
    return compute_source_digest(*MODEL_SOURCES)


class PublicData:
    """The public data, read once, from which a model can be built with any tuning.

    Args:
        held_out: Passwords whose keys are excluded from the known passwords and from training.
        wait_for_kernel: Called before the first step that needs the native kernel.
    """

    def __init__(
        self, held_out: Sequence[str] = (), wait_for_kernel: Callable[[], object] = load_library
    ) -> None:
        self.characters = build_character_table()
        rank_weights: defaultdict[str, float] = defaultdict(float)
        for passwords in public_lists.load_password_lists():
            for rank, password in enumerate(
                dict.fromkeys(fold_strings(passwords, self.characters)), 1
            ):
                rank_weights[password] += 1 / (rank + 10)
        self.popular = sort_by_weight(rank_weights)
        self.known, keys = self._load_known_passwords(held_out)
        word_model, languages = WordNgramModel(), public_lists.load_language_words()
        self.vocabulary = build_vocabulary(
            self.popular, word_model.compute_probabilities(), languages, self.characters
        )
        self._shared = word_model.build_tables() | build_unigram_tables(languages, self.characters)
        for name in "sentence_words", "small_talk_words":
            self._shared[name] = _mark_words(self._shared[name], self.vocabulary.generator_words)
        self._shared["network"] = _load_network()
        self._shared["known"] = build_known_table(keys)

        runs = count_shared_fragments(set(find_runs(text)) for text in self.known)
        sources = self.vocabulary.sources
        sources["known_words"], sources["known_numbers"] = build_word_and_number_sources(runs)
        self._ngram_tables = self._build_ngram_tables(runs)
        self._edit_costs = learn_edit_costs(self.popular[-_EDIT_SAMPLE_SIZE:], self.popular)
        initial_model = self.build_model(load_tuning()) | EMPTY_SHARED_TABLES
        wait_for_kernel()
        sources |= learn_chunk_sources(initial_model, self.known[::_CHUNK_STRIDE])

    def _load_known_passwords(self, held_out: Sequence[str]) -> tuple[list[str], NDArray[np.int64]]:
        passwords = iter_batches(public_lists.load_known_passwords())
        folded = list(
            dict.fromkeys(
                text for batch in passwords for text in fold_strings(batch, self.characters)
            )
        )
        keys = hash_known_passwords(folded, self.characters)
        is_kept = ~np.isin(
            keys,
            hash_known_passwords(fold_strings(["", *held_out], self.characters), self.characters),
        )
        return list(compress(folded, is_kept)), keys[is_kept]

    def build_model(self, tuning: Tuning) -> Arrays:
        """Build the default model.

        Args:
            tuning: The tuned parameters.

        Returns:
            The model's arrays, without the shared tables.
        """
        cdf = _get_law_cdf(tuning)
        probabilities = compute_rank_probabilities(cdf, len(self.popular))
        listed_costs = compute_cost(probabilities / probabilities.sum())
        costs = {name: np.array(table) for name, table in tuning["costs"].items()}
        guesses = curves.estimate_guesses_by_cost(
            np.array(tuning["unlisted_shares"]), listed_costs + costs["component"][LISTED_COMPONENT]
        )
        curve = curves.calibrate_guesses(guesses, tuning["calibration"])
        info = {
            "law": tuning["law"]["name"],
            "params": tuning["law"]["params"],
            "accounts": 0,
            "distinct": 0,
            "popular": 0,
            "seen_log10": NO_OBSERVED_RANKS,
            "builder": compute_builder_digest(),
        }
        return cast_to_schema(
            costs
            | self._ngram_tables
            | self._edit_costs
            | create_empty_overlay()
            | {
                "info": encode_json(info),
                "popular": encode_json(self.popular[:MAX_STORED_PASSWORDS]),
                "site_words": Trie().table,
                "characters": self.characters,
                "trie": self._build_trie(tuning, listed_costs, probabilities),
                "curve": curve,
                "law": curves.tabulate_law(cdf),
            }
        )

    def build_shared_tables(self, tuning: Tuning) -> Arrays:
        """Build the tables that stay in the package.

        Args:
            tuning: The tuned parameters.

        Returns:
            An array for each name in `EMPTY_SHARED_TABLES`.
        """
        return (
            EMPTY_SHARED_TABLES | self._shared | build_attacker_tables(tuning, _get_law_cdf(tuning))
        )

    def _build_trie(
        self, tuning: Tuning, listed_costs: NDArray[np.int64], probabilities: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        trie = Trie(np.zeros(1 << 23, np.int64))
        trie.set_payloads(
            trie.insert_strings(LISTED, PackedStrings.from_strings(self.popular)), listed_costs + 1
        )
        months = self.vocabulary.months
        trie.set_payloads(
            trie.insert_strings(MONTHS, PackedStrings.from_strings(months)),
            np.ones(len(months), np.int64),
        )
        for name, source in sorted(
            self.vocabulary.sources.items(), key=lambda s: s[1].preserves_kinds
        ):
            lexicon.add_source(trie, _remove_years(source), tuning["sources"][name])
        for kind, texts in self.vocabulary.reported_kinds.items():
            lexicon.set_kind(trie, texts, kind)
        lexicon.add_deletions(trie, dict(zip(self.popular, probabilities.tolist(), strict=True)))
        lexicon.add_passphrase_ranks(trie, self.vocabulary.passphrase_ranks)
        return trie.compact_table()

    def _build_ngram_tables(self, known_runs: dict[str, float]) -> Arrays:
        sources = self.vocabulary.sources
        words = [
            word
            for name in ("english", "first_names", "world_names", "languages")
            for word in sort_by_weight(sources[name].probabilities)[:_NGRAM_WORD_COUNT]
        ]
        runs = {*known_runs, *words, *(run for text in self.popular for run in find_runs(text))}
        run_ngrams = ngrams.estimate_probabilities(
            PackedStrings.from_strings(sorted(runs)),
            3,
            lambda counts: np.maximum(counts - _DISCOUNT, 0),
        )
        # The known passwords are longer than typical ones, so half are reduced to their stems.
        stems = [_extract_stem(password) for password in self.known[::2]]
        dense, self._shared["long_grams"] = build_ngram_tables(
            stems + self.known[1::2] + self.popular * MIN_ACCOUNT_COUNT
        )
        return {
            "grams": ngrams.quantize_costs(_smooth_uniformly(dense)),
            "run_grams": compute_cost(
                ngrams.condition_on_class(_smooth_uniformly(run_ngrams))
            ).ravel(),
        }


def _mark_words(table: NDArray[np.int64], generator_words: list[str]) -> NDArray[np.int64]:
    """Add `GENERATOR_WORD` to the IDs of those words that a phrase matcher's trie has."""
    trie = Trie(table)
    ids = trie.find_payloads(LEXICON, PackedStrings.from_strings(generator_words))
    present = PackedStrings.from_strings(list(compress(generator_words, ids)))
    trie.set_payloads(trie.insert_strings(LEXICON, present), ids[ids > 0] + GENERATOR_WORD)
    return trie.compact_table()


def _load_network() -> NDArray[np.int16]:
    """Read the weights that scripts/train_network.py wrote, in `CharacterNetwork`'s order."""
    with np.load(NETWORK_PATH) as weights:
        names = "context", "history", "position", "output", "bias"
        return np.concatenate([weights[name].ravel() for name in names])


def _get_law_cdf(tuning: Tuning) -> Callable[[Floats], Floats]:
    return partial(evaluate_law_cdf, tuning["law"]["name"], tuning["law"]["params"])


def _remove_years(source: lexicon.Source) -> lexicon.Source:
    """Drop years from a numeric source, since `DateMatcher` scores them by the current date."""
    if source.kind != kinds.NUMBER:
        return source
    kept = {text: share for text, share in source.probabilities.items() if not _is_year(text)}
    return source._replace(probabilities=kept)


def _extract_stem(password: str) -> str:
    return max(_find_long_letter_runs(password), key=len, default=password)


def _smooth_uniformly(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return (1 - _UNIFORM_WEIGHT) * probabilities + _UNIFORM_WEIGHT / NGRAM_ALPHABET_SIZE


def write_default() -> None:
    """Write the default model's files and the compact one, and compile a stale kernel meanwhile."""
    with compile_kernel_in_background() as wait_for_kernel:
        public = PublicData(wait_for_kernel=wait_for_kernel)
        shared, model = public.build_shared_tables(load_tuning()), public.build_model(load_tuning())
        del public  # frees the leaked passwords
        compact = CompactModelBuilder(model | shared).pack_model(load_selection())
    for path, arrays in (
        (SHARED_PATH, shared),
        (COMPACT_PATH, serialize_packed_model(compact)),
        (DEFAULT_PATH, model),
    ):
        write_arrays(path, arrays)
        path.chmod(0o644)  # it holds nothing private, and every user of the install must read it
