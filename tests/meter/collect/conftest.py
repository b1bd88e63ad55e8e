import multiprocessing
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import pytest
import sqlalchemy as sql

from meter.collect import Collector


def find_postgresql_directory():
    """Return the directory that contains initdb, or None. On Debian it is not on PATH."""
    initdb_path = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return initdb_path and Path(initdb_path).resolve().parent


class PostgresqlServer:
    """A PostgreSQL server that listens only on a Unix socket in its own directory."""

    def __init__(self, directory, settings):
        self.settings = settings
        self.directory = directory
        self.data_directory = directory / "data"

    def run_program(self, program, *arguments):
        subprocess.run(
            [find_postgresql_directory() / program, "-D", self.data_directory, *arguments],
            user="nobody" if os.geteuid() == 0 else None,  # PostgreSQL refuses to run as root
            cwd=self.directory,
            check=True,
            capture_output=True,
        )

    def start(self):
        options = f"-k {self.directory} -c listen_addresses= {self.settings}"
        self.run_program("pg_ctl", "start", "-w", "-l", self.directory / "log", "-o", options)

    def stop(self):
        self.run_program("pg_ctl", "stop", "-w", "-m", "fast")

    @property
    def url(self):
        return f"postgresql+psycopg://pwdist@/postgres?host={self.directory}&connect_timeout=30"

    def execute_sql(self, statement):
        engine = sql.create_engine(self.url, isolation_level="AUTOCOMMIT", poolclass=sql.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql(statement)

    def create_database(self):
        """Return the URL of a new schema, which creates hundreds fewer files than a database."""
        name = f"test_{secrets.token_hex(4)}"
        self.execute_sql(f"CREATE SCHEMA {name}")
        return f"{self.url}&options=-csearch_path={name}"


@contextmanager
def run_temporary_postgresql(settings=""):
    with tempfile.TemporaryDirectory(prefix="pwdist-pg-") as directory:
        if os.geteuid() == 0:
            shutil.chown(directory, "nobody")
        server = PostgresqlServer(Path(directory), settings)
        options = "-U pwdist -A trust -N -E UTF8 --no-locale --wal-segsize=1"
        server.run_program("initdb", *options.split())
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgresql():
    pytest.importorskip("psycopg")
    if not find_postgresql_directory():
        pytest.skip("install the PostgreSQL server to test the collector on it")
    # Autovacuum would remove files while a test reads them.
    with run_temporary_postgresql("-c fsync=off -c autovacuum=off -c log_statement=all") as server:
        yield server


@pytest.fixture
def sqlite_file(tmp_path):
    return tmp_path / "counts.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, sqlite_file):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{sqlite_file}"
    return request.getfixturevalue("postgresql").create_database()


@pytest.fixture
def open_collector():
    """Open a Collector, by default with a valid key and 30 days left. Close it at teardown."""
    collectors = []

    def create_collector(database, **options):
        options = {"key": b"k" * 32, "until": date.today() + timedelta(30), **options}
        collectors.append(Collector(database, **options))
        return collectors[-1]

    yield create_collector
    for collector in collectors:
        collector.close()


@pytest.fixture
def run_query():
    """Run SQL over a separate connection."""

    def execute_statement(database_url, statement):
        with sql.create_engine(database_url, poolclass=sql.NullPool).begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    return execute_statement


@pytest.fixture
def wait_until():
    """Wait for the background thread to make a condition true."""

    def poll_condition(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return poll_condition


@pytest.fixture
def run_workers():
    """Run each job in a forked process, all at once, and return their exit codes."""

    def run_jobs(*jobs):
        processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
        for process in processes:
            process.start()
        for process in processes:
            process.join(60)
            process.kill()
        return [process.exitcode for process in processes]

    return run_jobs


@pytest.fixture(autouse=True)
def shared_memory_directory(monkeypatch, tmp_path_factory):
    directory = tmp_path_factory.mktemp("shm")
    monkeypatch.setattr("meter.collect.pending_logins.SHARED_MEMORY_DIRECTORY", directory)
    return directory


@pytest.fixture(autouse=True)
def short_write_interval(monkeypatch):
    monkeypatch.setattr("meter.collect.writer.WRITE_INTERVAL", 0.05)


@pytest.fixture(autouse=True)
def long_lock_timeout(monkeypatch):
    """On a loaded machine a worker may wait for the lock longer than the production timeout."""
    for module in "collector", "writer":
        monkeypatch.setattr(f"meter.collect.{module}.STARTUP_AND_EXIT_TIMEOUT", 45)


@pytest.fixture
def disabled_background_writes(monkeypatch, short_write_interval):
    """Nothing is written until the test flushes or closes."""
    monkeypatch.setattr("meter.collect.writer.WRITE_INTERVAL", 600)
