"""Measures the share of a site's accounts that its model ranks within each guess number."""

import numpy as np

from meter.building import curves
from meter.building.site.tail import Sample
from meter.building.site.text_tables import measure_text_savings
from meter.building.site.weights import estimate_cost_saving
from meter.building.tallies import (
    BAND_COUNT,
    BAND_EDGES,
    BIN_BITS,
    TalliedCorpus,
    count_structures,
    split_tally,
)
from meter.model.costs import BIT, MILLI
from meter.model.file import Arrays
from meter.model.formats import load_default_arrays
from meter.model.schema import CURVE_SIZE, DEFAULT_COMPONENT, LATTICE_COMPONENT
from meter.model.shared import load_shared_tables
from meter.scoring.engine import Engine
from meter.scoring.site_head import add_head_delay
from pwdist.corpus import Corpus
from pwdist.spectrum import Floats

_MIN_MEASURED_COUNT, _MAX_MEASURED_COUNT = 100, 40_000  # distinct passwords, or tallied accounts


def measure_cracked_shares(
    arrays: Arrays, corpus: Corpus, sample: Sample, accounts: int, rng: np.random.Generator
) -> tuple[Floats, float] | None:
    """Tabulate the cracking curve from the head and a reweighted sample of the other accounts.

    Args:
        arrays: The site's model.
        corpus: Its corpus. The other accounts are sampled from its text, or else its tallies.
        sample: The passwords that trained the model.
        accounts: The site's size.
        rng: The source of the sample.

    Returns:
        The result of `tabulate_measured_shares`, or None if the corpus describes too few accounts.
    """
    head_size = int(np.count_nonzero(sample.counts >= sample.duplication.min_account_count))
    head, head_counts = sample.passwords[:head_size], sample.counts[:head_size]
    has_every_password = not corpus.ranked and corpus.counts.sum() == accounts
    if has_every_password and len(sample.passwords) >= _MIN_MEASURED_COUNT:
        rows = head_size + rng.permutation(len(sample.counts) - head_size)[:_MAX_MEASURED_COUNT]
        rare_guesses = _score_passwords(arrays, [sample.passwords[row] for row in rows.tolist()])
        rare_counts = sample.counts[rows]
    elif isinstance(corpus, TalliedCorpus) and corpus.guess_counts.sum() >= _MIN_MEASURED_COUNT:
        rare_guesses = _estimate_rare_guesses(
            arrays, corpus, dict(zip(head, head_counts.tolist(), strict=True)), rng
        )
        rare_counts = np.ones(len(rare_guesses), np.int64)
    else:
        return None
    rare_weights = rare_counts * (accounts - head_counts.sum()) / max(int(rare_counts.sum()), 1)
    return curves.tabulate_measured_shares(
        np.append(_score_passwords(arrays, head), rare_guesses),
        np.append(head_counts, rare_weights),
        np.arange(head_size + len(rare_guesses)) < head_size,
    )


def _score_passwords(arrays: Arrays, passwords: list[str]) -> Floats:
    """Return log10 of the guess numbers."""
    return np.asarray(Engine.create_with_default(arrays).score_batch(passwords)["guesses"] / MILLI)


def _estimate_rare_guesses(
    arrays: Arrays, corpus: TalliedCorpus, head: dict[str, float], rng: np.random.Generator
) -> Floats:
    """Estimate log10 of the guess numbers of a representative sample of accounts outside the head.

    The site's model takes the lower of two numbers: the default's, which is tallied, and the site
    attacker's. That follows from the tallied costs, less two savings: the mean from the cost
    tables, and one from text, drawn from those of the band's head passwords. Within a band,
    both numbers are assumed to order the passwords alike, and are compared quantile by quantile.
    """
    head_guesses = _score_passwords(load_default_arrays(), list(head))
    guesses_log10 = _estimate_default_guesses(corpus, head_guesses, np.array([*head.values()]))
    # A migrated collection has tallied only some of its passwords.
    tallied_count = split_tally(corpus.structure_counts)["cost"].sum()
    head_tally = tallied_count / corpus.distinct * count_structures(list(head))
    text_savings = measure_text_savings(arrays | load_shared_tables(), head, tallied_count)

    bands, head_bands = (np.digitize(log10, BAND_EDGES) for log10 in (guesses_log10, head_guesses))
    for band in range(BAND_COUNT):
        counts = split_tally(corpus.structure_counts - head_tally, band)
        if counts["cost"].any() and counts["lattice_cost"].any():
            rows = np.flatnonzero(bands == band)
            observed = np.append(text_savings[head_bands == band], 0)  # never empty
            site_guesses = _estimate_site_guesses(arrays, counts, rng.choice(observed, len(rows)))
            guesses_log10[rows] = np.minimum(guesses_log10[rows], site_guesses)
    return np.asarray(np.log10(add_head_delay(10**guesses_log10, len(head))))


def _estimate_default_guesses(
    corpus: TalliedCorpus, head_guesses: Floats, head_counts: Floats
) -> Floats:
    """Return quantiles of the default's log10 guess numbers, over the accounts outside the head."""
    decade_count = len(corpus.guess_counts)
    head_decades = np.minimum(head_guesses.astype(int), decade_count - 1)
    # A migrated collection has tallied only some of its accounts.
    histogram = corpus.guess_counts * corpus.accounts / corpus.guess_counts.sum()
    histogram -= np.bincount(head_decades, head_counts, decade_count)
    rare_count = corpus.accounts - int(head_counts.sum())
    return _compute_quantiles(histogram, min(rare_count, _MAX_MEASURED_COUNT))


def _estimate_site_guesses(arrays: Arrays, counts: dict[str, Floats], savings: Floats) -> Floats:
    """Return the site attacker's log10 guess number for each saving from text, by quantile."""
    default_bits, lattice_bits = (
        BIN_BITS * _compute_quantiles(counts[name], len(savings))
        for name in ("cost", "lattice_cost")
    )
    lattice_bits -= estimate_cost_saving(arrays, counts) / BIT
    weight_bits = arrays["site.component"] / BIT
    bits = -np.logaddexp2(
        -weight_bits[DEFAULT_COMPONENT] - default_bits,
        -weight_bits[LATTICE_COMPONENT] - lattice_bits,
    )
    return np.asarray(
        np.interp(bits * BIT - savings, np.arange(CURVE_SIZE), arrays["site.curve"] / MILLI)
    )


def _compute_quantiles(histogram: Floats, count: int) -> Floats:
    """Return `count` evenly spaced quantiles, in bins. A bin is uniform, or empty if negative."""
    cumulative = np.append(0, np.cumsum(np.maximum(histogram, 0)))
    levels = (np.arange(count) + 0.5) * cumulative[-1] / max(count, 1)
    return np.asarray(np.interp(levels, cumulative, np.arange(len(cumulative))))
