import pytest

import pwdist
from meter.editpsm.profiles import Profile


@pytest.fixture(scope="session")
def variant_corpus(popular_words):
    """The popular words, and each with a suffix: 10 to 19 on two accounts, 20 to 59 on one."""
    counts = {word: 200 // rank for rank, word in enumerate(popular_words, 1)}
    counts |= {
        f"{word}{number}": 1 + (number < 20) for word in popular_words for number in range(10, 60)
    }
    return pwdist.read_corpus(counts | {"rareButShared": 4})


@pytest.fixture(scope="session")
def tiny_profile():
    return Profile(
        popular=20,
        epochs=3,
        embedding=8,
        hidden=24,
        layers=2,
        dense=24,
        batch_size=64,
        learning_rate=0.02,
        check_every=30,
    )
