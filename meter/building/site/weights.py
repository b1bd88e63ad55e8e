"""Learns the mixture's weights and small cost tables from segmented passwords."""

import numpy as np
from numpy.typing import ArrayLike

from meter.model import kinds
from meter.model.costs import compute_cost, compute_probability
from meter.model.file import Arrays
from meter.scoring.patterns.character_run_matcher import DIGITS
from meter.scoring.patterns.date_matcher import DATE, YEAR
from meter.scoring.patterns.keyboard_matcher import KEYBOARD_WALK
from meter.scoring.patterns.sequence_matcher import SEQUENCE
from meter.scoring.patterns.small_alphabet_matcher import SMALL_ALPHABET
from pwdist.spectrum import Floats

MAX_INTERPOLATION_WEIGHT = 0.75
"""The largest weight of a site's estimates when they are interpolated with the default's."""

# Kinds that compete within a group. Other kinds have a group to themselves, or their own weight.
COMPETING_KINDS = (
    (kinds.NUMBER, DIGITS, YEAR, DATE),
    (KEYBOARD_WALK, SEQUENCE, SMALL_ALPHABET),
)
_PRIOR_PSEUDOCOUNT = 100
_HALF_WEIGHT_COUNT = 30_000  # distinct passwords at which the site's prior weight is 1/2


def compute_prior_weight(password_count: float) -> float:
    """Weigh what a site's text teaches against the default model, before any held-out evidence.

    Args:
        password_count: The site's distinct passwords.

    Returns:
        A weight below 1.
    """
    return password_count / (password_count + _HALF_WEIGHT_COUNT)


def fit_mixture_weights(
    likelihoods: Floats, prior: ArrayLike, counts: ArrayLike = 1, iterations: int = 30
) -> Floats:
    """Fit mixture weights by expectation maximization, with a Dirichlet prior.

    Args:
        likelihoods: Probabilities, indexed by [item, component].
        prior: The prior weights, which are also the initial ones.
        counts: Multiplicity of each item.
        iterations: Number of EM steps.

    Returns:
        One weight per component.
    """
    weights = prior_weights = np.asarray(prior, float)
    for _ in range(iterations):
        joint = likelihoods * weights
        expected_counts = np.asarray(counts) / np.maximum(joint.sum(axis=1), 1e-300) @ joint
        weights = (expected_counts + _PRIOR_PSEUDOCOUNT * prior_weights) / (
            expected_counts.sum() + _PRIOR_PSEUDOCOUNT
        )
    return weights


def adapt_costs(
    arrays: Arrays,
    counts: dict[str, Floats],
    interpolation_weight: float = MAX_INTERPOLATION_WEIGHT,
) -> Arrays:
    """Interpolate a model's cost tables with observed frequencies.

    Args:
        arrays: The model's arrays.
        counts: The result of `split_tally`.
        interpolation_weight: Weight of the observed frequencies, in the limit of large counts.

    Returns:
        The adapted cost tables, by name.
    """

    def interpolate_counts(observed: Floats, prior: Floats) -> Floats:
        total = observed.sum(axis=-1, keepdims=True)
        weight = interpolation_weight * total / (total + _PRIOR_PSEUDOCOUNT)
        return np.asarray(weight * observed / np.maximum(total, 1) + (1 - weight) * prior)

    priors = {name: compute_probability(arrays[name]) for name in counts if name in arrays}
    adapted = {
        name: interpolate_counts(counts[name], priors[name])
        for name in ("transition", "run_length", "symbol")
    }
    adapted["kind"] = priors["kind"].copy()
    for competing in map(list, COMPETING_KINDS):
        adapted["kind"][competing] = interpolate_counts(
            counts["kind"][competing], priors["kind"][competing]
        )
    adapted["case"] = interpolate_counts(counts["case"], np.append(priors["case"], 0))[:-1]
    return {name: compute_cost(probabilities) for name, probabilities in adapted.items()}


def estimate_cost_saving(arrays: Arrays, counts: dict[str, Floats]) -> float:
    """Estimate how much less a password costs in the site's lattice than in the default's.

    The tallies count the pieces of the default's best paths, so this needs no text.

    Args:
        arrays: The default model's arrays, and the site's cost tables.
        counts: The result of `split_tally`.

    Returns:
        The mean saving per tallied password, in the unit of costs.
    """
    total = sum(
        np.sum(table[: len(arrays[name])] * (arrays[name] - arrays[f"site.{name}"]))
        for name, table in counts.items()
        if name in arrays
    )
    return float(total / max(counts["cost"].sum(), 1))
