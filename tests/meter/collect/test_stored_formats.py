"""Collections that earlier releases stored, in formats 1 and 2."""

import json
import lzma
import os
import signal
import sys
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sql

import pwdist
from meter.collect.strengths import get_default_model_id
from pwdist.errors import SettingError
from pwdist.spectrum import Spectrum

FIXTURES = Path(__file__).with_name("fixtures")
SELECT_BUCKETS = "SELECT * FROM pwdist_accounts UNION ALL SELECT * FROM pwdist_passwords"
SELECT_METADATA = "SELECT * FROM pwdist_collection"


@pytest.fixture(params=[1, 2])
def format_version(request):
    return request.param


@pytest.fixture
def expected(format_version):
    return json.loads((FIXTURES / f"format-{format_version}.json").read_text())


@pytest.fixture
def open_stored(format_version, expected, database_url, sqlite_file, open_collector, run_query):
    def read_fixture(extension):
        return lzma.decompress((FIXTURES / f"format-{format_version}.{extension}.xz").read_bytes())

    if database_url.startswith("sqlite"):
        sqlite_file.write_bytes(read_fixture("db"))
    else:
        run_query(database_url, read_fixture("sql").decode())
    return partial(open_collector, database_url, key=expected["key"], until=date.max)


def get_popular_counts(corpus):
    return dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True))


def assert_corpus_is_complete(corpus, expected):
    assert corpus.spectrum == Spectrum(*expected["spectrum"])
    assert get_popular_counts(corpus) == expected["popular"]


def test_stored_collection_opens_completely_and_continues_counting(
    open_stored, expected, database_url, run_cli
):
    collector = open_stored()
    assert_corpus_is_complete(collector.corpus(), expected)
    histogram = np.array(expected.get("strengths", 0))
    assert np.all(collector.strengths().counts == histogram)
    assert not any(collector.strengths().structure_counts)
    for account in range(expected["accounts"] + 1):  # all but the last were counted before
        collector.observe(account, "four-share-this")
    assert collector.flush()
    assert collector.corpus().accounts == expected["accounts"] + 1
    assert get_popular_counts(collector.corpus()) == expected["popular"] | {"four-share-this": 5}
    assert collector.strengths().accounts == histogram.sum() + 1
    assert collector.strengths().model_counts == {get_default_model_id(): 1}
    assert (
        json.loads(run_cli("collect", database_url, "--json").stdout)["until"] == expected["until"]
    )


def test_export_and_wrong_key_do_not_migrate(
    open_stored, expected, database_url, run_cli, run_query, tmp_path
):
    before = run_query(database_url, SELECT_METADATA)
    assert run_cli("collect", database_url, "--export", tmp_path / "site.csv").exit_code == 0
    assert_corpus_is_complete(pwdist.read_corpus(tmp_path / "site.csv"), expected)
    with pytest.raises(SettingError, match="different key"):
        open_stored(key=b"j" * 32)
    assert run_query(database_url, SELECT_METADATA) == before


def test_stored_collection_deletion_is_permanent(open_stored, database_url, run_cli):
    assert run_cli("collect", database_url, "--delete", "--yes").exit_code == 0
    open_stored()
    assert "it was deleted" in run_cli("collect", database_url).stderr


def test_concurrent_workers_migrate_safely(open_stored, expected, run_workers):
    def start_worker(worker):
        collector = open_stored()
        collector.observe(f"new-{worker}", "newcomer")
        sys.exit(not collector.flush())

    assert run_workers(*(partial(start_worker, worker) for worker in range(6))) == [0] * 6
    collector = open_stored()
    assert get_popular_counts(collector.corpus()) == expected["popular"] | {"newcomer": 6}
    assert collector.strengths().accounts == np.sum(expected.get("strengths", 0)) + 6


@pytest.mark.parametrize("format_version", [1])
def test_kill_at_any_migration_step_rolls_back(
    open_stored, expected, database_url, run_workers, run_query
):
    def start_worker(last_step):
        steps = count()

        def kill_at_last_step(connection, cursor, statement, *_):
            if statement.startswith(("ALTER", "UPDATE")) and next(steps) == last_step:
                os.kill(os.getpid(), signal.SIGKILL)

        sql.event.listen(sql.Engine, "after_cursor_execute", kill_at_last_step)
        open_stored()

    metadata, rows = (
        run_query(database_url, SELECT_METADATA),
        run_query(database_url, SELECT_BUCKETS),
    )
    step = 0
    while run_workers(partial(start_worker, step)) == [-signal.SIGKILL]:
        assert run_query(database_url, SELECT_METADATA) == metadata
        step += 1
    assert step > 1
    assert run_query(database_url, SELECT_BUCKETS) == rows
    assert_corpus_is_complete(open_stored().corpus(), expected)


@pytest.mark.parametrize("format_version", [2])
def test_counting_keeps_metadata_readable_by_format_2_processes(
    open_stored, database_url, run_query
):
    """They fail on an unknown column, and stop at a higher format."""
    [before] = run_query(database_url, SELECT_METADATA)
    collector = open_stored()
    collector.observe("new", "hunter2")
    assert collector.flush()
    [after] = run_query(database_url, SELECT_METADATA)
    assert (after._fields, after.format) == (before._fields, 2)


@pytest.mark.parametrize("format_version", [2])
def test_format_2_period_is_compared_by_length_alone(open_stored, database_url, run_cli):
    assert run_cli("collect", database_url, "--end-period", "--yes").exit_code == 0
    collector = open_stored(key=b"j" * 32)
    for account in range(100):
        collector.observe(account, "short")
    assert collector.flush()
    output = " ".join(run_cli("collect", database_url, "--compare").stdout.split())
    assert "Strengths cannot be compared" in output
    assert "By length alone, this period is worse" in output


@pytest.mark.parametrize("format_version", [1])
def test_newer_format_is_rejected(open_stored, database_url, run_query):
    run_query(database_url, "ALTER TABLE pwdist_collection ADD COLUMN format INTEGER DEFAULT 3")
    with pytest.raises(SettingError, match="later pwdist"):
        open_stored()
