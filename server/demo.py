"""A synthetic corpus, so that `pwdist demo` needs no input file."""

import numpy as np

import pwdist
from meter.core import Meter

_LAW, _PARAMS = "stretched-exponential", {"lambda": 0.012, "alpha": 0.3}
_POPULAR_COUNT = 10_000


def generate_demo_corpus(accounts: int = 30_000, *, rng: int = 0) -> pwdist.Corpus:
    """Generate a corpus whose counts follow a stretched exponential law.

    The top quarter of the ranks are popular passwords; the rest add a random numeric suffix to one.

    Args:
        accounts: The number of accounts.
        rng: The random seed.
    """
    generator = np.random.default_rng(rng)
    spectrum = pwdist.simulate(_LAW, _PARAMS, accounts, rng=generator)
    counts = np.repeat(spectrum.frequencies, spectrum.multiplicities).tolist()
    popular = Meter.default().popular(_POPULAR_COUNT)
    passwords = dict.fromkeys(popular[: len(counts) // 4])
    while len(passwords) < len(counts):
        number = generator.integers(10 ** generator.integers(1, 5))
        passwords[f"{popular[generator.integers(len(popular))]}{number}"] = None
    return pwdist.read_corpus(dict(zip(passwords, counts, strict=True)))
