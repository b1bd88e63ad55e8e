"""The pending buffer, with workers that each observe less than a batch."""

import os
import signal
import time
from collections import Counter
from datetime import date, datetime
from functools import partial

import pytest


def observe_logins(collector, accounts):
    for account in accounts:
        collector.observe(account, f"made-up-{account % 160}")


@pytest.mark.parametrize("concurrency", [1, 20])
def test_workers_below_min_batch_combine_their_accounts(
    postgresql, open_collector, run_workers, concurrency
):
    collector = open_collector(postgresql.create_database())
    jobs = [
        partial(observe_logins, collector, range(start, start + 40)) for start in range(0, 800, 40)
    ]
    for start in range(0, 20, concurrency):
        assert run_workers(*jobs[start : start + concurrency]) == [0] * concurrency
    assert collector.corpus().accounts > 750
    observe_logins(collector, [0])
    assert collector.flush()
    corpus = collector.corpus()
    assert Counter(corpus.counts.tolist()) == {5: 160}
    assert corpus.accounts == collector.strengths().accounts == 800


def test_pending_accounts_of_killed_worker_are_counted_by_next_worker(
    postgresql, open_collector, run_workers, wait_until, shared_memory_directory
):
    collector = open_collector(postgresql.create_database())

    def buffer_login_and_kill_process():
        observe_logins(collector, [0])
        wait_until(lambda: any(path.stat().st_size for path in shared_memory_directory.iterdir()))
        os.kill(os.getpid(), signal.SIGKILL)

    assert run_workers(buffer_login_and_kill_process) == [-signal.SIGKILL]
    observe_logins(collector, range(1, 50))
    wait_until(
        lambda: collector.corpus().accounts == 50 and not any(shared_memory_directory.iterdir())
    )


@pytest.fixture
def reopen_collector(sqlite_file, open_collector, disabled_background_writes):
    """Open a collector on a collection that has ten pending accounts."""
    reopen_collector = partial(open_collector, sqlite_file, min_batch=50, until=date(2100, 3, 1))
    exiting_collector = reopen_collector()
    observe_logins(exiting_collector, range(10))
    exiting_collector.close()
    return reopen_collector


def test_pending_file_is_private_and_encrypted(reopen_collector, shared_memory_directory):
    [path] = shared_memory_directory.iterdir()
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"made-up" not in path.read_bytes()


def test_flush_without_logins_does_not_write_other_workers_accounts(reopen_collector):
    reader = reopen_collector()
    assert reader.flush()
    assert reader.corpus().accounts == 0


def test_pending_account_keeps_first_password(reopen_collector):
    collector = reopen_collector()
    for account in range(50):
        collector.observe(account, "changed")
    collector.close()
    assert collector.corpus().counts.tolist() == [40]


def test_new_collection_at_same_path_ignores_pending_logins(
    reopen_collector, sqlite_file, shared_memory_directory
):
    sqlite_file.unlink()
    collector = reopen_collector()
    observe_logins(collector, [99])
    assert collector.flush()
    assert collector.corpus().accounts == 1
    assert not any(shared_memory_directory.iterdir())


@pytest.mark.parametrize("event", ["end", "deletion", "deletion and restart"])
def test_pending_buffer_is_empty_after_collection_ends(
    reopen_collector, sqlite_file, shared_memory_directory, run_cli, monkeypatch, event
):
    collector = reopen_collector()
    if event == "end":
        monkeypatch.setattr(time, "time", datetime(2100, 3, 5).timestamp)
    else:
        run_cli("collect", sqlite_file, "--delete", "--yes")
    if event == "deletion and restart":
        collector = reopen_collector()
    observe_logins(collector, [99])
    collector.close()
    assert not any(shared_memory_directory.iterdir())


def test_logins_are_buffered_in_process_without_shared_memory(
    sqlite_file, open_collector, shared_memory_directory, caplog, wait_until
):
    shared_memory_directory.rmdir()
    collector = open_collector(sqlite_file, min_batch=50)
    observe_logins(collector, range(30))
    wait_until(lambda: len(collector._get_writer()._pending_buffer.local_logins) == 30)
    observe_logins(collector, range(30, 50))
    wait_until(lambda: collector.corpus().accounts == 50)
    observe_logins(collector, range(50, 57))
    collector.close()
    assert "7 logins were not written" in caplog.text
