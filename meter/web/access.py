"""Access control for the endpoint: rate limit settings, proxy hops, CORS origins and privacy."""

import ipaddress
import logging
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Self

from limits.storage import Storage

from meter.web.meter_source import as_names
from pwdist.errors import SettingError

_logger = logging.getLogger("pwdist")

_ORIGIN_PATTERN = re.compile(r"https?://[a-z0-9._\[\]:-]+")
INVALID_STORAGE_MESSAGE = "rate_limit_storage must be a Redis URL, such as redis://HOST:6379/0."


@dataclass(frozen=True, kw_only=True)
class Access:
    """The endpoint's access settings. A framework's setting is `PWDIST_` and the upper-case name.

    Attributes:
        rate_limit: Ratings per client, as "20/second;600/minute"; "off" or None disables it. The
            default is twice the keystroke rate of a very fast typist.
        rate_limit_storage: A Redis URL or a `limits` storage. None counts in local memory.
        proxy_hops: The number of trusted proxies that append to X-Forwarded-For.
        cors_origins: The origins whose pages may call the endpoint.
        publish_words: Include the site words and the word list in the bundle for local scoring,
            which anyone can download.

    Raises:
        SettingError: A setting has the wrong type, `proxy_hops` is negative, or an origin is
            invalid.
    """

    rate_limit: str | None = "1200/minute"
    # Not in the repr: a Redis URL may hold a password.
    rate_limit_storage: str | Storage | None = field(default=None, repr=False)
    proxy_hops: int = 0
    cors_origins: Collection[str] = ()
    publish_words: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.proxy_hops, int) or self.proxy_hops < 0:
            raise SettingError(f"proxy_hops must be an integer >= 0, got {self.proxy_hops!r}.")
        if not isinstance(self.rate_limit_storage, str | Storage | None):
            raise SettingError(INVALID_STORAGE_MESSAGE)
        if self.publish_words not in (True, False):  # the string "false" is truthy
            raise SettingError(f"publish_words must be True or False, got {self.publish_words!r}.")
        origins = as_names(self.cors_origins, "cors_origins")
        object.__setattr__(self, "cors_origins", frozenset(map(_normalize_origin, origins)))

    @classmethod
    def from_settings(cls, get_setting: Callable[[str, Any], Any]) -> Self:
        """Create an instance from a framework's `PWDIST_*` settings.

        Args:
            get_setting: Called with a setting's name and default, and returns its value.

        Raises:
            SettingError: A setting is invalid.
        """
        return cls(
            **{f.name: get_setting(f"PWDIST_{f.name.upper()}", f.default) for f in fields(cls)}
        )

    def identify_client(self, peer: str, forwarded_for: str) -> str:
        """Return the key that identifies the client for rate limiting.

        Args:
            peer: The socket's remote address, or "" on a Unix socket.
            forwarded_for: The X-Forwarded-For header. Only the last `proxy_hops` entries are
                trusted.

        Returns:
            An IPv4 address, the /64 prefix of an IPv6 address in hex, or the unparsable entry.
        """
        if self.proxy_hops:
            hops = forwarded_for.rsplit(",", self.proxy_hops)
            if forwarded_for and len(hops) >= self.proxy_hops:
                peer = hops[-self.proxy_hops].strip()
        elif forwarded_for and not (peer and peer in forwarded_for):
            # A `peer` that is in the header was set from it by the host's middleware.
            _log_unconfigured_proxy()
        if peer.count(":") <= 1:
            return peer.partition(":")[0]  # some proxies add the port
        try:
            address = ipaddress.IPv6Address(peer.lstrip("[").partition("]")[0])
        except ValueError:
            return peer
        # An ISP assigns a whole /64 to one subscriber.
        return str(address.ipv4_mapped or address.packed[:8].hex())


@cache
def _log_unconfigured_proxy() -> None:
    _logger.warning(
        "A request has X-Forwarded-For, but proxy_hops is 0. Behind a proxy, all users share "
        "one rate limit until you set --proxy-hops or PWDIST_PROXY_HOPS."
    )


def _normalize_origin(origin: str) -> str:
    """Return `origin` as a browser serializes it: lower case, without the default port."""
    origin = origin.lower().rstrip("/")
    if not _ORIGIN_PATTERN.fullmatch(origin):
        raise SettingError(
            f"cors_origins: {origin!r} is not an origin. Use the form https://www.example.org."
        )
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")
