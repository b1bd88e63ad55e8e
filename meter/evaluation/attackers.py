"""Test samples for two attacker models, and a meter's accuracy on them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pwdist.corpus import Corpus
from pwdist.errors import CorpusError, SettingError
from pwdist.ranks import weighted_spearman
from pwdist.spectrum import Floats, Seed

REPORTED_RANKS = (10, 100, 1_000, 10_000)


@dataclass(frozen=True, eq=False)
class RatedPasswords:
    """Passwords with their ground-truth strength, weakest first.

    Attributes:
        passwords: The passwords.
        counts: Each password's number of accounts, used as its weight.
        strength: The ground truth, higher for stronger. For a corpus it is the negated count.
    """

    passwords: list[str] = field(repr=False)
    counts: Floats
    strength: Floats


class Accuracy(NamedTuple):
    """Spearman's correlation with the ground truth; NaN if either side is constant.

    Attributes:
        rank: The number of weakest passwords that it covers.
        weighted: The correlation weighted by account counts.
        unweighted: The correlation with equal weights.
    """

    rank: int
    weighted: float
    unweighted: float


def attacker_samples(
    corpus: Corpus, *, size: int = REPORTED_RANKS[-1], rng: Seed = 0
) -> dict[str, RatedPasswords]:
    """Draw the passwords that each attacker model tries.

    The "knowledgeable" attacker knows the site's top `size` passwords. The "general" attacker has
    seen random accounts, until they contained `size` distinct passwords.

    Args:
        corpus: The test corpus.
        size: The maximum number of passwords in a sample.
        rng: The seed or generator for sampling and for breaking ties.

    Returns:
        The samples by attacker name. "general" is absent if some passwords have no text.

    Raises:
        CorpusError: `corpus` has no counts, or fewer than 2 passwords with text.
    """
    passwords, counts = corpus.passwords, corpus.counts
    if passwords is None or len(passwords) < 2:
        raise CorpusError("The test corpus must have the text of at least 2 passwords.")
    if corpus.ranked:
        raise CorpusError("The test corpus must have counts, but it is a ranked list.")
    generator = np.random.default_rng(rng)

    def select_lowest(keys: Floats) -> RatedPasswords:
        indices: NDArray[np.intp] = np.argpartition(keys, min(size, len(keys)) - 1)[:size]
        indices = generator.permutation(np.sort(indices))
        indices = indices[np.argsort(-counts[indices], kind="stable")]
        weights = counts[indices].astype(np.float64)
        return RatedPasswords([passwords[index] for index in indices.tolist()], weights, -weights)

    samples = {"knowledgeable": select_lowest(generator.random(len(counts)) - counts)}
    if len(passwords) == corpus.distinct:
        # In a random order of accounts, the first of k accounts has an Exponential(k) arrival time.
        samples["general"] = select_lowest(generator.standard_exponential(len(counts)) / counts)
    return samples


def accuracy(
    sample: RatedPasswords, strength: ArrayLike, ranks: Iterable[int] = REPORTED_RANKS
) -> list[Accuracy]:
    """Correlate a meter's scores with the ground truth.

    Args:
        sample: The passwords and their ground truth.
        strength: The meter's score for each password, higher for stronger, such as log guesses.
        ranks: The prefix lengths to evaluate. Each is clipped to the sample's length.

    Returns:
        One result for each distinct rank, in ascending order.

    Raises:
        SettingError: `strength` does not have one value per password.
    """
    scores = np.asarray(strength, dtype=np.float64)
    if scores.shape != sample.counts.shape:
        raise SettingError(
            f"strength must have one value per password, shape {sample.counts.shape}, "
            f"got {scores.shape}."
        )
    return [
        Accuracy(
            rank,
            weighted_spearman(sample.strength[:rank], scores[:rank], sample.counts[:rank]),
            weighted_spearman(sample.strength[:rank], scores[:rank]),
        )
        for rank in sorted({min(rank, len(scores)) for rank in ranks})
    ]
