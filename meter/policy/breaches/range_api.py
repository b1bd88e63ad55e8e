"""A client for Have I Been Pwned's range API, which is sent five hex digits of a SHA-1."""

import asyncio
import re
import threading
from codecs import BOM_UTF8
from http import HTTPStatus
from http.client import HTTPException
from queue import Empty, SimpleQueue
from time import monotonic
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from meter.policy.breaches.file import PREFIX_DIGITS, UnicodeForm, compute_digests
from pwdist.errors import PwdistError

_HEADERS = {"User-Agent": "pwdist", "Add-Padding": "true"}
_MAX_REPLY_BYTES = 1 << 20  # a range has a few thousand rows at most
# Each request reveals 20 more bits. Beside the typed form, these two nearly always add none.
_FORMS: tuple[UnicodeForm, ...] = "NFC", "NFKC"
_SEPARATOR = "(?:[,.' _]|\u00a0|\u202f|\u2019)".encode()  # of thousands, in any locale
_match_row = re.compile(
    rb"([0-9A-F]{35})\s*:\s*(\d{1,15}|\d{1,3}(?:%b\d{2,3}){1,4})" % _SEPARATOR
).fullmatch
_EVENT_LOOP_ERROR = (
    "The policy's range API would block this event loop. Check the submit in a thread: "
    "in FastAPI, with pwdist.require or arequire in place of Strong."
)


class _NoRedirectHandler(HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        """Refuse every redirect, so that only the configured host receives a prefix."""


class _InvalidResponseError(Exception):
    """An unusable response. The message contains no part of the request or the response."""


class RangeCount(NamedTuple):
    """The result of the range requests for one password.

    Attributes:
        breach_count: The highest count in the responses that arrived.
        failure: The cause of a failed request, or None if all succeeded.
    """

    breach_count: int
    failure: str | None


class RangeApi:
    """A blocking client.

    Args:
        url: The base URL, to which each prefix is appended.
        timeout: The limit in seconds on all the requests for one password.
    """

    def __init__(self, url: str, timeout: float) -> None:
        self._url = url.rstrip("/")
        self._timeout = timeout
        self._opener = build_opener(_NoRedirectHandler)

    def fetch_count(self, password: str) -> RangeCount:
        """Request the range of each distinct Unicode form of a password.

        Args:
            password: The password as typed.

        Returns:
            The count, which holds even if the request for another form failed.

        Raises:
            PwdistError: If it is called on a running event loop.
        """
        if _is_on_event_loop():  # unlike an outage, this would fail on every submit
            raise PwdistError(_EVENT_LOOP_ERROR)  # Pydantic would show a ValueError to the user
        # A socket's timeout bounds neither the DNS lookup nor a slow reply, so use threads.
        replies: SimpleQueue[RangeCount] = SimpleQueue()
        digests, deadline = compute_digests(password, _FORMS), monotonic() + self._timeout
        for digest in digests:
            arguments = digest.hex().upper(), deadline, replies
            threading.Thread(target=self._enqueue_count, args=arguments, daemon=True).start()
        count, failure = 0, None
        for _ in digests:
            try:
                reply = replies.get(timeout=max(deadline - monotonic(), 0))
            except Empty:
                reply = RangeCount(0, f"gave no answer in {self._timeout:g} s")
            count, failure = max(count, reply.breach_count), failure or reply.failure
        return RangeCount(count, failure)

    def _enqueue_count(
        self, hex_hash: str, deadline: float, replies: SimpleQueue[RangeCount]
    ) -> None:
        try:
            body = self._download_range(hex_hash[:PREFIX_DIGITS], deadline)
            replies.put(_parse_count(body, hex_hash[PREFIX_DIGITS:].encode()))
        except _InvalidResponseError as error:
            replies.put(RangeCount(0, str(error)))
        except HTTPError as error:
            error.close()
            replies.put(RangeCount(0, f"answered with status {error.code}"))
        except (OSError, HTTPException, ValueError) as error:
            cause = type(getattr(error, "reason", error)).__name__
            replies.put(RangeCount(0, f"failed with {cause}"))

    def _download_range(self, prefix: str, deadline: float) -> bytes:
        request, body = Request(f"{self._url}/{prefix}", headers=_HEADERS), b""
        with self._opener.open(request, timeout=self._timeout) as reply:
            if reply.status != HTTPStatus.OK:  # 206 is part of a range
                raise _InvalidResponseError(f"answered with status {reply.status}")
            while chunk := reply.read1():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES or monotonic() > deadline:
                    raise _InvalidResponseError("sent too long a reply")
            if reply.length:
                raise _InvalidResponseError("sent a truncated reply")
        return body


def _parse_count(body: bytes, suffix: bytes) -> RangeCount:
    """Return the count of `suffix`. A malformed row sets `failure`, but a match still counts."""
    lines = [*filter(None, map(bytes.strip, body.replace(BOM_UTF8, b"").upper().splitlines()))]
    rows = [row for line in lines if (row := _match_row(line))]
    counts = (int(re.sub(rb"\D", b"", row[2])) for row in rows if row[1] == suffix)
    is_valid = len(rows) == len(lines) > 0  # a proxy's error page must not mean "not found"
    return RangeCount(max(counts, default=0), None if is_valid else "sent a malformed range")


def _is_on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
