"""A model from a replayed collection, beside the one from the same site's plain corpus."""

import random
import string
from collections import Counter

import numpy as np
import pytest

import pwdist
from meter import Meter

rng = random.Random(7)


@pytest.fixture(autouse=True)
def seeded_rng():
    rng.seed(7)


def generate_site(words):
    """A site with three habits that the default model rates too high."""

    def generate_digits(count):
        return "".join(rng.choices(string.digits, k=count))

    habits = (
        lambda: f"{rng.choice(words)}={generate_digits(4)}",
        lambda: f"{generate_digits(3)}+{rng.choice(words).upper()}",
        lambda: f"{rng.choice(words)}{generate_digits(2)}{rng.choice(words)}",
    )
    choices = [rng.choice(habits)() for _ in range(12_000)]
    repeats = rng.choices(choices, [rank**-0.8 for rank in range(1, 12_001)], k=6000)
    return pwdist.read_corpus(choices + repeats, format="list")


@pytest.fixture
def site(request, default_meter):
    if request.param == "own words":
        return generate_site(["".join(rng.choices("bdkmrzaeiu", k=7)) for _ in range(150)])
    if request.param == "phpbb":
        return pwdist.read_corpus(request.getfixturevalue("data_directory") / "corpora/phpbb.txt")
    return generate_site([word for word in default_meter.popular(2000) if word.isalpha()])


@pytest.fixture
def collect_corpus(sqlite_file, open_collector):
    def replay_logins(passwords):
        collector = open_collector(sqlite_file)
        for login in enumerate(passwords):
            collector.observe(*login)
        assert collector.flush()
        return collector.corpus()

    return replay_logins


def test_collection_without_popular_password_learns_from_tallies(collect_corpus, default_meter):
    words = [word for word in default_meter.popular(2000) if word.isalpha()]
    passwords = [f"{number}+{rng.choice(words).upper()}" for number in range(1000, 4000)]
    with pytest.warns(pwdist.PwdistWarning, match="typical site"):
        meter = Meter.build(collect_corpus(passwords[::2]))
    default, collected = (m.check_many(passwords[1::2]) for m in (default_meter, meter))
    assert collected.guesses_log10.mean() < default.guesses_log10.mean() - 1
    assert collected.cracked_share.mean() == pytest.approx(0.5, abs=0.2)


# A collection has no text of rare passwords, so it learns few of a site's own words.
@pytest.mark.parametrize(
    ("site", "min_share", "max_error"),
    [("own habits", 0.4, 0.06), ("phpbb", 0.4, 0.05), ("own words", 0.1, 0.1)],
    indirect=["site"],
)
def test_collected_model_approaches_plain_model(
    site, min_share, max_error, collect_corpus, default_meter
):
    training, held_out = site.split(0.5, rng=0)
    counts = Counter(dict(zip(training.passwords, training.counts.tolist(), strict=True)))
    corpora = training, collect_corpus(counts.elements())
    meters = [Meter.build(corpus, law="lognormal") for corpus in corpora]
    default, plain, collected = (
        meter.check_many(held_out.passwords) for meter in (default_meter, *meters)
    )

    added_refusals = held_out.counts * (default.acceptable & ~plain.acceptable)
    assert np.average(~collected.acceptable, weights=added_refusals) >= min_share

    guesses = np.sort(np.repeat(collected.guesses_log10, held_out.counts))
    measured_shares = np.searchsorted(guesses, collected.guesses_log10, "right") / len(guesses)
    errors = abs(collected.cracked_share - measured_shares)
    assert np.average(errors, weights=held_out.counts) <= max_error
