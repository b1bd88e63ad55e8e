import csv

import pytest

import pwdist

CORPUS = pwdist.simulate("cdf-zipf", {"C": 0.02, "s": 0.27}, 50_000, rng=0)


FITS = pwdist.fit_all(CORPUS, ["cdf-zipf", "lognormal"])


def test_curves_csv_reproduces_the_ks_distance(tmp_path):
    pwdist.write_curves(FITS, tmp_path / "curves.csv")
    rows = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
    gaps = [abs(float(row["lognormal sample"]) - float(row["observed"])) for row in rows]
    assert max(gaps) == pytest.approx(FITS[1].ks, rel=0.02)
    assert float(rows[0]["cdf-zipf law"]) == pytest.approx(FITS[0].params["C"])
    assert (rows[-1]["rank"], rows[-1]["observed"]) == (str(CORPUS.distinct), "1")
