import json
import math

import numpy as np
import pytest

import pwdist
from meter import Meter, Policy
from meter.audit import accounts, audit
from pwdist import CorpusError, SettingError


def compute_refused_share(meter, corpus):
    return corpus.counts[~meter.check_many(corpus.passwords).acceptable].sum() / corpus.accounts


def test_refused_shares_match_meter_verdicts(mixed_audit, mixed_corpus, default_meter):
    assert [policy.name for policy in mixed_audit.policies] == ["default", "nist", "high-value"]
    for policy in *mixed_audit.policies, *mixed_audit.sweep:
        assert sum(policy.reasons.values()) == pytest.approx(policy.refused_share)
    thresholds = [policy for policy in mixed_audit.sweep if policy.kind == "threshold"]
    for policy in *mixed_audit.policies, *thresholds[::4]:
        rules = Policy(min_length=policy.min_length, min_guesses=policy.min_guesses)
        assert policy.refused_share == pytest.approx(
            compute_refused_share(default_meter.with_policy(rules), mixed_corpus)
        )


def test_refusal_is_attributed_to_first_reason(strong_counts):
    long, listed, *_ = strong_counts
    counts = {"abc": 1, "password1": 2, listed: 3, "x" * 2000: 4, f"Qorvex{long}": 5, long: 5}
    custom_policy = Policy(
        blocklist=[listed, "abc"], site_words=["qorvex"], refuse_context_words=True
    )
    (policy,) = audit(pwdist.read_corpus(counts), {"own": custom_policy}).policies
    assert policy.reasons == pytest.approx(
        {
            "too_short": 0.05,
            "guessable": 0.1,
            "blocklisted": 0.15,
            "too_long": 0.2,
            "site_word": 0.25,
        }
    )


def test_min_breach_count_applies_to_the_audits_breach_file(run_cli, tmp_path, strong_counts):
    frequent, rare, other, *_ = strong_counts
    source_path, breach_path = tmp_path / "pwned.txt", tmp_path / "pwned.pwb"
    source_path.write_text(f"    500 {frequent}\n      1 {rare}\n")
    run_cli("breaches", source_path, "--format", "uniq", "-o", breach_path)
    corpus = pwdist.read_corpus({frequent: 3, rare: 2, other: 5})
    policies = {"any": Policy(), "frequent": Policy(min_breach_count=100)}
    result = audit(corpus, policies=policies, breaches=breach_path)
    assert [policy.reasons for policy in result.policies] == [{"breached": 0.5}, {"breached": 0.3}]


def test_command_accepts_policy_file_and_breach_file(run_cli, tmp_path, strong_counts):
    breached, listed, other, *_ = strong_counts
    corpus, policy, breaches = (tmp_path / name for name in ("site.txt", "p.toml", "p.pwb"))
    corpus.write_text(f"{breached}\n" * 3 + f"{listed}\n" * 2 + f"{other}\n" * 5)
    policy.write_text('blocklist_file = "words.txt"')
    (tmp_path / "words.txt").write_text(f"{listed}\n")
    (tmp_path / "pwned.txt").write_text(f"{breached}\n")
    run_cli("breaches", tmp_path / "pwned.txt", "-o", breaches)
    options = "--policy", policy, "--policy", "nist", "--breaches", breaches, "--json"
    result = json.loads(run_cli("audit", corpus, *options).stdout)
    assert {entry["name"]: entry["reasons"] for entry in result["policies"]} == {
        str(policy): {"blocklisted": 0.2, "breached": 0.3},
        "nist": {"breached": 0.3},
    }
    assert result["sweep"][0]["reasons"] == {"breached": 0.3}
    assert result["baseline"]["refused_share"] == 0
    assert (
        "neither a file nor a preset" in run_cli("audit", "absent.txt", "--policy", "nits").stderr
    )


def test_corpus_without_repeats_gets_no_recommendation(strong_counts):
    result = audit(pwdist.read_corpus(strong_counts), ["default"])
    assert result.policies[0].online_loss.high < result.target
    assert result.recommended is None
    assert "lost its counts" in result.notes[0]
    assert result.baseline.offline_loss.share < 0.001


