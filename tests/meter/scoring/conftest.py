import pytest

from meter import Meter


@pytest.fixture(scope="session")
def check_password():
    return Meter.default(site_words=["Zorblat Quenix"]).check


@pytest.fixture(scope="session")
def get_pieces(check_password):
    """Return a function that lists a password's pieces as (text, kind) pairs."""

    def segment_password(password, *inputs):
        return [(password[s.start : s.end], s.kind) for s in check_password(password, inputs).spans]

    return segment_password


@pytest.fixture(scope="session")
def get_guesses_log10(check_password):
    return lambda password, *inputs: check_password(password, inputs).guesses_log10
