"""Periods: ending one, starting the next, and comparing them."""

import json
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import sqlalchemy as sql

from meter import Policy
from meter.collect.periods import compare_periods
from meter.collect.strengths import SHAPE, Strengths
from pwdist.errors import SettingError

ACCOUNT_COUNT = 400
WEAK_PASSWORD = "password123"


def make_strengths(refused_count, account_count, **model_counts):
    counts = np.zeros(SHAPE, int)
    counts[-1, [0, -1]] = refused_count, account_count - refused_count
    return replace(Strengths.from_counts(counts), model_counts=model_counts)


@pytest.fixture
def collect_period(database_url, open_collector):
    """Log every account in under the period's key. The first `weak_count` have a weak password."""

    def log_accounts_in(number, weak_count):
        collector = open_collector(database_url, key=f"{number:032}")
        for account in range(ACCOUNT_COUNT):
            strong_password = random.Random(account).randbytes(12).hex()
            collector.observe(account, WEAK_PASSWORD if account < weak_count else strong_password)
        assert collector.flush()
        return collector

    return log_accounts_in


@pytest.fixture
def run_collect(database_url, run_cli):
    return partial(run_cli, "collect", database_url)


def test_new_period_counts_each_account_with_its_current_password(collect_period, run_collect):
    collect_period(1, 300)
    assert "needs two periods" in run_collect("--compare").stderr
    assert run_collect("--end-period", input="n\n").exit_code == 1
    assert run_collect("--end-period", input="y\n").exit_code == 0
    collect_period(2, 210)
    assert "This period is better than the last" in run_collect("--compare").stdout
    comparison = json.loads(run_collect("--compare", "--json").stdout)["comparison"]
    refused = comparison["refused"]
    assert (refused["earlier"], refused["later"]) == (0.75, 0.525)
    assert -0.3 < refused["low"] < -0.225 < refused["high"] < -0.15
    assert (comparison["running"], comparison["model_margin"]) == (True, 0)
    strict = json.loads(run_collect("--compare", "--policy", "nist", "--json").stdout)
    assert strict["comparison"]["too_short"]["later"] == 0.525 > comparison["too_short"]["later"]


def test_last_two_periods_are_kept_until_deletion(
    collect_period, run_collect, database_url, run_query, open_collector
):
    for number, weak_count in enumerate([300, 100, 200]):
        collect_period(number, weak_count)
        assert run_collect("--end-period", "--yes").exit_code == 0
    open_collector(database_url)
    assert "Too few accounts" in run_collect("--compare", "--end-period", "--yes").stderr
    assert run_collect("--end-period", "--yes").exit_code == 0  # an empty period is not kept
    assert "This period is worse than the last" in run_collect("--compare").stdout
    assert len(run_query(database_url, "SELECT * FROM pwdist_periods")) == 2
    assert run_collect("--delete", input="y\n").exit_code == 0
    engine = sql.create_engine(database_url, poolclass=sql.NullPool)
    assert sql.inspect(engine).get_table_names() == ["pwdist_collection"]


def test_ended_period_key_never_counts_again(collect_period, run_collect, database_url, caplog):
    running = collect_period(1, 300)
    with pytest.raises(SettingError, match="--end-period"):
        collect_period(2, 0)
    run_collect("--end-period", "--yes")
    current = collect_period(2, 0)
    restarted = collect_period(1, 300)
    assert "Give this process the new key" in caplog.text
    for collector in running, restarted:
        collector.observe("late", WEAK_PASSWORD)
        collector.close()
    assert current.corpus().accounts == current.corpus().distinct == ACCOUNT_COUNT


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_ended_period_leaves_no_digest_text_or_structure_tally(
    collect_period, run_collect, database_url, run_query, sqlite_file
):
    def read_digests():
        statement = (
            "SELECT substr(entries, 1, 8) FROM pwdist_accounts UNION "
            "SELECT substr(entries, 1, 8) FROM pwdist_passwords"
        )
        return [digest for [digest] in run_query(database_url, statement)]

    collect_period(1, 300)
    [row] = run_query(
        database_url,
        "SELECT salt, substr(newest_structures, 1, 32) FROM pwdist_collection, pwdist_tallies",
    )
    digests = read_digests()
    run_collect("--end-period", "--yes")
    for secret in WEAK_PASSWORD.encode(), b"pwdist_tallies", *digests, *row:
        assert secret not in sqlite_file.read_bytes()
    collect_period(2, 300)  # the same accounts and passwords
    assert not any(digest in sqlite_file.read_bytes() for digest in digests)


@pytest.mark.parametrize(
    "options", [["--end-period", "--delete"], ["--delete", "--policy", "nist"]], ids=" ".join
)
def test_conflicting_options_delete_nothing(sqlite_file, open_collector, run_cli, options):
    open_collector(sqlite_file)
    assert run_cli("collect", sqlite_file, "--yes", *options).exit_code == 2
    assert run_cli("collect", sqlite_file).exit_code == 0


@pytest.mark.parametrize(("shares", "size"), [((0.88, 0.88), 500), ((0.05, 0.02), 100)])
def test_interval_covers_true_change(shares, size):
    covered = []
    for counts in np.random.default_rng(0).binomial(size, shares, (500, 2)):
        change = compare_periods(*(make_strengths(n, size) for n in counts), Policy()).refused
        covered.append(change.low <= shares[1] - shares[0] <= change.high)
    assert 0.93 <= np.mean(covered) < 1


@pytest.mark.parametrize(
    ("refused_count", "model_counts", "verdict"),
    [
        (7990, {"a": 10_000}, "no_clear_change"),
        (7000, {"a": 10_000}, "better"),
        (7000, {"a": 10_049}, "better"),  # the newest accounts are not in the histogram yet
        (7000, {"a": 9500, "b": 500}, "better"),
        (7000, {"a": 8000, "b": 2000}, "not_comparable"),
        (7000, {"a": 8000}, "not_comparable"),
        (0, {"b": 10_000}, "not_comparable"),
        (8000, {"b": 10_000}, "not_comparable"),
    ],
)
def test_change_of_default_model_is_not_reported_as_change(refused_count, model_counts, verdict):
    earlier = make_strengths(8000, 10_000, a=10_000)
    later = make_strengths(refused_count, 10_000, **model_counts)
    assert compare_periods(earlier, later, Policy()).verdict == verdict
