"""Checks of a policy against the password rules of NIST SP 800-63B-4 (3.1.1.2) and ASVS 5.0."""

import random
from string import ascii_lowercase

from meter.audit.recommendation import MIN_ADVISED_GUESSES
from meter.audit.results import RuleCheck
from meter.core import Meter
from meter.limits import MAX_PASSWORD_LENGTH

_LONG_PASSWORD_LENGTH = 64
_MAX_BYTES_PER_CHARACTER = 4
_COMMON_PASSWORD_COUNT = 3000
_MAX_POPULAR_COUNT = 10_000
_UNICODE_ALPHABET = f"{ascii_lowercase}  éßжω語"


def check_standards(
    meter: Meter, online_guesses: int, *, has_breach_file: bool, has_site_words: bool
) -> list[RuleCheck]:
    """Check each rule that a policy alone can satisfy.

    Args:
        meter: A meter with the policy. Its range API is not queried.
        online_guesses: The guess budget per account at the login form.
        has_breach_file: Whether a breach file applies beside the policy.
        has_site_words: Whether site words apply beside the policy.

    Returns:
        One result for each rule.
    """
    policy = meter.policy
    has_breaches = has_breach_file or policy.breaches is not None or bool(policy.range_api)
    max_length = policy.max_length or MAX_PASSWORD_LENGTH
    if policy.max_bytes is not None:
        max_length = min(max_length, policy.max_bytes // _MAX_BYTES_PER_CHARACTER)
    sample_length = max(policy.min_length, min(max_length, _LONG_PASSWORD_LENGTH))

    def accepts_alphabet(alphabet: str) -> bool:
        password = "".join(random.Random(0).choices(alphabet, k=sample_length))
        return bool(meter.check_many([password]).acceptable[0])

    popular = meter.popular(_MAX_POPULAR_COUNT)
    common = [text for text in popular if len(text) >= policy.min_length][:_COMMON_PASSWORD_COUNT]
    refuses_common = not meter.check_many(common).acceptable.any()
    breach_remedy = "Add a breach file or range_api."
    # Each row: the requirement, NIST's keyword, ASVS's number and level, the result, the remedy.
    rules = [
        (
            "At least 15 characters, if there is no second factor",
            "shall",
            None,
            policy.min_length >= 15,
            "Set min_length = 15, or require a second factor.",
        ),
        (
            "At least 8 characters in any case",
            "shall",
            "6.2.1 (level 1)",
            policy.min_length >= 8,
            "Set min_length = 8 or more.",
        ),
        (
            "Allow any 64 characters",
            "should",
            "6.2.9 (level 2)",
            max_length >= _LONG_PASSWORD_LENGTH,
            "Raise max_length to 64 and max_bytes to 256, or remove them.",
        ),
        (
            "Allow spaces and Unicode",
            "should",
            None,
            accepts_alphabet(_UNICODE_ALPHABET),
            "Raise max_length and max_bytes, or lower min_guesses.",
        ),
        (
            "Require no mix of character types",
            "shall",
            "6.2.5 (level 1)",
            accepts_alphabet(ascii_lowercase),
            "Raise max_length and max_bytes, or lower min_guesses.",
        ),
        (
            "Refuse common, expected or compromised passwords",
            "shall",
            None,
            has_breaches or (policy.min_guesses >= MIN_ADVISED_GUESSES and refuses_common),
            "Set min_guesses to 10^6 or more, or add a breach file.",
        ),
        (
            "Refuse the 3,000 most common passwords of an allowed length",
            None,
            "6.2.4 (level 1)",
            has_breaches or (len(common) == _COMMON_PASSWORD_COUNT and refuses_common),
            f"The model's list can't prove it. {breach_remedy}",
        ),
        (
            "Refuse what would be guessed within the login limit",
            "should",
            None,
            policy.min_guesses > online_guesses,
            "Raise min_guesses, or allow fewer guesses.",
        ),
        (
            "Compare whole passwords, not substrings",
            "shall",
            None,
            not policy.refuse_context_words,
            "Turn refuse_context_words off.",
        ),
        (
            "Use a list of words specific to the site",
            None,
            "6.2.11 (level 2)",
            (has_site_words or bool(policy.site_words))
            and (policy.refuse_context_words or policy.min_guesses >= MIN_ADVISED_GUESSES),
            "Give site words, with min_guesses of 10^6 or more.",
        ),
        ("Refuse breached passwords", None, "6.2.12 (level 2)", has_breaches, breach_remedy),
    ]
    return [
        RuleCheck(requirement, nist, asvs, passed, None if passed else remedy)
        for requirement, nist, asvs, passed, remedy in rules
    ]
