"""Fixed-window rate limiting per client, in local memory or in Redis."""

import logging
import math
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from time import monotonic
from typing import Any

import limits
from limits.errors import ConfigurationError, StorageError
from limits.storage import MemoryStorage, Storage, storage_from_string

from meter.web.access import INVALID_STORAGE_MESSAGE, Access
from pwdist.errors import SettingError, require_extra

_logger = logging.getLogger("pwdist")

_REDIS_TIMEOUT_SECONDS = 0.5
_REDIS_RETRY_SECONDS = 5
_REDIS_THREAD_COUNT = 64
_SERVER_SCHEMES = ("redis://", "rediss://", "redis+unix://", "redis+sentinel://")
_CLUSTER_URL_PATTERN = re.compile(r"redis\+cluster://([^@]*@)?([\w.\[\]:-]+:\d{1,5}(,(?=.)|/?$))+")
_FAILURE_DESCRIPTIONS = {
    "AuthenticationError": "refuses the user name or password",
    "ConnectionError": "does not answer",
    "TimeoutError": "does not answer",
}


class RateLimiter:
    """Counts each client's ratings, and falls back to local counters while Redis fails.

    Args:
        access: Supplies `rate_limit` and `rate_limit_storage`.
        local_storage: Used without remote storage and during its failure. None is process memory.

    Attributes:
        quota: The smallest amount among the limits, or infinity if there is no limit.
        is_remote: Whether `consume_quota` may block on the network.
        is_falling_back: Whether the last call to the remote storage failed.

    Raises:
        SettingError: `rate_limit` or `rate_limit_storage` is invalid.
    """

    def __init__(self, access: Access, local_storage: Storage | None = None) -> None:
        # Keys are precomputed templates, with "%s" for the client, since `key_for` is slow.
        self._limits = [
            (limit.key_for("pwdist", "%s"), limit.amount, limit.get_expiry())
            for limit in _parse_limits(access.rate_limit)
        ]
        self.quota = min((amount for _, amount, _ in self._limits), default=math.inf)
        storage = access.rate_limit_storage or None
        if isinstance(storage, MemoryStorage):
            local_storage, storage = storage, None
        self._local_storage = local_storage or MemoryStorage()
        self._get_remote_storage = (
            _create_redis_factory(storage) if isinstance(storage, str) else lambda: storage
        )
        self.is_remote = storage is not None
        self.is_falling_back = False
        self._retry_time = 0.0

    def consume_quota(self, client: str, cost: int = 1) -> int:
        """Charge ratings to a client.

        Args:
            client: The key from `Access.identify_client`.
            cost: The number of ratings.

        Returns:
            The seconds until the client may retry, or 0 if it is within every limit.
        """
        if self.is_remote and monotonic() >= self._retry_time:
            if self.is_falling_back:  # this request retries; concurrent ones count locally
                self._retry_time = monotonic() + _REDIS_RETRY_SECONDS
            result = _call_with_timeout(
                lambda: self._increment_counters(self._get_remote_storage(), client, cost)
            )
            if isinstance(result, int):
                self._record_recovery()
                return result
            self._record_failure(result)
        return self._increment_counters(self._local_storage, client, cost)

    def _increment_counters(self, storage: Any, client: str, cost: int) -> int:
        for key, amount, window_seconds in self._limits:
            if storage.incr(key % client, window_seconds, cost) > amount:
                return max(1, math.ceil(storage.get_expiry(key % client) - time.time()))
        return 0

    def _record_recovery(self) -> None:
        if self.is_falling_back:
            self.is_falling_back, self._retry_time = False, 0
            _logger.warning("Redis answers again.")

    def _record_failure(self, error: Exception) -> None:
        self._retry_time = monotonic() + _REDIS_RETRY_SECONDS
        if not self.is_falling_back:
            self.is_falling_back = True
            # Only the error's type is logged, since its message may repeat the URL.
            name = type(error.storage_error if isinstance(error, StorageError) else error).__name__
            cause = _FAILURE_DESCRIPTIONS.get(name, f"failed with {name}")
            _logger.warning("Redis %s; requests are counted locally until it recovers.", cause)


def _call_with_timeout(function: Callable[[], int]) -> int | Exception:
    """Return the result or the exception. Socket timeouts bound neither DNS nor retry loops."""
    try:
        return _get_thread_pool(os.getpid()).submit(function).result(_REDIS_TIMEOUT_SECONDS)
    except Exception as error:
        return error


@cache
def _get_thread_pool(_process_id: int) -> ThreadPoolExecutor:
    """Return this process's pool. The cache key is the PID, since threads do not survive a fork."""
    return ThreadPoolExecutor(_REDIS_THREAD_COUNT)


def _parse_limits(rate_limit: str | None) -> list[limits.RateLimitItem]:
    if rate_limit is None or rate_limit == "off":
        return []
    try:
        parsed = limits.parse_many(str(rate_limit))
    except ValueError:
        parsed = []
    if not parsed or not all(limit.amount for limit in parsed):
        raise SettingError(
            f"rate_limit: {rate_limit!r} is not a rate limit. Use the form 1200/minute, or off."
        )
    return parsed


def _create_redis_factory(url: str) -> Callable[[], Any]:
    """Validate `url` without connecting, and return a cached factory of its storage."""
    with require_extra("redis"):
        import redis  # noqa: F401
    timeouts = {
        "socket_timeout": _REDIS_TIMEOUT_SECONDS,
        "socket_connect_timeout": _REDIS_TIMEOUT_SECONDS,
    }
    options: dict[str, Any] = {"sentinel_kwargs": timeouts} if url.startswith("redis+sent") else {}
    get_storage: Callable[[], Any] = cache(partial(storage_from_string, url, **timeouts, **options))
    if _CLUSTER_URL_PATTERN.fullmatch(url):
        return get_storage  # the cluster client connects in its constructor, so defer that
    if url.startswith(_SERVER_SCHEMES):
        with suppress(ConfigurationError, TypeError, ValueError):  # messages contain the URL
            get_storage().get_connection().connection_pool.make_connection()
            return get_storage
    raise SettingError(INVALID_STORAGE_MESSAGE)
