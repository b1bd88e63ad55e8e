"""Similarity of a site's passwords to its most popular ones: Figure 4 of the EditPSM paper."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from meter.edits.matching import PopularIndex
from pwdist.corpus import Corpus
from pwdist.spectrum import Floats

POPULAR_PASSWORD_COUNT = 1_000
MAX_SAMPLED_ACCOUNTS = 10_000
BIN_EDGES = np.arange(11) / 10


@dataclass(frozen=True)
class Similarity:
    """The 2-gram cosine similarity of sampled accounts' passwords to the closest popular one.

    Attributes:
        values: One similarity for each sampled account, in ascending order.
    """

    values: Floats

    @classmethod
    def from_corpus(cls, corpus: Corpus, rng: int) -> Self:
        """Measure the similarities of up to `MAX_SAMPLED_ACCOUNTS` random accounts.

        Args:
            corpus: A corpus with all passwords and counts.
            rng: The seed for sampling and for breaking ties.

        Returns:
            The distribution.
        """
        assert corpus.passwords is not None
        generator = np.random.default_rng(rng)
        # Break ties at the cutoff randomly, since a corpus may order them alphabetically.
        top = np.argsort(generator.random(len(corpus.counts)) - corpus.counts)[
            :POPULAR_PASSWORD_COUNT
        ]
        index = PopularIndex(corpus.passwords[row] for row in top.tolist())
        sample = corpus.subsample(min(MAX_SAMPLED_ACCOUNTS, corpus.accounts), rng=generator)
        _, similarities = index.find_closest_batch(sample.passwords or ())
        return cls(np.sort(np.repeat(similarities, sample.counts)))

    @property
    def median(self) -> float:
        """The median of `values`."""
        return float(np.median(self.values))

    @property
    def shares(self) -> Floats:
        """The share of accounts in each bin of `BIN_EDGES`."""
        shares: Floats = np.histogram(self.values.clip(0, 1), BIN_EDGES)[0] / len(self.values)
        return shares

    def to_dict(self) -> dict[str, Any]:
        """Return the sample size, median and histogram as JSON-serializable data."""
        return {
            "accounts": len(self.values),
            "median": self.median,
            "edges": BIN_EDGES.tolist(),
            "shares": self.shares.tolist(),
        }
