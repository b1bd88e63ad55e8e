"""End-to-end tests of `fit`, `validate`, `sensitivity`, `advise` and `simulate`."""

import json

import pytest

import pwdist

ZIPF_OPTIONS = "--law", "cdf-zipf", "-p", "C=0.02", "-p", "s=0.27"


@pytest.fixture
def corpus_path(run_cli, tmp_path):
    run_cli("simulate", *ZIPF_OPTIONS, "-n", 200_000, "-o", tmp_path / "site.txt")
    return tmp_path / "site.txt"


@pytest.mark.parametrize("output_format", ["spectrum", "counts", "list"])
def test_simulated_corpus_round_trips_in_every_format(run_cli, tmp_path, output_format):
    drawn = json.loads(run_cli("simulate", "--json").stdout)
    (tmp_path / "site.txt").write_text(run_cli("simulate", "--format", output_format).stdout)
    spectrum = pwdist.read_corpus(tmp_path / "site.txt").spectrum
    assert spectrum == pwdist.Spectrum(drawn["frequencies"], drawn["multiplicities"])
    assert spectrum.accounts == 100_000


def test_fit_ranks_laws_and_reports_bounds(run_cli, corpus_path):
    result = json.loads(run_cli("fit", corpus_path, "--json").stdout)
    assert result["fits"] == [
        fit.to_dict() for fit in pwdist.fit_all(pwdist.read_corpus(corpus_path))
    ]
    assert result["bounds"][0]["lower"] < 0.02 < result["bounds"][0]["upper"]
    assert result["law"] == result["fits"][0]["law"]
    assert f"The choice is {result['law']}" in " ".join(run_cli("fit", corpus_path).stdout.split())


def test_fit_accepts_law_method_and_intervals_options(run_cli, corpus_path):
    options = "--law", "cdf-zipf", "--intervals"
    result = json.loads(run_cli("fit", corpus_path, *options, "--json").stdout)
    assert result["intervals"]["s"][0] < 0.27 < result["intervals"]["s"][1]
    assert "95% intervals for cdf-zipf" in run_cli("fit", corpus_path, *options).stdout
    golden = json.loads(
        run_cli("fit", corpus_path, *options[:2], "--method", "golden", "--json").stdout
    )
    assert golden["params"] == pytest.approx(result["params"], rel=0.002)


def test_validate_prints_verdict_as_text_and_json(run_cli, corpus_path):
    options = "--law", "lognormal", "--replicates", 100
    assert "rejects lognormal" in run_cli("validate", corpus_path, *options).stdout
    result = json.loads(
        run_cli("validate", corpus_path, *options, "--statistic", "paper", "--json").stdout
    )
    assert result["rejected"]
    assert result["recommended"] == pwdist.fit(pwdist.read_corpus(corpus_path)).law
    assert len(result["lrt"]) == 9


def test_sensitivity_prints_every_experiment(run_cli, corpus_path):
    text = run_cli(
        "sensitivity", corpus_path, "--law", "exponential", "--size", 5000, "--replicates", 100
    )
    for title in "Theorem 1", "5,000", "Point-wise", "Absolute deviations", "Relative deviations":
        assert title in text.stdout


def test_advise_accepts_target_as_a_percentage(run_cli, corpus_path):
    options = "-k", 50, "-B", 10**6, "--target", "0.5%"
    result = json.loads(run_cli("advise", corpus_path, *options, "--json").stdout)
    assert result["target"] == 0.005
    assert [loss["blocklist"] for loss in result["losses"]] == [0, result["corpus"]["distinct"]]
    text = run_cli("advise", corpus_path, *options).stdout
    assert "To lose at most 0.5% of accounts" in text
    assert "% *" in text
    assert "99% bounds" in text
    assert result["bounds"][0]["lower"] < result["bounds"][0]["upper"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "SITE", "--law", "zipf"], "choose from"),
        (["fit", "SITE", "--total-accounts", 5], "list itself holds"),
        (["fit", "SITE", "--report", "SITE"], "part of the corpus"),
        (["fit", "SITE", "--report", "out", "--curves", "out"], "two outputs"),
        (["fit", "SITE", "--curves", "missing/out.csv"], "no directory"),
        (["fit", "SITE", "--curves", "SITE"], "part of the corpus"),
        (["advise", "SITE", "--target", "few"], "as 0.1%"),
        (["validate", "SITE", "--replicates", 5], "at least 100"),
        (["simulate", "--law", "exponential"], "takes the parameters lambda"),
        (["simulate", "-p", "alpha"], "NAME=NUMBER"),
        (["simulate", "-n", 0], "accounts must be an integer"),
    ],
)
def test_invalid_input_prints_an_error_and_preserves_the_corpus(
    run_cli, corpus_path, arguments, message
):
    before = corpus_path.read_bytes()
    result = run_cli(*(corpus_path if argument == "SITE" else argument for argument in arguments))
    assert result.exit_code != 0
    assert message in result.stderr
    assert (result.stdout, corpus_path.read_bytes()) == ("", before)
