"""Hashcat's `$HEX[...]` notation, which encodes arbitrary bytes as printable text."""

import re

_ENCODED = re.compile(rb"\$HEX\[((?:[0-9a-fA-F]{2})*)\]")


def to_bytes(password: str) -> bytes:
    """Return a password's UTF-8, with surrogate escapes turned back into their bytes."""
    try:
        return password.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # a lone surrogate that is not an escaped byte
        return password.encode("utf-8", "surrogatepass")


def encode_password(text: str) -> str:
    """Return `text` as a field that round-trips, and is never a spreadsheet formula."""
    if text and text.isprintable() and text[0] not in "=+-@ " and not text.startswith("$HEX["):
        return text
    return f"$HEX[{to_bytes(text).hex()}]"


def decode_password(field: bytes) -> bytes:
    """Return the bytes that `field` encodes. A malformed `$HEX[` is a literal password."""
    encoded = _ENCODED.fullmatch(field)
    return bytes.fromhex(encoded[1].decode()) if encoded else field
