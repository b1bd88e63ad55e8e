import random
import string

import numpy as np
import pytest

from meter import Meter
from meter.building.default import public_lists
from meter.model.file import DEFAULT_PATH
from meter.model.shared import SHARED_PATH
from meter.scoring.engine import Engine
from meter.scoring.patterns.known_password_matcher import KNOWN_PASSWORD


@pytest.fixture(scope="module")
def known_passwords():
    return random.Random(0).sample(public_lists.load_known_passwords(), 20_000)


@pytest.fixture(scope="module")
def list_only_passwords(known_passwords, check_password):
    """Known passwords whose best match is in the fingerprint table."""
    alphabetic = [
        password for password in known_passwords[:3000] if password.isalpha() and len(password) > 13
    ]
    return [
        password
        for password in alphabetic
        if check_password(password).spans[0].kind == "known_password"
    ]


@pytest.mark.parametrize("policy", ["default", "nist", "high-value"])
def test_every_preset_rejects_known_passwords(known_passwords, policy):
    assert not Meter.default(policy=policy).check_many(known_passwords).acceptable.any()


@pytest.mark.parametrize(
    "transform",
    [
        str.upper,
        str.title,
        lambda text: f"{text[:4]} {text[4:9]}-{text[9:]}",
        "{}!".format,
        "{}1".format,
        "{}123".format,
        "{} 2031!".format,
    ],
)
def test_match_ignores_case_punctuation_and_common_suffixes(
    list_only_passwords, check_password, transform
):
    results = [check_password(transform(password)) for password in list_only_passwords]
    assert len(results) > 20
    assert not any(result.acceptable for result in results)
    assert "known_password" in {reason.code for result in results for reason in result.feedback}


def test_site_model_rejects_known_passwords(site_meter, known_passwords):
    assert not site_meter.check_many(known_passwords).acceptable.any()


def test_false_positive_rate_is_low_on_random_passwords(default_meter):
    rng = np.random.default_rng(0)
    letters = rng.choice(list(string.ascii_lowercase), (100_000, 12))
    # Each trailing digit adds a lookup, so this suffix maximizes the false positive rate.
    passwords = [f"{''.join(row)}2031" for row in letters]
    bound_kinds = Engine.create_with_default(default_meter._arrays).score_batch(passwords)[
        "bound_kind"
    ]
    assert np.count_nonzero(bound_kinds == KNOWN_PASSWORD) <= 1


def test_model_files_contain_no_plaintext_of_known_passwords(list_only_passwords):
    stored = SHARED_PATH.read_bytes() + DEFAULT_PATH.read_bytes()
    assert not any(password.encode() in stored for password in list_only_passwords[:10])
