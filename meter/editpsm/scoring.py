"""Applies a trained EditPSM to the kernel's scores. It needs numpy, but not PyTorch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meter.editpsm.arrays import Arrays, get_validated_array, require_valid_array
from meter.editpsm.combination import Combination
from meter.editpsm.rating import Rater
from meter.edits.table import SHAPE
from meter.errors import ModelError
from meter.model.costs import MILLI
from meter.model.schema import EDITPSM
from pwdist.spectrum import Floats


class EditPsm:
    """A trained EditPSM. It is read-only, so threads and forked processes can share it.

    Args:
        arrays: The output of `train_editpsm`.

    Raises:
        ValueError: An array is missing or malformed.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.rater = Rater(arrays)
        self.combination = Combination.from_arrays(arrays)
        self.edit_table = get_validated_array(arrays, "edit_table", np.float64, *SHAPE)
        require_valid_array(self.edit_table.min() > 0 and self.edit_table.sum() < 1, "edit_table")

    @classmethod
    def from_model(cls, model: Arrays) -> EditPsm:
        """Load the network from a model.

        Args:
            model: A model's arrays. The network's have the prefix `EDITPSM`.

        Raises:
            ModelError: One of the network's arrays is missing or malformed.
        """
        names = [name for name in model if name.startswith(EDITPSM)]
        try:
            return cls({name.removeprefix(EDITPSM): model[name] for name in names})
        except ValueError as error:
            raise ModelError(f"The model is corrupt. {error}") from None

    def combine(
        self, passwords: Sequence[str], mixture_log10: ArrayLike
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Combine the network's scores with the mixture's.

        Args:
            passwords: Any strings. One that the network cannot rate keeps the mixture's value.
            mixture_log10: The mixture's log10 guesses for `passwords`.

        Returns:
            The combined log10 guesses, which never exceed `mixture_log10`, and a mask of the
            passwords that are a small edit of a popular one.
        """
        ratings = self.rater.rate(passwords, self.combination.min_similarity)
        combined = self.combination.apply(ratings, np.asarray(mixture_log10, np.float64))
        return combined, ratings["small_change"]

    def refine_guesses(
        self, passwords: Sequence[str], guesses: ArrayLike, upper_bounds: ArrayLike
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Apply `combine` in the kernel's integer units of `MILLI * log10(guesses)`.

        Args:
            passwords: Passwords outside the site's head, in NFC.
            guesses: The kernel's guess numbers for them.
            upper_bounds: The kernel's upper bounds on those numbers.

        Returns:
            The combined guess numbers, and the mask of small edits.
        """
        guesses_log10, is_small_edit = self.combine(passwords, np.divide(guesses, MILLI))
        combined = np.rint(guesses_log10 * MILLI).astype(np.int64)
        return np.clip(combined, 0, np.asarray(upper_bounds)), is_small_edit
