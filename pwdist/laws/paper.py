"""The nine laws of Hou and Wang, "New Observations on Zipf's Law in Passwords".

An `-ff` law gives the distribution of the frequencies X. It has N = n / E[X] passwords, rank r
has the frequency that a share u = r / N of them exceed, and P(r) is the part of E[X] above it.
"""

import numpy as np

from pwdist.errors import require_extra
from pwdist.laws.law import BELOW_ONE, POSITIVE, REAL, Law
from pwdist.spectrum import Floats

with require_extra("full"):
    from scipy.special import gammainc, gammaincc, gammainccinv, gammaln, ndtr, ndtri


def _evaluate_cdf_zipf(rank: Floats, _accounts: float, c: Floats, s: Floats) -> Floats:
    return np.minimum(c * rank**s, 1)


def _evaluate_exponential(rank: Floats, _accounts: float, rate: Floats) -> Floats:
    return -np.expm1(-rate * rank)


def _evaluate_lognormal(rank: Floats, _accounts: float, mu: Floats, sigma: Floats) -> Floats:
    return ndtr((np.log(rank) - mu) / sigma)


def _evaluate_zipf_cutoff(rank: Floats, _accounts: float, rate: Floats, alpha: Floats) -> Floats:
    return gammainc(1 - alpha, rate * rank)


def _evaluate_stretched_exponential(
    rank: Floats, _accounts: float, rate: Floats, alpha: Floats
) -> Floats:
    return -np.expm1(-rate * rank**alpha)


def _compute_log_relative_rank(rank: Floats, accounts: float, log_mean: Floats) -> Floats:
    """Return ln min(r / N, 1). N itself can overflow."""
    return np.minimum(np.log(rank / accounts) + log_mean, 0)


def _evaluate_exponential_ff(rank: Floats, accounts: float, rate: Floats) -> Floats:
    log_u = _compute_log_relative_rank(rank, accounts, -np.log(rate))
    return np.exp(log_u) * (1 - log_u)


def _evaluate_lognormal_ff(rank: Floats, accounts: float, mu: Floats, sigma: Floats) -> Floats:
    return ndtr(
        sigma + ndtri(np.exp(_compute_log_relative_rank(rank, accounts, mu + sigma**2 / 2)))
    )


def _evaluate_zipf_cutoff_ff(rank: Floats, accounts: float, rate: Floats, alpha: Floats) -> Floats:
    u = np.exp(_compute_log_relative_rank(rank, accounts, np.log((1 - alpha) / rate)))
    return gammaincc(2 - alpha, gammainccinv(1 - alpha, u))


def _evaluate_stretched_exponential_ff(
    rank: Floats, accounts: float, rate: Floats, alpha: Floats
) -> Floats:
    log_mean = gammaln(1 + 1 / alpha) - np.log(rate) / alpha
    return gammaincc(1 + 1 / alpha, -_compute_log_relative_rank(rank, accounts, log_mean))


def _compute_stretched_ff_parameters(spread: Floats, shape: Floats) -> tuple[Floats, Floats]:
    """Return lambda and alpha for `spread` = ln(N / n) / (1 / alpha + 1).

    That scaling keeps the optimal spread nearly constant as `shape` changes.
    """
    alpha = np.exp(shape)
    return np.exp(spread * (1 + alpha) + alpha * gammaln(1 + 1 / alpha)), alpha


PAPER_LAWS = (
    Law(
        "stretched-exponential",
        _evaluate_stretched_exponential,
        {"lambda": POSITIVE, "alpha": POSITIVE},
        [(-1.5, 30), (0.01, 1)],
        lambda spread, alpha: (np.exp(-spread), alpha),
    ),
    Law(
        "lognormal",
        _evaluate_lognormal,
        {"mu": REAL, "sigma": POSITIVE},
        [(-2, 12), (-0.5, 4.5)],
        lambda spread, shape: (spread * np.exp(shape), np.exp(shape)),
    ),
    Law(
        "cdf-zipf",
        _evaluate_cdf_zipf,
        {"C": POSITIVE, "s": POSITIVE},
        [(0, 30), (0.005, 1)],
        lambda spread, s: (np.exp(-spread), s),
    ),
    Law(
        "zipf-cutoff",
        _evaluate_zipf_cutoff,
        {"lambda": POSITIVE, "alpha": BELOW_ONE},
        [(0, 30), (0.05, 1)],
        lambda spread, power: (np.exp(-spread / power), 1 - power),
    ),
    Law(
        "lognormal-ff",
        _evaluate_lognormal_ff,
        {"mu": REAL, "sigma": POSITIVE},
        [(-25, 12), (0.05, 15)],
        lambda spread, sigma: (-spread * (1 + sigma) - sigma**2 / 2, sigma),
    ),
    Law(
        "stretched-exponential-ff",
        _evaluate_stretched_exponential_ff,
        {"lambda": POSITIVE, "alpha": POSITIVE},
        [(-15, 8), (-5, 1)],
        _compute_stretched_ff_parameters,
    ),
    Law(
        "zipf-cutoff-ff",
        _evaluate_zipf_cutoff_ff,
        {"lambda": POSITIVE, "alpha": BELOW_ONE},
        [(-25, 15), (-9, 2)],
        lambda spread, shape: (np.exp(spread), 1 - np.exp(shape)),
    ),
    Law(
        "exponential",
        _evaluate_exponential,
        {"lambda": POSITIVE},
        [(-1.5, 40)],
        lambda spread: (np.exp(-spread),),
    ),
    Law(
        "exponential-ff",
        _evaluate_exponential_ff,
        {"lambda": POSITIVE},
        [(-25, 15)],
        lambda spread: (np.exp(spread),),
    ),
)
