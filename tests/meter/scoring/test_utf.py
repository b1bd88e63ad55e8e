import zlib

from hypothesis import given
from hypothesis import strategies as st

from meter.scoring.utf import count_utf8_bytes, extend_crc32


@given(st.characters(min_codepoint=0x80, codec="utf-8"), st.integers(0, 2**32 - 1))
def test_size_and_checksum_match_the_standard_library(character, crc):
    assert count_utf8_bytes(ord(character)) == len(character.encode())
    assert extend_crc32(crc, ord(character)) == zlib.crc32(character.encode(), crc)
