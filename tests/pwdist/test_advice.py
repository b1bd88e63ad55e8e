import math

import numpy as np
import pytest

import pwdist
from pwdist import Distribution, FitError, SettingError, Spectrum
from pwdist.guessing.curve import GuessingCurve

DISTRIBUTION = Distribution("stretched-exponential", {"lambda": 0.014, "alpha": 0.32}, 200_000)
CORPUS = DISTRIBUTION.sample(rng=0)
FIT = pwdist.fit(CORPUS)


def compute_true_losses(probabilities, counts, advice):
    """Block the passwords with the highest counts, and guess by true probability."""
    order = np.lexsort((np.random.default_rng(0).random(len(counts)), -counts))
    for loss in advice.losses:
        allowed = np.sort(probabilities[order[loss.blocklist :]])
        yield loss, allowed[-loss.guesses :].sum() / allowed.sum()


@pytest.mark.parametrize("accounts", [5000, 200_000])
def test_losses_match_true_losses_under_the_corpus_blocklist(accounts):
    probabilities = np.diff(DISTRIBUTION.cdf(np.arange(4_000_000)))
    probabilities = np.append(probabilities, np.full(10**6, (1 - probabilities.sum()) / 10**6))
    counts = np.random.default_rng(0).multinomial(accounts, probabilities / probabilities.sum())
    advice = pwdist.advise(Spectrum.from_counts(counts), guesses=[100], blocklists=[0, 1000, 4000])
    for loss, true_loss in compute_true_losses(probabilities, counts, advice):
        assert loss.share == pytest.approx(true_loss, rel=0.25)
        assert loss.low < true_loss < loss.high < 2 * loss.low


@pytest.mark.parametrize(
    ("site", "accounts"),
    [("phpbb", 800), ("phpbb", 5000), ("phpbb", 30_000), ("myspace", 800), ("myspace", 5000)],
)
def test_predicted_losses_match_held_out_accounts(data_directory, site, accounts):
    """30,000 of MySpace's accounts leave too few others to measure on: see docs/benchmarks.md."""
    corpus = pwdist.read_corpus(data_directory / f"corpora/{site}.txt")
    sample, held_out = corpus.split(accounts / corpus.accounts, rng=0)
    for loss in pwdist.advise(sample, guesses=[10, 100], blocklists=[0, 100, 1000]).losses:
        listed = sample.passwords.rows[: loss.blocklist]
        unblocked_counts = held_out.counts[~np.isin(held_out.passwords.rows, listed)]
        measured = unblocked_counts[: loss.guesses].sum() / unblocked_counts.sum()
        assert loss.share == pytest.approx(measured, rel=0.3) or loss.low <= measured <= loss.high


@pytest.mark.parametrize("accounts", [400, 5000])
def test_blocklist_size_is_limited_by_the_corpus(accounts):
    corpus = CORPUS.subsample(accounts, rng=0)
    advice = pwdist.advise(corpus, target=0.01)
    assert max(loss.blocklist for loss in advice.losses) == corpus.distinct
    assert advice.writable_blocklist == corpus.multiplicities[corpus.frequencies >= 5].sum()
    assert all(limit.blocklist <= advice.writable_blocklist for limit in advice.blocklist_needed)


def test_few_repeats_widen_the_interval_and_no_repeats_raise_fit_error():
    (loss,) = pwdist.advise(Spectrum([2, 1], [2, 796]), guesses=[100], blocklists=[0]).losses
    assert loss.low < 0.01 < loss.share < 0.04 < loss.high
    with pytest.raises(FitError, match="occurs once"):
        pwdist.advise(Spectrum([1], [800]))


@pytest.mark.parametrize("accounts", [100_000, 3_000_000])
def test_blocklist_is_limited_when_the_keyspace_is_exhausted(accounts):
    probabilities = np.arange(1.0, 10_001) ** -1.1
    probabilities = 0.4 * probabilities / probabilities.sum() + 0.6 / 10_000
    counts = np.random.default_rng(0).multinomial(accounts, probabilities)
    advice = pwdist.advise(Spectrum.from_counts(counts), guesses=[100])
    assert advice.accounts == accounts
    assert 500 < advice.losses[-1].blocklist < 4000
    for loss, true_loss in compute_true_losses(probabilities, counts, advice):
        assert 0.9 < loss.share / true_loss < 1.5  # no law has a uniform tail, so it overestimates


