"""Rate-limit counters in shared memory, for all the workers of a host."""

import hashlib
import multiprocessing
import secrets
import time
from functools import lru_cache

from limits.storage import Storage

_SLOT_COUNT = 1 << 18


@lru_cache(1024)  # consecutive keystrokes repeat the key
def _compute_slot_index(key: str, secret: bytes) -> int:
    digest = hashlib.blake2s(key.encode(), key=secret, digest_size=4).digest()
    return int.from_bytes(digest) % _SLOT_COUNT


class SharedCounters(Storage):
    """A fixed-size `limits` storage. That library's `MemoryStorage` is per process and unbounded.

    A key's slot is a keyed hash, so a client cannot choose a collision. Colliding keys share one
    quota for the window. There is no lock, since a killed worker would never release it, so two
    simultaneous increments of one slot may count as one.
    """

    STORAGE_SCHEME = None

    def __init__(self) -> None:
        super().__init__()
        context = multiprocessing.get_context("spawn")
        self._secret = secrets.token_bytes(16)
        self._counts = context.RawArray("q", _SLOT_COUNT)
        self._expiry_times = context.RawArray("d", _SLOT_COUNT)

    def __getstate__(self) -> dict[str, object]:
        return {name: vars(self)[name] for name in ("_secret", "_counts", "_expiry_times")}

    @property
    def base_exceptions(self) -> tuple[type[Exception], ...]:
        """The storage errors for `limits` to wrap: none."""
        return ()

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        """Add `amount` to the count of `key` and return it. A new window lasts `expiry` seconds."""
        index, now = _compute_slot_index(key, self._secret), time.time()
        if self._expiry_times[index] <= now:
            self._expiry_times[index], self._counts[index] = now + expiry, 0
        count: int = self._counts[index] + amount
        self._counts[index] = count
        return count

    def get(self, key: str) -> int:
        """Return the count of `key` in its current window, or 0 if that has expired."""
        index = _compute_slot_index(key, self._secret)
        return int(self._counts[index]) if self._expiry_times[index] > time.time() else 0

    def get_expiry(self, key: str) -> float:
        """Return the Unix time at which the window of `key` expires."""
        return float(self._expiry_times[_compute_slot_index(key, self._secret)])

    def check(self) -> bool:
        """Return True, since shared memory is always available."""
        return True

    def clear(self, key: str) -> None:
        """Expire the window of `key`."""
        self._expiry_times[_compute_slot_index(key, self._secret)] = 0

    def reset(self) -> None:
        """Expire every window."""
        self._expiry_times[:] = [0] * _SLOT_COUNT
