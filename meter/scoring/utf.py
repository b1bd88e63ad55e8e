"""Kernel functions for code points in UTF-32-LE and UTF-8."""

from meter.native.records import IntBuffer


def read_code_point(encoded: bytes | IntBuffer, index: int) -> int:
    """Decode one code point.

    Args:
        encoded: UTF-32-LE bytes.
        index: Its index, in code points.

    Returns:
        The code point.
    """
    return encoded[4 * index] | encoded[4 * index + 1] << 8 | encoded[4 * index + 2] << 16


def write_code_point(encoded: IntBuffer, index: int, code_point: int) -> None:
    """Encode one code point.

    Args:
        encoded: UTF-32-LE bytes.
        index: Its index, in code points.
        code_point: The value to write.
    """
    for byte_index in range(4):
        encoded[4 * index + byte_index] = code_point >> 8 * byte_index & 0xFF


def count_utf8_bytes(code_point: int) -> int:
    """Measure a code point in UTF-8.

    Args:
        code_point: Any code point. A surrogate has three bytes.

    Returns:
        1 to 4.
    """
    return 1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000)


def extend_crc32(crc: int, code_point: int) -> int:
    """Compute `zlib.crc32(chr(code_point).encode(), crc)`.

    Args:
        crc: The checksum of the preceding text, or 0.
        code_point: A code point outside ASCII.

    Returns:
        The checksum of the extended text.
    """
    byte_count = count_utf8_bytes(code_point)
    crc ^= 0xFFFFFFFF
    for index in range(byte_count):
        prefix = 0x80 if index else 0xFF00 >> byte_count & 0xFF
        crc ^= prefix | code_point >> 6 * (byte_count - 1 - index) & 0x3F
        for _ in range(8):
            crc = crc >> 1 ^ 0xEDB88320 * (crc & 1)
    return crc ^ 0xFFFFFFFF
