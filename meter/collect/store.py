"""A collection's tables: metadata, counted accounts, password counts and strengths."""

import secrets
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meter.building.tallies import TALLY_SIZE
from meter.collect import summary_tables
from meter.collect.buckets import BucketBatch, BucketTable, Digests
from meter.collect.database import Database
from meter.collect.export import build_corpus
from meter.collect.keys import Keys
from meter.collect.periods import Period
from meter.collect.strengths import CLASS_COUNT, Strengths, tally_structures
from pwdist.corpus import Corpus
from pwdist.errors import SettingError, require_extra
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.reading.hexcode import to_bytes

with require_extra("collect"):
    import sqlalchemy as sql

FORMAT_VERSION = 2
MIN_ANONYMITY_SET_SIZE = 50
"""Accounts per write that prevent linking an account to a password from the write's changes."""
DEFAULT_LOCK_TIMEOUT = 30.0
"""Seconds to wait for a lock in commands and scripts. Web workers use shorter timeouts."""

_COUNT_DTYPE = np.dtype("<i8")
_STORED_PERIOD_COUNT = 2
_EMPTY_HISTOGRAM = bytes(CLASS_COUNT * _COUNT_DTYPE.itemsize)

_schema = sql.MetaData()
_metadata_table = sql.Table(
    "pwdist_collection",
    _schema,
    sql.Column("key_check", sql.Text, nullable=False),
    sql.Column("ends", sql.Double, nullable=False),
    sql.Column("format", sql.Integer),
    sql.Column("end_moved", sql.Boolean),
    sql.Column("deleted_keys", sql.Text),
    sql.Column("salt", sql.LargeBinary),
    sql.Column("strengths", sql.LargeBinary),
    sql.Column("newest_strengths", sql.LargeBinary),
)
_account_table = BucketTable("pwdist_accounts", _schema)
_password_table = BucketTable("pwdist_passwords", _schema, count="<u4")


@dataclass(frozen=True, repr=False)
class CollectionMetadata:
    """The single row of `pwdist_collection`. Format 1 has only the first two columns.

    Attributes:
        key_check: The key check value of the collection's key.
        ends: The end time, in Unix seconds.
        format: The storage format's version.
        end_moved: Whether `pwdist collect --until` set `ends`, which then overrides each process's
            `until`.
        deleted_keys: The key check values of the collections deleted from this database.
        salt: Part of the encryption key, so that deleting it makes all ciphertexts unreadable.
        strengths: The plaintext histogram of strength classes.
        newest_strengths: The encrypted histogram of the newest accounts. In plaintext, a write of
            one account would reveal its class.
    """

    key_check: str
    ends: float
    format: int = FORMAT_VERSION
    end_moved: bool = False
    deleted_keys: str = ""
    salt: bytes = field(default_factory=lambda: secrets.token_bytes(32))
    strengths: bytes = _EMPTY_HISTOGRAM
    newest_strengths: bytes = b""


class NoCollectionError(SettingError):
    """The collection was never created, or was deleted."""


def compute_end_time(until: date) -> float:
    """Convert a collection's `until` to Unix time.

    Args:
        until: A datetime, or a date, which means 23:59:59 UTC on that day.

    Returns:
        Seconds since the epoch.

    Raises:
        SettingError: `until` is not a date.
    """
    if isinstance(until, datetime):
        return until.timestamp()
    if isinstance(until, date):
        return datetime(until.year, until.month, until.day, 23, 59, 59, tzinfo=UTC).timestamp()
    raise SettingError(f"until must be a date, got {type(until).__name__}.")


def get_last_day(end_time: float) -> date:
    """Return the UTC date of the Unix time `end_time`."""
    return datetime.fromtimestamp(end_time, UTC).date()


def start_collection(database: Database, keys: Keys, end_time: float, timeout: float) -> None:
    """Create a collection, unless one exists or one with this key was deleted.

    Args:
        database: The database to create it in.
        keys: The collection's keys.
        end_time: The Unix time at which it ends.
        timeout: Seconds to wait for the lock.

    Raises:
        StorageError: The database is unavailable.
    """
    database.create_file()
    with database.open_transaction(timeout, write=True) as connection:
        row = _read_metadata_row(connection)
        deleted_keys = row.get("deleted_keys", "")
        if row:
            if row["key_check"] not in deleted_keys or keys.check in deleted_keys:
                return
            _metadata_table.drop(connection)
        _schema.create_all(connection)
        metadata = CollectionMetadata(keys.check, end_time, deleted_keys=deleted_keys)
        connection.execute(sql.insert(_metadata_table), asdict(metadata))
        _account_table.insert_root(connection)
        _password_table.insert_root(connection)


