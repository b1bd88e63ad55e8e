"""Combines EditPSM's score with the mixture's guess number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meter.editpsm.arrays import Arrays, get_validated_array, require_valid_array
from meter.editpsm.rating import Ratings
from pwdist.spectrum import Floats


@dataclass(frozen=True, eq=False)
class Combination:
    """Interpolates from the mixture's log guesses toward EditPSM's, where those are lower.

    The result never exceeds the mixture's, because an attacker can run both models.

    Attributes:
        weight: EditPSM's interpolation weight, in [0, 1].
        min_similarity: Passwords at or below this similarity keep the mixture's value.
        prior_weight: The exponent of the popularity prior in the cost.
        costs: Ascending quantiles of the cost of held-out passwords.
        guesses_log10: The same quantiles of the mixture's log guesses for those passwords.
    """

    weight: float
    min_similarity: float
    prior_weight: float
    costs: Floats
    guesses_log10: Floats

    def apply(self, ratings: Ratings, mixture_log10: Floats) -> Floats:
        """Return the combined log10 guesses.

        Args:
            ratings: One `RATING` record per password.
            mixture_log10: The mixture's log10 guesses for the same passwords.
        """
        mask = is_applicable(ratings, self.min_similarity)
        costs = compute_rating_cost(ratings[mask], self.prior_weight)
        # Beyond the last quantile, extrapolate with slope 1: guesses ~ 1 / probability.
        editpsm_log10 = np.interp(costs, self.costs, self.guesses_log10)
        editpsm_log10 += np.maximum(costs - self.costs[-1], 0)
        combined = mixture_log10.copy()
        combined[mask] -= self.weight * np.maximum(combined[mask] - editpsm_log10, 0)
        return combined

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Serialize the fields for a model file."""
        return {
            "combination": np.array([self.weight, self.min_similarity, self.prior_weight], float),
            "quantiles": np.stack([self.costs, self.guesses_log10]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Combination:
        """Deserialize the output of `to_arrays`.

        Args:
            arrays: EditPSM's arrays.

        Raises:
            ValueError: An array is missing or malformed.
        """
        settings = get_validated_array(arrays, "combination", np.float64, 3)
        quantiles = get_validated_array(arrays, "quantiles", np.float64, 2, None)
        require_valid_array(((settings >= 0) & (settings <= 1)).all(), "combination")
        require_valid_array((np.diff(quantiles) >= 0).all() and quantiles[1, 0] >= 0, "quantiles")
        weight, min_similarity, prior_weight = settings.tolist()
        return cls(weight, min_similarity, prior_weight, quantiles[0], quantiles[1])


def is_applicable(ratings: Ratings, min_similarity: float) -> NDArray[np.bool_]:
    """Return a mask of the `ratings` that have a score and exceed `min_similarity`."""
    mask: NDArray[np.bool_] = np.isfinite(ratings["script_log10"])
    return mask & (ratings["similarity"] > min_similarity)


def compute_rating_cost(ratings: Ratings, prior_weight: float) -> Floats:
    """Return -log10(P(script) * prior ** `prior_weight`) for each of `ratings`."""
    score: Floats = ratings["script_log10"] + prior_weight * ratings["prior_log10"]
    return -score
