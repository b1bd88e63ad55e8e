"""Chooses the parts of the compact model: python scripts/choose_compact_model.py DATA_DIRECTORY

It shrinks each part in selection.json by one step, and then repeatedly enlarges the part that
lowers the loss most per gzipped byte, until the budget is spent. A part that the file omits starts
at its minimum. Then it rewrites the file, and prints each part's size and gain. The selection
counts entries, so it suits a retuned default too.
"""

import heapq
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from research_data import draw_samples, load_tuning_phrases

from meter.browser.compact_model import unpack_model
from meter.building.default.compact.builder import (
    SELECTION_PATH,
    CompactModelBuilder,
    Selection,
    load_selection,
)
from meter.building.default.compact.lexicon import SERIES_KINDS
from meter.building.default.compact.packing import measure_gzipped_size
from meter.building.default.compact.trie_strings import extract_strings
from meter.model.costs import BIT, MAX_COST, MILLI
from meter.model.entries import LexiconEntries
from meter.model.file import Arrays
from meter.model.formats import load_default_arrays
from meter.model.shared import EMPTY_SHARED_TABLES, load_shared_tables
from meter.model.trie import LEXICON
from meter.scoring.engine import Engine

# A page's 850 kB, less the kernel, the scripts and a margin for a retuned default.
MAX_GZIPPED_SIZE = 735_000

