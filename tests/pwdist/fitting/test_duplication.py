import json
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pwdist
from meter import Meter
from meter.audit import audit, write_blocklist
from meter.audit import write_report as write_audit_report
from meter.building.editpsm.dictionary import choose_dictionary
from pwdist import CorpusError, Duplication, PwdistWarning, Spectrum, estimate_duplication

LAWS = {
    "cdf-zipf": {"C": 0.038, "s": 0.186},
    "stretched-exponential": {"lambda": 0.0204, "alpha": 0.2388},
}
MOSTLY_DOUBLED = {1: 0.3, 2: 0.7}
MIXTURES = {
    "all twice": {2: 1},
    "all 10 times": {10: 1},
    "70% twice": MOSTLY_DOUBLED,
    "30% twice": {1: 0.7, 2: 0.3},
    "98% three times": {1: 0.02, 3: 0.98},
    "a third five times": {1: 0.67, 5: 0.33},
    "half 10 times": {1: 0.5, 10: 0.5},
    "a fifth 100 times": {1: 0.8, 100: 0.2},
    "two joins": {1: 0.25, 2: 0.5, 4: 0.25},
    "two or three exports": {2: 0.7, 3: 0.3},
    "some three times": {1: 0.3, 2: 0.6, 3: 0.1},
    "a join of a doubled table": {2: 0.3, 4: 0.7},
}
NON_COUNTS = {
    "row numbers": lambda rng, size: 1 + np.arange(size),
    "ids from a million": lambda rng, size: 10**6 + np.arange(size),
    "ids in steps of ten": lambda rng, size: 10 * (1 + np.arange(size)),
    "random ids": lambda rng, size: rng.integers(1, 10**7, size),
    "years": lambda rng, size: rng.integers(1995, 2027, size),
    "days of the month": lambda rng, size: rng.integers(1, 31, size),
}


def simulate_counts(accounts, law="stretched-exponential", seed=0):
    spectrum = pwdist.simulate(law, LAWS[law], accounts, rng=seed)
    return np.repeat(spectrum.frequencies, spectrum.multiplicities)


def duplicate_counts(counts, shares, *, by_password=False, seed=0):
    """Give each account, or each password, a multiplicity drawn from `shares`."""
    rng = np.random.default_rng(seed)
    multiplicities, probabilities = np.array([*shares]), np.array([*shares.values()], float)
    probabilities /= probabilities.sum()
    if by_password:
        return counts * rng.choice(multiplicities, len(counts), p=probabilities)
    return rng.multinomial(counts, probabilities) @ multiplicities


def make_corpus(counts):
    return pwdist.read_corpus({f"user-pw-{index}": int(n) for index, n in enumerate(counts)})


def get_real_counts(passwords, real_counts):
    corpus_passwords = [password for password in passwords if password.startswith("user-pw-")]
    return real_counts[[int(password.removeprefix("user-pw-")) for password in corpus_passwords]]


def get_factor(counts):
    return estimate_duplication(Spectrum.from_counts(counts)).factor


@pytest.mark.parametrize("by_password", [False, True])
@pytest.mark.parametrize("accounts", [2000, 100_000])
@pytest.mark.parametrize("mixture", MIXTURES)
def test_factor_is_the_largest_multiplicity(mixture, accounts, by_password):
    counts = duplicate_counts(simulate_counts(accounts), MIXTURES[mixture], by_password=by_password)
    assert get_factor(counts) == max(MIXTURES[mixture])


@pytest.mark.parametrize(("accounts", "shares"), [(30, {3: 1}), (200, MOSTLY_DOUBLED)])
def test_duplication_is_detected_in_a_small_corpus(accounts, shares):
    assert get_factor(duplicate_counts(simulate_counts(accounts), shares)) == max(shares)


def test_multiplied_top_list_is_detected_and_still_needs_its_total():
    top = Spectrum.from_counts(3 * simulate_counts(50_000)[:100])
    assert estimate_duplication(top).factor == 3
    with pytest.raises(pwdist.FitError, match="top-N list"):
        pwdist.fit(top)


