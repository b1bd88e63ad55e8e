"""Timeouts and periodic background tasks."""

import threading
import time
from collections.abc import Callable

DRAIN_TIMEOUT_SECONDS = 10
"""The time that in-flight requests have to complete at shutdown."""

_POLL_SECONDS = 0.25


def run_periodically(task: Callable[[], None]) -> None:
    """Call `task` in a new daemon thread, with a 0.25 s sleep before each call."""

    def run_loop() -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            task()

    threading.Thread(target=run_loop, daemon=True).start()
