"""A model of how often a password repeats given its strength, for a collection's rare passwords.

An account shares its password with a Poisson number of other accounts. Within one decade of guess
numbers, the Poisson rate is lognormal with mean

    collision_factor * accounts / passwords in the decade  +  background * decay ** decade

The first term is random collision: a weak decade contains few passwords. The second is reuse that
the meter cannot detect, such as one person's several accounts. Both are fitted to the passwords
with counts just above `MIN_ACCOUNT_COUNT`, whose strength is known, and to the total number of
passwords with each count from 2 to `MIN_ACCOUNT_COUNT` - 1.
"""

import numpy as np

from meter.collect.strengths import GUESSES_LOG10_EDGES
from pwdist.errors import require_extra
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.spectrum import Floats, Ints

with require_extra("full"):
    from scipy.optimize import least_squares
    from scipy.special import factorial, kl_div

MODELLED_COUNTS = np.arange(1, 2 * MIN_ACCOUNT_COUNT)

_DECADES = np.array(GUESSES_LOG10_EDGES)
_REFERENCE_DECADE = 10  # the decade at which the background rate is defined
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(21)

# Independent normal priors on: the log background rate (relative to the share of repeats), the log
# collision factor, the lognormal's sigma, and a log factor for each decade.
_PRIOR_MEAN = np.array([-1.5, 0, 1.1, *np.zeros(len(_DECADES))])
_PRIOR_STD = np.array([1.5, 1, 0.15, *np.full(len(_DECADES), 0.2)])

# The counts barely identify the decay, so it is fixed: a typical value, then two extremes. Each is
# paired with the number of standard errors by which the background rate is shifted.
_SCENARIOS = (0.9, 0.0), (0.75, -1.96), (1.0, 1.96)


def fit_count_probabilities(
    rare_accounts: Floats, popular: Floats, rare_spectrum: Ints
) -> list[Floats]:
    """Fit the probability of each password count, for an account in each decade.

    Args:
        rare_accounts: The number of accounts with a rare password, by decade.
        popular: The number of passwords by count from `MIN_ACCOUNT_COUNT` (rows) and decade
            (columns). The last row holds all counts above `MODELLED_COUNTS`.
        rare_spectrum: The number of rare passwords by count, from 1.

    Returns:
        Three tables with a row for each of `MODELLED_COUNTS` and a column for each decade: the most
        likely one, then those with the fewest and the most repeats of strong passwords.
    """
    near_threshold = popular[:-1]
    accounts = rare_accounts + MODELLED_COUNTS[MIN_ACCOUNT_COUNT - 1 :] @ near_threshold
    # A password above MODELLED_COUNTS contributes only MODELLED_COUNTS[-1] accounts to the density.
    density = (accounts + MODELLED_COUNTS[-1] * popular[-1] + 1) / (9 * 10.0**_DECADES)
    repeat_share = 1 - rare_spectrum[0] / (
        MODELLED_COUNTS[: MIN_ACCOUNT_COUNT - 1] @ rare_spectrum + 1
    )
    observed: Floats = np.append(rare_spectrum[1:], near_threshold)

    def compute_probabilities(parameters: Floats, decay: float) -> Floats:
        background, collision_factor, sigma, *decade_factors = _PRIOR_MEAN + _PRIOR_STD * parameters
        background_rate = (
            repeat_share * np.exp(background) * decay ** (_DECADES - _REFERENCE_DECADE)
        )
        return _compute_poisson_lognormal_pmf(
            (np.exp(collision_factor) * density + background_rate) * np.exp(decade_factors), sigma
        )

    def compute_residuals(parameters: Floats, decay: float) -> Floats:
        passwords = (
            compute_probabilities(parameters, decay) * accounts / MODELLED_COUNTS[:, np.newaxis]
        )
        rare_totals = passwords[1 : MIN_ACCOUNT_COUNT - 1].sum(1)
        expected = np.append(rare_totals, passwords[MIN_ACCOUNT_COUNT - 1 :]) + 1e-12
        deviances = 2 * np.abs(kl_div(observed, expected))
        return np.append(np.sign(observed - expected) * np.sqrt(deviances), parameters)

    tables = []
    for decay, z_score in _SCENARIOS:
        fit = least_squares(compute_residuals, np.zeros(len(_PRIOR_MEAN)), args=(decay,))
        jacobian = np.asarray(fit.jac)
        covariance = np.linalg.inv(jacobian.T @ jacobian)
        step = z_score * covariance[0] / np.sqrt(covariance[0, 0])
        tables.append(compute_probabilities(fit.x + step, decay))
    return tables


def _compute_poisson_lognormal_pmf(means: Floats, sigma: float) -> Floats:
    """Return the pmf truncated to `MODELLED_COUNTS`, with a column for each of `means`."""
    rates = np.multiply.outer(means, np.exp(sigma * _NODES - sigma**2 / 2))
    other_accounts = MODELLED_COUNTS[:, np.newaxis, np.newaxis] - 1
    poisson = rates**other_accounts * np.exp(-rates) / factorial(other_accounts)
    probabilities: Floats = poisson @ _NODE_WEIGHTS + 1e-300
    probabilities /= probabilities.sum(0)
    return probabilities
