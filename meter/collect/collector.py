"""The collector's public interface, which a login view calls."""

import os
from datetime import date
from numbers import Integral
from typing import Self
from uuid import UUID

from meter.building.tallies import TalliedCorpus
from meter.collect.collection import Collection, logger
from meter.collect.database import StorageError, open_database
from meter.collect.export import build_corpus
from meter.collect.keys import Keys
from meter.collect.store import (
    DEFAULT_LOCK_TIMEOUT,
    MIN_ANONYMITY_SET_SIZE,
    NoCollectionError,
    compute_end_time,
    open_store,
)
from meter.collect.strengths import CLASS_COUNT, Strengths
from meter.collect.writer import MAX_BATCH_SIZE, STARTUP_AND_EXIT_TIMEOUT, Writer
from meter.limits import MAX_PASSWORD_LENGTH
from pwdist.errors import SettingError
from pwdist.reading.hexcode import to_bytes

_EMPTY_STRENGTHS = Strengths.from_counts([0] * CLASS_COUNT)


class Collector:
    """Counts each account's password once, under a keyed digest, until an end date.

    An attacker who obtains both the database and the key can test guesses at the speed of HMAC. If
    the database is unavailable, the constructor logs that and later writes retry.

    Args:
        database: An SQLite file's path, or an SQLite or PostgreSQL URL.
        key: At least 32 random bytes, the same in every process.
        until: The last day of the collection, in UTC.
        min_batch: The minimum number of new accounts in one write, from 1 to 5,000. A host's
            processes buffer accounts until they have that many, so that a write's changes do not
            link an account to a password. The default is 50 on PostgreSQL, whose files retain those
            changes, and 1 on SQLite.

    Raises:
        SettingError: An argument is invalid, or `key` differs from the collection's.
    """

    def __init__(
        self,
        database: str | os.PathLike[str],
        *,
        key: bytes | str,
        until: date,
        min_batch: int | None = None,
    ) -> None:
        storage = open_database(database)
        if min_batch is None:
            min_batch = MIN_ANONYMITY_SET_SIZE if storage.keeps_history else 1
        if min_batch not in range(1, MAX_BATCH_SIZE // 2 + 1):
            raise SettingError(
                f"min_batch must be an integer in [1, {MAX_BATCH_SIZE // 2}], got {min_batch!r}."
            )
        keys = Keys(os.fsencode(key) if isinstance(key, str) else key)
        self._collection = Collection(storage, keys, compute_end_time(until), min_batch)
        self._writers: dict[int, Writer] = {}
        try:
            self._collection.initialize(STARTUP_AND_EXIT_TIMEOUT)
        except NoCollectionError as error:
            logger.warning("Passwords are not being collected. %s", str(error))
            self._collection.is_stopped = True
            self._collection.create_pending_buffer().clear_all()
        except (StorageError, OSError) as error:
            logger.warning("Cannot open the collection; will retry. %s", str(error))

    @classmethod
    def from_environment(cls) -> Self:
        """Create a collector from PWDIST_COLLECT_DATABASE, _KEY, _UNTIL and _MIN_BATCH.

        Returns:
            The collector. PWDIST_COLLECT_MIN_BATCH is optional.

        Raises:
            SettingError: A variable is missing or invalid.
        """
        names = [f"PWDIST_COLLECT_{name}" for name in ("DATABASE", "KEY", "UNTIL")]
        if missing := [name for name in names if not os.environ.get(name)]:
            raise SettingError(f"To collect passwords, set {' and '.join(missing)}.")
        database, key, last_day = (os.environ[name].strip() for name in names)
        try:
            until = date.fromisoformat(last_day)
        except ValueError:
            raise SettingError(
                f"PWDIST_COLLECT_UNTIL must be a date as YYYY-MM-DD, got {last_day!r}."
            ) from None
        min_batch_text = os.environ.get("PWDIST_COLLECT_MIN_BATCH", "").strip()
        if min_batch_text and not min_batch_text.isdecimal():
            raise SettingError(
                f"PWDIST_COLLECT_MIN_BATCH must be an integer, got {min_batch_text!r}."
            )
        min_batch = int(min_batch_text) if min_batch_text else None
        return cls(database, key=key, until=until, min_batch=min_batch)

    def observe(self, account_id: str | int | bytes | UUID, password: str) -> None:
        """Queue a successful login or registration. It never raises and does no I/O.

        Invalid arguments are logged, and the login is not counted.

        Args:
            account_id: An id that never changes for the account. 42 and "42" are the same id.
            password: The verified password, of at most 1,024 characters.
        """
        if self._collection.is_stopped:
            return
        # str() of another object may contain its memory address, so the same account would be
        # counted again.
        if not isinstance(account_id, str | bytes | Integral | UUID):
            self._get_writer().report_skipped_login("account_id must be a str, bytes, int or UUID")
        elif not isinstance(password, str):
            self._get_writer().report_skipped_login("password must be a str")
        elif len(password) > MAX_PASSWORD_LENGTH:
            self._get_writer().report_skipped_login(
                f"password is longer than {MAX_PASSWORD_LENGTH:,} characters"
            )
        else:
            account = account_id if isinstance(account_id, bytes) else to_bytes(str(account_id))
            self._get_writer().enqueue_login(
                self._collection.keys.hash_account(account), to_bytes(password)
            )

    def flush(self, timeout: float = DEFAULT_LOCK_TIMEOUT) -> bool:
        """Write all logins that this process has observed, ignoring `min_batch`.

        It is for scripts and tests: a call after each login would defeat `min_batch`.

        Args:
            timeout: Seconds to wait for each lock.

        Returns:
            Whether the write succeeded. Database errors are logged.
        """
        return self._get_writer().write_queue(timeout, force=True)

    def corpus(self) -> TalliedCorpus:
        """Read the counts that all processes have written.

        Returns:
            Every count, the text of the popular passwords, and the tallies that `Meter.build`
            learns from. Empty if there is no collection.

        Raises:
            StorageError: The database is unavailable.
        """
        try:
            with open_store(self._collection.database) as store:
                corpus = store.read_corpus()
                return store.read_strengths(self._collection.keys).attach_tallies(corpus)
        except NoCollectionError:
            return _EMPTY_STRENGTHS.attach_tallies(build_corpus([]))

    def strengths(self) -> Strengths:
        """Read the number of written accounts in each class of length and strength.

        Returns:
            The histogram, with the structure tally. All zeros if there is no collection.

        Raises:
            StorageError: The database is unavailable.
        """
        try:
            with open_store(self._collection.database) as store:
                return store.read_strengths(self._collection.keys)
        except NoCollectionError:
            return _EMPTY_STRENGTHS

    def close(self) -> None:
        """Write the queue or move it to the shared buffer, then stop. It also runs at exit."""
        self._get_writer().close()

    def _get_writer(self) -> Writer:
        """Return the current process's writer; an inherited one has no thread after a fork.

        Writers are keyed by process id, since some servers fork without running Python's fork
        hooks.
        """
        process_id = os.getpid()
        if process_id not in self._writers:
            self._writers.setdefault(process_id, Writer(self._collection))
            for ancestor_id in self._writers.copy().keys() - {process_id}:
                self._writers.pop(ancestor_id, None)
        return self._writers[process_id]
