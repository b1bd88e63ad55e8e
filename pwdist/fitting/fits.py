"""Fitting of laws, and their selection by held-out error."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pwdist.distribution import Distribution
from pwdist.errors import SettingError
from pwdist.fitting.checks import build_empirical_cdf
from pwdist.fitting.duplication import Duplication, estimate_duplication
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.estimators import Method, estimate_point
from pwdist.laws import LAWS, Law, find_law
from pwdist.laws.spline import SPLINE, compute_knot_count
from pwdist.spectrum import Counted, Floats, Seed

_SPLIT_COUNT = 3
_SMALL_CORPUS_ACCOUNTS = 20_000


@dataclass(frozen=True)
class Fit(Distribution):
    """A law fitted to a corpus.

    Attributes:
        ks: The KS distance between the corpus's empirical CDF and the law's `sample_cdf`.
        observed: The corpus's empirical CDF.
        point: The optimal point in the law's search space.
        method: The estimator that was used.
        held_out_ks: The mean KS distance on held-out accounts. None if laws were not compared.
    """

    ks: float
    observed: EmpiricalCdf = field(repr=False, compare=False)
    point: Floats = field(repr=False, compare=False)
    method: Method = "minimax"
    held_out_ks: float | None = None

    @property
    def family(self) -> Law:
        """The `Law` that `law` names."""
        return find_law(self.law, len(self.params) - 1)

    @property
    def duplication(self) -> Duplication:
        """The corpus's duplicated rows. The law describes the counts with those rows in them."""
        return estimate_duplication(self.observed.spectrum)

    def distance_to(self, corpus: Counted) -> float:
        """Compare this fit's prediction with another corpus.

        Args:
            corpus: A `Corpus` or a `Spectrum` of any size.

        Returns:
            The KS distance, as a share of accounts.
        """
        return EmpiricalCdf(corpus.spectrum).compute_ks_distance(
            self.compute_expected_spectra(corpus.spectrum.accounts)
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the law, its parameters and both KS distances as JSON-serializable values."""
        names = "law", "params", "ks", "held_out_ks"
        return {name: getattr(self, name) for name in names}


def fit(
    corpus: Counted,
    law: str | None = None,
    *,
    method: Method = "minimax",
    total_accounts: int | None = None,
    rng: Seed = 0,
) -> Fit:
    """Fit one law to a corpus.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        law: A name from `LAWS`. By default, the law that best predicts held-out accounts.
        method: "minimax" or the paper's slower "golden", which both minimize the KS distance, or
            "likelihood".
        total_accounts: The site's account count, if the corpus is a top-N list.
        rng: A seed or a random generator for the held-out splits.

    Returns:
        The fit.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus is too small or too flat, or is a top-N list without a total.
        SettingError: `law`, `method` or `total_accounts` is invalid.
    """
    observed = build_empirical_cdf(corpus, total_accounts)
    if law is not None:
        return fit_empirical_cdf(observed, law, method)
    law, error = _rank_by_held_out_error(observed, _list_supported_laws(method), rng)[0]
    return replace(fit_empirical_cdf(observed, law, method), held_out_ks=error)


def fit_all(
    corpus: Counted,
    laws: Iterable[str] | None = None,
    *,
    method: Method = "minimax",
    total_accounts: int | None = None,
    rng: Seed = 0,
) -> list[Fit]:
    """Fit several laws to a corpus, and rank them.

    Args:
        corpus: A `Corpus` or a `Spectrum`.
        laws: Names from `LAWS`. By default, all that `method` supports.
        method: The estimator: "minimax", "golden" or "likelihood".
        total_accounts: The site's account count, if the corpus is a top-N list.
        rng: A seed or a random generator for the held-out splits.

    Returns:
        The fit that `fit` would select, then the others by ascending `held_out_ks`.

    Raises:
        CorpusError: The numbers are not counts.
        FitError: The corpus is too small or too flat, or is a top-N list without a total.
        SettingError: `laws` is empty, or a law, `method` or `total_accounts` is invalid.
    """
    observed = build_empirical_cdf(corpus, total_accounts)
    names = _list_supported_laws(method) if laws is None else list(laws)
    if not names:
        raise SettingError("laws must name at least one law, got none.")
    return [
        replace(fit_empirical_cdf(observed, law, method), held_out_ks=error)
        for law, error in _rank_by_held_out_error(observed, names, rng)
    ]


def fit_empirical_cdf(observed: EmpiricalCdf, name: str, method: Method = "minimax") -> Fit:
    """Fit a law without checking the corpus.

    Args:
        observed: The corpus's empirical CDF.
        name: A name from `LAWS`.
        method: The estimator: "minimax", "golden" or "likelihood".

    Returns:
        The fit.

    Raises:
        SettingError: `name` or `method` is invalid.
    """
    law = find_law(name, compute_knot_count(observed.accounts))
    return build_fit(observed, law, estimate_point(observed, law, method), method)


def build_fit(observed: EmpiricalCdf, law: Law, point: Floats, method: Method = "minimax") -> Fit:
    """Build the `Fit` for a known search point.

    Args:
        observed: The corpus's empirical CDF.
        law: The law.
        point: A point in the law's search space.
        method: The estimator: "minimax", "golden" or "likelihood".

    Returns:
        The fit, with its KS distance.
    """
    ks = observed.compute_ks_distance_at(law, point)
    return Fit(law.name, law.to_params(point), observed.accounts, ks, observed, point, method)


def _list_supported_laws(method: Method) -> list[str]:
    return [law for law in LAWS if (law, method) != (SPLINE, "golden")]


def _rank_by_held_out_error(
    observed: EmpiricalCdf, names: list[str], rng: Seed
) -> list[tuple[str, float]]:
    """Return each law with its mean held-out error: the selected law, then by ascending error."""
    generator = np.random.default_rng(rng)
    # Predicting a larger sample tests a law's tail, but a small corpus has too few repeats.
    share = 0.5 if observed.accounts < _SMALL_CORPUS_ACCOUNTS else 0.2
    splits = [observed.split(share, generator) for _ in range(_SPLIT_COUNT)]
    training_fits = {name: [fit_empirical_cdf(part, name) for part, _ in splits] for name in names}
    errors = {
        name: statistics.fmean(
            rest.compute_ks_distance(training_fit.compute_expected_spectra(rest.accounts))
            for training_fit, (_, rest) in zip(training_fits[name], splits, strict=True)
        )
        for name in names
    }
    monotone_names = [
        name
        for name in names
        if all(training_fit.has_mode_at_first_rank for training_fit in training_fits[name])
    ]
    candidates = sorted(monotone_names or names, key=LAWS.index)
    # Among laws within the sampling noise of the minimum error, select the first in `LAWS`.
    noise = 0.25 / math.sqrt(share * observed.accounts)
    max_error = min(errors[name] for name in candidates) + noise
    choice = next(name for name in candidates if errors[name] <= max_error)
    return sorted(errors.items(), key=lambda entry: (entry[0] != choice, entry[1]))
