"""The files through which workers share metrics. A temporary-file cleaner may delete them."""

import logging
import multiprocessing
import os
from contextlib import suppress
from pathlib import Path

from pwdist.errors import require_extra

with require_extra("full"):
    from prometheus_client.multiprocess import mark_process_dead

DIRECTORY_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_logger = logging.getLogger("pwdist")


def ensure_directory(directory: Path) -> None:
    """Create `directory` with mode 0700, unless it exists.

    Raises:
        OSError: It cannot be created, or another user has created it since its deletion.
    """
    directory.mkdir(0o700, parents=True, exist_ok=True)
    if hasattr(os, "geteuid") and directory.lstat().st_uid != os.geteuid():
        raise PermissionError(f"The metrics directory {directory} belongs to another user.")


class WorkerMetricFiles:
    """This worker's files. prometheus_client maps them, and keeps writing to a deleted one.

    Args:
        directory: The metrics directory, in which the files must exist already.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        # Open for the life of the process: a descriptor still reads a deleted file.
        self._files = {path: path.open("rb", 0) for path in directory.glob(f"*_{os.getpid()}.db")}
        self._deleted_paths: set[Path] = set()
        self._is_failing = False

    def restore_deleted_files(self) -> None:
        """Write the current content of each deleted file to its path. Call it periodically."""
        try:
            self._deleted_paths.update(path for path in self._files if not path.exists())
            for path in self._deleted_paths:
                ensure_directory(self._directory)
                self._files[path].seek(0)
                temporary_path = path.with_suffix(".tmp")
                temporary_path.write_bytes(self._files[path].read())
                temporary_path.replace(path)
        except OSError as error:
            if not self._is_failing:
                _logger.warning("Worker %d can't restore its metric files: %s", os.getpid(), error)
            self._is_failing = True
        else:
            self._is_failing = False


class WorkerMonitor:
    """Runs in the supervisor, and removes the gauges of workers that have exited."""

    def __init__(self) -> None:
        self._worker_ids: set[int | None] = set()

    def remove_stale_gauges(self) -> None:
        """Remove the gauges of each worker that has exited since the previous call."""
        live_ids = {worker.pid for worker in multiprocessing.active_children()}
        for process_id in self._worker_ids - live_ids:
            with suppress(FileNotFoundError):  # deleted concurrently
                mark_process_dead(process_id)  # type: ignore[no-untyped-call]
        self._worker_ids = live_ids
