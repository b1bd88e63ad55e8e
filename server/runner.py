"""Running the service on granian: a supervisor, and workers that listen once initialized."""

import ipaddress
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from meter.web.meter_source import MeterSource
from meter.web.rate_limiter import RateLimiter
from pwdist.errors import require_extra
from pwdist.temporary_directory import create_private_directory

from .address import Address
from .counters import SharedCounters
from .granian_compat import IncompatibleGranianError, patch_supervisor, verify_request_handler
from .metric_files import DIRECTORY_VARIABLE, WorkerMonitor
from .models import LiveModel
from .settings import ServiceSettings
from .timing import DRAIN_TIMEOUT_SECONDS, run_periodically

with require_extra("full"):
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces, Loops
    from granian.http import HTTP1Settings
    from granian.log import LogLevels

_MAX_CONNECTIONS = 65_536  # per worker, subject to RLIMIT_NOFILE
_MAX_HEADER_BYTES = 64 * 1024

_logger = logging.getLogger("pwdist")
_LOGGING_CONFIG = {
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "_granian": {"handlers": ["stderr"], "propagate": False},
        "pwdist": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
    },
}


def serve(
    source: MeterSource,
    settings: ServiceSettings,
    address: Address,
    worker_count: int,
    on_ready: Callable[[str], None],
) -> None:
    """Serve until SIGTERM or Ctrl-C.

    Args:
        source: The model and its first policy.
        settings: The settings that each worker receives.
        address: From `reserve_address`, whose context must stay open.
        worker_count: The number of worker processes.
        on_ready: Called with the service's URL once a worker responds.

    Raises:
        PwdistError: The model or a setting is invalid, or granian is incompatible.
    """
    # Validate the settings in the supervisor, so that an error is reported once, not per worker.
    RateLimiter(settings.access)
    model = LiveModel(source)
    for policy in settings.policies.values():
        if policy is not model.meter.policy:
            model.meter.with_policy(policy)
    run_periodically(model.reload_in_supervisor)
    run_periodically(WorkerMonitor().remove_stale_gauges)
    _raise_open_file_limit()
    server = Granian(
        "pwdist",
        *address,
        interface=Interfaces.RSGI,
        loop=Loops.asyncio,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(
            header_read_timeout=round(1000 * settings.request_timeout),
            max_buffer_size=_MAX_HEADER_BYTES,
        ),
        websockets=False,
        workers=worker_count,
        backpressure=_MAX_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=DRAIN_TIMEOUT_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig=_LOGGING_CONFIG,
    )
    patch_supervisor(server)
    server.on_startup(_ignore_sighup)
    _logger.info("Starting with model %s.", model.state["id"])
    if not ipaddress.ip_address(address[0]).is_loopback:
        _logger.warning("Passwords arrive here unencrypted: reach it through a TLS proxy only.")
    errors: list[IncompatibleGranianError] = []

    def verify_startup() -> None:
        try:
            on_ready(_wait_for_worker(*address))
        except IncompatibleGranianError as error:
            errors.append(error)
            signal.raise_signal(signal.SIGTERM)

    with create_private_directory() as directory:
        os.environ[DIRECTORY_VARIABLE] = directory
        threading.Thread(target=verify_startup, daemon=True).start()
        # Granian spawns its workers whatever the default start method is, so these are pickled.
        load_worker = partial(_start_worker, model, settings, SharedCounters(), Path(directory))
        server.serve(target_loader=load_worker, wrap_loader=False)
    if errors:
        raise errors[0]


def _ignore_sighup() -> None:
    """Models reload without a signal, and granian's respawn would reset queued connections."""
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)


def _start_worker(*arguments: Any) -> Any:
    from . import worker  # the supervisor starts sooner without Flask

    return worker.initialize_worker(*arguments)


def _raise_open_file_limit() -> None:
    """Raise the soft RLIMIT_NOFILE, typically 1,024, which slow clients would exhaust."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        limit = _MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(hard, _MAX_CONNECTIONS)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, limit), hard))


def _wait_for_worker(host: str, port: int) -> str:
    """Block until a worker passes the start-up test, and return the service's URL."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    while True:
        try:
            verify_request_handler(host, port)
        except OSError:
            time.sleep(0.02)
        else:
            return f"http://{f'[{host}]' if ':' in host else host}:{port}/"
