"""The accuracy and privacy that docs/accuracy.md and docs/models.md promise, on research data."""

import numpy as np
import pytest

import pwdist
from meter import Meter
from meter.evaluation import privacy
from meter.evaluation.attackers import accuracy, attacker_samples
from meter.evaluation.metrics import weighted_spearman


@pytest.fixture(scope="module")
def phpbb_corpus(data_directory):
    return pwdist.read_corpus(data_directory / "corpora/phpbb.txt")


def read_benchmark(path):
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
    return [row[0] for row in rows], *np.array([row[1:] for row in rows], float).T


def test_default_model_correlation_exceeds_zxcvbn_on_every_benchmark(default_meter, data_directory):
    gains = []
    for path in (data_directory / "benchmark").glob("*.tsv"):
        passwords, truth, weights, zxcvbn_guesses = read_benchmark(path)
        estimated = default_meter.check_many(passwords).guesses_log10
        gains.append(
            weighted_spearman(truth, estimated, weights)
            - weighted_spearman(truth, zxcvbn_guesses, weights)
        )
    assert len(gains) == 4
    assert min(gains) > 0
    assert np.mean(gains) >= 0.025


def test_default_model_false_accept_and_reject_rates_are_bounded(default_meter, data_directory):
    passwords, truth, _, _ = read_benchmark(data_directory / "benchmark/000webhost-offline.tsv")
    is_accepted = default_meter.check_many(passwords).guesses_log10 >= 8
    # The site's passwords have leaked since they were measured, and some are rightly known now.
    is_known = np.array(
        [default_meter.check(p).spans[0].kind == "known_password" for p in passwords]
    )
    assert is_accepted[truth <= 1e8].mean() <= 0.02
    assert 1 - is_accepted[(truth >= 1e12) & ~is_known].mean() <= 0.072


def test_common_passwords_of_other_sites_are_rejected(default_meter, data_directory):
    listed = pwdist.read_corpus(data_directory / "corpora/pwdb-top100k.txt").passwords
    assert default_meter.check_many([p for p in listed if len(p) >= 8]).acceptable.mean() <= 0.009


@pytest.mark.parametrize(
    ("kind", "max_accept_rate"),
    [("title", 0.17), ("team", 0.05), ("idiom", 0.25), ("proverb", 0.62)],
)
def test_accept_rate_of_well_known_phrases_is_bounded(
    default_meter, data_directory, kind, max_accept_rate
):
    rows = (
        line.split("\t")
        for line in (data_directory / "phrases.tsv").read_text("utf-8").splitlines()
    )
    phrases = [phrase for row_kind, phrase in rows if row_kind == kind]
    assert default_meter.check_many(phrases).acceptable.mean() <= max_accept_rate


def test_site_model_ranks_held_out_accounts(default_meter, phpbb_corpus):
    site_correlations, small_site_gains = [], []
    for seed in range(5):
        training, testing = phpbb_corpus.split(0.5, rng=seed)
        sample = attacker_samples(testing, rng=seed)["knowledgeable"]
        meters = (
            Meter.build(training),
            Meter.build(training.subsample(1000, rng=seed)),
            default_meter,
        )
        site, small_site, baseline = (
            accuracy(sample, meter.check_many(sample.passwords).guesses_log10)[-1].weighted
            for meter in meters
        )
        site_correlations.append(site)
        small_site_gains.append(small_site - baseline)
    assert np.mean(site_correlations) >= 0.905
    assert min(small_site_gains) >= 0


def test_phpbb_model_scores_site_name_low_and_random_password_high(phpbb_corpus):
    meter = Meter.build(phpbb_corpus)
    assert meter.check("phpbb").score == 0
    assert meter.check("Password2027!").score <= 2
    assert meter.check("kq8Zr2vNx7LwP4").score == 4


def test_scores_do_not_reveal_membership(phpbb_corpus):
    assert privacy.membership(phpbb_corpus).auc <= 0.54


def test_planted_passwords_are_not_revealed(phpbb_corpus, default_meter):
    leak, meter, planted_passwords = privacy.measure_canary_leak(phpbb_corpus)
    assert leak.auc <= 0.65
    assert leak.true_positive_rate <= 0.05
    assert not set(planted_passwords) & (
        set(meter.popular(10_000)) - set(default_meter.popular(10_000))
    )
