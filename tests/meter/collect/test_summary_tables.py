"""The structure tally: counted exactly once, and unreadable below the minimum count."""

import os
import random
import signal
import string
from collections import Counter
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import sqlalchemy as sql

from meter import Meter
from meter.building.tallies import TALLY_SIZE, count_structures
from meter.collect.keys import Keys
from meter.collect.store import MIN_ANONYMITY_SET_SIZE
from pwdist.privacy import MIN_ACCOUNT_COUNT

rng = random.Random(0)
PASSWORDS = [
    rng.choice(["Tiger", "summer", "qwerty", "", "пароль"])
    + "".join(rng.choices(string.ascii_letters + "!@#", k=rng.randrange(12)))
    + str(number)
    for number in range(300)
]


@pytest.fixture
def read_whole_tally(database_url, run_query):
    """Return the plaintext tally plus the encrypted remainder."""

    def decrypt_tally():
        [row] = run_query(database_url, "SELECT * FROM pwdist_tallies, pwdist_collection")
        remainder = Keys(b"k" * 32).decrypt(row.newest_structures, row.salt)
        return np.frombuffer(row.structures, "<i8") + np.frombuffer(remainder, "<i8")

    return decrypt_tally


def log_accounts_in(collector, accounts):
    for account in accounts:
        collector.observe(account, PASSWORDS[account % len(PASSWORDS)])
        if account % 70 == 69:
            collector.flush()
    return collector.flush()


def test_tally_size_is_that_of_stored_collections():
    """Another size needs a migration of `pwdist_tallies` and of strengths files."""
    assert TALLY_SIZE == 1356


def test_concurrent_workers_tally_each_distinct_password_once(
    database_url, open_collector, run_workers, read_whole_tally
):
    collector = open_collector(database_url)
    jobs = [partial(log_accounts_in, collector, range(n, n + 400)) for n in (0, 200, 400)]
    assert run_workers(*jobs) == [0] * 3
    assert np.array_equal(read_whole_tally(), count_structures(PASSWORDS))
    assert sum(collector.strengths().model_counts.values()) == 800


@pytest.mark.parametrize("event_name", ["commit", "close"])
def test_killed_write_is_tallied_once(
    database_url,
    open_collector,
    run_workers,
    read_whole_tally,
    disabled_background_writes,
    event_name,
):
    collector = open_collector(database_url)

    def flush_until_killed():
        target = sql.Pool if event_name == "close" else sql.Engine
        sql.event.listen(target, event_name, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        log_accounts_in(collector, range(60))

    assert run_workers(flush_until_killed) == [-signal.SIGKILL]
    assert log_accounts_in(collector, range(60))
    assert np.array_equal(read_whole_tally(), count_structures(PASSWORDS[:60]))


def test_no_plaintext_cell_or_change_is_below_minimum_count(
    sqlite_file, open_collector, run_query, disabled_background_writes
):
    collector, rows = open_collector(sqlite_file), []
    for number, password in enumerate(PASSWORDS[: 2 * MIN_ANONYMITY_SET_SIZE + 1]):
        for account in range(6):  # accounts that share a password do not fill the batch
            collector.observe(f"{number}-{account}", password)
        assert collector.flush()
        rows += run_query(f"sqlite:///{sqlite_file}", "SELECT * FROM pwdist_tallies")
    states = [np.frombuffer(row.structures, "<i8") for row in rows]
    changes = np.array([after - before for before, after in pairwise(states)])
    assert not states[0].any()
    assert (np.flatnonzero(changes.any(axis=1)) + 2).tolist() == [50, 100]
    assert changes[changes != 0].min() >= MIN_ACCOUNT_COUNT
    assert (count_structures(PASSWORDS[:100]) - states[-1]).max() < MIN_ACCOUNT_COUNT
    assert collector.strengths().structure_counts == tuple(states[-1])
    assert len({len(row.newest_structures) for row in rows}) == 1
    assert not any(bytes(7) in row.newest_structures for row in rows)


def test_api_and_commands_build_models_that_learn_site_structure(
    sqlite_file, open_collector, site_counts, run_cli, tmp_path, monkeypatch
):
    def generate_passwords(count):
        """Two letters, a tilde and five digits: a pattern that the default model does not know."""
        letters = ("".join(rng.choices(string.ascii_lowercase, k=2)) for _ in range(count))
        return [f"{pair}~{rng.randrange(10**4, 10**5)}" for pair in letters]

    collector = open_collector(sqlite_file)
    for login in enumerate([*Counter(site_counts).elements(), *generate_passwords(5000)]):
        collector.observe(*login)
    assert collector.flush()
    monkeypatch.chdir(tmp_path)
    run_cli("collect", sqlite_file, "--export", "site.csv", "--strengths", "strengths.json")
    options = "site.csv", "--law", "lognormal", "-o"
    assert "Pass --strengths" in run_cli("build", *options, "head.pwm").stdout
    assert run_cli("build", "--strengths", "strengths.json", *options, "site.pwm").exit_code == 0
    unseen = generate_passwords(100)
    head_only, from_command, from_api = (
        meter.check_many(unseen).guesses_log10
        for meter in (
            Meter.load("head.pwm"),
            Meter.load("site.pwm"),
            Meter.build(collector.corpus(), law="lognormal"),
        )
    )
    assert from_command == pytest.approx(from_api, abs=0.05)
    assert from_command.mean() < head_only.mean() - 0.5


def test_row_left_by_earlier_collection_is_ignored(
    database_url, open_collector, run_query, read_whole_tally
):
    """An earlier release deletes a collection without dropping `pwdist_tallies`."""
    collector = open_collector(database_url)
    assert log_accounts_in(collector, range(100))
    run_query(database_url, "UPDATE pwdist_tallies SET key_check = 'of an earlier collection'")
    assert log_accounts_in(collector, range(100, 110))
    assert np.array_equal(read_whole_tally(), count_structures(PASSWORDS[100:110]))
