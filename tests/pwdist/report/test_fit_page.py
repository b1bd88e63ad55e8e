import base64
import html
import re
import sys
from datetime import date

import numpy as np
import pytest

import pwdist
from pwdist.report.advice_tables import describe_verdict

CORPUS = pwdist.simulate("cdf-zipf", {"C": 0.02, "s": 0.27}, 50_000, rng=0)
FITS = pwdist.fit_all(CORPUS, ["cdf-zipf", "lognormal"])


def test_report_is_self_contained_and_contains_no_password(run_cli, tmp_path):
    pytest.importorskip("matplotlib")
    corpus, report = tmp_path / "site.txt", tmp_path / "report.html"
    counts = np.repeat(CORPUS.frequencies, CORPUS.multiplicities)
    corpus.write_text("".join(f"{count:7} zebra{rank}\n" for rank, count in enumerate(counts)))
    start_date = date.today()
    result = run_cli("fit", corpus, "--format", "uniq", "--report", report)
    page = report.read_text()
    images = [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)', page)]
    assert [image.count("<svg") for image in images] == [1] * 4
    assert len(re.findall("src=|href=|<script", page)) == 4
    assert all(f">{law}</td>" in page for law in pwdist.LAWS)
    heading = f"{corpus} --format uniq · 50,000 accounts"
    assert any(f"{heading} · {day}" in page for day in (start_date, date.today()))
    assert f"pwdist blocklist {corpus} --format uniq -o" in re.sub("</?code>", "", page)
    assert "Accounts lost to online guessing" in page
    assert "zebra" not in "".join([page, result.output, *images])


def test_report_without_matplotlib_raises_missing_extra_error(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(pwdist.MissingExtraError, match=r"pwdist\[plot\]"):
        pwdist.write_report(FITS, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_fit_report_and_advise_give_same_verdict(run_cli, tmp_path):
    pytest.importorskip("matplotlib")
    corpus, report = tmp_path / "spectrum.txt", tmp_path / "report.html"
    rows = zip(CORPUS.frequencies, CORPUS.multiplicities, strict=True)
    corpus.write_text("".join(f"{count} {passwords}\n" for count, passwords in rows))
    options = corpus, "--format", "spectrum"
    run_cli("fit", *options, "--report", report)
    verdict = " ".join(run_cli("advise", *options).stdout.split("\n\n")[-1].split())
    assert verdict.startswith("This site's passwords are too easy to guess.")
    assert verdict in html.unescape(report.read_text())
    assert re.findall("<pre>(.*?)</pre>", report.read_text()) == ["pwdist serve"]


def test_report_on_collection_passes_strengths_to_audit(tmp_path):
    pytest.importorskip("matplotlib")
    pwdist.write_report(FITS[:1], tmp_path / "report.html", corpus_format="digests")
    page = re.sub("</?code>", "", (tmp_path / "report.html").read_text())
    assert "pwdist audit CORPUS --strengths strengths.json" in page


def test_verdict_follows_interval():
    (loss,) = pwdist.advise(FITS[0], guesses=[100], blocklists=[0]).losses
    for target, expected in (
        (loss.high, "meets the target"),
        (loss.share, "can't show"),
        (0.9 * loss.low, "too easy"),
    ):
        assert expected in describe_verdict(pwdist.advise(FITS[0], target=target))
