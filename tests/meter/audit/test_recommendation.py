from dataclasses import replace

import pytest

import pwdist
from meter import Policy
from meter.audit import audit, summaries
from meter.audit.recommendation import compare_site_model
from meter.audit.results import Share


@pytest.mark.parametrize("min_length", [8, 15, 30])
def test_advice_respects_min_length_and_min_guesses(mixed_corpus, min_length):
    policies = {"off": Policy(min_length=min_length, min_guesses=1), "short": Policy(min_length=4)}
    result = audit(mixed_corpus, policies, target=0.5, min_length=min_length)
    assert result.policies[1].meets_target
    assert result.advised.min_length == min_length
    assert result.advised.min_guesses >= 1e6
    assert result.recommended is (result.advised if min_length < 30 else None)
    assert result.advised.name.startswith(result.site_model.policy)


def test_without_evidence_first_safe_given_policy_is_advised(strong_counts):
    result = audit(pwdist.read_corpus(strong_counts), min_length=15)
    assert result.recommended is None
    assert result.advised.name == "nist"


def test_loss_is_shown_with_sample_size_or_as_too_few(site_counts, strong_counts):
    """Only the 250 random passwords have 18 characters."""
    corpus = pwdist.read_corpus(site_counts | dict.fromkeys(list(strong_counts)[:250], 1))
    result = audit(corpus, {"long": Policy(min_length=18)}, target=0.5)
    baseline_row, advised_row, long_row = summaries.build_policies_table(result).rows
    assert baseline_row[2] == f"{result.baseline.online_loss.accounts:,}"
    assert "%" in baseline_row[3]
    assert advised_row[0] == f"{result.advised.name} (advised)"
    assert result.policies[0].online_loss.accounts > 100
    assert long_row[3:] == ("too few accounts to tell",) * 2
    assert not result.policies[0].meets_target


@pytest.mark.parametrize(
    ("site_cracked", "meets_targets", "expected"),
    [
        (20, (True, True), True),
        (55, (True, True), False),
        (70, (True, True), False),
        (55, (False, True), True),
        (70, (False, True), False),
        (20, (True, False), False),
    ],
)
def test_site_model_must_lower_loss(mixed_audit, site_cracked, meets_targets, expected):
    default, site = (
        replace(
            mixed_audit.baseline,
            online_loss=Share.from_counts(cracked, 10_000),
            meets_target=meets_target,
        )
        for cracked, meets_target in zip((60, site_cracked), meets_targets, strict=True)
    )
    changed = Share.from_counts(500, 10_000)
    assert compare_site_model(default, site, changed).worth_keeping == expected
