"""One worker process. Only workers import this, and with it Flask."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
import time
from pathlib import Path

from .app import Service
from .counters import SharedCounters
from .gateway import Gateway
from .granian_compat import install_request_handler
from .metric_files import WorkerMetricFiles, ensure_directory
from .models import LiveModel
from .settings import ServiceSettings
from .timing import DRAIN_TIMEOUT_SECONDS, run_periodically


def initialize_worker(
    model: LiveModel, settings: ServiceSettings, counters: SharedCounters, metrics_directory: Path
) -> Gateway:
    """Prepare this process to handle requests.

    Args:
        model: The supervisor's last valid model.
        settings: The service's settings.
        counters: The rate-limit counters that all workers share.
        metrics_directory: Holds the workers' metric files. It is recreated if it was deleted.

    Returns:
        The application, as granian's `target_loader` must.
    """
    # A separate process group, so that only the supervisor receives Ctrl-C. If SIGINT and SIGTERM
    # arrive together, another thread may receive both, and the main thread never wakes.
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)
    ensure_directory(metrics_directory)
    service = Service(model, settings, counters)
    run_periodically(WorkerMetricFiles(metrics_directory).restore_deleted_files)
    gateway = Gateway(service, settings.request_timeout)
    install_request_handler(gateway.on_request)
    run_periodically(service.refresh_model)
    run_periodically(gateway.expire_requests)
    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    # A granian thread that calls Python during finalization aborts the process, and the core dump
    # would contain passwords. So exit without finalization once the requests are complete.
    atexit.register(os._exit, 0)
    gc.freeze()  # otherwise a full collection traverses every imported object during a request
    return gateway


def _exit_with_supervisor() -> None:
    """Terminate this worker when the supervisor exits, so that a SIGKILL releases the port."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(DRAIN_TIMEOUT_SECONDS)
        os._exit(1)
