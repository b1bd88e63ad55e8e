"""`max_bytes`, `min_breach_count` and `range_api_required`, through a `pwdist serve` process."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from pwdist.cli import main

STRONG = "vK8#qz2Lw!9xTd"
BELOW_THRESHOLD, AT_THRESHOLD = "Jv7#leaked-qz2x", "Kd4#filed-ex9qw"
BREACH_COUNTS = {BELOW_THRESHOLD: 99, AT_THRESHOLD: 100}
# The range server fails for the prefixes of these two.
UNAVAILABLE, MALFORMED = "pT4$wm8Rz!3kYb", "wq8zk3vn#xhd6pe"
POLICIES = {
    "required": 'range_api = "{url}"\nrange_api_required = true',
    "optional": 'range_api = "{url}"',
    "range-threshold": 'range_api = "{url}"\nmin_breach_count = 100',
    "file": 'breaches_file = "pwned.pwb"',
    "file-threshold": 'breaches_file = "pwned.pwb"\nmin_breach_count = 100',
    "bcrypt": "max_bytes = 72",
}


def compute_sha1(password):
    return hashlib.sha1(password.encode()).hexdigest().upper()


HASH_LINES = [f"{compute_sha1(password)}:{count}" for password, count in BREACH_COUNTS.items()]


class RangeHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        prefix = self.path.removeprefix("/range/")
        rows = [line[5:] for line in HASH_LINES if line[:5] == prefix]
        padding_row = f"{'0' * 35}:0"
        is_malformed = prefix == compute_sha1(MALFORMED)[:5]
        body = "<h1>Log in</h1>" if is_malformed else "\r\n".join([padding_row, *rows])
        self.send_response(503 if prefix == compute_sha1(UNAVAILABLE)[:5] else 200)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_arguments):
        """Disable the access log."""


@pytest.fixture(scope="module")
def range_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as range_server:
        threading.Thread(target=range_server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{range_server.server_port}/range"
        range_server.shutdown()


@pytest.fixture(scope="module")
def client(run_server, range_url, tmp_path_factory):
    directory = tmp_path_factory.mktemp("policies")
    command = ["breaches", "-", "-o", str(directory / "pwned.pwb")]
    result = CliRunner().invoke(main, command, "\n".join(HASH_LINES))
    assert result.exit_code == 0, result.output
    arguments = ["serve", "--workers", 1]
    for name, template in POLICIES.items():
        timeout = "\nrange_api_timeout = 30" if "{url}" in template else ""
        (directory / f"{name}.toml").write_text(template.format(url=range_url) + timeout)
        arguments += ["--policy", directory / f"{name}.toml"]
    with run_server(*arguments, no_proxy="127.0.0.1") as server:
        yield server.client


def rate_password(client, policy, password, **fields):
    response = client.post("/v1/strength", json={"password": password, "policy": policy, **fields})
    assert response.status_code == 200
    return response.json()


def rate_in_batch(client, policy, password):
    response = client.post("/v1/strength/batch", json={"passwords": [password], "policy": policy})
    (rating,) = response.json()["results"]
    return rating


def assert_feedback_codes(rating, expected_codes):
    assert [item["code"] for item in rating["feedback"]] == expected_codes
    assert rating["acceptable"] is (not expected_codes)


@pytest.mark.parametrize(
    ("suffix", "expected_codes"),
    [("x" * 58, []), ("x" * 59, ["too_long"]), ("é" * 29, []), ("é" * 29 + "x", ["too_long"])],
    ids=["72 ASCII bytes", "73 ASCII bytes", "72 UTF-8 bytes", "73 UTF-8 bytes"],
)
def test_max_bytes_limits_utf8_length(client, suffix, expected_codes):
    rating = rate_password(client, "bcrypt", STRONG + suffix)
    assert_feedback_codes(rating, expected_codes)
    assert rate_in_batch(client, "bcrypt", STRONG + suffix) == rating
    assert_feedback_codes(rate_password(client, "optional", STRONG + suffix), [])


@pytest.mark.parametrize(
    ("default_policy", "threshold_policy"),
    [("optional", "range-threshold"), ("file", "file-threshold")],
)
def test_min_breach_count_refuses_from_threshold(client, default_policy, threshold_policy):
    for policy, password, is_breached in [
        (default_policy, STRONG, False),
        (default_policy, BELOW_THRESHOLD, True),
        (threshold_policy, BELOW_THRESHOLD, False),
        (threshold_policy, AT_THRESHOLD, True),
    ]:
        rating = rate_password(client, policy, password, submit=True)
        assert_feedback_codes(rating, ["breached"] if is_breached else [])


def test_min_breach_count_applies_to_batch(client):
    assert_feedback_codes(rate_in_batch(client, "file-threshold", BELOW_THRESHOLD), [])
    assert_feedback_codes(rate_in_batch(client, "file-threshold", AT_THRESHOLD), ["breached"])


@pytest.mark.parametrize("password", [UNAVAILABLE, MALFORMED], ids=["status 503", "malformed"])
def test_range_api_failure_refuses_submit_only_if_required(client, password):
    for policy, expected_codes in ("required", ["range_api_unavailable"]), ("optional", []):
        rating = rate_password(client, policy, password, submit=True)
        assert_feedback_codes(rating, expected_codes)
        assert rating["range_api"] == "failed"
    assert_feedback_codes(rate_password(client, "required", password), [])
    assert client.post("/", data={"password": password}).status_code == 422


def test_range_api_required_accepts_password_absent_from_range(client):
    rating = rate_password(client, "required", STRONG, submit=True)
    assert (rating["acceptable"], rating["range_api"]) == (True, "answered")
    assert client.post("/", data={"password": STRONG}).status_code == 200