@pytest.mark.parametrize("min_count", [2, 3, 4])
def test_top_list_of_duplicated_rows_is_detected(min_count):
    counts = duplicate_counts(simulate_counts(100_000), {1: 0.5, 5: 0.5})
    assert get_factor(counts[counts >= min_count]) == 5


@settings(max_examples=30)
@given(
    accounts=st.sampled_from([300, 3000, 10_000]),
    law=st.sampled_from([*LAWS]),
    shares=st.dictionaries(st.sampled_from([1, 2, 3, 4, 5, 7, 12]), st.integers(1, 3), min_size=1),
    by_password=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_blocklist_has_five_real_accounts_per_password_wherever_duplication_is_detected(
    tmp_path_factory, accounts, law, shares, by_password, seed
):
    real_counts = simulate_counts(accounts, law, seed)
    corpus = make_corpus(duplicate_counts(real_counts, shares, by_password=by_password, seed=seed))
    path = tmp_path_factory.getbasetemp() / "property-blocklist.txt"
    path.write_text("")
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            write_blocklist(corpus, path)
        except CorpusError as error:
            assert "nothing to write" in str(error)
    if caught:
        assert (get_real_counts(path.read_text().split(), real_counts) >= 5).all()


@settings(max_examples=3)
@given(mixture=st.sampled_from([*MIXTURES]), by_password=st.booleans(), seed=st.integers(0, 1000))
def test_model_has_five_real_accounts_per_password(tmp_path_factory, mixture, by_password, seed):
    real_counts = simulate_counts(10_000, seed=seed)
    counts = duplicate_counts(real_counts, MIXTURES[mixture], by_password=by_password, seed=seed)
    corpus = make_corpus(counts)
    with pytest.warns(PwdistWarning, match="minimum account count for the model is raised"):
        meter = Meter.build(corpus, law="lognormal")
    head = get_real_counts(meter.popular(10_000), real_counts)
    assert len(head) == meter.info["popular"]
    assert head.min() >= 5
    assert len(head) == (counts >= meter.info["duplication"]["min_account_count"]).sum()
    assert get_real_counts(choose_dictionary(corpus, None, 1000)[0], real_counts).min() >= 5


def test_editpsm_popular_corpus_has_its_own_minimum_account_count():
    real_counts = simulate_counts(10_000)
    with pytest.warns(PwdistWarning, match="EditPSM's popular corpus is raised from 5 to 15"):
        passwords, _ = choose_dictionary(make_corpus([9]), make_corpus(3 * real_counts), 1000)
    assert sorted(get_real_counts(passwords, real_counts)) == sorted(real_counts[real_counts >= 5])


@pytest.mark.parametrize("accounts", [500, 4000, 50_000])
@pytest.mark.parametrize("kind", NON_COUNTS)
def test_numbers_that_are_not_counts_raise_corpus_error(kind, accounts):
    counts, rng = simulate_counts(accounts, "cdf-zipf"), np.random.default_rng(0)
    owners = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    spectrum = Spectrum.from_counts(np.bincount(owners, NON_COUNTS[kind](rng, accounts)))
    for function in estimate_duplication, pwdist.fit:
        with pytest.raises(CorpusError, match="not counts"):
            function(spectrum)


def assert_no_truncation_is_flagged(spectrum):
    repeated = spectrum.distinct - spectrum.count_with_frequency(1)
    among_singletons = [
        repeated + int(ratio * spectrum.count_with_frequency(2)) for ratio in (0.2, 1, 2)
    ]
    for size in {*np.geomspace(1, spectrum.distinct, 15).round(), *among_singletons} - {0}:
        assert estimate_duplication(spectrum.keep_top_passwords(int(size))) == Duplication()


@pytest.mark.parametrize("accounts", [5, 30, 300, 4000, 10**5, 10**6])
def test_simulated_site_is_not_flagged_complete_or_truncated(accounts):
    assert_no_truncation_is_flagged(Spectrum.from_counts(simulate_counts(accounts, "cdf-zipf")))


@pytest.mark.parametrize(
    "name",
    [
        *(f"spectra/{site}" for site in ("yahoo", "rockyou", "000webhost")),
        *(f"corpora/{site}" for site in ("phpbb", "myspace", "pwdb-top100k")),
    ],
)
def test_real_site_is_not_flagged_complete_truncated_or_subsampled(data_directory, name):
    spectrum = pwdist.read_corpus(data_directory / f"{name}.txt", keep_passwords=False).spectrum
    for accounts in 1000, 30_000, 300_000, spectrum.accounts:
        assert_no_truncation_is_flagged(spectrum.subsample(min(accounts, spectrum.accounts), rng=0))


@pytest.mark.parametrize("sigma", [0, 0.4, 0.7, 1, 1.5])
def test_pin_site_is_not_flagged(sigma):
    rng = np.random.default_rng(0)
    for median in 0.3, 1, 3, 8, 15, 50, 1000:
        assert get_factor(rng.poisson(median * rng.lognormal(0, sigma, 10_000))) == 1


@pytest.mark.parametrize("site", ["yahoo", "rockyou", "000webhost", "linkedin"])
def test_fit_command_runs_on_every_public_spectrum(run_cli, data_directory, site):
    result = json.loads(
        run_cli(
            "fit", data_directory / f"spectra/{site}.txt", "--law", "lognormal", "--json"
        ).stdout
    )
    assert (result["duplication"]["factor"] > 1) == (site == "linkedin")
    assert result["ks"] < 0.1


@pytest.fixture(scope="module")
def doubled_file(tmp_path_factory):
    counts = duplicate_counts(simulate_counts(5000), MOSTLY_DOUBLED)
    path = tmp_path_factory.mktemp("doubled") / "site.txt"
    path.write_text("".join(f"{n:7} user-pw-{index}\n" for index, n in enumerate(counts)))
    return path


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "--law", "lognormal"],
        ["advise"],
        ["audit", "--policy", "default"],
        ["build", "--law", "lognormal", "-o", "site.pwm"],
        ["blocklist", "-o", "blocklist.txt"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_command_reports_duplication_as_text_and_json(
    run_cli, doubled_file, arguments, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(action="always", category=PwdistWarning):
        text = run_cli(*arguments, doubled_file)
    assert text.exit_code == 0
    assert "duplication factor is 2." in " ".join(text.output.split())
    duplication = json.loads(run_cli(*arguments, doubled_file, "--json").stdout)["duplication"]
    assert (duplication["factor"], duplication["min_account_count"]) == (2, 10)


def test_validation_reports_duplication():
    spectrum = Spectrum.from_counts(2 * simulate_counts(1000))
    result = pwdist.validate(spectrum, "cdf-zipf", replicates=100).to_dict()
    assert "duplication factor is 2." in result["verdict"]
    assert result["duplication"]["factor"] == 2


def test_reports_show_duplication(doubled_file, tmp_path):
    corpus = pwdist.read_corpus(doubled_file)
    pwdist.write_report([pwdist.fit(corpus, "stretched-exponential")], tmp_path / "fit.html")
    write_audit_report(audit(corpus, ["default"]), tmp_path / "audit.html")
    for name in "fit.html", "audit.html":
        assert "duplication factor is 2." in (tmp_path / name).read_text("utf-8")


def test_advice_counts_the_blocklist_that_can_be_written(doubled_file, tmp_path):
    corpus = pwdist.read_corpus(doubled_file)
    with pytest.warns(PwdistWarning, match="blocklist is raised from 5 to 10"):
        written = write_blocklist(corpus, tmp_path / "blocklist.txt")
    advice = pwdist.advise(corpus)
    assert advice.writable_blocklist == written.lines == (corpus.counts >= 10).sum()
    assert advice.unseen_share is None


def test_bounds_warn_that_rows_are_not_independent(doubled_file):
    with pytest.warns(PwdistWarning, match="assume independent accounts"):
        pwdist.bounds(pwdist.read_corpus(doubled_file))
