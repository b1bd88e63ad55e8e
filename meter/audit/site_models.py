"""Site models for held-out evaluation, and detection of overlap between training and test data."""

import warnings
from collections.abc import Sequence
from functools import partial
from unicodedata import normalize

import numpy as np

from meter.core import Meter
from pwdist.corpus import Corpus
from pwdist.errors import CorpusError, FitError, PwdistWarning
from pwdist.privacy import MIN_ACCOUNT_COUNT

# Independent halves of real sites share 1/2 to 2/3 of their popular passwords.
OVERLAP_THRESHOLD = 0.75


def build_site_meter(
    training: Corpus, site_words: Sequence[str], rng: np.random.Generator
) -> Meter | None:
    """Build a site model, suppressing its warnings.

    Args:
        training: The training accounts.
        site_words: Words specific to the site.
        rng: The source of randomness.

    Returns:
        The meter, or None if `training` is too small to build from.
    """
    if not training.passwords:
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=PwdistWarning):
            return Meter.build(
                training, site_words=site_words, total_accounts=training.accounts, rng=rng
            )
    except CorpusError, FitError:
        return None


def is_built_from(meter: Meter, corpus: Corpus) -> bool:
    """Return whether `meter` was built from as many accounts and passwords as `corpus` has."""
    return (meter.info["accounts"], meter.info["distinct"]) == (corpus.accounts, corpus.distinct)


def may_overlap_corpus(meter: Meter, corpus: Corpus) -> bool:
    """Detect whether a model was probably built from a corpus, or an earlier export of it.

    Many passwords reach `MIN_ACCOUNT_COUNT` by chance, and do not in an independent sample. This is
    a heuristic: a much larger corpus of other accounts contains them too.

    Args:
        meter: The model to check.
        corpus: The test corpus.

    Returns:
        True if the sizes match, or over 75% of the model's popular passwords are popular in
        `corpus`.
    """
    info = meter.info
    if not info["accounts"] or not corpus.passwords:
        return False
    if is_built_from(meter, corpus):
        return True
    corpus_head = corpus.passwords[: int((corpus.counts >= MIN_ACCOUNT_COUNT).sum())]
    model_head = set(meter.popular(info["popular"]))
    shared = model_head.intersection(map(partial(normalize, "NFC"), corpus_head))
    return len(shared) > OVERLAP_THRESHOLD * len(model_head)
