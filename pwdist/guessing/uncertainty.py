"""The standard error of an estimate from a law, given the spectrum that it was fitted to.

The true number of passwords at each rate is modelled as the law's times a smooth factor. The
spectrum constrains that factor where there are many repeats. An estimate's variance follows from
the factor's posterior covariance, by the delta method.
"""

import math

import numpy as np

from pwdist.errors import require_extra
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.spectrum_likelihood import FrequencyClasses
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.special import gammainc

# The log of the factor is linear between knots, one for each power of e in the rate.
_KNOTS = np.arange(-30.0, 29)
_LEVEL_STD, _SLOPE_STD, _CURVATURE_STD = 10, 0.8, 0.5  # the prior's standard deviations
_RELATIVE_MODEL_ERROR = 0.025  # real curves are less smooth than the factor


class LawUncertainty:
    """The posterior of the smooth factor between a law and the true distribution.

    Args:
        observed: The corpus's empirical CDF.
        widths: The number of passwords in each rank bin.
        rates: The expected account count of a password in each bin.
    """

    def __init__(self, observed: EmpiricalCdf, widths: Floats, rates: Floats) -> None:
        self._rates = rates
        log_rates = np.clip(np.log(rates + 1e-300), _KNOTS[0], _KNOTS[-1])
        self._hat_basis = np.maximum(1 - np.abs(log_rates[:, np.newaxis] - _KNOTS), 0)

        # The other counts determine the singletons. Counts 2 and 3 get classes even if sparse.
        lower_bounds = np.union1d(FrequencyClasses(observed).lower_bounds, [2, 3])[::-1]
        lower_bounds = lower_bounds[
            lower_bounds > (1 if observed.is_complete else observed.spectrum.frequencies[-1])
        ]
        counts = np.diff(observed.count_passwords_at_least(lower_bounds), prepend=0)
        probabilities = np.diff(gammainc(lower_bounds[:, np.newaxis], rates), axis=0, prepend=0)
        means = np.maximum(probabilities @ widths, 1e-9)
        jacobian = (probabilities * widths) @ self._hat_basis / means[:, np.newaxis]
        identity = np.eye(len(_KNOTS))
        prior = np.vstack(
            [
                identity / _LEVEL_STD,
                np.diff(identity, axis=0) / _SLOPE_STD,
                np.diff(identity, 2, 0) / _CURVATURE_STD,
            ]
        )
        self._covariance = np.linalg.inv(prior.T @ prior + (jacobian.T * means) @ jacobian)
        self._bias = self._covariance @ jacobian.T @ (counts - means)

    def compute_standard_error(self, guessed: Floats, next_rate: float) -> float:
        """Compute the standard error of the number of compromised accounts.

        Args:
            guessed: The number of passwords guessed in each bin.
            next_rate: The rate of the first password that is not guessed.

        Returns:
            The standard error, in accounts.
        """
        rates = self._rates
        # An extra probable password displaces the last guess. A large count's error is Poisson.
        gains = np.minimum(np.maximum(rates - next_rate, 0), 1 + np.sqrt(rates))
        gradient = (guessed * gains) @ self._hat_basis
        sampling_variance = guessed @ (rates**2 / (1 + rates))
        model_variance = gradient @ self._covariance @ gradient + (gradient @ self._bias) ** 2
        return math.sqrt(
            sampling_variance + model_variance + (_RELATIVE_MODEL_ERROR * guessed @ rates) ** 2
        )