_COUNTS = 0, 2000, 5000, 10_000, 16_000, 24_000, 35_000
_LARGE_COUNTS = *_COUNTS, 50_000, 65_000, 80_000, 100_000, 125_000, 150_000
# Each parameter's values, from the smallest model to the most exact.
PARAMETER_VALUES = {
    "listed": _COUNTS,  # popular passwords
    # The lexicon's groups.
    "common": _LARGE_COUNTS,
    "words": _LARGE_COUNTS,
    "names": _LARGE_COUNTS,
    "numbers": _COUNTS,
    "reversed": _COUNTS,
    "edited": _COUNTS,
    "famous": _COUNTS,
    "series": _COUNTS,
    "other_scripts": _LARGE_COUNTS,
    # The phrase matchers' tables.
    "sentence_words": _COUNTS,
    "word_ngrams": _LARGE_COUNTS,
    "small_talk_words": _COUNTS,
    # Quantization steps. A network step of 0 omits the network.
    "entry_step": (BIT, BIT // 2, BIT // 4, BIT // 8, BIT // 16),
    "run_gram_step": (BIT // 4, BIT // 8, BIT // 16, 1),
    "network_step": (0, 4, 2, 1),
    "ngram_order": (1, 2, 3, 4),  # of the dense character n-grams
}
# The n-grams' "letter_penalty" changes no size, so it is the first of these until the rest is set.
_LETTER_PENALTIES = 2 * BIT, 0, BIT, MAX_COST

# The server corrects a guess number that is too high, but a local refusal is final.
_UNDERESTIMATE_WEIGHT = 50
_MAX_GUESSES_LOG10 = 12  # no policy tells stronger passwords apart
_MINOR_SAMPLE_SHARE = 0.05  # of the loss, for each sample but the accounts
_LEXICON_SAMPLE_SIZE = 4000
_SENTENCES_PATH = Path(__file__).parents[1] / "tests/meter/fixtures/sentences.tsv"


class Measurement(NamedTuple):
    """A selection's loss, in log10 of the guess number, and its gzipped size in bytes."""

    loss: float
    size: int


def draw_lexicon_passwords(model: Arrays) -> Iterator[list[str]]:
    """Sample what the leaked lists lack, with a number: non-ASCII entries, and then series."""
    texts, payloads = extract_strings(model["trie"])[LEXICON]
    entries, rng = LexiconEntries.from_payloads(payloads), np.random.default_rng(0)
    for mask in ~np.fromiter(map(str.isascii, texts), bool), np.isin(entries.kind, SERIES_KINDS):
        weights = entries.compute_probabilities() * mask
        words = rng.choice(texts, _LEXICON_SAMPLE_SIZE, p=weights / weights.sum())
        yield [f"{word}{rng.integers(100)}" for word in words]


def draw_weighted_passwords(data_directory: Path, model: Arrays) -> tuple[list[str], np.ndarray]:
    """Return the tuning passwords, and weights that sum to 1."""
    drawn = draw_samples(data_directory)
    sentence_rows = _SENTENCES_PATH.read_text("utf-8").splitlines()[1::2]
    samples = [
        *drawn.by_attacker,
        load_tuning_phrases(data_directory),
        [row.split("\t")[2] for row in sentence_rows],
        *draw_lexicon_passwords(model),
    ]
    counts = np.array([*drawn.accounts.values()])
    weights = [counts / counts.sum() * (1 - _MINOR_SAMPLE_SHARE * len(samples))]
    weights += [np.full(len(sample), _MINOR_SAMPLE_SHARE / len(sample)) for sample in samples]
    passwords = [*drawn.accounts, *(password for sample in samples for password in sample)]
    return passwords, np.concatenate(weights)


class SelectionEvaluator:
    """Measures how far a selection's guess numbers are from the default model's.

    The reference lacks the leaked passwords, since most of the sample is drawn from them.

    Args:
        model: The default model's arrays, with the shared tables.
        passwords: The tuning passwords.
        weights: The weight of each.
    """

    def __init__(self, model: Arrays, passwords: list[str], weights: np.ndarray) -> None:
        self._builder = CompactModelBuilder(model)
        self._passwords, self._weights = passwords, weights
        self._reference = self._score_passwords(model | {"known": EMPTY_SHARED_TABLES["known"]})

    def _score_passwords(self, model: Arrays) -> np.ndarray:
        guesses = Engine(model).score_batch(self._passwords)["guesses"] / MILLI
        return np.minimum(guesses, _MAX_GUESSES_LOG10)

    def measure_selection(self, selection: Selection) -> Measurement:
        """Build the selection's model, and return its loss and size."""
        packed = self._builder.pack_model(selection)
        errors = self._score_passwords(unpack_model(packed)) - self._reference
        losses = np.maximum(errors, -_UNDERESTIMATE_WEIGHT * errors)
        return Measurement(float(losses @ self._weights), measure_gzipped_size(packed))


def compute_gain_per_byte(before: Measurement, after: Measurement) -> float:
    """Return the decrease in loss for each added byte."""
    return (before.loss - after.loss) / max(after.size - before.size, 1)


def choose_selection(evaluator: SelectionEvaluator, previous: Selection) -> Selection:
    """Run a lazy greedy search: only the part with the best known gain is measured again."""
    selection = {
        name: values[max(values.index(previous.get(name, values[0])) - 1, 0)]
        for name, values in PARAMETER_VALUES.items()
    }
    selection["letter_penalty"] = _LETTER_PENALTIES[0]
    current = evaluator.measure_selection(selection)
    queue = [(-np.inf, name) for name in PARAMETER_VALUES]
    heapq.heapify(queue)
    measured: dict[str, Measurement] = {}  # one step from the current selection
    has_grown = False
    while queue:
        name = heapq.heappop(queue)[1]
        values = PARAMETER_VALUES[name]
        if selection[name] != values[-1]:
            candidate = selection | {name: values[values.index(selection[name]) + 1]}
            if name not in measured:
                measured[name] = evaluator.measure_selection(candidate)
                heapq.heappush(queue, (-compute_gain_per_byte(current, measured[name]), name))
            elif measured[name].size <= MAX_GZIPPED_SIZE and measured[name].loss < current.loss:
                selection, current, measured, has_grown = candidate, measured[name], {}, True
                heapq.heappush(queue, (-np.inf, name))
                print(f"{name} = {selection[name]}: {current}", flush=True)
        if not queue and has_grown:  # one part's gain may depend on another's
            queue, has_grown = sorted((-np.inf, name) for name in PARAMETER_VALUES), False
    candidates = [selection | {"letter_penalty": penalty} for penalty in _LETTER_PENALTIES]
    return min(candidates, key=evaluator.measure_selection)


def print_part_gains(evaluator: SelectionEvaluator, selection: Selection) -> None:
    """Print what the model would lose and save with each part at its minimum."""
    whole = evaluator.measure_selection(selection)
    print(f"{'part':18}{'value':>8}{'bytes':>9}{'gain':>8}{'per MB':>8}")
    for name, values in PARAMETER_VALUES.items():
        reduced = evaluator.measure_selection(selection | {name: values[0]})
        print(
            f"{name:18}{selection[name]:8}{whole.size - reduced.size:9}"
            f"{reduced.loss - whole.loss:8.4f}{1e6 * compute_gain_per_byte(reduced, whole):8.2f}"
        )


if __name__ == "__main__":
    default = load_default_arrays() | load_shared_tables()
    evaluator = SelectionEvaluator(default, *draw_weighted_passwords(Path(sys.argv[1]), default))
    chosen = choose_selection(evaluator, load_selection())
    SELECTION_PATH.write_text(json.dumps(chosen, indent=2) + "\n", "utf-8")
    print_part_gains(evaluator, chosen)
