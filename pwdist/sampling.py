"""Random spectra from a law, drawn a bin of ranks at a time."""

import math
from collections.abc import Callable

import numpy as np

from pwdist.errors import SettingError, require_extra
from pwdist.expectation import get_rank_bins
from pwdist.spectrum import Floats, Ints, Spectrum

with require_extra("full"):
    from scipy.special import gammaln

MAX_SAMPLE_SIZE = 10**11


class Sampler:
    """Draws spectra of an exact size without iterating over accounts.

    Every rank gets a Poisson count: individually in a narrow bin, and as a multinomial histogram of
    counts in a wide bin. Conditional on their sum, Poisson counts are multinomial, so oversampling
    slightly and dropping the surplus at random is exact.

    Args:
        cdf: The law's P(r).
        accounts: The sample size.

    Raises:
        SettingError: `accounts` exceeds `MAX_SAMPLE_SIZE`.
    """

    def __init__(self, cdf: Callable[[Floats], Floats], accounts: int) -> None:
        if accounts > MAX_SAMPLE_SIZE:
            raise SettingError(f"accounts must be at most {MAX_SAMPLE_SIZE:,}, got {accounts:,}.")
        self._accounts = accounts
        bins = get_rank_bins(accounts)
        shares = cdf(bins.ends)
        oversampling = 1 + 1 / math.sqrt(accounts)
        rates, widths = bins.compute_rates(shares) * oversampling, bins.widths.astype(np.int64)
        self._tail_rate = accounts * (1 - shares[-1]) * oversampling

        # Counts outside a window have probability below 1e-12. Equal windows share one call.
        windows = (4 ** np.ceil(np.log2(15 * np.sqrt(rates) + 8) / 2)).astype(np.int64)
        is_narrow = widths < 15 * np.sqrt(rates)
        self._narrow_bin_rates = np.repeat(rates[is_narrow], widths[is_narrow])
        self._wide_bin_tables = [
            (widths[is_selected], *_build_poisson_table(rates[is_selected], int(window)))
            for window in np.unique(windows[~is_narrow])
            for is_selected in [~is_narrow & (windows == window)]
        ]

    def draw(self, rng: np.random.Generator) -> Spectrum:
        """Draw one sample.

        Args:
            rng: The random generator.

        Returns:
            The sample's spectrum.
        """
        while True:
            frequencies, multiplicities = self._draw_poisson_sample(rng)
            if (surplus := int(frequencies @ multiplicities) - self._accounts) >= 0:
                return Spectrum(frequencies, multiplicities).drop_accounts(surplus, rng=rng)

    def _draw_poisson_sample(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        narrow_counts, narrow_multiplicities = np.unique(
            rng.poisson(self._narrow_bin_rates), return_counts=True
        )
        frequencies = [np.append(narrow_counts, 1)]
        multiplicities = [np.append(narrow_multiplicities, rng.poisson(self._tail_rate))]
        for widths, counts, probabilities in self._wide_bin_tables:
            histogram = rng.multinomial(widths, probabilities)
            # The last column is count 0, whose multiplicity is far larger than any corpus.
            sums = np.bincount(counts, histogram[:, :-1].ravel())
            frequencies.append(np.flatnonzero(sums))
            multiplicities.append(sums[frequencies[-1]].astype(np.int64))
        return np.concatenate(frequencies), np.concatenate(multiplicities)


def _build_poisson_table(rates: Floats, window: int) -> tuple[Ints, Floats]:
    """Return each rate's probable counts, flattened, and their probabilities, with P(0) last."""
    rate = rates[:, np.newaxis]
    counts = np.maximum(rate - 7.5 * np.sqrt(rate), 1).astype(np.int64) + np.arange(window)
    probabilities = np.exp(counts * np.log(rate) - rate - gammaln(counts + 1))
    probabilities *= -np.expm1(-rate) / probabilities.sum(axis=1, keepdims=True)
    # A multinomial draw stops once every rank is assigned, so sort by descending probability.
    order = np.argsort(-probabilities, axis=1, kind="stable")
    counts, probabilities = (
        np.take_along_axis(counts, order, 1),
        np.take_along_axis(probabilities, order, 1),
    )
    return counts.ravel(), np.append(probabilities, np.exp(-rate), axis=1)
