import numpy as np
import pytest

from pwdist import Distribution, SettingError


def test_rank_at_inverts_the_cdf():
    law = Distribution("lognormal", {"mu": 13, "sigma": 5}, 1000)
    ranks = np.geomspace(1, 1e12, 20)
    assert law.rank_at(law.cdf(ranks)) == pytest.approx(ranks)
    assert law.rank_at(0) == 1
    assert np.isfinite(law.rank_at(1))
    with pytest.raises(SettingError):
        law.rank_at(1.5)
