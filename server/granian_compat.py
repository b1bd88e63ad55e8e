"""The parts of granian that are undocumented, and their start-up tests.

- `impl.AsyncIORSGIApp` is the bridge to asyncio, which costs as much CPU time as a rating. It is
  replaced, so the handler receives the raw `HTTPProtocol`, whose reads take callbacks.
- `main_loop_interrupt` is the event that the supervisor waits on. It is replaced with a polled one.
"""

import threading
import time
from collections.abc import Callable
from http.client import HTTPConnection
from importlib.metadata import version
from typing import Any

from pwdist.errors import PwdistError, require_extra

with require_extra("full"):
    from granian.rsgi import HTTPProtocol, Scope, impl

type RequestHandler = Callable[[HTTPProtocol, Scope], None]


class IncompatibleGranianError(PwdistError):
    """The installed granian does not behave as this module assumes."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"granian {version('granian')} is incompatible with pwdist: {cause}. "
            "Reinstall pwdist to get the version that it requires."
        )


class _PolledEvent(threading.Event):
    """Any thread may receive a signal, but its handler runs only when the main thread wakes."""

    def wait(self, timeout: float | None = None) -> bool:
        """Poll until the event is set. `timeout` must be None."""
        assert timeout is None
        while not self.is_set():  # holds no lock, on which the handler's `set` would deadlock
            time.sleep(0.1)
        return True


def patch_supervisor(server: Any) -> None:
    """Verify that the undocumented attributes exist, and make `server` poll for signals.

    Args:
        server: A `Granian` instance that has not started.

    Raises:
        IncompatibleGranianError: An attribute is missing.
    """
    required_attributes = [
        (server, "main_loop_interrupt"),
        *((impl, name) for name in ("AsyncIORSGIApp", "SyncRSGIApp")),
        *((HTTPProtocol, name) for name in ("read", "reader", "write_bytes", "close")),
    ]
    for owner, name in required_attributes:
        if not hasattr(owner, name):
            raise IncompatibleGranianError(f"the attribute {name} is missing")
    server.main_loop_interrupt = _PolledEvent()


def install_request_handler(handler: RequestHandler) -> None:
    """Make this worker pass each request to `handler`, without the bridge to asyncio.

    Args:
        handler: Called on granian's thread. It must not block, and must close the protocol.
    """

    class Bridge(impl.SyncRSGIApp):
        on_request = staticmethod(handler)  # type: ignore[assignment]

    bridge = Bridge(handler)  # type: ignore[no-untyped-call]
    vars(impl)["AsyncIORSGIApp"] = lambda *_settings: bridge


def verify_request_handler(host: str, port: int) -> None:
    """Send requests with a fixed-length and a chunked body, which use both callback APIs.

    Args:
        host: The service's own address.
        port: The service's port.

    Raises:
        OSError: No worker is listening yet.
        IncompatibleGranianError: A worker responded, but not through the installed handler.
    """
    for body in b"{}", iter([b"{}"]):
        connection = HTTPConnection(host, port)
        try:
            connection.request("GET", "/healthz", body)
            status = connection.getresponse().status
        finally:
            connection.close()
        if status not in (200, 408):  # 408 is the handler's own, after a short request_timeout
            raise IncompatibleGranianError(f"the start-up request returned status {status}")
