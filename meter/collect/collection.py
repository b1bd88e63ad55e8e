"""One process's handle on a collection: its lifecycle, and the counting of a batch.

A batch is one transaction, which marks its accounts as counted and counts their passwords. After
any interruption, an account is either counted once or can still be counted later.
"""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from meter import Meter
from meter.collect.database import Database
from meter.collect.keys import Keys
from meter.collect.pending_logins import Logins, PendingLoginBuffer
from meter.collect.store import Store, get_last_day, open_store, start_collection
from meter.collect.strengths import classify_passwords, get_default_model_id
from pwdist.errors import SettingError

logger = logging.getLogger("pwdist.collect")


class Collection:
    """The state of a collection in one process.

    Args:
        database: The database that stores it.
        keys: The derived keys.
        end_time: The Unix time at which this process is configured to stop.
        min_batch: The minimum number of new accounts in one write.

    Attributes:
        is_stopped: Whether this process has stopped permanently. An end time, in contrast, can be
            extended.
    """

    def __init__(self, database: Database, keys: Keys, end_time: float, min_batch: int) -> None:
        self.database = database
        self.keys = keys
        self.min_batch = min_batch
        self.is_stopped = False

        self._configured_end_time = self._end_time = end_time
        self._is_initialized = False
        self._meter = Meter.default()

    def initialize(self, timeout: float) -> None:
        """Create the collection, or verify the key against it. Later calls do nothing.

        Args:
            timeout: Seconds to wait for the database lock.

        Raises:
            SettingError: The key differs from the collection's, or the collection was deleted.
            StorageError: The database is unavailable.
        """
        if self._is_initialized:
            return
        if not self.has_ended():
            start_collection(self.database, self.keys, self._configured_end_time, timeout)
        with self._open_store(timeout):
            self._is_initialized = True
        if self._end_time != self._configured_end_time:
            logger.warning(
                "The collection keeps its stored last day, %s. `pwdist collect --until` moves it.",
                get_last_day(self._end_time),
            )

    def has_ended(self) -> bool:
        """Return whether the end time that was last read from the database has passed."""
        return time.time() >= self._end_time

    def create_pending_buffer(self) -> PendingLoginBuffer:
        """Create a buffer for this collection, shared between processes if `min_batch` > 1."""
        name = f"{self.database.address} {self.min_batch}"
        return PendingLoginBuffer(self.keys, name, shared=self.min_batch > 1)

    def add_logins(
        self, logins: Logins, buffer: PendingLoginBuffer, timeout: float, *, force: bool
    ) -> bool:
        """Count `logins` and the pending logins if enough are new; otherwise buffer them all.

        Args:
            logins: The logins to add.
            buffer: The pending logins of this host.
            timeout: Seconds to wait for the database lock.
            force: Count the logins even if fewer than `min_batch` are new.

        Returns:
            False if an interrupted batch was retried instead, so `logins` must be added again.

        Raises:
            SettingError: The key differs from the collection's, or the collection was deleted.
            StorageError: The database is unavailable.
        """
        self.initialize(timeout)
        with self._open_store(timeout) as store:
            if self.has_ended():
                buffer.clear_all()
                return True
            pending = buffer.read_logins(store.metadata.salt)
            uncounted_accounts = store.find_uncounted(pending.keys() | logins.keys())
            # A buffer with `min_batch` accounts means that a write was interrupted. Retry exactly
            # that batch: the database's history may hold both attempts, and their difference would
            # be a small batch.
            pending_accounts = [account for account in uncounted_accounts if account in pending]
            is_retry = len(pending_accounts) >= self.min_batch
            passwords = logins | pending
            batch = {
                account: passwords[account]
                for account in (pending_accounts if is_retry else uncounted_accounts)
            }
            buffer.replace_logins(batch, store.metadata.salt)
            if len(batch) < (1 if force else self.min_batch):
                return True
            counts = Counter(batch.values())
            classes = classify_passwords(list(counts), self._meter)
            store.mark_counted(batch)
            new_passwords = store.increment_password_counts(counts, self.keys)
            store.add_strengths(classes.repeat(list(counts.values())), self.keys)
            model_counts = Counter({get_default_model_id(): len(batch)})
            store.add_tallies(new_passwords, model_counts, self.keys)
        buffer.discard_batch()
        return not is_retry

    @contextmanager
    def _open_store(self, timeout: float) -> Iterator[Store]:
        with open_store(self.database, timeout, write=True) as store:
            metadata = store.metadata
            store.reject_deleted_key(self.keys.check)
            if metadata.key_check != self.keys.check:
                raise SettingError(
                    f"The collection in {self.database.name} was created with a different key. "
                    "Use that key, or first run `pwdist collect --end-period` or `--delete`."
                )
            # The configured end can only shorten the stored one. A value computed at each start,
            # such as today + 30 days, would otherwise never be reached.
            self._end_time = (
                metadata.ends
                if metadata.end_moved
                else min(metadata.ends, self._configured_end_time)
            )
            yield store
