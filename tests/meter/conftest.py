from unittest import mock

import django
import numpy as np
import pytest
from django.conf import settings
from django.core.management import call_command

import pwdist
from meter import Meter
from meter.native.library import NativeLibrary
from pwdist_server.demo import generate_demo_corpus


@pytest.fixture(scope="session")
def default_meter():
    meter = Meter.default()
    meter.compile()
    return meter


@pytest.fixture(scope="session")
def make_interpreted_meter():
    """Return a factory of meters whose kernel runs as plain Python."""

    def create_meter(open_meter=Meter.default):
        with mock.patch.object(NativeLibrary, "loaded", None):
            return open_meter()

    return create_meter


@pytest.fixture(scope="session")
def site_counts():
    """Synthetic counts: the demo's accounts, and many variants of one site-specific word."""
    corpus = generate_demo_corpus(8000)
    counts = dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True))
    numbers = np.random.default_rng(0).choice(9000, 300, replace=False)
    counts |= {f"vornqueel{number}": 1 for number in numbers}
    return counts | {"xk7-Tarvo": 40, "Hw3plomz": 9, "Jq8frelt": 9, "five-Ubzq": 5, "four-Ykzr": 4}


@pytest.fixture(scope="session")
def site_corpus(site_counts):
    return pwdist.read_corpus(site_counts)


@pytest.fixture(scope="session")
def site_meter(site_corpus):
    meter = Meter.build(site_corpus, law="stretched-exponential")
    meter.compile()
    return meter


@pytest.fixture(scope="session")
def popular_words():
    """A small popular dictionary for EditPSM."""
    words = (
        "password sunshine princess football welcome dragonfly whatever baseball superman "
        "starwars computer michelle butterfly liverpool chocolate elephant mountain internet "
        "hardcore midnight"
    )
    return words.split()


@pytest.fixture(scope="session")
def django_project():
    """Django with its auth app, on two databases in memory."""
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "ATOMIC_REQUESTS": True}
    settings.configure(
        SECRET_KEY="test-secret-key",
        ALLOWED_HOSTS=["testserver"],
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
        DATABASES={
            "default": {**sqlite, "NAME": ":memory:"},
            "other": {**sqlite, "NAME": ":memory:"},
        },
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    )
    django.setup()
    call_command("migrate", verbosity=0)
