"""Learns the tables of a site's overlay that need its passwords' text: the lexicon and n-grams."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from meter.building import lexicon, ngrams
from meter.building.fragments import count_shared_fragments, discount_counts, find_runs
from meter.building.parses import Parses, parse_passwords
from meter.building.site import weights
from meter.model import kinds
from meter.model.characters import NGRAM_ALPHABET_SIZE, PackedStrings, fold_strings
from meter.model.costs import compute_cost, compute_probability
from meter.model.entries import LexiconEntries
from meter.model.file import Arrays
from meter.model.schema import (
    NGRAM_ORDER,
    cast_to_schema,
    create_empty_overlay,
)
from meter.model.trie import LEXICON, MAX_ENTRY_LENGTH, Trie
from pwdist.spectrum import Floats, Ints

_FOLD_COUNT = 5


def learn_text_tables(
    default: Arrays,
    head: Mapping[str, float],
    training: Parses,
    held_out: Parses,
    tallied_count: float,
) -> Arrays:
    """Learn the site's lexicon and n-grams.

    Args:
        default: The default model's arrays.
        head: The probability of each popular password.
        training: The passwords whose fragments are counted.
        held_out: The passwords on which the weights are fitted. There may be none.
        tallied_count: The site's distinct passwords, with or without text.

    Returns:
        The "site." arrays that hold them.
    """
    text_count = len(training.passwords)
    lexicon_weight = weights.compute_prior_weight(max(tallied_count, text_count))
    ngram_weight = weights.compute_prior_weight(text_count)
    return cast_to_schema(
        {
            "site.trie": _learn_lexicon(default, head, training, held_out, lexicon_weight),
            "site.run_grams": _adapt_run_ngrams(default, training, held_out, ngram_weight),
        }
        | _learn_ngrams(training)
    )


def measure_text_savings(arrays: Arrays, head: Mapping[str, float], tallied_count: float) -> Ints:
    """Cross-validate how much the text of the head lowers the cost of a password outside it.

    Args:
        arrays: The site's model, with the shared tables.
        head: The probability of each popular password.
        tallied_count: As for `learn_text_tables`.

    Returns:
        For each password of `head`, the saving from tables that the other folds taught.
    """
    empty = create_empty_overlay()
    # Popular passwords are edits of one another far more often than rare ones are.
    arrays = arrays | {"site.dominant": empty["site.dominant"]}
    parses = parse_passwords(arrays | empty, list(head))
    no_parses = parses.select_rows(np.zeros(len(head), bool))

    def compute_costs(is_training: NDArray[np.bool_], is_test: NDArray[np.bool_]) -> Ints:
        others, training = (
            dict(compress(head.items(), is_training)),
            parses.select_rows(is_training),
        )
        tables = learn_text_tables(arrays, others, training, no_parses, tallied_count)
        return parse_passwords(arrays | tables, list(compress(head, is_test))).total_costs

    folds = np.arange(len(head)) % _FOLD_COUNT
    savings = compute_costs(folds < 0, folds >= 0)  # with no text at all
    for fold in np.unique(folds):
        savings[folds == fold] -= compute_costs(folds != fold, folds == fold)
    return savings


def _learn_ngrams(training: Parses) -> Arrays:
    """Most contexts back off to the same lower order, so each distinct row is stored once."""
    texts = PackedStrings.from_strings(training.folded)
    probabilities = ngrams.estimate_probabilities(texts, NGRAM_ORDER, discount_counts)
    costs = ngrams.quantize_costs(probabilities).view(f"V{NGRAM_ALPHABET_SIZE}")
    distinct, rows = np.unique(costs, return_inverse=True)
    table = distinct.view(np.uint8).reshape(-1, NGRAM_ALPHABET_SIZE)
    return {"site.ngram_rows": rows, "site.ngram_costs": table}


def _adapt_run_ngrams(
    default: Arrays, training: Parses, held_out: Parses, prior_weight: float
) -> NDArray[np.int64]:
    """Interpolate the site's trigrams of letters and of digits with the default's."""
    texts = PackedStrings.from_strings(training.folded)
    site = ngrams.condition_on_class(ngrams.estimate_probabilities(texts, 3, discount_counts))
    probabilities = np.column_stack([site.ravel(), compute_probability(default["run_grams"])])
    seen = ngrams.encode_ngrams(PackedStrings.from_strings(held_out.folded), 3)[0]
    fitted = weights.fit_mixture_weights(probabilities[seen], [prior_weight, 1 - prior_weight])
    weight = min(fitted[0], weights.MAX_INTERPOLATION_WEIGHT)
    return compute_cost(probabilities @ [weight, 1 - weight])


def _learn_lexicon(
    default: Arrays,
    head: Mapping[str, float],
    training: Parses,
    held_out: Parses,
    prior_weight: float,
) -> NDArray[np.int64]:
    """Build a trie of the shared fragments and the head, which adds to the default's lexicon."""
    fragments = count_shared_fragments(_extract_fragments(training))
    popular: defaultdict[str, float] = defaultdict(float)
    for text, probability in zip(
        fold_strings(list(head), default["characters"]), head.values(), strict=True
    ):
        if len(text) <= MAX_ENTRY_LENGTH:
            popular[text] += probability
    held_out_texts = [text for entries in _extract_fragments(held_out) for text in sorted(entries)]

    trie, default_trie = Trie(), Trie(default["trie"])
    site_texts = PackedStrings.from_strings([*fragments, *popular])
    default_payloads = default_trie.find_payloads(LEXICON, site_texts)
    trie.set_payloads(trie.insert_strings(LEXICON, site_texts), default_payloads)
    for is_numeric, source_kinds in (False, (kinds.WORD, kinds.COMMON)), (True, [kinds.NUMBER] * 2):
        sources = [
            lexicon.Source(
                kind,
                lexicon.normalize_weights(
                    {text: n for text, n in entries.items() if text.isdigit() == is_numeric}
                ),
                preserves_kinds=kind == kinds.WORD,
            )
            for kind, entries in zip(source_kinds, (fragments, popular), strict=True)
        ]
        texts = [text for text in held_out_texts if text.isdigit() == is_numeric]
        source_weights = _fit_source_weights(sources, default_trie, texts, prior_weight)
        for source, weight in zip(sources, source_weights.tolist(), strict=True):
            lexicon.add_source(trie, source, weight)
    lexicon.add_deletions(trie, popular)
    return trie.table


def _fit_source_weights(
    sources: Sequence[lexicon.Source], default_trie: Trie, texts: list[str], prior_weight: float
) -> Floats:
    """Fit the weight of each of `sources` against the default's lexicon, on held-out `texts`."""
    default_payloads = default_trie.find_payloads(LEXICON, PackedStrings.from_strings(texts))
    likelihoods = np.column_stack(
        [
            *([source.probabilities.get(text, 0) for text in texts] for source in sources),
            LexiconEntries.from_payloads(default_payloads).compute_probabilities(),
        ]
    )
    priors = [prior_weight / len(sources) * bool(source.probabilities) for source in sources]
    fitted = weights.fit_mixture_weights(likelihoods, [*priors, 1 - sum(priors)])[:-1]
    return fitted * min(1, weights.MAX_INTERPOLATION_WEIGHT / max(float(fitted.sum()), 1e-9))


def _extract_fragments(parses: Parses) -> list[set[str]]:
    return [
        {*find_runs(password), *pieces}
        for password, pieces in zip(parses.folded, parses.get_lexicon_pieces(), strict=True)
    ]
