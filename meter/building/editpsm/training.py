"""Trains EditPSM on a corpus, and produces the arrays that `scoring.EditPsm` loads."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meter.building.editpsm.combination_selection import MIN_SIMILARITIES, choose_combination
from meter.building.editpsm.dictionary import choose_dictionary
from meter.building.editpsm.examples import append_identity_examples, build_examples
from meter.building.editpsm.fitting import fit_network
from meter.building.site.builder import build_site_model
from meter.editpsm.keys import to_keys
from meter.editpsm.profiles import Profile, resolve_profile
from meter.editpsm.rating import Rater, serialize_dictionary
from meter.edits.matching import PopularIndex
from meter.edits.table import learn_edit_table
from meter.limits import normalize_passwords
from meter.model.costs import MILLI
from meter.model.formats import load_default_arrays
from meter.model.schema import EDITPSM
from meter.scoring.engine import Engine
from pwdist.corpus import Corpus
from pwdist.errors import CorpusError, PwdistWarning
from pwdist.fitting.duplication import estimate_duplication
from pwdist.progress import create_progress_bar
from pwdist.spectrum import Floats

type MixtureBuilder = Callable[[Corpus], Callable[[list[str]], Floats]]

HELD_OUT_SHARE, MAX_HELD_OUT_COUNT = 0.2, 20_000
MAX_VALIDATION_PASSWORDS = 2_000
MIN_EXAMPLE_COUNT = 100


def train_editpsm(
    corpus: Corpus,
    build_mixture: MixtureBuilder,
    *,
    profile: str | Profile,
    popular: Corpus | None = None,
    rng: np.random.Generator | int | None = 0,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> dict[str, NDArray[Any]]:
    """Train the network, and select its combination with the mixture.

    Args:
        corpus: The site's passwords, with counts.
        build_mixture: Builds a model without EditPSM from a subset of `corpus`, and returns its
            function from passwords to log10 guesses.
        profile: The hyperparameters, or a preset's name.
        popular: The source of the popular dictionary, as for `choose_dictionary`.
        rng: A generator or a seed.
        checkpoint: A file from which an interrupted run resumes. It is deleted on success.
        progress: Show progress bars.

    Returns:
        The arrays for `EditPsm`.

    Raises:
        CorpusError: `corpus` lacks passwords or counts, or yields too few examples.
        SettingError: `profile` is unknown, or `checkpoint` belongs to another run.
    """
    profile = resolve_profile(profile)
    if corpus.passwords is None or corpus.ranked:
        raise CorpusError(
            "EditPSM trains on passwords with their counts, and this corpus lacks one or the other."
        )
    dictionary, weights = choose_dictionary(corpus, popular, profile.popular)
    generator = np.random.default_rng(rng)
    # Sort by text before shuffling, so that the order is independent of the counts.
    shuffled_rows = generator.permutation(np.argsort(corpus.passwords.rows))
    is_rare = corpus.counts < estimate_duplication(corpus).min_account_count
    rows, held_out_rows = _split_rows(shuffled_rows, is_rare, profile.passwords)
    passwords, held_out = (corpus.passwords.take(part)[:] for part in (rows, held_out_rows))

    index = PopularIndex(filter(None, map(to_keys, dictionary)))
    with create_progress_bar("Matching", len(passwords), show=progress, iterable=passwords) as bar:
        examples = build_examples(bar, index, profile)
    validation_examples = build_examples(held_out[:MAX_VALIDATION_PASSWORDS], index, profile)
    if len(validation_examples) < MIN_EXAMPLE_COUNT or len(examples) < MIN_EXAMPLE_COUNT:
        raise CorpusError(
            "Too few of the corpus's passwords are similar to a popular one to train EditPSM. "
            "Use a larger corpus, or build without EditPSM."
        )
    examples = append_identity_examples(examples, index.popular, weights)

    checkpoint = None if checkpoint is None else Path(checkpoint)
    seed = int(generator.integers(2**63))
    network = fit_network(
        examples, validation_examples, profile, seed=seed, checkpoint=checkpoint, progress=progress
    )
    arrays = network.export_weights() | serialize_dictionary(dictionary, weights)
    arrays["edit_table"] = learn_edit_table(passwords, dictionary).steps

    counts = corpus.counts.copy()
    counts[held_out_rows] = 0
    mixture_log10 = build_mixture(Corpus.from_table(corpus.passwords, counts))(held_out)
    with create_progress_bar("Combining", len(held_out), show=progress, iterable=held_out) as bar:
        ratings = Rater(arrays).rate(bar, min(MIN_SIMILARITIES))
    arrays |= choose_combination(ratings, mixture_log10, corpus.counts[held_out_rows]).to_arrays()
    if checkpoint is not None:
        checkpoint.unlink(missing_ok=True)
    return arrays


def train_model_arrays(
    corpus: Corpus, mixture_rng: np.random.Generator, **options: Any
) -> dict[str, NDArray[Any]]:
    """Train EditPSM against the site's mixture, and name its arrays as a model stores them.

    Args:
        corpus: As for `train_editpsm`, which lists the exceptions too.
        mixture_rng: The generator with which to build the mixture.
        **options: The keyword arguments of `train_editpsm`.
    """
    arrays = train_editpsm(corpus, partial(_build_mixture_scorer, rng=mixture_rng), **options)
    return {EDITPSM + name: array for name, array in arrays.items()}


def _build_mixture_scorer(
    corpus: Corpus, rng: np.random.Generator
) -> Callable[[list[str]], Floats]:
    # The build of the whole corpus has issued the same warnings.
    with warnings.catch_warnings(action="ignore", category=PwdistWarning):
        arrays = build_site_model(load_default_arrays(), corpus, None, rng, corpus.accounts)
    engine = Engine.create_with_default(arrays)
    return lambda passwords: engine.score_batch(normalize_passwords(passwords))["guesses"] / MILLI


def _split_rows(
    rows: NDArray[np.int64], is_rare: NDArray[np.bool_], max_training_count: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Split shuffled `rows` into training rows and held-out rows.

    The combination applies outside the head, so only rare passwords are held out, each with all of
    its accounts. A split by account would put a password in both sets and reward memorization.
    """
    rare_indices = np.flatnonzero(is_rare[rows])
    held_out_indices = rare_indices[
        : min(int(HELD_OUT_SHARE * len(rare_indices)), MAX_HELD_OUT_COUNT)
    ]
    return np.delete(rows, held_out_indices)[:max_training_count], rows[held_out_indices]
