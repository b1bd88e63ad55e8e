import asyncio
import hashlib
import json
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated
from unicodedata import normalize

import httpx
import pytest
from fastapi import FastAPI
from flask import Flask
from pydantic import BaseModel, SecretStr, ValidationError

from meter import Meter, Policy
from meter.adapters import fastapi as fastapi_adapter
from meter.adapters import flask as flask_adapter
from meter.adapters.pydantic import Strong
from meter.web.validator import PasswordValidator
from meter.zxcvbn import zxcvbn
from pwdist import PwdistError, SettingError

BREACHED, PADDING, UNSEEN = "wq8zk3vn#xhd6pé", "Jv7#padded-qz2x", "Kd4#unseen-x9qw"
ROW = b"0018A45C4D1DEF81644B54AB7F969B88D65:1\r\n"
HANG_SECONDS = 1000.0  # longer than the test's timeout, as are the slow responses below
OK = b"HTTP/1.0 200 OK\r\n"


def compute_sha1(password):
    return hashlib.sha1(password.encode()).hexdigest().upper()


class RangeRequestHandler(BaseHTTPRequestHandler):
    """Implements the range protocol, or sends the bytes and delays in `server.raw`."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        with suppress(ConnectionError):
            for segment in self.server.raw or [self.build_response()]:
                if isinstance(segment, float):
                    self.server.done.wait(segment)
                else:
                    self.wfile.write(segment)

    def build_response(self):
        if "User-Agent" not in self.headers:
            return b"HTTP/1.0 403 Forbidden\r\n\r\n"
        known = {compute_sha1(BREACHED): 42, compute_sha1(PADDING): 0}
        rows = [f"{x[5:]}:{n}" for x, n in known.items() if self.path == f"/range/{x[:5]}"]
        body = "\r\n".join(
            sorted(rows + [f"{compute_sha1(str(n))[5:]}:{n % 3}" for n in range(900)])
        )
        return OK + f"Content-Length: {len(body)}\r\n\r\n{body}".encode()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeRequestHandler) as server:
        server.requests, server.raw, server.done = [], None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/range/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def meter(default_meter, server):
    return default_meter.with_policy({"range_api": server.url, "range_api_timeout": 60})


def test_submit_sends_only_a_prefix_and_requests_padding(meter, server):
    results = [meter.check(x, submit=True).to_dict() for x in (BREACHED, PADDING, UNSEEN)]
    assert [(x["acceptable"], x["range_api"]) for x in results] == [
        (False, "answered"),
        (True, "answered"),
        (True, "answered"),
    ]
    assert [(x["code"], x["params"]) for x in results[0]["feedback"]] == [
        ("breached", {"min_count": 42})
    ]
    path, headers = server.requests[0]
    assert (path, headers["Add-Padding"]) == (f"/range/{compute_sha1(BREACHED)[:5]}", "true")
    assert compute_sha1(BREACHED)[5:10] not in str(headers)


def test_only_a_locally_accepted_submit_sends_a_request(meter, server):
    app = Flask(__name__)
    extension = flask_adapter.Pwdist(app, meter=meter)
    assert (
        app.test_client()
        .post("/pwdist/v1/strength", json={"password": BREACHED})
        .json["acceptable"]
    )
    assert meter.check(BREACHED).range_api is None
    assert meter.check_many([BREACHED]).acceptable.all()
    assert meter.check("password1", submit=True).range_api is None
    with app.app_context():
        assert extension.check_login(BREACHED) == server.requests == []
        assert [refusal.code for refusal in extension.refusals(BREACHED)] == ["breached"]


def test_range_api_is_disabled_by_default_and_validates_its_url(default_meter):
    assert default_meter.check(BREACHED, submit=True).range_api is None
    assert Policy(range_api=True).range_url == "https://api.pwnedpasswords.com/range"
    for setting in "true", "file:///range", "http://localhost:port/", 1, None:
        with pytest.raises(SettingError, match="range_api"):
            Policy(range_api=setting)


@pytest.mark.parametrize(
    "raw",
    [
        pytest.param([HANG_SECONDS], id="hangs"),
        pytest.param([OK, *[b"X", 0.1] * 10_000], id="slow headers"),
        pytest.param([OK + b"\r\n", *[ROW, 0.1] * 10_000], id="slow body"),
        pytest.param([b""], id="closed connection"),
        pytest.param([b"\xff\0garbage"], id="garbage"),
        pytest.param([OK + b"\r\n"], id="no rows"),
        pytest.param([OK + b"\r\n<html>Sign in to this network</html>"], id="a page"),
        pytest.param([OK + b"\r\n" + ROW + ROW[:20]], id="half a row"),
        pytest.param([OK + b"Content-Length: 9999\r\n\r\n" + ROW], id="truncated"),
        pytest.param([OK + b"Transfer-Encoding: chunked\r\n\r\n27\r\n" + ROW], id="no last chunk"),
        pytest.param([OK + b"\r\n" + ROW * 99_999], id="too long"),
        pytest.param([b"HTTP/1.0 206 Partial Content\r\n\r\n" + ROW], id="partial content"),
        pytest.param([OK + b"\r\n" + ROW[8:]], id="NTLM rows"),
        pytest.param([b"HTTP/1.0 429 Slow Down\r\n\r\n" + ROW], id="refuses"),
        pytest.param([b"HTTP/1.0 302 Found\r\nLocation: /other\r\n\r\n"], id="redirects"),
    ],
)
def test_a_failure_refuses_only_with_range_api_required(default_meter, server, caplog, raw):
    server.raw = raw
    timeout = 0.3 if any(isinstance(segment, float) for segment in raw) else 60
    meter = default_meter.with_policy({"range_api": server.url, "range_api_timeout": timeout})
    result = meter.check(BREACHED, submit=True)
    assert (result.acceptable, result.range_api) == (True, "failed")
    assert len(server.requests) <= 1
    assert "local verdict stands" in caplog.text
    meter = meter.with_policy(replace(meter.policy, range_api_required=True))
    result = meter.check(BREACHED, submit=True)
    assert (result.acceptable, result.range_api) == (False, "failed")
    assert [reason.code for reason in result.feedback] == ["range_api_unavailable"]
    assert compute_sha1(BREACHED)[:5] not in caplog.text


@pytest.mark.parametrize(
    "body",
    [
        "{row}:1234",
        "{row}:1,234\r\n{other}:1\r\n",
        "{other}:9,659,365\n{row}:1234\n",
        "{row}:1.234\r{other}:1\u202f000\r",
        "\ufeff{row}:1234",
        "\r\n  {other}:0 \r\n\r\n{row}: 1234\t\r\n\r\n",
        "{row}:1234\r\n{row}:0",
    ],
)
def test_response_variant_gives_the_same_count(meter, server, body):
    text = body.format(row=compute_sha1(BREACHED)[5:].lower(), other=compute_sha1("other")[5:])
    server.raw = [OK + b"\r\n" + text.encode()]
    assert meter.check(BREACHED, submit=True).feedback[0].params == {"min_count": 1234}
    result = meter.check(UNSEEN, submit=True)
    assert (result.acceptable, result.range_api) == (True, "answered")


def test_a_malformed_row_does_not_hide_a_match(meter, server):
    server.raw = [OK + f"\r\n???\r\n{compute_sha1(BREACHED)[5:]}:3".encode()]
    assert meter.check(BREACHED, submit=True).feedback[0].code == "breached"


@pytest.mark.parametrize("typed", [normalize("NFKD", BREACHED), BREACHED.replace("8", "８")])
def test_other_unicode_forms_are_requested(meter, server, typed):
    assert meter.check(typed, submit=True).feedback[0].code == "breached"
    assert len(server.requests) == 2


@pytest.mark.parametrize(("min_count", "expected"), [(42, ["breached"]), (43, [])])
def test_min_breach_count_is_exact(meter, min_count, expected):
    policy = replace(meter.policy, min_breach_count=min_count, range_api_required=True)
    refusals = PasswordValidator(meter.with_policy(policy)).get_refusals(BREACHED)
    assert [refusal.code for refusal in refusals] == expected


def test_zxcvbn_queries_the_range_api_only_on_submit(meter, server):
    assert zxcvbn(BREACHED, meter=meter, submit=False)["score"] == 4
    assert server.requests == []
    result = zxcvbn(BREACHED, meter=meter)
    assert (result["score"], result["range_api"]) == (2, "answered")
    assert "data breach" in result["feedback"]["warning"]


def test_refused_connection_is_reported_as_failed(server, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        meter = Meter.default(policy={"range_api": url, "range_api_timeout": 60})
        assert meter.check(BREACHED, submit=True).range_api == "failed"
    assert "ConnectionRefusedError" in caplog.text


def test_a_submit_on_an_event_loop_is_an_error(meter, server):
    async def submit_password():
        return meter.check(BREACHED, submit=True)

    with pytest.raises(PwdistError, match="event loop"):
        asyncio.run(submit_password())
    assert server.requests == []


def test_strong_raises_on_the_fastapi_event_loop(meter, server):
    app = FastAPI()

    class SignUp(BaseModel):
        password: Annotated[SecretStr, Strong(meter)]

    @app.post("/")
    def register_user(form: SignUp): ...

    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test")
    with pytest.raises(PwdistError, match="require or arequire") as caught:
        asyncio.run(client.post("/", json={"password": BREACHED}))
    assert BREACHED not in repr(caught.value)
    with pytest.raises(ValidationError, match="data breach"):
        SignUp(password=BREACHED)


def test_arequire_does_not_block_the_event_loop(meter, server):
    app = FastAPI()
    extension = fastapi_adapter.Pwdist(app, meter)
    server.raw = [HANG_SECONDS, OK + f"\r\n{compute_sha1(BREACHED)[5:]}:3".encode()]

    @app.post("/")
    async def register_user(form: dict):
        await extension.arequire(form)

    async def send_request():
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test")
        reply = asyncio.create_task(client.post("/", json={"password": BREACHED}))
        while not (server.requests or reply.done()):
            await asyncio.sleep(0.01)
        server.done.set()  # the server responds only if the event loop is not blocked
        return await reply

    assert asyncio.run(send_request()).json()["detail"][0]["ctx"]["codes"] == ["breached"]


def test_check_command_queries_the_range_api(run_cli, server, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(f'range_api = "{server.url}"\nrange_api_timeout = 60')
    assert run_cli("check", "--policy", policy, input=BREACHED).exit_code == 1
    server.raw = [b"garbage"]
    completed = run_cli("check", "--policy", policy, "--json", input=BREACHED)
    assert (completed.exit_code, json.loads(completed.stdout)["range_api"]) == (0, "failed")
    assert "local verdict stands" in completed.stderr
