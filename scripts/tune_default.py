"""Derives meter/building/tuning.json: python scripts/tune_default.py DATA_DIRECTORY

The weights and the curves are fitted on phpBB, MySpace and samples of leaked passwords, all held
out from the model. The calibration uses 000webhost's measured guess numbers, and the accuracy
benchmark cross-validates it. RockYou is the test set.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from research_data import (
    AttackerProbe,
    TuningSamples,
    draw_samples,
    load_test_passwords,
    load_tuning_phrases,
)

import pwdist
from meter.building import tallies
from meter.building.default.builder import PublicData
from meter.building.default.calibration import IDENTITY, estimate_guesses, fit_calibration
from meter.building.lexicon import Source
from meter.building.parses import Parses, parse_passwords
from meter.building.site import weights
from meter.building.tuning import TUNING_PATH, Tuning, load_tuning
from meter.evaluation.tables import read_table
from meter.model import kinds
from meter.model.characters import CLASS_COUNT, PackedStrings
from meter.model.costs import BIT, compute_cost, compute_probability
from meter.model.file import Arrays
from meter.model.schema import CURVE_SIZE, LISTED_COMPONENT, MAX_RUN_LENGTH
from meter.model.shared import (
    GENERATOR_WORD,
    MASK_ATTACKER,
    MIN_SENTENCE_WORDS,
    SENTENCE_START,
)
from meter.model.trie import LEXICON, Trie
from meter.scoring.word_ngram_model import WordNgramModel

ITERATIONS = 3
RULE_SAMPLE_WEIGHT = 5  # so that passwords under a composition rule are a third of the evidence
OBSERVED_WEIGHT = 0.8  # the rest is spread evenly, so that no choice is impossible

# The corpora say nothing of what follows, so these are priors.
# Attackers use a list even if the training accounts do not. So this share of the weight is
# proportional to the square root of each source's size, and the rest is fitted.
SIZE_PRIOR_WEIGHT = 0.3
# The training passwords are all in Latin script, with which these sources do not compete.
OTHER_SCRIPT_WEIGHTS = {"other_scripts": 0.3, "other_script_lists": 0.3}
# The training data is too old and too small to estimate these sources' current weights.
MIN_WEIGHTS = {
    "addresses": 0.02,
    "alphabets": 0.1,
    "famous": 0.1,
    "key_rows": 0.03,
    "mistyped": 0.01,
    "password_terms": 0.03,
    "series": 0.02,
}
# Cracking rules repeat and mirror a word, and append a sequence, whatever these accounts did. The
# n-grams also explain most such pieces, which leaves few of them for the lattice to count.
MIN_TRANSITIONS = {kinds.REPEATS: 0.12, kinds.PATTERNS: 0.04}
# The corpora have no user names. A piece is personal 1 time in 4, and is then last 1 time in 2.
PERSONAL_SHARE, END_AFTER_PERSONAL_SHARE = 0.25, 0.5


def build_uniform_costs() -> Arrays:
    """Build the initial cost tables.

    Returns:
        Uniform costs.
    """
    kind = np.ones(kinds.KIND_COUNT)
    for competing in weights.COMPETING_KINDS:
        kind[list(competing)] = 1 / len(competing)
    printable = np.array([32 <= code < 127 and not chr(code).isalnum() for code in range(128)])
    group_count = kinds.GROUP_COUNT
    return {
        "transition": compute_cost(np.full((group_count, group_count), 1 / group_count)),
        "kind": compute_cost(kind),
        "run_length": compute_cost(np.full((CLASS_COUNT, MAX_RUN_LENGTH), 1 / MAX_RUN_LENGTH)),
        "symbol": compute_cost(np.where(printable, 1 / 33, 1 / 256)),
        "case": compute_cost([1 / 4] * 2),
        "component": compute_cost([1 / 3] * 3),
    }


def fit_cost_tables(parses: Parses) -> Arrays:
    """Fit the small cost tables to segmented passwords.

    Args:
        parses: The segmented passwords.

    Returns:
        The tables that `adapt_costs` returns.
    """
    costs = weights.adapt_costs(
        build_uniform_costs(), tallies.split_tally(tallies.count_features(parses)), OBSERVED_WEIGHT
    )
    transition = costs["transition"]
    for group, share in MIN_TRANSITIONS.items():
        transition[:, group] = np.minimum(transition[:, group], compute_cost(share))
    transition[kinds.PERSONAL] = transition[kinds.WORDS]
    transition[kinds.PERSONAL, kinds.BOUNDARY] = compute_cost(END_AFTER_PERSONAL_SHARE)
    transition[:, kinds.PERSONAL] = compute_cost(PERSONAL_SHARE)
    return costs


def fit_source_weights(sources: dict[str, Source], parses: Parses) -> dict[str, float]:
    """Fit the lexicon's mixture weights to the pieces of the training passwords.

    Args:
        sources: The lexicon's sources, by name.
        parses: The segmented passwords.

    Returns:
        The weight of each source.
    """
    pieces = Counter(piece for row in parses.get_lexicon_pieces() for piece in row)
    fitted: dict[str, float] = {}
    for numeric in (False, True):
        names = [name for name in sources if (sources[name].kind == kinds.NUMBER) == numeric]
        names = [name for name in names if name not in OTHER_SCRIPT_WEIGHTS]
        texts = [text for text in pieces if text.isdigit() == numeric]
        table = np.array([[sources[n].probabilities.get(t, 0) for n in names] for t in texts])
        sizes = np.sqrt([len(sources[name].probabilities) for name in names])
        learned = weights.fit_mixture_weights(
            table, sizes / sizes.sum(), [pieces[t] for t in texts]
        )
        mixed = (1 - SIZE_PRIOR_WEIGHT) * learned + SIZE_PRIOR_WEIGHT * sizes / sizes.sum()
        fitted |= dict(zip(names, mixed.round(4).tolist(), strict=True))
    bounded = {name: max(fitted[name], minimum) for name, minimum in MIN_WEIGHTS.items()}
    return fitted | bounded | OTHER_SCRIPT_WEIGHTS


def fit_sentence_bits(arrays: Arrays, phrases: list[str]) -> dict[str, float]:
    """Fit a normal distribution to the word model's costs of published phrases.

    Args:
        arrays: A model with its shared tables.
        phrases: Titles, idioms and proverbs.

    Returns:
        The mean and the standard deviation, in bits.
    """
    word_model, trie = WordNgramModel(arrays), Trie(arrays["sentence_words"])
    costs = []
    for phrase in phrases:
        words = re.findall(r"\w+", phrase.lower().replace("'", ""))
        payloads = trie.find_payloads(LEXICON, PackedStrings.from_strings(words))
        ids = (payloads % GENERATOR_WORD).tolist()
        if len(ids) >= MIN_SENTENCE_WORDS and all(ids):
            context = [0, SENTENCE_START, *ids]
            costs.append(
                sum(map(word_model.compute_cost, context[:-2], context[1:-1], ids, strict=True))
                / BIT
            )
    return {"mean": round(float(np.mean(costs)), 2), "deviation": round(float(np.std(costs)), 2)}


def fit_mixture(tuning: Tuning, samples: TuningSamples, public: PublicData) -> None:
    """Run one step of Viterbi training, and update `tuning`.

    The cost tables also learn from passwords with four character classes. The corpora predate
    composition rules, and would otherwise say that nobody uses a symbol.

    Args:
        tuning: The parameters so far.
        samples: The held-out passwords.
        public: The public data, without those passwords.
    """
    arrays = public.build_model(tuning) | public.build_shared_tables(tuning)
    passwords, accounts = list(samples.accounts), list(samples.accounts.values())
    component_costs = parse_passwords(arrays, passwords).component_costs
    likelihoods = compute_probability(component_costs - arrays["component"])
    components = weights.fit_mixture_weights(likelihoods, [1 / 3] * 3, accounts)
    unlisted = np.array(passwords, object)[component_costs[:, LISTED_COMPONENT] > CURVE_SIZE]
    parses = parse_passwords(arrays, [*unlisted, *samples.by_attacker[0] * RULE_SAMPLE_WEIGHT])
    costs = fit_cost_tables(parses) | {"component": compute_cost(components)}
    tuning["costs"] = {name: table.tolist() for name, table in costs.items()}
    tuning["sources"] = fit_source_weights(public.vocabulary.sources, parses)


def fit_curves(tuning: Tuning, samples: TuningSamples, arrays: Arrays) -> None:
    """Store each attacker's Monte Carlo sample in `tuning`, as a histogram of costs.

    Args:
        tuning: The parameters so far.
        samples: The held-out passwords.
        arrays: The model that was built with `tuning`, with its shared tables.
    """
    accounts = np.array(list(samples.accounts.values()))
    parses = parse_passwords(arrays, list(samples.accounts))
    is_unlisted = parses.component_costs[:, LISTED_COMPONENT] > CURVE_SIZE
    histogram = tallies.compute_cost_histogram(parses.total_costs, accounts * is_unlisted)
    tuning["unlisted_shares"] = _round_shares(histogram / accounts.sum())
    tuning["attacker_shares"] = []
    for attacker, passwords in enumerate(samples.by_attacker):
        if attacker == MASK_ATTACKER:  # its model is its own, and sums to 1 over its candidates
            costs, share = np.array([*map(AttackerProbe(arrays).get_mask_cost, passwords)]), 1.0
        else:
            costs, share = parse_passwords(arrays, passwords).total_costs, samples.shares[attacker]
        histogram = tallies.compute_cost_histogram(costs, np.full(len(costs), share / len(costs)))
        tuning["attacker_shares"].append(_round_shares(histogram))


def _round_shares(shares: np.ndarray) -> list[float]:
    return [float(f"{share:.3g}") for share in shares]


def fit_tuning(data_directory: Path, samples: TuningSamples, public: PublicData) -> Tuning:
    """Fit every parameter.

    Args:
        data_directory: The directory of the research data.
        samples: The held-out passwords.
        public: The public data, without those passwords or any test password.

    Returns:
        The contents of tuning.json.
    """
    fit = pwdist.fit(pwdist.read_corpus(data_directory / "spectra" / "yahoo.txt"), "lognormal")
    tuning = load_tuning()
    tuning["law"] = {"name": fit.law, "params": {k: round(v, 4) for k, v in fit.params.items()}}
    tuning["sentence_bits"] = fit_sentence_bits(
        public.build_shared_tables(tuning), load_tuning_phrases(data_directory)
    )
    tuning["sources"] = dict.fromkeys(public.vocabulary.sources, 0.1)
    tuning["costs"], tuning["calibration"] = build_uniform_costs(), IDENTITY
    for _ in range(ITERATIONS):
        fit_mixture(tuning, samples, public)
    fit_curves(tuning, samples, public.build_model(tuning) | public.build_shared_tables(tuning))
    arrays = public.build_model(tuning) | public.build_shared_tables(tuning)
    table = read_table(data_directory / "benchmark" / "000webhost-offline.tsv")
    estimated_log10 = estimate_guesses(arrays, table.passwords)
    tuning["calibration"] = fit_calibration(estimated_log10, np.log10(table.columns["strength"]))
    return tuning


def write_tuning(tuning: Tuning) -> None:
    """Overwrite tuning.json, with a line for each key.

    Args:
        tuning: The fitted parameters.
    """
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in tuning.items()]
    TUNING_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    drawn = draw_samples(directory)
    held_out = [*drawn.list_passwords(), *load_test_passwords(directory)]
    write_tuning(fit_tuning(directory, drawn, PublicData(held_out)))
