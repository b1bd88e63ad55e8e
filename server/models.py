"""Hot reloading of the model file.

Each process loads the file itself. The supervisor keeps the last valid model for the workers that
it spawns. It reloads before the workers do, so a respawned worker never reverts to an older model.
"""

import hashlib
import logging
import multiprocessing
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

from meter import Meter
from meter.web.meter_source import MeterSource
from pwdist.errors import PwdistError

_INITIAL_RETRY_SECONDS = 1
_MAX_RETRY_SECONDS = 30

_logger = logging.getLogger("pwdist")

type FileSignature = tuple[int, ...]
"""A file's inode, size, mtime and ctime, or () if there is no file."""


class ModelState(TypedDict):
    """The model that a worker serves, as `/healthz` reports it."""

    id: Annotated[str, 'The first 16 digits of the file\'s SHA-256, or "default".']
    loaded_at: Annotated[int, "When the file was read, in Unix time."]
    swap_error: Annotated[str | None, "Why the file as it is now can't be used, if it can't."]


class Health(TypedDict):
    """The JSON response of `/healthz`."""

    status: Literal["ok"]
    model: NotRequired[Annotated[ModelState, "Left out for the public, behind a proxy."]]


class _LoadedModel(NamedTuple):
    meter: Meter
    id: str
    load_time: int
    signature: FileSignature


class LiveModel:
    """The last valid model of a file that may change. A failed reload is retried with backoff.

    Args:
        source: The model file and the meter's settings.

    Raises:
        PwdistError: The initial load fails.
    """

    def __init__(self, source: MeterSource) -> None:
        self._source = source
        self._path = None if source.model is None else Path(source.model)
        self._last_signature = self._read_signature()
        self._loaded = self._load_model(self._last_signature)
        self._error: str | None = None
        self._retry_time, self._retry_seconds = 0.0, _INITIAL_RETRY_SECONDS
        self._supervisor_signature_hash = multiprocessing.get_context("spawn").RawValue("q")

    @property
    def meter(self) -> Meter:
        """The meter of the last valid model."""
        return self._loaded.meter

    @property
    def state(self) -> ModelState:
        """The id and load time of that model, and the error of the last reload."""
        return ModelState(
            id=self._loaded.id, loaded_at=self._loaded.load_time, swap_error=self._error
        )

    def reload_in_supervisor(self) -> None:
        """Attempt to load a changed file, then allow the workers to. Call it periodically."""
        if self._is_reload_due():
            self._reload_model(None)
            self._supervisor_signature_hash.value = hash(self._last_signature)

    def reload_in_worker(self, on_reload: Callable[[Meter], None]) -> None:
        """Load a changed file once the supervisor has attempted it. Call it periodically.

        Args:
            on_reload: Receives the new meter. If it raises, the reload fails and is retried.
        """
        if self._is_reload_due() and self._supervisor_signature_hash.value == hash(
            self._last_signature
        ):
            self._reload_model(on_reload)

    def _is_reload_due(self) -> bool:
        """Poll the file. Return whether it differs from the loaded one and is stable since last
        poll.
        """
        previous, self._last_signature = self._last_signature, self._read_signature()
        if self._last_signature != previous:
            self._retry_time, self._retry_seconds = 0, _INITIAL_RETRY_SECONDS
            return False
        if self._last_signature == self._loaded.signature:
            self._error = None  # a symlink may point to the loaded file again
            return False
        return time.monotonic() >= self._retry_time

    def _reload_model(self, on_reload: Callable[[Meter], None] | None) -> None:
        try:
            loaded = self._load_model(self._last_signature)
            if self._read_signature() != loaded.signature:
                return  # modified during the load, so the meter and its id may not match
            if on_reload:
                on_reload(loaded.meter)
        except Exception as error:  # may be transient, such as a full disk or a MemoryError
            self._retry_time = time.monotonic() + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, _MAX_RETRY_SECONDS)
            reason = str(error) if isinstance(error, PwdistError | OSError) else repr(error)
            if on_reload and reason != self._error:
                message = "Worker %d keeps model %s, and will try the new file again. %s"
                _logger.error(message, os.getpid(), self._loaded.id, reason)
            self._error = reason
        else:
            self._loaded, self._error = loaded, None
            if on_reload:
                _logger.info("Worker %d now serves model %s.", os.getpid(), loaded.id)

    def _load_model(self, signature: FileSignature) -> _LoadedModel:
        meter, model_id = self._source.load_meter(), "default"
        if self._path:
            with self._path.open("rb") as file:
                model_id = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        return _LoadedModel(meter, model_id, int(time.time()), signature)

    def _read_signature(self) -> FileSignature:
        if self._path:
            with suppress(OSError):
                status = self._path.stat()
                return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return ()
