import pytest

import pwdist

CORPUS = pwdist.simulate("cdf-zipf", {"C": 0.02, "s": 0.27}, 50_000, rng=0)


FITS = pwdist.fit_all(CORPUS, ["cdf-zipf", "lognormal"])


@pytest.mark.parametrize("plot", ["plot_cdf", "plot_residuals", "plot_spectrum"])
def test_plot_draws_each_law_on_the_given_axes(plot):
    ax = pytest.importorskip("matplotlib.figure").Figure().add_subplot()
    assert getattr(pwdist, plot)(FITS, ax) is ax
    assert {"cdf-zipf", "lognormal"} <= {line.get_label() for line in ax.lines}
