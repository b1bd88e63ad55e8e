"""What the database and its files reveal to an attacker who obtains them."""

import json
import random
from collections import Counter

import numpy as np
import pytest

from meter.collect.store import MIN_ANONYMITY_SET_SIZE
from pwdist.errors import SettingError

TABLES = "pwdist_accounts", "pwdist_passwords"
LOGINS = list(
    enumerate(
        ["five-share-this"] * 5 + ["only-four-use-this"] * 4 + [f"unique-{n}" for n in range(1200)]
    )
)


def write_logins(collector, logins, batch_size):
    for number, login in enumerate(logins, 1):
        collector.observe(*login)
        if number % batch_size == 0:
            assert collector.flush()
    assert collector.flush()


def test_database_files_contain_no_rare_password_account_id_or_key(
    database_url, request, tmp_path, open_collector
):
    key = b"the key that must never be stored"
    write_logins(
        open_collector(database_url, key=key), [(f"member-{n}", word) for n, word in LOGINS], 200
    )
    files = list(tmp_path.iterdir())
    if database_url.startswith("postgresql"):
        server = request.getfixturevalue("postgresql")
        server.execute_sql("CHECKPOINT")
        database_directory = max(
            (server.data_directory / "base").iterdir(), key=lambda directory: int(directory.name)
        )
        files = [
            server.directory / "log",
            *database_directory.iterdir(),
            *server.data_directory.glob("pg_wal/0*"),
        ]
    file_contents = b"".join(path.read_bytes() for path in files)
    assert b"five-share-this" in file_contents
    for secret in b"only-four-use-this", b"unique-", b"member-", key:
        assert secret not in file_contents
        assert secret.hex().encode() not in file_contents


def test_rows_are_independent_of_login_order_and_account_password_pairing(
    database_url, tmp_path, open_collector, run_query
):
    accounts, passwords = map(list, zip(*LOGINS, strict=True))
    write_logins(open_collector(database_url), LOGINS, 100)
    random.Random(1).shuffle(accounts)
    random.Random(2).shuffle(passwords)
    other_url = f"sqlite:///{tmp_path / 'other.db'}"
    write_logins(open_collector(other_url), zip(accounts, passwords, strict=True), 333)
    for table in TABLES:
        statement = f"SELECT node, entries, texts FROM {table} ORDER BY node"
        assert len(run_query(database_url, statement)) > 1
        assert run_query(database_url, statement) == run_query(other_url, statement)


def test_sqlite_file_retains_no_earlier_row_version(
    sqlite_file, open_collector, run_query, monkeypatch, disabled_background_writes
):
    """Two versions of a row would show which digests came last."""
    monkeypatch.setattr("meter.collect.buckets.BUCKET_CAPACITY", 64)
    collector = open_collector(sqlite_file)
    for start in range(0, 3000, 500):
        write_logins(collector, [(n, f"unique-{n}") for n in range(start, start + 500)], 25)
        file = sqlite_file.read_bytes()
        words = np.concatenate(
            [np.frombuffer(file[offset : offset - 8], "<u8") for offset in range(8)]
        )
        for table, width in zip(TABLES, (8, 12), strict=True):
            rows = run_query(f"sqlite:///{sqlite_file}", f"SELECT entries FROM {table}")
            digests = np.frombuffer(b"".join(row.entries for row in rows), f"<u8,V{width - 8}")[
                "f0"
            ]
            assert set(Counter(words[np.isin(words, digests)].tolist()).values()) == {1}
    assert [path.name for path in sqlite_file.parent.iterdir()] == [sqlite_file.name]
    assert sqlite_file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA journal_mode = WAL", "WAL mode"), ("CREATE TABLE users (id)", "its own file")],
)
def test_sqlite_file_in_wal_mode_or_with_other_tables_is_rejected(
    sqlite_file, open_collector, run_query, statement, message
):
    run_query(f"sqlite:///{sqlite_file}", statement)
    before = sqlite_file.read_bytes()
    with pytest.raises(SettingError, match=message):
        open_collector(sqlite_file)
    assert sqlite_file.read_bytes() == before


def test_plaintext_histogram_changes_only_by_full_batches(
    sqlite_file, open_collector, run_cli, run_query
):
    """Otherwise two states of the file would reveal the class of the one account between them."""
    collector = open_collector(sqlite_file)
    states = []
    for account in range(1, MIN_ANONYMITY_SET_SIZE + 5):
        write_logins(collector, [(account, "hunter2")], 1)
        assert collector.strengths().accounts == account
        states += run_query(f"sqlite:///{sqlite_file}", "SELECT * FROM pwdist_collection")
    assert list(Counter(state.strengths for state in states).values()) == [
        MIN_ANONYMITY_SET_SIZE - 1,
        5,
    ]
    assert len({len(state.newest_strengths) for state in states}) == 1
    assert not any(bytes(7) in state.newest_strengths for state in states)
    status = json.loads(run_cli("collect", sqlite_file, "--json").stdout)
    assert status["tallied_accounts"] == MIN_ANONYMITY_SET_SIZE


def test_postgresql_tables_share_no_transaction_id(postgresql, open_collector, run_query):
    database_url = postgresql.create_database()
    write_logins(open_collector(database_url), LOGINS, 100)
    accounts, passwords = (
        set(run_query(database_url, f"SELECT xmin::text FROM {table}")) for table in TABLES
    )
    assert not accounts & passwords


def test_postgresql_is_written_only_for_full_batch_of_new_accounts(
    postgresql, open_collector, run_query, wait_until
):
    database_url = postgresql.create_database()
    write_logins(open_collector(database_url), LOGINS[:500], 500)
    new_logins = [(f"new-{n}", "hunter2") for n in range(MIN_ANONYMITY_SET_SIZE)]
    select_row_versions = f"SELECT xmin::text, ctid::text FROM {TABLES[0]}"
    before = run_query(database_url, select_row_versions)

    # Already counted accounts do not contribute to min_batch, even at exit.
    exiting_collector = open_collector(database_url)
    for login in *LOGINS[:500], *new_logins[:-1]:
        exiting_collector.observe(*login)
    exiting_collector.close()
    assert run_query(database_url, select_row_versions) == before

    running_collector = open_collector(database_url)
    for login in *LOGINS[:500], *new_logins:
        running_collector.observe(*login)
    wait_until(lambda: running_collector.corpus().accounts == 500 + MIN_ANONYMITY_SET_SIZE)