def test_top_n_list_gets_no_recommendation(strong_counts):
    counts = {text: 3000 // rank + 2 for rank, text in enumerate(list(strong_counts)[:500], 1)}
    result = audit(pwdist.read_corpus(counts), ["default"], target=0.9)
    assert result.policies[0].meets_target
    assert result.recommended is None
    assert "top-N list" in result.notes[0]


def test_attacker_is_not_trained_on_test_accounts(strong_counts):
    """With count 2, a test account is cracked only if the other is in the training half."""
    pairs = audit(pwdist.read_corpus(dict.fromkeys(strong_counts, 2)), ["default"])
    assert pairs.baseline.offline_loss.share == pytest.approx(0.5, abs=0.03)
    assert "multiplied" in pairs.notes[0]
    # The first 100 guesses are passwords with both accounts in the training half.
    assert pairs.baseline.online_loss.share == 0


def test_site_model_reduces_loss_from_shared_strong_password(mixed_corpus):
    result = audit(mixed_corpus, ["nist"], target=0.5)
    nist, site = result.policies[0], result.site_model
    assert nist.online_loss.low < 0.1 < nist.online_loss.high
    assert site.worth_keeping
    assert result.recommended.uses_site_model
    assert result.recommended.online_loss == site.online_loss
    assert site.online_loss.share < 0.01 < site.default_online_loss.share


def test_site_model_that_changes_no_verdict_is_not_worth_keeping(strong_counts):
    corpus = pwdist.read_corpus(strong_counts | {"password": 40, "123456": 60})
    assert not audit(corpus, ["default"]).site_model.worth_keeping


def test_held_out_loss_is_within_optimal_attacker_bounds(mixed_audit):
    low, high = mixed_audit.best_attacker
    assert low < mixed_audit.baseline.online_loss.share < high


def test_online_interval_covers_optimal_attacker_on_small_corpus(strong_counts):
    """200 passwords hold 5% of the accounts, so the optimal 100 guesses crack 2.5%."""
    counts = np.append(np.random.default_rng(0).poisson(0.75, 200), np.ones(2800, int))
    result = audit(
        pwdist.read_corpus(dict(zip(strong_counts, counts.tolist(), strict=True))), ["default"]
    )
    loss = result.policies[0].online_loss
    assert loss.share < result.target < 0.025 < loss.high < 0.05
    assert result.recommended is None


def test_recommendation_refuses_fewest_among_policies_meeting_targets(mixed_audit, mixed_corpus):
    assert mixed_audit.recommended.kind == "blocklist"  # no threshold refuses SHARED_PASSWORD
    result = audit(mixed_corpus, ["default"], target=0.07, offline_target=0.7)
    candidates = [
        policy
        for policy in (*result.policies, *result.sweep)
        if policy.online_loss.high <= 0.07
        and policy.offline_loss.high <= 0.7
        and policy.min_guesses >= 1e6
        and policy.kind != "blocklist"
        and not policy.uses_site_model
    ]
    assert 0 < len(candidates) < len(result.sweep)
    assert result.site_model.policy == min(candidates, key=lambda policy: policy.refused_share).name
    assert result.recommended.name.startswith(result.site_model.policy)


@pytest.mark.parametrize("added_count", [0, 500])
def test_model_built_from_audited_corpus_is_replaced(strong_counts, added_count):
    """The given model has every password with 5 accounts; a training-half model has few."""
    texts = list(strong_counts)
    # A smooth spectrum: a peak or an abrupt cutoff would be detected as duplicated rows.
    frequencies = np.repeat(range(1, 10), [1600, 400, 200, 135, 95, 45, 17, 6, 2])
    counts = dict(zip(texts[:2500], frequencies.tolist(), strict=True))
    meter = Meter.build(pwdist.read_corpus(counts), law="exponential")
    corpus = pwdist.read_corpus(counts | dict.fromkeys(texts[2500:][:added_count], 1))
    result = audit(corpus, ["default"], meter=meter)
    assert result.policies[0].refused_share < 0.02 < 0.15 < compute_refused_share(meter, corpus)
    assert "stands in" in result.notes[-1]


def test_model_built_from_other_corpus_is_used_unchanged(site_meter, strong_counts):
    corpus = pwdist.read_corpus(strong_counts | {"xk7-Tarvo": 2, "password": 9})
    (policy,) = audit(corpus, ["default"], meter=site_meter).policies
    assert policy.refused_share == pytest.approx(compute_refused_share(site_meter, corpus))
    assert policy.refused_share == pytest.approx(11 / 3011)


def test_sampling_of_large_corpus_is_unbiased(mixed_audit, mixed_corpus, monkeypatch):
    monkeypatch.setattr(accounts, "MAX_SCORED_PASSWORDS", 3000)
    for sampled, full in zip(audit(mixed_corpus).policies, mixed_audit.policies, strict=True):
        assert sampled.refused.low < full.refused_share < sampled.refused.high
        assert sampled.refused.accounts == pytest.approx(3000, rel=0.1)


@pytest.mark.parametrize("counts", [{"a": 1}, {"password": 9}, {"abc": 2, "def": 1}])
def test_tiny_corpus_gets_no_recommendation(counts):
    result = audit(pwdist.read_corpus(counts))
    assert result.recommended is None
    assert result.policies[0].refused_share == 1
    json.dumps(result.to_dict(), allow_nan=False)


def test_corpus_without_passwords_raises():
    with pytest.raises(CorpusError, match="pwdist advise"):
        audit(pwdist.Corpus(pwdist.Spectrum([5, 1], [1, 50])))


@pytest.mark.parametrize(
    "options",
    [{"policies": []}, {"policies": ["strict"]}, {"target": math.nan}, {"online_guesses": 0}],
)
def test_invalid_settings_raise(mixed_corpus, options):
    with pytest.raises(SettingError):
        audit(mixed_corpus, **options)
