"""The writer under database failures, forks and killed processes."""

import os
import resource
import shutil
import signal
import sqlite3
import threading
import tracemalloc
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sql

from meter.collect.database import _ADVISORY_LOCK_ID
from meter.collect.store import MIN_ANONYMITY_SET_SIZE
from pwdist.spectrum import Spectrum

SECRET = "hunter2-in-memory"


def observe_logins(collector, accounts=range(60)):
    for account in accounts:
        collector.observe(account, SECRET)


def kill_process(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def assert_logged_safely(caplog, reason):
    assert reason in caplog.text
    for record in caplog.records:
        assert SECRET not in repr(vars(record))
        assert record.exc_info is None


@contextmanager
def hold_write_lock(database_url):
    with sql.create_engine(database_url, poolclass=sql.NullPool).connect() as connection:
        is_sqlite = database_url.startswith("sqlite")
        connection.exec_driver_sql(
            "BEGIN EXCLUSIVE" if is_sqlite else f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK_ID})"
        )
        yield


@contextmanager
def listen_for_event(name, listener):
    sql.event.listen(sql.Engine, name, listener)
    try:
        yield
    finally:
        sql.event.remove(sql.Engine, name, listener)


def test_locked_database_is_logged_and_retried(database_url, open_collector, caplog, wait_until):
    collector = open_collector(database_url)
    with hold_write_lock(database_url):
        # With more accounts, a partial write could leave a remainder below min_batch.
        observe_logins(collector, range(MIN_ANONYMITY_SET_SIZE))
        wait_until(lambda: "will retry" in caplog.text)
        assert not collector.flush(timeout=0.05)
    wait_until(lambda: collector.corpus().accounts == MIN_ANONYMITY_SET_SIZE)
    assert_logged_safely(caplog, "lock")
    assert len(caplog.records) == 1


def test_unreachable_server_is_logged_and_retried(postgresql, open_collector, caplog):
    database_url = postgresql.create_database().replace("pwdist@", f"pwdist:{SECRET}@")
    postgresql.stop()
    try:
        collector = open_collector(database_url)
        observe_logins(collector)
        assert not collector.flush()
    finally:
        postgresql.start()
    assert collector.flush()
    assert collector.corpus().accounts == 60
    assert_logged_safely(caplog, "connection")


@pytest.mark.parametrize("spare_pages", [0, 2])
def test_full_disk_is_logged_and_loses_no_login(
    sqlite_file, open_collector, caplog, run_workers, spare_pages
):
    collector = open_collector(sqlite_file)

    def flush_with_and_without_size_limit():
        limit = sqlite_file.stat().st_size + spare_pages * 4096
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        for account in range(1500):
            collector.observe(account, f"{SECRET}{account}")
        assert not collector.flush()
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert collector.flush()
        assert_logged_safely(caplog, "disk")

    assert run_workers(flush_with_and_without_size_limit) == [0]
    assert collector.corpus().spectrum == Spectrum([1], [1500])


def test_memory_is_bounded_during_outage(
    tmp_path, open_collector, caplog, monkeypatch, disabled_background_writes
):
    monkeypatch.setattr("meter.collect.writer.MAX_QUEUE_BYTES", 1 << 18)
    path = tmp_path / "missing" / "counts.db"
    collector = open_collector(path)
    tracemalloc.start()
    observe_logins(collector, range(20_000))
    allocated_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert allocated_bytes < 1.5 * (1 << 18)
    path.parent.mkdir()
    assert collector.flush()
    assert_logged_safely(caplog, "queue is full")
    for start in range(0, 5000, 1000):  # dropped accounts are counted at their next login
        observe_logins(collector, range(start, start + 1000))
        collector.flush()
    assert collector.corpus().accounts == 5000


@pytest.mark.parametrize("event_name", ["before_cursor_execute", "commit", "close"])
def test_killed_write_is_atomic(
    database_url, open_collector, run_workers, disabled_background_writes, event_name
):
    collector = open_collector(database_url)

    def flush_until_killed():
        sql.event.listen(
            sql.Pool if event_name == "close" else sql.Engine, event_name, kill_process
        )
        observe_logins(collector, range(300))
        collector.flush()

    assert run_workers(flush_until_killed) == [-signal.SIGKILL]
    assert collector.corpus().accounts == (300 if event_name == "close" else 0)
    observe_logins(collector, range(300))
    assert collector.flush()
    assert collector.corpus().accounts == collector.strengths().accounts == 300


def test_interrupted_batch_is_retried_with_same_accounts(
    postgresql, open_collector, run_workers, disabled_background_writes, monkeypatch
):
    """The WAL holds both attempts, so their difference would identify an added account."""
    collector = open_collector(postgresql.create_database())

    def close_until_killed():
        sql.event.listen(sql.Engine, "commit", kill_process)
        observe_logins(collector)
        collector.close()

    assert run_workers(close_until_killed) == [-signal.SIGKILL]
    observe_logins(collector, ["newcomer"])
    collector.close()
    assert collector.corpus().accounts == 60


def test_commit_with_lost_response_counts_once(
    database_url, open_collector, caplog, disabled_background_writes
):
    collector = open_collector(database_url)
    observe_logins(collector)

    def commit_and_raise_error(connection):
        connection.connection.commit()
        raise sql.exc.OperationalError(None, None, OSError("connection lost"))

    with listen_for_event("commit", commit_and_raise_error):
        assert not collector.flush()
    assert collector.flush()
    assert collector.corpus().accounts == collector.strengths().accounts == 60
    assert_logged_safely(caplog, "connection lost")


def test_parent_and_child_process_count_account_once(
    sqlite_file, open_collector, run_workers, disabled_background_writes
):
    collector = open_collector(sqlite_file)
    observe_logins(collector)
    assert run_workers(lambda: observe_logins(collector, range(59, 62))) == [0]
    assert collector.corpus().accounts == 3
    assert collector.flush()
    assert collector.corpus().accounts == 62


def test_accounts_are_counted_again_after_backup_restore(sqlite_file, open_collector):
    collector = open_collector(sqlite_file)
    backup = shutil.copy(sqlite_file, sqlite_file.with_name("backup"))
    for _ in range(2):
        observe_logins(collector)
        assert collector.flush()
        assert collector.corpus().accounts == 60
        shutil.copy(backup, sqlite_file)


def test_child_forked_during_write_can_write(sqlite_file, open_collector, run_workers):
    collector = open_collector(sqlite_file)
    writing = threading.Event()

    def delay_commit(_):
        writing.set()
        threading.Event().wait(0.1)

    with listen_for_event("commit", delay_commit):
        observe_logins(collector, [0])
        assert writing.wait(30)
        assert run_workers(
            lambda: (observe_logins(collector, [1]), os._exit(not collector.flush()))
        ) == [0]
        collector.flush()
    assert collector.corpus().accounts == 2
    with closing(sqlite3.connect(sqlite_file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
