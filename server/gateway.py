"""Buffers each request from granian, and calls the application once the body is complete.

Under WSGI, a slow client blocks a thread indefinitely. Here it occupies only a buffer until its
deadline, so one thread can rate every password without blocking.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from io import BytesIO
from time import monotonic
from typing import Any, Protocol
from wsgiref.types import WSGIEnvironment

from meter.web.handler import MAX_BODY_BYTES, is_declared_too_large
from meter.web.responses import HttpResponse, build_problem_response, report_internal_error
from pwdist.errors import require_extra

with require_extra("full"):
    from granian.rsgi import HTTPProtocol, Scope

_MAX_THREADS = 64  # started on demand
_NON_ASCII_PLACEHOLDER = "\0"  # granian omits the value of a non-ASCII header
_BASE_ENVIRON = {
    "SCRIPT_NAME": "",
    "SERVER_NAME": "pwdist",
    "SERVER_PORT": "80",
    "SERVER_PROTOCOL": "HTTP/1.1",
    "wsgi.errors": sys.stderr,
    "wsgi.multiprocess": True,
    "wsgi.multithread": True,
    "wsgi.run_once": False,
    "wsgi.version": (1, 0),
    "wsgi.url_scheme": "http",
}


class Application(Protocol):
    """The interface that `Gateway` calls."""

    def runs_inline(self, path: str) -> bool:
        """Return whether requests for `path` are fast enough to run on granian's thread."""

    def handle_request(self, environ: WSGIEnvironment) -> HttpResponse:
        """Return the response to `environ`, whose body is fully buffered."""

    def record_request(self, path: str, status: int, seconds: float) -> None:
        """Record a response's `status`, and the `seconds` since its request was complete."""


class Gateway:
    """Receives requests from granian, and enforces the timeout on their bodies.

    Args:
        application: Handles complete requests.
        timeout: The maximum seconds from a request's headers to the end of its body.

    Attributes:
        pool: Runs the requests that may block.
        deadlines: The `monotonic` deadline of each request whose body is incomplete.
    """

    def __init__(self, application: Application, timeout: float) -> None:
        self.application = application
        self.pool = ThreadPoolExecutor(_MAX_THREADS)
        self.deadlines: dict[_PendingRequest, float] = {}
        self._timeout = timeout

    def on_request(self, protocol: HTTPProtocol, scope: Scope) -> None:
        """Start reading a request, without blocking. This is granian's callback.

        Args:
            protocol: Reads the body and writes the response.
            scope: The request line and the headers.
        """
        request = _PendingRequest(self, protocol, scope)
        self.deadlines[request] = monotonic() + self._timeout
        request.read_body()

    def expire_requests(self) -> None:
        """Respond with 408 to each request that is past its deadline. Call it periodically."""
        now = monotonic()
        for request, deadline in self.deadlines.copy().items():
            if deadline < now:
                detail = f"The body must arrive within {self._timeout:g} s."
                request.reject_request(build_problem_response(408, "request_timeout", detail))


class _PendingRequest:
    """One request. Only the caller that removes it from `Gateway.deadlines` sends a response."""

    __slots__ = (
        "_cancel_read",
        "_environ",
        "_gateway",
        "_has_unread_body",
        "_path",
        "_protocol",
        "_start_time",
    )

    def __init__(self, gateway: Gateway, protocol: HTTPProtocol, scope: Scope) -> None:
        self._gateway = gateway
        self._protocol = protocol
        self._environ = _build_environ(scope)
        self._path: str = self._environ["PATH_INFO"]
        self._cancel_read: Callable[[], None] | None = None
        self._has_unread_body = False

    def read_body(self) -> None:
        """Start reading the body, with callbacks that dispatch or reject the request."""
        content_length = self._environ.get("CONTENT_LENGTH")
        # Granian omits the whole header, including the entry that the trusted proxy appended.
        if self._environ.get("HTTP_X_FORWARDED_FOR") == _NON_ASCII_PLACEHOLDER:
            self.reject_request(
                build_problem_response(400, "broken_header", "X-Forwarded-For must be ASCII.")
            )
        elif self._environ.pop("HTTP_TRANSFER_ENCODING", None):
            self._read_chunks(self._protocol.reader(), bytearray())
        elif content_length is None or is_declared_too_large(content_length):
            self._has_unread_body = content_length is not None
            self._dispatch_request(b"")
        else:
            self._cancel_read = self._protocol.read(self._dispatch_request, self._handle_read_error)

    def reject_request(self, response: HttpResponse) -> None:
        """Cancel the read and send `response`, unless the request was already claimed."""
        if self._claim_request():
            self._has_unread_body = True
            if self._cancel_read:
                self._cancel_read()
            self._send_response(response)

    def _read_chunks(self, reader: Any, body: bytearray) -> None:
        def append_chunk(chunk: bytes, is_last: bool) -> None:
            body.extend(chunk)
            if is_last or len(body) > MAX_BODY_BYTES:
                self._environ["CONTENT_LENGTH"] = str(len(body))
                self._has_unread_body = not is_last
                self._dispatch_request(bytes(body))
            elif self in self._gateway.deadlines:
                self._read_chunks(reader, body)

        self._cancel_read = reader.read(append_chunk, self._handle_read_error)

    def _handle_read_error(self) -> None:
        self.reject_request(
            build_problem_response(400, "broken_body", "The body was truncated or malformed.")
        )

    def _claim_request(self) -> bool:
        self._start_time = monotonic()
        return self._gateway.deadlines.pop(self, None) is not None

    def _dispatch_request(self, body: bytes) -> None:
        if self._claim_request():
            self._environ["wsgi.input"] = BytesIO(body)
            if self._gateway.application.runs_inline(self._path):
                self._run_application()
            else:
                self._gateway.pool.submit(self._run_application)

    def _run_application(self) -> None:
        try:
            response = self._gateway.application.handle_request(self._environ)
        except Exception as error:  # granian would log its message
            response = report_internal_error(error)
        self._send_response(response)

    def _send_response(self, response: HttpResponse) -> None:
        body, status, headers = response
        if self._has_unread_body:  # granian closes the connection, so the client must not reuse it
            headers = [*headers, ("Connection", "close")]
        self._gateway.application.record_request(self._path, status, monotonic() - self._start_time)
        self._protocol.write_bytes(status, headers, body)
        self._protocol.close()


def _build_environ(scope: Scope) -> WSGIEnvironment:
    environ: WSGIEnvironment = _BASE_ENVIRON.copy()
    environ["REQUEST_METHOD"] = scope.method
    environ["PATH_INFO"] = scope.path.encode().decode("latin-1")  # as PEP 3333 specifies
    environ["QUERY_STRING"] = scope.query_string.encode().decode("latin-1")
    environ["REMOTE_ADDR"] = scope.client.rpartition(":")[0].strip("[]")
    headers: Any = scope.headers
    for name in headers.keys():  # noqa: SIM118  (not a dict)
        # A client's X_Forwarded_For would have the same WSGI key as the proxy's X-Forwarded-For.
        if "_" not in name:
            environ[_to_environ_key(name)] = ",".join(
                headers.get_all(name) or [_NON_ASCII_PLACEHOLDER]
            )
    return environ


@lru_cache(64)
def _to_environ_key(header: str) -> str:
    key = header.upper().replace("-", "_")
    return key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
