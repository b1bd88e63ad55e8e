"""Reserving the service's address. Granian sets SO_REUSEPORT, so it would share one in use."""

import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pwdist.errors import SettingError

type Address = tuple[str, int]


@contextmanager
def reserve_address(host: str, port: int) -> Iterator[Address]:
    """Resolve an address and, on Linux, keep other services from binding it until exit.

    Elsewhere the address is only tested, and granian's supervisor binds it.

    Args:
        host: A host name or an IP address.
        port: The TCP port, or 0 for a free one.

    Yields:
        The IP address and the port.

    Raises:
        SettingError: `host` does not resolve, or the address is in use or reserved.
    """
    with ExitStack() as stack:
        try:
            candidates = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, *_, address = min(candidates)  # IPv4 first, as "localhost" usually means
            with _bind_socket(family, address) as probe:
                bound_address = probe.getsockname()
            # Bound again, since shutdown() releases a port that the kernel has chosen.
            if sys.platform == "linux":
                _reserve_for_workers(stack.enter_context(_bind_socket(family, bound_address)))
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or "not a host name"
            raise SettingError(f"Cannot listen on host {host!r}, port {port}: {reason}.") from None
        yield bound_address[:2]


@contextmanager
def _bind_socket(family: int, address: tuple[object, ...]) -> Iterator[socket.socket]:
    with socket.socket(family) as bound:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # ignore TIME_WAIT
        bound.bind(address)
        yield bound


def _reserve_for_workers(bound: socket.socket) -> None:
    """Leave `bound` idle, and in conflict with every socket that lacks SO_REUSEPORT."""
    bound.listen()  # atomic: of two sockets bound with SO_REUSEADDR, only one can listen
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    bound.shutdown(socket.SHUT_RD)  # stops listening, so only the workers receive connections
