import string

import numpy as np
import pytest

import pwdist
from meter.audit import audit

SHARED_PASSWORD = "Xk7#Vrolq!92zTw4"


def generate_random_passwords(count):
    symbols = np.random.default_rng(0).choice([*string.ascii_letters, *string.digits], (count, 18))
    return list(map("".join, symbols))


@pytest.fixture(scope="session")
def strong_counts():
    """Random passwords, each with count 1."""
    return dict.fromkeys(generate_random_passwords(3000), 1)


@pytest.fixture(scope="session")
def mixed_corpus(site_counts, strong_counts):
    """The synthetic site, plus `strong_counts`, plus one strong password with 333 accounts."""
    return pwdist.read_corpus(site_counts | strong_counts | {SHARED_PASSWORD: 333})


@pytest.fixture(scope="session")
def mixed_audit(mixed_corpus):
    return audit(mixed_corpus)
