"""Transactions on SQLite and PostgreSQL, with a single writer and a lock timeout."""

import os
import random
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from pwdist.errors import PwdistError, SettingError, require_extra

with require_extra("collect"):
    import sqlalchemy as sql
    from sqlalchemy.exc import ArgumentError, DBAPIError

_ADVISORY_LOCK_ID = int.from_bytes(b"pwdist")
_jitter = random.SystemRandom()  # does not advance the application's seeded generator

# SQLite tracks its file locks in process memory. In a child forked during a transaction the file
# would stay locked permanently, so a fork blocks until the transaction ends.
_sqlite_fork_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _sqlite_fork_lock.acquire(),
        after_in_parent=lambda: _sqlite_fork_lock.release(),
        after_in_child=lambda: globals().update(_sqlite_fork_lock=threading.RLock()),
    )


class StorageError(PwdistError):
    """The database is unreachable, locked or full."""


class Database:
    """Base class of the backends. No connection outlives its transaction or crosses a fork.

    Attributes:
        name: A display name without credentials, safe to log.
        address: A unique identifier of the database. It may contain credentials.
        keeps_history: Whether its files retain what each transaction changed.
    """

    name: str
    address: str
    keeps_history: bool
    _engine: sql.Engine

    @contextmanager
    def open_transaction(self, timeout: float, *, write: bool) -> Iterator[sql.Connection]:
        """Open a transaction, which commits if the block does not raise.

        Args:
            timeout: Seconds to wait for the lock.
            write: Whether to take the exclusive write lock.

        Yields:
            The transaction's connection.

        Raises:
            StorageError: The driver failed. The message contains no row data.
            SettingError: An SQLite file has other tables, or is in WAL mode.
        """
        try:
            with self._begin_transaction(timeout, write) as connection:
                yield connection
                connection.commit()
        except DBAPIError as error:
            # Later lines of a driver's message can quote the row.
            reason = str(error.orig).partition("\n")[0]
            raise StorageError(f"{self.name}: {reason}") from None

    def exists(self) -> bool:
        """Return whether the database exists. A database server is assumed to."""
        return True

    def create_file(self) -> None:
        """Create the database file, if the backend has one and it is missing."""

    def reclaim_space(self) -> None:
        """Reclaim the disk space of dropped tables, if the backend needs that."""

    def use_subtransaction(self, connection: sql.Connection) -> AbstractContextManager[object]:
        """Return a context whose rows share no system column with other rows of `connection`."""
        return nullcontext()

    def _begin_transaction(
        self, timeout: float, write: bool
    ) -> AbstractContextManager[sql.Connection]:
        raise NotImplementedError


class SQLite(Database):
    """An SQLite file that only the collection uses.

    Args:
        path: The file's path. `~` is expanded.
    """

    keeps_history = False

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.name = self.address = str(self.path)
        self._engine = sql.create_engine(
            "sqlite://", creator=self._open_connection, poolclass=sql.NullPool, hide_parameters=True
        )

    def exists(self) -> bool:
        return self.path.exists()

    def create_file(self) -> None:
        # Create exclusively: closing a file that the process already has open releases its locks.
        with _sqlite_fork_lock, suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)

    def reclaim_space(self) -> None:
        # The freed pages are already zeroed, so VACUUM can be skipped if the file is locked.
        with (
            _sqlite_fork_lock,
            closing(self._open_connection()) as connection,
            suppress(sqlite3.OperationalError),
        ):
            connection.execute("VACUUM")

    def _open_connection(self) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?mode=rw"
        return sqlite3.connect(uri, uri=True, timeout=0, isolation_level=None)

    @contextmanager
    def _begin_transaction(self, timeout: float, write: bool) -> Iterator[sql.Connection]:
        # Poll, since SQLite's busy timeout would block forks, and under gevent every request of the
        # worker.
        deadline = time.monotonic() + timeout
        while True:
            with _sqlite_fork_lock, self._engine.connect() as connection:
                try:
                    self._acquire_file_lock(connection, write)
                except DBAPIError as error:
                    is_busy = getattr(error.orig, "sqlite_errorname", "") == "SQLITE_BUSY"
                    if not is_busy or time.monotonic() > deadline:
                        raise
                else:
                    yield connection
                    return
            time.sleep(_jitter.uniform(0.002, 0.03))

    def _acquire_file_lock(self, connection: sql.Connection, write: bool) -> None:
        execute = connection.exec_driver_sql
        execute("PRAGMA secure_delete = ON")
        execute("BEGIN EXCLUSIVE" if write else "BEGIN")
        if any(
            not name.startswith("pwdist_") for name in sql.inspect(connection).get_table_names()
        ):
            raise SettingError(f"{self.name} has other tables. Give the collection its own file.")
        connection.info["sqlite_page_size"] = execute("PRAGMA page_size").scalar()
        if write and execute("PRAGMA journal_mode").scalar() == "wal":
            raise SettingError(
                f"{self.name} is in WAL mode, which records the order of logins. "
                "Run PRAGMA journal_mode = DELETE on it."
            )


class PostgreSQL(Database):
    """A PostgreSQL database, whose writers are serialized by an advisory lock.

    Args:
        url: The connection URL. Its query parameters override the default network timeouts.

    Raises:
        MissingExtraError: psycopg is not installed.
    """

    keeps_history = True

    def __init__(self, url: sql.URL) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self.address = url.render_as_string(hide_password=True)
        timeouts = {"connect_timeout": "3", "tcp_user_timeout": "30000", "keepalives_idle": "30"}
        with require_extra("postgresql"):
            self._engine = sql.create_engine(
                url.set(drivername="postgresql+psycopg", query={**timeouts, **url.query}),
                # A snapshot taken before the lock is granted would miss the previous writer's
                # commit.
                isolation_level="READ COMMITTED",
                connect_args={"prepare_threshold": None},  # for poolers such as PgBouncer
                poolclass=sql.NullPool,
                hide_parameters=True,
            )

    def use_subtransaction(self, connection: sql.Connection) -> AbstractContextManager[object]:
        return connection.begin_nested()  # a savepoint's rows get an xmin of their own

    @contextmanager
    def _begin_transaction(self, timeout: float, write: bool) -> Iterator[sql.Connection]:
        with self._engine.connect() as connection:
            connection.exec_driver_sql(
                f"SET LOCAL lock_timeout = {max(1, round(timeout * 1000))};"
                "SET LOCAL idle_in_transaction_session_timeout = '60s'"
            )
            if write:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK_ID})")
            yield connection


def open_database(location: str | os.PathLike[str]) -> Database:
    """Select the backend for a location, without connecting.

    Args:
        location: An SQLite file's path, or an SQLite or PostgreSQL URL.

    Returns:
        The backend.

    Raises:
        SettingError: `location` is malformed, in memory, or names another backend. The message
            omits it, since it may contain credentials.
    """
    if not isinstance(location, str) or "://" not in location:
        return SQLite(location)
    try:
        url = sql.make_url(location)
    except ArgumentError, ValueError:
        url = sql.URL.create("unreadable")  # the error would quote the credentials
    if url.get_backend_name() in ("postgresql", "postgres"):
        # Otherwise the rest of the password would be logged as the host.
        if "@" in (url.host or ""):
            raise SettingError("In a postgresql:// URL, write the @ of a password as %40.")
        return PostgreSQL(url)
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return SQLite(url.database)
    raise SettingError("database must be a file path, sqlite:///PATH or postgresql://HOST/NAME.")
