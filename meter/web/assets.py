"""JavaScript responses, with gzip encoding and conditional requests."""

import gzip
import hashlib
import re
from collections.abc import Callable

from meter.web.responses import ALLOW_ANY_ORIGIN, NO_SNIFFING, HttpResponse

type HeaderLookup = Callable[[str, str], str]
"""Maps a request header's name and a default to its value: a framework's `headers.get`."""

_GZIP_CODING = re.compile(r"(?:^|,)\s*gzip\s*(?:,|$|;\s*q=(?:1|0\.0*[1-9]))", re.IGNORECASE)


class ScriptAsset:
    """A script that any origin may load. It is compressed and hashed once.

    Args:
        source: The script, in UTF-8.
        cache_control: The Cache-Control header.
    """

    def __init__(self, source: bytes, cache_control: str) -> None:
        self._source = source
        self._compressed = gzip.compress(source, mtime=0)
        self._digest = hashlib.sha256(source).hexdigest()[:32]
        self._cache_control = cache_control

    def build_response(self, get_header: HeaderLookup) -> HttpResponse:
        """Respond to a GET request.

        Args:
            get_header: Supplies the request's If-None-Match and Accept-Encoding.

        Returns:
            Status 304 if the client has this version, or else the script.
        """
        headers = [
            ("Cache-Control", self._cache_control),
            ("ETag", f'W/"{self._digest}"'),  # weak, since both encodings share it
            ("Vary", "Accept-Encoding"),
            ("Content-Type", "text/javascript; charset=utf-8"),  # a 304 updates the cached one
            ALLOW_ANY_ORIGIN,  # a cross-origin module script requires CORS
            NO_SNIFFING,
        ]
        if self._digest in get_header("If-None-Match", ""):
            return HttpResponse(b"", 304, headers)
        if _GZIP_CODING.search(get_header("Accept-Encoding", "")):
            return HttpResponse(self._compressed, 200, [*headers, ("Content-Encoding", "gzip")])
        return HttpResponse(self._source, 200, headers)
