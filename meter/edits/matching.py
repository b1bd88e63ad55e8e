"""Nearest-neighbour search over popular passwords, by bigram cosine similarity."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import sqrt
from operator import add

import numpy as np
from numpy.typing import NDArray

NO_MATCH = -1
_ONE = np.float32(1)  # np.add.at is many times slower when it has to cast


class PopularIndex:
    """An inverted index for the cosine similarity of bigram counts.

    Ties ("1111" has similarity 1 to both "11" and itself) go to an exact match, and then to the
    lowest index.

    Args:
        popular: The passwords to index, most popular first.
    """

    def __init__(self, popular: Iterable[str]) -> None:
        self.popular = list(popular)
        self._index_by_password: dict[str, int] = {}
        postings = defaultdict(list)
        norms = []
        for index, password in enumerate(self.popular):
            self._index_by_password.setdefault(password, index)
            bigrams = _extract_bigrams(password)
            norms.append(_compute_squared_norm(bigrams))
            for bigram in bigrams:
                postings[bigram].append(index)
        # Stored as bytes, because bytes.join is much faster than concatenating small arrays.
        self._postings = {
            bigram: np.array(indices, np.intp).tobytes() for bigram, indices in postings.items()
        }
        self._squared_norms = np.array(norms or [1], np.float32)

    def closest(self, password: str) -> tuple[int, float]:
        """Find the most similar popular password.

        Args:
            password: The query.

        Returns:
            The match's index and similarity, or (`NO_MATCH`, 0) if no bigram is shared.
        """
        if password in self._index_by_password:
            return self._index_by_password[password], 1.0
        bigrams = _extract_bigrams(password)
        projections = self._compute_squared_projections(bigrams)
        index = int(projections.argmax())
        similarity = sqrt(projections.item(index) / _compute_squared_norm(bigrams))
        return (index, similarity) if similarity else (NO_MATCH, 0.0)

    def find_closest_batch(
        self, passwords: Iterable[str]
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Return `closest` for each of `passwords`, as arrays of indices and similarities."""
        matches = np.fromiter(map(self.closest, passwords), [("index", "i8"), ("similarity", "f8")])
        return matches["index"], matches["similarity"]

    def find_top_matches(
        self, password: str, limit: int, threshold: float = 0.0
    ) -> list[tuple[int, float]]:
        """Return the closest matches as (index, similarity), by descending similarity.

        Args:
            password: The query.
            limit: The maximum number of matches.
            threshold: The similarity that a match must exceed.
        """
        bigrams = _extract_bigrams(password)
        projections, norm = (
            self._compute_squared_projections(bigrams),
            _compute_squared_norm(bigrams),
        )
        indices = np.flatnonzero(projections > threshold**2 * norm)
        indices = indices[np.argsort(-projections[indices], kind="stable")[:limit]]
        exact_index = self._index_by_password.get(password)
        others = [
            (p, sqrt(projections.item(p) / norm)) for p in indices.tolist() if p != exact_index
        ]
        return others if exact_index is None else [(exact_index, 1.0), *others][:limit]

    def _compute_squared_projections(self, bigrams: list[str]) -> NDArray[np.float32]:
        """Return (q . p)^2 / |p|^2 for every popular p: one division, so ties stay exact."""
        postings = b"".join(filter(None, map(self._postings.get, bigrams)))
        dot_products = np.zeros(len(self._squared_norms), np.float32)
        np.add.at(dot_products, np.frombuffer(postings, np.intp), _ONE)
        dot_products *= dot_products
        dot_products /= self._squared_norms
        return dot_products


def _extract_bigrams(password: str) -> list[str]:
    return list(map(add, password, password[1:], strict=False))


def _compute_squared_norm(bigrams: list[str]) -> int:
    """Return the sum of squared bigram counts, or 1 if there are none, to avoid a zero divisor."""
    if len(set(bigrams)) == len(bigrams):
        return len(bigrams) or 1
    return sum(count * count for count in Counter(bigrams).values())
