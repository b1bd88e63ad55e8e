import numpy as np
import pytest

import pwdist
from pwdist import Distribution

STRETCHED = "stretched-exponential", {"lambda": 0.014, "alpha": 0.32}


CORPUS = pwdist.simulate(*STRETCHED, 200_000, rng=0)


def test_bootstrap_interval_width_matches_sampling_distribution():
    distribution = Distribution(*STRETCHED, CORPUS.accounts)
    alphas = [
        pwdist.fit(distribution.sample(rng=seed), distribution.law).params["alpha"]
        for seed in range(80)
    ]
    low, high = pwdist.bootstrap(pwdist.fit(CORPUS, distribution.law))["alpha"]
    assert low < 0.32 < high
    assert high - low == pytest.approx(2 * 1.96 * np.std(alphas), rel=0.25)
