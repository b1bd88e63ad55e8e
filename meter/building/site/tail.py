"""Learns a site's overlay for the passwords outside its head.

Tallies give the cost tables, and text gives the lexicon and the n-grams. Each distinct password
counts once, and counts are thresholded as in `fragments.py`. Weights and the curve are fitted on a
held-out split. A collection has the text of its head alone, so its weights stay at their priors,
and its curve comes from its tallies.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.building import curves
from meter.building.fragments import discount_counts
from meter.building.parses import Parses, parse_passwords
from meter.building.popular import learn_edit_costs
from meter.building.site import weights
from meter.building.site.text_tables import learn_text_tables
from meter.building.tallies import (
    BIN_BITS,
    BIN_COUNT,
    compute_cost_histogram,
    count_features,
    split_tally,
)
from meter.building.tuning import load_tuning
from meter.model.costs import BIT, compute_cost, compute_probability
from meter.model.dominant import build_dominant_array
from meter.model.file import Arrays
from meter.model.schema import (
    MAX_STORED_PASSWORDS,
    cast_to_schema,
    decode_json,
)
from meter.model.shared import load_shared_tables
from pwdist.fitting.duplication import Duplication
from pwdist.spectrum import Floats, Ints

_HELD_OUT_SHARE, _MAX_HELD_OUT_COUNT = 0.1, 20_000
_PRIOR_ACCOUNTS = 300
_MIN_EDIT_SAMPLE_SIZE = 100  # of popular passwords, and of held-out ones


class Sample(NamedTuple):
    """The distinct passwords from which a site's model is estimated.

    Attributes:
        passwords: The passwords in NFC, by descending count.
        counts: The number of rows with each.
        duplication: The estimated duplication of the corpus's rows.
        tally: A collection's tally of all its passwords, or None to tally `passwords`.
    """

    passwords: list[str]
    counts: NDArray[np.int64]
    duplication: Duplication
    tally: Ints | None


def learn_tail(
    default: Arrays, head: Mapping[str, float], sample: Sample, rng: np.random.Generator
) -> Arrays:
    """Learn the tables of the `SiteAttacker`.

    Args:
        default: The default model's arrays.
        head: The probability of each of the site's popular passwords, in rank order.
        sample: The site's passwords, including the head.
        rng: The source of the held-out split.

    Returns:
        The "site." arrays but those of the head.
    """
    default = default | load_shared_tables()
    rare_rows = [row for row, password in enumerate(sample.passwords) if password not in head]
    held_out_count = min(int(_HELD_OUT_SHARE * len(rare_rows)), _MAX_HELD_OUT_COUNT)
    held_out_rows = rng.permutation(rare_rows)[:held_out_count].astype(int)
    training_rows = np.setdiff1d(np.arange(len(sample.passwords)), held_out_rows)
    training = parse_passwords(default, [sample.passwords[row] for row in training_rows])
    held_out = parse_passwords(default, [sample.passwords[row] for row in held_out_rows])
    counts = split_tally(count_features(training) if sample.tally is None else sample.tally)

    overlay = {
        f"site.{name}": table for name, table in weights.adapt_costs(default, counts).items()
    }
    overlay |= learn_text_tables(default, head, training, held_out, counts["cost"].sum())
    overlay["site.dominant"] = build_dominant_array(list(head)[:MAX_STORED_PASSWORDS], default)
    overlay["site.curve"] = default["curve"]  # enables the site's attacker, to measure its costs
    edit_costs = {name: default[name] for name in ("insertion", "deletion")}
    if min(len(head), held_out_count) >= _MIN_EDIT_SAMPLE_SIZE:
        edit_costs = learn_edit_costs(held_out.passwords, list(head))
    overlay |= {f"site.{name}": table for name, table in edit_costs.items()}
    ngram_weight = weights.compute_prior_weight(len(training_rows)) / 2
    component_weights = _estimate_prior_weights(default | overlay, counts, ngram_weight)

    def parse_with_overlay(passwords: Sequence[str]) -> Parses:
        overlay["site.component"] = compute_cost(component_weights)
        return parse_passwords(cast_to_schema(default | overlay), passwords)

    accounts = sample.counts[held_out_rows]
    likelihoods = compute_probability(parse_with_overlay(held_out.passwords).component_costs)
    component_weights = weights.fit_mixture_weights(likelihoods, component_weights, accounts)
    # The tallied costs are the default's. That matters little: a curve depends on the histogram's
    # height, which a shift by a few bits hardly changes.
    histogram = counts["cost"]
    if sample.tally is None:
        costs = parse_with_overlay(held_out.passwords).total_costs
        real_accounts = accounts / sample.duplication.factor  # without duplicated rows
        histogram = discount_counts(compute_cost_histogram(costs, real_accounts))
    listed = [text for text in decode_json(default["popular"], list) if text not in head]
    listed_costs = parse_with_overlay(listed).total_costs
    return overlay | {"site.curve": _estimate_curve(histogram, listed_costs)}


def _estimate_prior_weights(
    arrays: Arrays, counts: dict[str, Floats], ngram_weight: float
) -> Floats:
    """Weigh the default, the site's lattice and its n-grams without held-out text.

    The lattice's odds against the default are its likelihood ratio on a typical password, which is
    one EM step from equal weights. With few passwords, they stay about equal.
    """
    password_count = counts["cost"].sum()
    saved_bits = weights.estimate_cost_saving(arrays, counts) / BIT * password_count
    excess_bits = BIN_BITS * (counts["lattice_cost"] - counts["cost"]) @ np.arange(BIN_COUNT)
    odds = 2 ** ((saved_bits - excess_bits) / (password_count + _PRIOR_ACCOUNTS))
    return np.append(np.array([1, odds]) / (1 + odds) * (1 - ngram_weight), ngram_weight)


def _estimate_curve(histogram: Floats, listed_costs: Ints) -> NDArray[np.int64]:
    """Estimate the guess number at each cost, with a typical site's histogram as the prior."""
    tuning = load_tuning()
    prior_shares = np.array(tuning["unlisted_shares"]) / sum(tuning["unlisted_shares"])
    shares = (histogram + _PRIOR_ACCOUNTS * prior_shares) / (histogram.sum() + _PRIOR_ACCOUNTS)
    guesses = curves.estimate_guesses_by_cost(shares, listed_costs)
    return curves.calibrate_guesses(guesses, tuning["calibration"])
