import pytest

from meter import Policy
from meter.audit.standards import check_standards

COMPLIANT = {"min_length": 15, "range_api": "http://127.0.0.1:9", "site_words": ["acme"]}


def list_failures(meter, online_guesses=100, has_breach_file=False, has_site_words=False):
    checks = check_standards(
        meter, online_guesses, has_breach_file=has_breach_file, has_site_words=has_site_words
    )
    assert all(check.passed == (check.remedy is None) for check in checks)
    return [check.requirement for check in checks if not check.passed]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"max_length": 64, "max_bytes": 256}, []),
        ({"min_length": 14}, ["15 characters"]),
        ({"min_length": 7}, ["15 characters", "8 characters"]),
        ({"max_length": 63}, ["64 characters"]),
        ({"max_bytes": 72}, ["64 characters"]),
        ({"max_length": 15, "min_guesses": 1e60}, ["64 characters", "Unicode", "mix"]),
        ({"refuse_context_words": True}, ["whole passwords"]),
        ({"site_words": []}, ["words specific"]),
        ({"range_api": False}, ["3,000", "breached"]),
        ({"range_api": False, "min_length": 8}, ["15 characters", "breached"]),
        (
            {"range_api": False, "min_length": 8, "min_guesses": 1},
            ["15 characters", "expected", "3,000", "login limit", "words specific", "breached"],
        ),
    ],
)
def test_setting_fails_only_its_rules(default_meter, changes, expected):
    failures = list_failures(default_meter.with_policy(Policy(**COMPLIANT | changes)))
    assert len(failures) == len(expected), failures
    assert all(part in failure for part, failure in zip(expected, failures, strict=True))


def test_breach_file_and_site_words_outside_policy_count(default_meter):
    meter = default_meter.with_policy("nist")
    assert list_failures(meter, has_breach_file=True, has_site_words=True) == []
