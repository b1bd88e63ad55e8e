"""Audits of collections, which have text only for popular passwords."""

import json
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

import pwdist
from meter import Meter, Policy
from meter.audit import audit
from meter.audit.accounts import split_accounts
from meter.audit.rare_classes import estimate_rare_classes
from meter.collect.strengths import CLASS_COUNT, Strengths, classify_passwords, tally_structures
from pwdist import SettingError


def simulate_collection(plain):
    """Return the corpus and the strengths that a collection of these accounts would give."""
    classes = classify_passwords(plain.passwords, Meter.default()).repeat(plain.counts)
    popular = np.flatnonzero(plain.counts >= 5)
    corpus = pwdist.Corpus(plain.spectrum, plain.passwords.take(popular), plain.counts[popular])
    return corpus, Strengths.from_counts(np.bincount(classes, minlength=CLASS_COUNT))


def measure_online_losses(plain):
    """Return the default policy's loss from the plain corpus, and from its collection."""
    corpus, strengths = simulate_collection(plain)
    audits = audit(plain, ["default"]), audit(corpus, ["default"], strengths=strengths)
    return [result.policies[0].online_loss for result in audits]


@pytest.fixture(scope="module")
def weak_counts(default_meter):
    """Accounts that choose among well-known passwords, by a Zipf law."""
    texts = default_meter.popular(10_000)
    counts = np.random.default_rng(0).poisson(60 / np.arange(1, len(texts) + 1) ** 0.6)
    return {text: int(count) for text, count in zip(texts, counts, strict=True) if count}


def test_repeats_of_weak_passwords_do_not_inflate_strict_policy_loss(weak_counts, strong_counts):
    plain, estimate = measure_online_losses(pwdist.read_corpus(weak_counts | strong_counts))
    assert plain.share == estimate.low == 0
    assert estimate.share < 0.002


def test_loss_interval_covers_repeated_strong_passwords(weak_counts, strong_counts):
    """Simulates users with several accounts, which a collection does not record."""
    counts = np.random.default_rng(0).geometric(0.85, len(strong_counts)).clip(max=4)
    repeated_counts = dict(zip(strong_counts, counts.tolist(), strict=True))
    plain, estimate = measure_online_losses(pwdist.read_corpus(weak_counts | repeated_counts))
    assert estimate.low < plain.share < estimate.high < 4 * plain.share


@pytest.mark.parametrize(
    "counts", [{"a": 1}, {"password": 9}, {"abc": 2, "def": 4}, {"password": 10**6, "Zq8#vk2Lp": 3}]
)
def test_every_scenario_preserves_rare_spectrum(counts):
    passwords = estimate_rare_classes(*simulate_collection(pwdist.read_corpus(counts))).passwords
    expected = [list(counts.values()).count(count) for count in range(1, 5)]
    assert passwords.sum(-1) == pytest.approx(np.tile(expected, (3, 1)))


def test_training_tally_omits_passwords_that_only_test_accounts_have(weak_counts):
    plain = pwdist.read_corpus(dict.fromkeys(list(weak_counts)[:500], 5))
    corpus, strengths = simulate_collection(plain)
    strengths = replace(strengths, structure_counts=tuple(tally_structures(plain.passwords)))
    split = split_accounts(corpus, strengths, np.random.default_rng(0))
    trained = [
        text for text, count in zip(split.texts, split.training_counts, strict=False) if count
    ]
    assert len(trained) < 500
    assert np.array_equal(split.training.structure_counts, tally_structures(trained))
    assert split.training.guess_counts.sum() == split.training.accounts


def test_collection_estimate_matches_plaintext_loss_on_phpbb(data_directory):
    site = pwdist.read_corpus(data_directory / "corpora/phpbb.txt").subsample(30_000, rng=0)
    plain, estimate = measure_online_losses(site)
    assert estimate.low <= plain.share <= estimate.high
    assert estimate.share == pytest.approx(plain.share, abs=0.002)


def test_replayed_collection_matches_plaintext_refusals(
    mixed_audit, mixed_corpus, tmp_path, run_cli
):
    pytest.importorskip("sqlalchemy")
    from meter.collect import Collector

    until = date.today() + timedelta(2)
    collector = Collector(f"sqlite:///{tmp_path}/counts.db", key=b"k" * 32, until=until)
    logins = np.repeat(np.array(mixed_corpus.passwords[:], object), mixed_corpus.counts)
    for account, password in enumerate(logins):
        collector.observe(account, password)
        if account % 4000 == 0:
            collector.flush()
    collector.flush()
    export, strengths = tmp_path / "site.csv", tmp_path / "strengths.json"
    run_cli("collect", tmp_path / "counts.db", "--export", export, "--strengths", strengths)
    result = json.loads(run_cli("audit", export, "--strengths", strengths, "--json").stdout)
    plain = mixed_audit.to_dict()
    assert result["model_shares"] == plain["model_shares"]
    for part in "policies", "sweep":
        actual_policies, expected_policies = (
            [policy for policy in fields[part] if not policy["uses_site_model"]]
            for fields in (result, plain)
        )
        for actual, expected in zip(actual_policies, expected_policies, strict=True):
            # a blocklist depends on the split
            tolerance = 0.01 if actual["kind"] == "blocklist" else 1e-6
            assert actual["refused_share"] == pytest.approx(
                expected["refused_share"], abs=tolerance
            )
    online = result["policies"][0]["online_loss"]["share"]
    assert online == pytest.approx(mixed_audit.policies[0].online_loss.share, rel=0.3)

    assert "collect --strengths" in run_cli("audit", export).stderr
    for policy in Policy(min_length=9), Policy(min_cracked_share=0.5):
        with pytest.raises(SettingError, match="strengths"):
            audit(collector.corpus(), {"own": policy}, strengths=collector.strengths())
