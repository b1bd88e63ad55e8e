"""Membership inference: what a model's scores reveal about its training passwords."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import pwdist
from meter.core import Meter
from pwdist import Corpus, CorpusError
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.ranks import auc

type MeterBuilder = Callable[[Corpus], Meter]

_FALSE_POSITIVE_RATE = 0.01


class Leak(NamedTuple):
    """The success of a membership inference attack.

    Attributes:
        auc: The probability that a member scores weaker than a non-member. 0.5 is no leak, and 1 is
            a complete leak.
        true_positive_rate: The true positive rate at a false positive rate of 1%.
    """

    auc: float
    true_positive_rate: float


def membership(corpus: Corpus, build: MeterBuilder = Meter.build, *, rng: int = 0) -> Leak:
    """Build on half of the accounts, and infer which single-account passwords were in that half.

    Args:
        corpus: A corpus with passwords and counts.
        build: Builds the meter under test from a corpus.
        rng: The seed of the split.

    Returns:
        The attack's success.

    Raises:
        CorpusError: `corpus` has no passwords.
    """
    training, held_out = corpus.split(0.5, rng=rng)
    singletons = set(_list_singletons(corpus))
    members, non_members = (
        [password for password in _list_singletons(half) if password in singletons]
        for half in (training, held_out)
    )
    return _measure_leak(build(training), members, non_members)


def measure_canary_leak(
    corpus: Corpus, build: MeterBuilder = Meter.build, *, count: int = 500, rng: int = 0
) -> tuple[Leak, Meter, list[str]]:
    """Insert canary passwords with `MIN_ACCOUNT_COUNT` - 1 accounts, and infer their membership.

    The canaries and an equal number of controls are drawn from the corpus's single-account
    passwords. The controls are removed from the corpus.

    Args:
        corpus: A corpus with passwords and counts.
        build: Builds the meter under test from a corpus.
        count: The number of canaries.
        rng: The seed of the draw.

    Returns:
        The attack's success, the meter and the canaries.

    Raises:
        CorpusError: `corpus` has fewer than 2 * `count` suitable passwords.
    """
    singletons = [password for password in _list_singletons(corpus) if len(password) >= 8]
    if len(singletons) < 2 * count:
        raise CorpusError(
            f"count={count} needs {2 * count:,} single-account passwords of 8 to 64 characters, "
            f"but corpus has {len(singletons):,}."
        )
    sampled = [
        singletons[row]
        for row in np.random.default_rng(rng).choice(len(singletons), 2 * count, False)
    ]
    canaries, controls = sampled[:count], sampled[count:]
    counts = dict(zip(corpus.passwords or (), corpus.counts.tolist(), strict=True))
    counts |= dict.fromkeys(canaries, MIN_ACCOUNT_COUNT - 1)
    for control in controls:
        del counts[control]
    meter = build(pwdist.read_corpus(counts))
    return _measure_leak(meter, canaries, controls), meter, canaries


def _list_singletons(corpus: Corpus) -> list[str]:
    if corpus.passwords is None:
        raise CorpusError("Measuring privacy needs passwords, but corpus has only counts.")
    rare = corpus.passwords[int(np.count_nonzero(corpus.counts > 1)) :]
    return [password for password in rare if len(password) <= 64]


def _measure_leak(meter: Meter, members: list[str], non_members: list[str]) -> Leak:
    """Return the stronger of two attacks: on the score, or its difference from the default's."""
    default = Meter.default()
    scores = [meter.check_many(group).guesses_log10 for group in (members, non_members)]
    default_scores = [default.check_many(group).guesses_log10 for group in (members, non_members)]
    attacks = [
        (-scores[0], -scores[1]),
        (default_scores[0] - scores[0], default_scores[1] - scores[1]),
    ]
    return Leak(
        max(auc(positives, negatives) for positives, negatives in attacks),
        max(
            float(np.mean(positives > np.quantile(negatives, 1 - _FALSE_POSITIVE_RATE)))
            for positives, negatives in attacks
        ),
    )
