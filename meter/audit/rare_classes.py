"""Estimation of a collection's rare passwords from their counts and the strength histogram."""

from typing import NamedTuple

import numpy as np

from meter.audit.repeat_model import MODELLED_COUNTS, fit_count_probabilities
from meter.collect.strengths import CLASS_COUNT, LENGTH_EDGES, SHAPE, Strengths, classify_passwords
from meter.core import Meter
from pwdist.corpus import Corpus
from pwdist.errors import CorpusError
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.spectrum import Floats, Ints

# A class's passwords are spaced evenly over its decade of guess numbers.
_DECADE_OFFSETS = (np.arange(4) + 0.5) / 4
_RARE_COUNTS = np.arange(1, MIN_ACCOUNT_COUNT)
_ITERATION_COUNT = 200


class RareClasses(NamedTuple):
    """The estimated distribution of a collection's rare passwords.

    Attributes:
        lengths: Each class's minimum length.
        guesses_log10: Each class's log10 guess number.
        passwords: The number of distinct passwords, indexed by scenario, count - 1 and class.
            Scenario 0 is the most likely.
    """

    lengths: Ints
    guesses_log10: Floats
    passwords: Floats


def estimate_rare_classes(corpus: Corpus, strengths: Strengths) -> RareClasses:
    """Subtract the popular passwords from the histogram, and distribute the rare counts over it.

    Args:
        corpus: A collection's corpus.
        strengths: The same collection's histogram.

    Returns:
        The rare passwords by count and class.

    Raises:
        CorpusError: `strengths` is empty, or `corpus` lacks the text of a popular password.
    """
    text_spectrum = np.bincount(
        np.minimum(corpus.counts, MIN_ACCOUNT_COUNT), minlength=MIN_ACCOUNT_COUNT
    )
    full_spectrum = [corpus.spectrum.count_with_frequency(count) for count in _RARE_COUNTS.tolist()]
    rare_spectrum = np.array(full_spectrum) - text_spectrum[_RARE_COUNTS]
    if rare_spectrum.sum() < corpus.distinct - len(corpus.counts):
        raise CorpusError("With strengths, corpus must come from `pwdist collect --export`.")
    if not strengths.accounts:
        raise CorpusError("strengths has no accounts: none has been counted yet.")
    classes = classify_passwords(corpus.passwords or (), Meter.default())
    all_accounts = np.array(strengths.counts) * (corpus.accounts / strengths.accounts)
    rare_accounts = np.maximum(
        all_accounts - np.bincount(classes, corpus.counts, CLASS_COUNT).reshape(SHAPE), 0
    )

    rows, decades = np.nonzero(rare_accounts)
    popular = np.zeros((len(MODELLED_COUNTS) + 2, SHAPE[1]))
    np.add.at(popular, (np.minimum(corpus.counts, len(MODELLED_COUNTS) + 1), classes % SHAPE[1]), 1)
    accounts = [
        _fit_margins(
            probabilities[: MIN_ACCOUNT_COUNT - 1, decades],
            rare_spectrum * _RARE_COUNTS,
            rare_accounts[rows, decades],
        )
        for probabilities in fit_count_probabilities(
            rare_accounts.sum(0), popular[MIN_ACCOUNT_COUNT:], rare_spectrum
        )
    ]
    passwords = np.array(accounts) / _RARE_COUNTS[:, np.newaxis]
    return RareClasses(
        np.take(LENGTH_EDGES, rows).repeat(len(_DECADE_OFFSETS)),
        np.add.outer(decades, _DECADE_OFFSETS).ravel(),
        passwords.repeat(len(_DECADE_OFFSETS), axis=-1) / len(_DECADE_OFFSETS),
    )


def _fit_margins(table: Floats, row_totals: Ints, column_totals: Floats) -> Floats:
    """Scale `table` to the given row and column totals, by iterative proportional fitting."""
    for _ in range(_ITERATION_COUNT):
        table = table * (column_totals / np.maximum(table.sum(0), 1e-300))
        table = table * (row_totals / np.maximum(table.sum(1), 1e-300))[:, np.newaxis]
    return table
