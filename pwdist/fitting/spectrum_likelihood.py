"""The likelihood of a spectrum: a Poisson number of passwords in each class of frequency."""

import numpy as np

from pwdist.errors import require_extra
from pwdist.expectation import MAX_RARE_COUNT, ExpectedSpectra
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.special import ndtr

_MIN_CLASS_SIZE = 5
_CLASS_LOWER_BOUNDS = np.union1d(np.arange(1.0, 16), np.round(1.25 ** np.arange(125)))


class FrequencyClasses:
    """Classes of account counts: single counts below 16, then geometric steps of 25%.

    Adjacent classes are merged until each holds at least five passwords.

    Args:
        observed: The corpus's empirical CDF.

    Attributes:
        lower_bounds: The smallest account count of each class, descending.
        counts: The observed number of passwords in each class.
    """

    def __init__(self, observed: EmpiricalCdf) -> None:
        frequencies = observed.spectrum.frequencies
        lower_bounds = _CLASS_LOWER_BOUNDS[frequencies[0] >= _CLASS_LOWER_BOUNDS]
        if not observed.is_complete:  # the truncation may be among the passwords of the last count
            lower_bounds = np.unique(np.maximum(lower_bounds, frequencies[-1] + 1))
        merged_bounds, passwords_above = [], 0
        for lower_bound, passwords in zip(
            lower_bounds[::-1], observed.count_passwords_at_least(lower_bounds[::-1]), strict=True
        ):
            if passwords - passwords_above >= _MIN_CLASS_SIZE or lower_bound == lower_bounds[0]:
                merged_bounds.append(lower_bound)
                passwords_above = passwords
        self._widths = observed.bins.widths
        self.lower_bounds = np.array(merged_bounds)
        self.counts = np.diff(observed.count_passwords_at_least(self.lower_bounds), prepend=0)

    def compute_means(self, expected: ExpectedSpectra) -> Floats:
        """Compute the expected number of passwords in each class.

        Args:
            expected: Expected spectra, one per row.

        Returns:
            An array with a row for each spectrum and a column for each class.
        """
        ranks = expected.multiplicities.cumsum(axis=1)
        rare = ranks[:, -self.lower_bounds[self.lower_bounds <= MAX_RARE_COUNT].astype(int)]
        at_least = np.concatenate([self._count_popular_passwords(expected.rates), rare], axis=1)
        return np.asarray(np.maximum(np.diff(at_least, axis=1, prepend=0), 0) + 1e-4)

    def _count_popular_passwords(self, rates: Floats) -> Floats:
        """Return the expected password count at or above each bound past `MAX_RARE_COUNT`.

        The Poisson tail uses the Wilson-Hilferty approximation: the cube root of a gamma variable
        is normal. Its width is at least that of a rank bin, so that the result is smooth in the
        rates.
        """
        lower_bounds = self.lower_bounds[self.lower_bounds > MAX_RARE_COUNT, np.newaxis]
        is_relevant = rates.max(axis=0) > MAX_RARE_COUNT / 3
        roots = np.cbrt(rates[:, np.newaxis, is_relevant])
        inverse_std = 3 * np.sqrt(np.minimum(lower_bounds, 2500))
        scores = roots * (inverse_std / np.cbrt(lower_bounds)) - inverse_std * (
            1 - 1 / (9 * lower_bounds)
        )
        probabilities = (scores > 0).astype(float)
        is_uncertain = np.abs(scores) < 6
        probabilities[is_uncertain] = ndtr(scores[is_uncertain])
        passwords: Floats = probabilities @ self._widths[is_relevant]
        return passwords

    def compute_deviance_residuals(self, expected: ExpectedSpectra) -> Floats:
        """Compute signed residuals whose squares sum to the Poisson deviance.

        Args:
            expected: Expected spectra, one per row.

        Returns:
            An array with a row for each spectrum and a column for each class.
        """
        means, counts = self.compute_means(expected), np.maximum(self.counts, 1e-9)
        excess = means / counts - 1
        squares = 2 * counts * (excess - np.log1p(excess))
        residuals: Floats = np.sign(excess) * np.sqrt(np.maximum(squares, 0))
        return residuals
