import gzip

import pytest

from meter.web.assets import ScriptAsset

SOURCE = b"export default 1;"


def request_asset(headers, source=SOURCE):
    body, status, response_headers = ScriptAsset(source, "no-cache").build_response(headers.get)
    return body, status, dict(response_headers)


@pytest.mark.parametrize(
    "header", ["gzip", "br, GZIP", "gzip, deflate, br, zstd", "gzip;q=1.0", "br, gzip; q=0.001"]
)
def test_body_is_compressed_if_gzip_is_accepted(header):
    body, _, headers = request_asset({"Accept-Encoding": header})
    assert (gzip.decompress(body), headers["Content-Encoding"]) == (SOURCE, "gzip")


@pytest.mark.parametrize("header", ["", "identity", "br", "gzip;q=0", "gzip;q=0.000, br", "nogzip"])
def test_body_is_uncompressed_otherwise(header):
    body, _, headers = request_asset({"Accept-Encoding": header})
    assert (body, headers.get("Content-Encoding")) == (SOURCE, None)
    assert headers["Vary"] == "Accept-Encoding"


def test_etag_matches_only_the_same_source():
    etag = request_asset({})[2]["ETag"]
    for header in etag, etag.removeprefix("W/"), f'"other", {etag}':
        assert request_asset({"If-None-Match": header})[:2] == (b"", 304)
    assert request_asset({"If-None-Match": etag}, b"other")[:2] == (b"other", 200)