@pytest.mark.parametrize("listed", [100, 1000])
def test_top_list_with_total_accounts_matches_full_corpus_losses(listed):
    with pytest.raises(FitError, match="--total-accounts"):
        pwdist.advise(CORPUS.keep_top_passwords(listed))
    fit = pwdist.fit(CORPUS.keep_top_passwords(listed), total_accounts=CORPUS.accounts)
    losses = pwdist.advise(fit, guesses=[100]).losses
    assert losses[-1].blocklist == listed
    for loss in losses:
        assert loss.share == pytest.approx(
            GuessingCurve(FIT).compute_loss(loss.blocklist, 100), rel=0.2
        )


def test_large_observed_counts_override_the_law():
    with_outlier = Spectrum([*CORPUS.frequencies, 50_000], [*CORPUS.multiplicities, 1])
    advice = pwdist.advise(pwdist.fit(with_outlier, "exponential"))
    assert advice.losses[0].share == pytest.approx(0.2)
    assert advice.min_entropy_bits == pytest.approx(math.log2(5))
    assert advice.unseen_share == CORPUS.count_with_frequency(1) / 250_000


def test_each_loss_reports_its_basis():
    advice = pwdist.advise(CORPUS, guesses=[10, 10_000, 10**7], blocklists=[0])
    assert [loss.basis for loss in advice.losses] == ["observed", "fitted", "extrapolated"]


@pytest.mark.parametrize("target", [0.0001, 0.001, 0.05])
def test_recommended_limits_are_tight_for_the_target(target):
    advice, curve = pwdist.advise(FIT, target=target), GuessingCurve(FIT)
    feasible_guess_counts = [
        k for k in (1, 10, 100, 1000) if curve.compute_loss(advice.writable_blocklist, k) <= target
    ]
    assert [limit.guesses for limit in advice.blocklist_needed] == feasible_guess_counts != []
    for limit in advice.blocklist_needed:
        assert limit.share <= target
        assert (
            limit.blocklist == 0 or curve.compute_loss(limit.blocklist - 1, limit.guesses) > target
        )
    for limit in advice.guesses_allowed:
        assert limit.share <= target < curve.compute_loss(limit.blocklist, limit.guesses + 1)


def test_guesswork_matches_bonneaus_formula():
    (work,) = pwdist.advise(FIT, shares=[0.5]).guesswork
    ranks = np.arange(work.work_factor + 1)
    success_rates = GuessingCurve(FIT).compute_loss(0, ranks)
    assert success_rates[-2] < 0.5 <= success_rates[-1]
    assert work.guesswork == pytest.approx(
        (1 - success_rates[-1]) * ranks[-1] + np.diff(success_rates) @ ranks[1:]
    )


def test_uniform_distribution_has_its_key_length_in_bits():
    fit = pwdist.fit(Spectrum([2501, 1000], [1, 1021]), "exponential")
    advice = pwdist.advise(fit, guesses=[500], shares=[0.5])
    assert advice.success_rates[0].bits == pytest.approx(10, abs=0.01)
    assert advice.guesswork[0].bits == pytest.approx(10, abs=0.01)


def test_top_list_shares_are_relative_to_total_accounts():
    advice = pwdist.advise(
        pwdist.fit(CORPUS.keep_top_passwords(200), total_accounts=CORPUS.accounts)
    )
    assert advice.losses[0].share == pytest.approx(CORPUS.frequencies[0] / CORPUS.accounts)
    assert advice.losses[3].basis == "extrapolated"
    assert advice.unseen_share is None


def test_law_that_understates_risk_raises_fit_error():
    corpus = pwdist.simulate("lognormal", {"mu": 10, "sigma": 1.5}, 50_000, rng=0)
    with pytest.raises(FitError, match="understate"):
        pwdist.advise(pwdist.fit(corpus, "lognormal"))


@pytest.mark.parametrize(
    "options", [{"guesses": [0]}, {"blocklists": [-1]}, {"target": 5}, {"target": math.nan}]
)
def test_out_of_range_arguments_raise_setting_error(options):
    with pytest.raises(SettingError):
        pwdist.advise(FIT, **options)
