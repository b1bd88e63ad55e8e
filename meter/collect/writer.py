"""A process's queue of logins, and the background thread that writes them to the collection."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from multiprocessing.util import Finalize

from meter.collect.collection import Collection, logger
from meter.collect.database import StorageError
from meter.collect.pending_logins import Logins
from pwdist.errors import SettingError

MAX_QUEUE_BYTES = 48 << 20
MAX_BATCH_SIZE = 10_000
WRITE_INTERVAL = 1.0
"""Seconds between writes, and the thread's lock timeout."""
STARTUP_AND_EXIT_TIMEOUT = 3.0
_ENTRY_OVERHEAD_BYTES = 180
"""Memory used by a queued login, excluding its password."""
_WARNING_INTERVAL = 60.0


class Writer:
    """A bounded queue of logins, written by a thread that starts with the first login.

    Args:
        collection: The collection to write to.
    """

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._pending_buffer = collection.create_pending_buffer()
        self._queue: dict[int, bytes] = {}
        self._queued_bytes = 0
        self._skip_reasons: set[str] = set()
        self._queue_lock = threading.Lock()
        self._may_have_pending = False
        self._write_lock = threading.Lock()
        self._warning_times: dict[str, float] = {}
        self._wake_event = threading.Event()
        self._thread: threading.Thread | None = None
        self._finalizer: Finalize[None] | None = None

    def enqueue_login(self, account: int, password: bytes) -> None:
        """Queue a login, unless its account is already queued or the queue is full.

        Args:
            account: The account's digest.
            password: The password in UTF-8.
        """
        size = _ENTRY_OVERHEAD_BYTES + len(password)
        with self._queue_lock:
            if self._queued_bytes + size > MAX_QUEUE_BYTES:
                self._skip_reasons.add("the queue is full. A later login can count")
            elif account not in self._queue:
                self._queue[account] = password
                self._queued_bytes += size
                if len(self._queue) == MAX_BATCH_SIZE:
                    self._wake_event.set()
            self._start_thread()

    def report_skipped_login(self, reason: str) -> None:
        """Queue `reason` for the background thread to log, since a log handler may block."""
        with self._queue_lock:
            self._skip_reasons.add(reason)
            self._start_thread()

    def write_queue(self, timeout: float, *, force: bool = False) -> bool:
        """Write all queued logins. Errors are logged, not raised.

        Args:
            timeout: Seconds to wait for each lock.
            force: Also write a batch smaller than `min_batch`.

        Returns:
            Whether the write succeeded.
        """
        with self._queue_lock:
            skip_reasons, self._skip_reasons = self._skip_reasons, set()
        for skip_reason in skip_reasons:
            self._log_throttled_warning(f"A login was not counted: {skip_reason}.")
        if not self._write_lock.acquire(timeout=timeout):
            return False
        try:
            self._write_batches(timeout, force)
        except SettingError as error:  # A wrong key or a deleted collection: not retryable.
            logger.error("%s This process has stopped collecting.", str(error))
            self._collection.is_stopped = True
            self._discard_logins()
            self._pending_buffer.clear_all()
        except Exception as error:
            # Log no traceback or exception object: error trackers capture the frames' local
            # variables.
            is_safe_to_log = isinstance(error, StorageError | OSError)
            reason = str(error) if is_safe_to_log else type(error).__name__
            self._log_throttled_warning(f"Cannot write to the collection; will retry. {reason}")
            if self._collection.has_ended():
                self._discard_logins()
        else:
            return True
        finally:
            self._write_lock.release()
        return False

    def close(self) -> None:
        """Write the queue or move it to the shared buffer, then stop and join the thread."""
        self.write_queue(STARTUP_AND_EXIT_TIMEOUT)
        self._collection.is_stopped = True
        self._wake_event.set()
        if self._thread and self._finalizer:
            self._finalizer.cancel()
            self._thread.join(STARTUP_AND_EXIT_TIMEOUT)
        if discarded_count := self._discard_logins():
            logger.warning(
                "%d logins were not written. Their accounts can count at a later login.",
                discarded_count,
            )

    def _start_thread(self) -> None:
        if self._thread is None:
            # Unlike atexit, this also runs in a worker that multiprocessing has forked.
            self._finalizer = self._finalizer or Finalize(None, self.close, exitpriority=0)
            thread = threading.Thread(target=self._run_loop, name="pwdist-collect", daemon=True)
            with suppress(RuntimeError):  # thread limit reached: the next login retries
                thread.start()
                self._thread = thread

    def _run_loop(self) -> None:
        while not self._collection.is_stopped:
            self._wake_event.wait(WRITE_INTERVAL)
            self._wake_event.clear()
            self.write_queue(WRITE_INTERVAL)

    def _write_batches(self, timeout: float, force: bool) -> None:
        collection = self._collection
        has_more = bool(self._queue) or (force and self._may_have_pending)
        while has_more and not collection.is_stopped:
            logins = self._peek_batch()
            self._may_have_pending = True
            if collection.add_logins(logins, self._pending_buffer, timeout, force=force):
                self._dequeue_accounts(logins)
                self._may_have_pending = not force
                has_more = len(logins) == MAX_BATCH_SIZE

    def _peek_batch(self) -> Logins:
        with self._queue_lock:
            oldest = list(islice(self._queue.items(), MAX_BATCH_SIZE))
        return {account: text.decode("utf-8", "surrogateescape") for account, text in oldest}

    def _dequeue_accounts(self, accounts: Iterable[int]) -> None:
        with self._queue_lock:
            for account in self._queue.keys() & accounts:
                self._queued_bytes -= _ENTRY_OVERHEAD_BYTES + len(self._queue.pop(account))
            if not self._queue:
                self._queue.clear()  # frees the hash table that a backlog enlarged

    def _discard_logins(self) -> int:
        """Discard the logins in this process's memory, and return their number."""
        with self._queue_lock:
            accounts = self._queue.keys() | self._pending_buffer.local_logins.keys()
        self._dequeue_accounts(accounts)
        self._pending_buffer.local_logins = {}
        return len(accounts)

    def _log_throttled_warning(self, message: str) -> None:
        now = time.monotonic()
        self._warning_times = {
            text: logged_at
            for text, logged_at in self._warning_times.copy().items()
            if now - logged_at < _WARNING_INTERVAL
        }
        if message not in self._warning_times:
            self._warning_times[message] = now
            logger.warning("%s", message)
