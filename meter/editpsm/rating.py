"""Rates a password by the probability of the edit script from its closest popular password."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meter.editpsm.arrays import Arrays, get_validated_array, require_valid_array
from meter.editpsm.inference import Network
from meter.editpsm.keys import MAX_KEYS, expand_edit_script, to_keys
from meter.edits.matching import PopularIndex
from meter.edits.table import MIN_SIMILARITY

RATING = np.dtype(
    [
        ("script_log10", "f8"),  # the paper's score; -inf where the network was not run
        ("prior_log10", "f8"),  # the closest password's share of the dictionary's accounts
        ("similarity", "f8"),
        ("small_change", "?"),
    ]
)
type Ratings = NDArray[np.void]

MAX_SMALL_EDIT_COUNT = 4  # also at most one edit per two keys of the original
_UNRATED = (-np.inf, 0.0, 0.0, False)


def serialize_dictionary(popular: Sequence[str], weights: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Serialize the popular dictionary for a model file.

    Args:
        popular: Passwords that `to_keys` accepts.
        weights: Their unnormalized prior probabilities.
    """
    return {
        "popular": np.array(popular, f"S{MAX_KEYS}").view(np.uint8).reshape(-1, MAX_KEYS),
        "prior_log10": np.log10(weights / weights.sum()),
    }


class Rater:
    """Rates passwords with the popular dictionary and the network.

    Args:
        arrays: EditPSM's arrays.

    Attributes:
        popular: The dictionary's passwords.
        prior_log10: Log10 of their prior probabilities.

    Raises:
        ValueError: An array is missing or malformed.
    """

    def __init__(self, arrays: Arrays) -> None:
        rows = get_validated_array(arrays, "popular", np.uint8, None, MAX_KEYS)
        self.popular = [row.tobytes().rstrip(b"\0").decode("latin-1") for row in rows]
        self._index = PopularIndex(filter(None, map(to_keys, self.popular)))
        require_valid_array(len(self._index.popular) == len(rows), "popular")
        self.prior_log10 = get_validated_array(arrays, "prior_log10", np.float64, len(rows))
        self._network = Network(arrays)

    def rate(self, passwords: Iterable[str], min_similarity: float = 0.0) -> Ratings:
        """Return a `RATING` record for each password.

        Args:
            passwords: Any strings.
            min_similarity: The network runs only if the closest match exceeds this similarity.
        """
        # No batching: the rounding of a matrix product depends on its shape, so a password's
        # score would depend on the other passwords in the batch.
        return np.fromiter(
            (self._rate_password(text, min_similarity) for text in passwords), RATING
        )

    def _rate_password(
        self, password: str, min_similarity: float
    ) -> tuple[float, float, float, bool]:
        keys = to_keys(password)
        if not keys:
            return _UNRATED
        match_index, similarity = self._index.closest(keys)
        if similarity <= min(min_similarity, MIN_SIMILARITY):
            return _UNRATED
        original = self._index.popular[match_index]
        steps = expand_edit_script(original, keys)
        if steps is None:
            return _UNRATED
        edit_count = len(steps) - 1
        is_small_edit = similarity > MIN_SIMILARITY and edit_count <= min(
            MAX_SMALL_EDIT_COUNT, len(original) // 2
        )
        needs_score = similarity > min_similarity
        script = self._network.compute_script_log10(original, steps) if needs_score else -np.inf
        return script, self.prior_log10[match_index], similarity, is_small_edit