@contextmanager
def open_store(
    database: Database,
    timeout: float = DEFAULT_LOCK_TIMEOUT,
    *,
    write: bool = False,
    allow_deleted: bool = False,
) -> Iterator[Store]:
    """Open the collection for one transaction.

    Args:
        database: The database that stores it.
        timeout: Seconds to wait for the lock.
        write: Whether to take the write lock and migrate the collection to the current format.
        allow_deleted: Also open a deleted collection, for `read_periods` and `delete`.

    Yields:
        The store.

    Raises:
        NoCollectionError: There is no collection.
        SettingError: Its format is newer than `FORMAT_VERSION`.
        StorageError: The database is unavailable.
    """
    if database.exists():
        with database.open_transaction(timeout, write=write) as connection:
            if row := _read_metadata_row(connection):
                store = Store(database, connection, row)
                if not allow_deleted:
                    store.reject_deleted_key(store.metadata.key_check)
                if write:
                    store.add_columns(_metadata_table.c.keys() - row.keys())
                yield store
                return
    raise NoCollectionError(f"There is no collection in {database.name}.")


class Store:
    """Access to a collection during one transaction. `open_store` creates it.

    Attributes:
        metadata: The collection's metadata.
    """

    def __init__(self, database: Database, connection: sql.Connection, row: dict[str, Any]) -> None:
        if row.get("format", 1) > FORMAT_VERSION:
            raise SettingError(
                f"The collection in {database.name} has format {row['format']}, and this version "
                f"reads up to {FORMAT_VERSION}. It needs a later pwdist."
            )
        self.metadata = CollectionMetadata(**row)
        self._database = database
        self._connection = connection

    @property
    def is_deleted(self) -> bool:
        """Whether only a tombstone, and any ended periods, remain."""
        return self.metadata.key_check in self.metadata.deleted_keys

    def reject_deleted_key(self, key_check: str) -> None:
        """Raise `NoCollectionError` if the collection with `key_check` was deleted."""
        if key_check in self.metadata.deleted_keys:
            raise NoCollectionError(
                f"There is no collection in {self._database.name}: it was deleted, or its period "
                "was ended. To start another, give the site a new key and last day."
                if self.is_deleted
                else f"The key belongs to an earlier collection in {self._database.name}, which "
                "was deleted or ended. Give this process the new key."
            )

    def add_columns(self, names: set[str]) -> None:
        """Add the metadata columns `names`. Counts are unchanged, so older processes still work."""
        for name in sorted(names):
            column = sql.schema.CreateColumn(_metadata_table.c[name]).compile(self._connection)
            self._connection.exec_driver_sql(
                f"ALTER TABLE {_metadata_table.name} ADD COLUMN {column}"
            )
        if names:
            self._update_metadata(**asdict(self.metadata))

    def find_uncounted(self, accounts: Iterable[int]) -> list[int]:
        """Return the digests in `accounts` that are not marked as counted."""
        return _account_table.find_missing(self._connection, accounts)

    def mark_counted(self, accounts: Iterable[int]) -> None:
        """Mark the digests in `accounts` as counted."""
        with self._database.use_subtransaction(self._connection):
            _account_table.update_entries(self._connection, accounts, BucketBatch.insert_digests)

    def increment_password_counts(self, passwords: Counter[str], keys: Keys) -> list[str]:
        """Increment password counts. A text is stored once its count is `MIN_ACCOUNT_COUNT`.

        Args:
            passwords: The number of new accounts for each password.
            keys: The keys that hash the passwords.

        Returns:
            The passwords that had no count before.
        """
        texts = {keys.hash_password(to_bytes(text)): text for text in passwords}
        new_digests: list[int] = []

        def increment_counts(batch: BucketBatch, digests: Digests) -> None:
            indices = batch.insert_digests(digests)
            counts = batch.entries["count"]
            new_digests.extend(digests[counts[indices] == 0].tolist())
            counts[indices] = counts[indices] + [
                passwords[texts[digest]] for digest in digests.tolist()
            ]
            for digest in digests[counts[indices] >= MIN_ACCOUNT_COUNT].tolist():
                batch.texts[digest] = texts[digest]

        _password_table.update_entries(self._connection, texts, increment_counts)
        return [texts[digest] for digest in new_digests]

    def add_strengths(self, classes: NDArray[np.intp], keys: Keys) -> None:
        """Add accounts to the strength histogram.

        They stay encrypted until there are `MIN_ANONYMITY_SET_SIZE` of them.

        Args:
            classes: Each new account's class index.
            keys: The keys that encrypt the newest accounts' histogram.
        """
        plaintext_counts, newest_counts = self._read_histograms(keys)
        newest_counts = newest_counts + np.bincount(classes, minlength=CLASS_COUNT)
        if newest_counts.sum() >= MIN_ANONYMITY_SET_SIZE:
            plaintext_counts, newest_counts = (
                plaintext_counts + newest_counts,
                np.zeros_like(newest_counts),
            )
        self._update_metadata(
            strengths=plaintext_counts.astype(_COUNT_DTYPE).tobytes(),
            newest_strengths=keys.encrypt(
                newest_counts.astype(_COUNT_DTYPE).tobytes(), self.metadata.salt
            ),
        )

    def add_tallies(
        self, new_passwords: Sequence[str], model_counts: Counter[str], keys: Keys
    ) -> None:
        """Add passwords to the structure tally, and accounts to the counts by default model.

        The plaintext tally changes once `MIN_ANONYMITY_SET_SIZE` passwords are new, and only in the
        cells that gain `MIN_ACCOUNT_COUNT` or more. So no cell, and no difference of two states,
        describes fewer passwords than that. The remainder stays encrypted until it qualifies.

        Args:
            new_passwords: The result of `increment_password_counts` in this transaction.
            model_counts: The number of new accounts, by the id of the model that rated them.
            keys: The keys that encrypt the remainder.
        """
        row, salt = self._read_tally_row(), self.metadata.salt
        plaintext_counts = _decode_counts(row.structures, TALLY_SIZE)
        newest_counts = _decode_counts(keys.decrypt(row.newest_structures, salt), TALLY_SIZE)
        newest_counts += tally_structures(new_passwords)
        password_count = row.newest_password_count + len(new_passwords)
        if password_count >= MIN_ANONYMITY_SET_SIZE:
            moved_counts = np.where(newest_counts >= MIN_ACCOUNT_COUNT, newest_counts, 0)
            plaintext_counts += moved_counts
            newest_counts -= moved_counts
            password_count = 0
        row = replace(
            row,
            model_counts=dict(model_counts + Counter(row.model_counts)),
            structures=plaintext_counts.tobytes(),
            newest_structures=keys.encrypt(newest_counts.tobytes(), salt),
            newest_password_count=password_count,
        )
        summary_tables.write_tally_row(self._connection, row)

    def read_strengths(self, keys: Keys | None = None) -> Strengths:
        """Read the strength histogram, and the plaintext structure tally.

        Args:
            keys: The collection's keys. With None, the histogram omits the newest accounts.

        Returns:
            The tallies.
        """
        row = self._read_tally_row()
        return replace(
            Strengths.from_counts(np.add(*self._read_histograms(keys))),
            structure_counts=tuple(_decode_counts(row.structures, TALLY_SIZE).tolist()),
            model_counts=row.model_counts,
        )

    def read_periods(self) -> list[Period]:
        """Return the ended periods, oldest first, then this collection's unless it was deleted."""
        periods = summary_tables.read_ended_periods(self._connection)
        if self.is_deleted:
            return periods
        end_time = self.metadata.ends
        is_running = time.time() < end_time
        last_day = get_last_day(min(end_time, time.time()))
        return [*periods, Period(last_day, self.read_strengths(), is_running)]

    def read_corpus(self) -> Corpus:
        """Return every count, and the text of the popular passwords."""
        return build_corpus(_password_table.stream_batches(self._connection))

    def set_end_time(self, end_time: float) -> None:
        """Set the end to the Unix time `end_time`, overriding each process's `until`."""
        self._update_metadata(ends=end_time, end_moved=True)

    def delete(self, *, keep_periods: bool = False) -> None:
        """Delete the data, leaving a tombstone so that a restarted process does not recreate it.

        Args:
            keep_periods: Keep the histograms of the last two periods that have any account.
        """
        periods = self.read_periods() if keep_periods else []
        periods = [period for period in periods if period.strengths.accounts]
        summary_tables.reset_summary_tables(self._connection, periods[-_STORED_PERIOD_COUNT:])
        if self.is_deleted:
            return
        _account_table.drop_table(self._connection)
        _password_table.drop_table(self._connection)
        deleted_keys = f"{self.metadata.deleted_keys}{self.metadata.key_check} "
        self._update_metadata(
            deleted_keys=deleted_keys, ends=0, salt=b"", strengths=b"", newest_strengths=b""
        )

    def _read_histograms(self, keys: Keys | None) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        metadata = self.metadata
        newest = keys.decrypt(metadata.newest_strengths, metadata.salt) if keys else b""
        return _decode_counts(metadata.strengths, CLASS_COUNT), _decode_counts(newest, CLASS_COUNT)

    def _read_tally_row(self) -> summary_tables.TallyRow:
        return summary_tables.read_tally_row(self._connection, self.metadata.key_check)

    def _update_metadata(self, **changes: Any) -> None:
        self._connection.execute(sql.update(_metadata_table), changes)
        self.metadata = replace(self.metadata, **changes)


def _decode_counts(data: bytes, size: int) -> NDArray[np.int64]:
    """Return a writable copy of the counts in `data`, or `size` zeros if it is empty."""
    return np.frombuffer(data, _COUNT_DTYPE).copy() if data else np.zeros(size, _COUNT_DTYPE)


def _read_metadata_row(connection: sql.Connection) -> dict[str, Any]:
    """Return the columns that the stored format has, or {} if no collection was ever created."""
    if not sql.inspect(connection).has_table(_metadata_table.name):
        return {}
    return dict(
        connection.exec_driver_sql(f"SELECT * FROM {_metadata_table.name}").mappings().one()
    )
