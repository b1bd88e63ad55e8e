"""Integration tests of the `pwdist serve` process."""

import hashlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version

import httpx
import psutil
import pytest

from meter import Meter

SECRET = "Zq7-canary-Vx"
SITE_PASSWORD = "vK8#qz2Lw!9xTd"  # strong by default; the most frequent in `site_model`
BODY = b'{"password": "dragon12"}'
HEAD = (
    b"POST /v1/strength HTTP/1.1\r\nHost: x\r\nConnection: close\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
)
KEEP_ALIVE_HEAD = HEAD.replace(b"Connection: close\r\n", b"")
# A new connection per request distributes the requests over the workers.
NEW_CONNECTION = {"headers": {"Connection": "close"}}
SWAP_FAILED = ("pwdist_model_swap_failed_workers",)


def send_raw_request(server, *parts):
    with socket.create_connection(server.address, timeout=30) as connection:
        for part in parts:
            connection.sendall(part)
            time.sleep(0.02)
        return connection.recv(65536)


@contextmanager
def generate_load(server):
    """Send requests continuously, and collect each score or exception."""
    outcomes, stop = [], threading.Event()

    def send_requests(options):
        while not stop.wait(0.002):
            try:
                outcomes.append(server.rate_password(SITE_PASSWORD, **options).json().get("score"))
            except httpx.HTTPError as error:
                outcomes.append(error)

    with ThreadPoolExecutor() as pool:
        pool.map(send_requests, [{}, NEW_CONNECTION])
        try:
            yield outcomes
        finally:
            stop.set()


@pytest.fixture(scope="module")
def site_model(tmp_path_factory):
    from pwdist import read_corpus

    counts = {SITE_PASSWORD: 500} | {f"word{rank}": 1 + 300 // rank for rank in range(1, 600)}
    path = tmp_path_factory.mktemp("model") / "site.pwm"
    Meter.build(read_corpus(counts), law="cdf-zipf").save(path)
    return path


def test_concurrent_responses_equal_meter_check(server):
    stems = ["Zorblat", "p@ssw0rd", "qwerty", "été", "vK8#qz", "🔑", "correct horse "]
    passwords = [f"{stem}{number * 37}" for stem in stems for number in range(40)]
    with ThreadPoolExecutor(16) as pool:
        ratings = list(pool.map(lambda password: server.rate_password(password).json(), passwords))
    meter = Meter.default(site_words=["zorblat"])
    assert ratings == [
        json.loads(json.dumps(meter.check(password).to_dict())) for password in passwords
    ]


def test_server_listens_on_loopback_only(server):
    connections = [
        connection for worker in server.workers for connection in worker.net_connections()
    ]
    assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}


def test_fragmented_body_is_accepted_up_to_size_limit(server):
    assert b" 200 " in send_raw_request(server, HEAD % len(BODY), BODY[:5], BODY[5:])
    assert b" 413 " in send_raw_request(server, HEAD % 10**9)
    for url, padding, status in [
        ("/v1/strength", 60, 200),
        ("/v1/strength", 70, 413),
        ("/", 70, 413),
    ]:
        chunks = iter([BODY, *[b" " * 1000] * padding])
        response = server.client.post(
            url, content=chunks, headers={"Content-Type": "application/json"}
        )
        assert response.status_code == status


@pytest.mark.parametrize("path", [b"/v1/strength", b"/v1/strength/batch", b"/", b"/healthz"])
def test_response_has_connection_close_if_body_is_unread(server, path):
    head = KEEP_ALIVE_HEAD.replace(b"/v1/strength", path)
    chunked = head.replace(b"Content-Length: %d", b"Transfer-Encoding: chunked")
    assert b"connection: close" not in send_raw_request(server, head % len(BODY) + BODY)
    for request in head % 70_000, chunked + b"%x\r\n" % 70_000 + b" " * 65_537:
        assert b"connection: close" in send_raw_request(server, request)


@pytest.fixture(scope="module")
def rate_limited_server(run_server):
    with run_server("serve", "--workers", 1, "--rate-limit", "2/hour", "--proxy-hops", 1) as server:
        yield server


@contextmanager
def send_partial_requests(server, requests):
    with ExitStack() as stack:
        connections = [
            stack.enter_context(socket.create_connection(server.address, 30)) for _ in requests
        ]
        for connection, request in zip(connections, requests, strict=True):
            connection.sendall(request)
        yield connections


@contextmanager
def send_while_suspended(server, requests):
    """Suspend the worker during the sends, so that delays of this process cause no timeout."""
    (worker,) = server.workers
    with ExitStack() as stack:
        worker.suspend()
        try:
            connections = stack.enter_context(send_partial_requests(server, requests))
        finally:
            worker.resume()
        yield connections


def test_partial_requests_do_not_block_other_requests(server):
    with send_partial_requests(server, [HEAD % len(BODY) + BODY[:5]] * 600) as connections:
        assert server.rate_password("dragon12", **NEW_CONNECTION).status_code == 200
        assert server.client.get("/healthz", **NEW_CONNECTION).status_code == 200
        for connection in connections:  # all are still open, so none has timed out
            connection.sendall(BODY[5:])
        assert all(b" 200 " in connection.recv(65536) for connection in connections)


def test_slow_and_partial_requests_time_out(start_server):
    server = start_server("serve", "--workers", 1, "--request-timeout", 2)
    chunked = HEAD.replace(b"Content-Length: %d", b"Transfer-Encoding: chunked") + b"1\r\n{\r\n"
    scrape = b"GET /metrics HTTP/1.0\r\n\r\n"
    with send_while_suspended(
        server, [HEAD % 9999, chunked, KEEP_ALIVE_HEAD % 99, b"", HEAD[:30]]
    ) as connections:
        with suppress(ConnectionError):
            while not select.select(connections[:1], [], [], 0.05)[0]:
                connections[0].sendall(b" ")  # partial data does not extend the deadline
        responses = [connection.makefile("rb").read() for connection in connections[1:]]
    assert [b"request_timeout" in ending for ending in responses] == [True, True, False, False]
    with send_while_suspended(server, [scrape]) as (connection,):
        assert b'{route="/v1/strength",status="408"} 3.0' in connection.makefile("rb").read()
    assert server.output.count("\n") == 2


def test_underscore_or_duplicate_header_does_not_override_forwarded_address(rate_limited_server):
    def collect_statuses(headers):
        return [
            rate_limited_server.rate_password("x", headers=headers(f"192.0.2.{n}")).status_code
            for n in range(3)
        ]

    name, underscore_name = "X-Forwarded-For", "X_Forwarded_For"
    assert collect_statuses(lambda address: [(name, address)]) == [200, 200, 200]
    assert collect_statuses(lambda address: [(name, "10.0.0.1"), (underscore_name, address)]) == [
        200,
        200,
        429,
    ]
    assert collect_statuses(lambda address: [(underscore_name, address), (name, "10.0.0.2")]) == [
        200,
        200,
        429,
    ]
    assert collect_statuses(lambda address: [(name, address), (name, "10.0.0.3")]) == [
        200,
        200,
        429,
    ]


def test_non_ascii_proxy_header_is_not_treated_as_absent(rate_limited_server):
    for non_ascii_bytes in b"\xff", b"\xc3\xa9":
        forwarded = {b"X-Forwarded-For": non_ascii_bytes + b", 10.0.0.4"}
        assert (
            rate_limited_server.rate_password("x", headers=forwarded).json()["code"]
            == "broken_header"
        )
        assert rate_limited_server.client.get("/metrics", headers=forwarded).status_code == 400
        assert (
            rate_limited_server.client.get(
                "/metrics", headers={b"Via": non_ascii_bytes + b", proxy"}
            ).status_code
            == 404
        )
        assert (
            rate_limited_server.client.get(
                "/healthz", headers={b"Cookie": non_ascii_bytes}
            ).status_code
            == 200
        )


def test_request_data_is_absent_from_logs_and_responses(server):
    before, secret = server.output, SECRET.encode()
    chunked = (
        b"POST %s HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n" + secret + b"\r\n"
    )
    for request in [
        b"GET /v1/strength?password=%s HTTP/1.1\r\nHost: x\r\n\r\n" % secret,
        b"GET /?password=%s HTTP/1.1\r\nHost: x\r\n\r\n" % secret,
        b"GET /?lang=%s\xe6\x97\xa5 HTTP/1.1\r\nHost: x\r\n\r\n" % secret,
        b"GET //static//page.css?password=%s HTTP/1.1\r\nHost: x\r\n\r\n" % secret,
        b"GET /static/%s%%00%%ff HTTP/1.1\r\nHost: x\r\n\r\n" % secret,
        b"GET /v1/strength?password=%s and more HTTP/1.1\r\n\r\n" % secret,
        b"GET / HTTP/1.1\r\nHost: %s\xff\r\n\r\n" % secret,
        b"GET / HTTP/1.1\r\nHost: x\r\n%s\r\n\r\n" % secret,
        b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %s\r\n\r\n" % secret,
        b"POST /v1/strength HTTP/1.1\r\nHost: x\r\nContent-Type: %s\xff\r\n\r\n" % secret,
        b"%s / HTTP/1.1\r\nHost: x\r\n\r\n" % secret,
        b'{"password": "%s"}\r\n\r\n' % secret,
        HEAD % 30 + (b'{"password": "%s' % secret).ljust(30),
        chunked % b"/v1/strength",
        chunked % b"/",
    ]:
        response = send_raw_request(server, request)
        assert response.startswith((b"HTTP/1.1 2", b"HTTP/1.1 4")), request
        assert secret not in response
    assert server.output == before
    assert SECRET not in server.client.get("/metrics").text


def test_workers_respawn_and_metrics_continue_after_the_directory_is_deleted(
    start_server, site_model
):
    server = start_server("serve", "--model", site_model, "--rate-limit", "off")
    server.wait_until(lambda: len(server.workers) == 2)
    (directory,) = server.directory.glob("pwdist-*")

    def rate_and_expect_total(total):
        assert [server.rate_password("x", **NEW_CONNECTION).status_code for _ in range(10)] == [
            200
        ] * 10
        key = "pwdist_ratings_total", "default", "refused"
        server.wait_until(lambda: server.fetch_metrics().get(key) == total)

    rate_and_expect_total(10)
    directory.rename(server.directory / "deleted")  # atomic, so no worker writes during the rmtree
    shutil.rmtree(server.directory / "deleted")
    rate_and_expect_total(20)
    killed = server.workers[0]
    killed.kill()
    server.wait_until(lambda: killed not in server.workers and len(server.workers) == 2)
    rate_and_expect_total(30)
    assert directory.stat().st_mode & 0o777 == 0o700


def test_every_policy_is_validated_at_startup(run_cli, tmp_path):
    (tmp_path / "staff.toml").write_text("min_breach_count = 5")
    result = run_cli(
        "serve", "--port", 0, "--policy", "default", "--policy", tmp_path / "staff.toml"
    )
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "min_breach_count" in result.stderr


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("del impl.SyncRSGIApp", "SyncRSGIApp is missing"),
        ("mp._rsgi_impl = types.SimpleNamespace(**vars(impl))", "returned status 500"),
    ],
)
def test_incompatible_granian_fails_startup_and_reports_version(patch, cause, tmp_path):
    # A spawned worker imports the main script too, so the patch applies in both processes.
    (tmp_path / "main.py").write_text(
        f"import types; from granian.rsgi import impl; from granian.server import mp; {patch}\n"
        "if __name__ == '__main__': from pwdist.cli import main; main()"
    )
    command = [sys.executable, tmp_path / "main.py", "serve", "--port", "0", "--workers", "1"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"granian {version('granian')} is incompatible" in result.stderr
    assert cause in result.stderr


def test_model_reloads_under_load_and_killed_worker_respawns(start_server, site_model, tmp_path):
    model = tmp_path / "live.pwm"
    site_id = hashlib.sha256(site_model.read_bytes()).hexdigest()[:16]
    model_gauge_key = "pwdist_model_workers", site_id
    Meter.default().save(model)
    server = start_server("serve", "--model", model, "--rate-limit", "off")
    server.wait_until(lambda: len(server.workers) == 2)
    with generate_load(server) as outcomes:
        server.wait_until(lambda: outcomes)
        model.write_bytes(site_model.read_bytes()[:5000])  # a partial write, as during cp
        server.wait_until(lambda: server.fetch_metrics()[SWAP_FAILED] == 2)
        assert str(model) in server.client.get("/healthz").json()["model"]["swap_error"]
        assert set(outcomes) == {4}
        shutil.copyfile(site_model, model)
        server.process.send_signal(signal.SIGHUP)
        server.wait_until(lambda: server.fetch_metrics().get(model_gauge_key) == 2)
    assert set(outcomes) <= {4, 0}
    assert {
        server.rate_password(SITE_PASSWORD, **NEW_CONNECTION).json()["score"] for _ in range(20)
    } == {0}
    assert str(model) in server.output
    assert server.output.count(f"now serves model {site_id}") == 2
    assert server.fetch_metrics()[SWAP_FAILED] == 0

    model.write_bytes(b"not a model")
    killed = server.workers[0]
    refused_count = server.fetch_metrics()["pwdist_ratings_total", "default", "refused"]
    killed.kill()
    server.wait_until(lambda: killed not in server.workers and len(server.workers) == 2)
    assert {
        server.rate_password(SITE_PASSWORD, **NEW_CONNECTION).json()["score"] for _ in range(20)
    } == {0}
    server.wait_until(lambda: server.fetch_metrics()[SWAP_FAILED] == 2)
    after = server.fetch_metrics()
    models = {key: n for key, n in after.items() if key[0] == "pwdist_model_workers" and n}
    assert models == {model_gauge_key: 2}
    assert after["pwdist_ratings_total", "default", "refused"] == refused_count + 20


def test_sigterm_drains_in_flight_request_and_removes_temporary_directory(start_server, site_model):
    server = start_server("serve", "--model", site_model, "--workers", 1)
    with socket.create_connection(server.address, timeout=30) as connection:
        connection.sendall(HEAD.replace(b"Host", b"Expect: 100-continue\r\nHost") % len(BODY))
        assert b" 100 " in connection.recv(65536)  # the request is in flight
        server.process.terminate()
        server.wait_until(lambda: not server.workers)
        connection.sendall(BODY)
        assert b" 200 " in connection.recv(65536)
    assert server.process.wait(30) == 0
    assert [path.name for path in server.directory.iterdir()] == ["output"]


@pytest.mark.skipif(sys.platform != "linux", reason="signals a thread by its id")
def test_sigterm_to_non_main_thread_stops_server(start_server):
    """Any thread may receive it, for example when a job suspended by Ctrl-Z is killed."""
    server = start_server("serve", "--workers", 1)
    threads = {thread.id for thread in psutil.Process(server.process.pid).threads()}
    os.kill(min(threads - {server.process.pid}), signal.SIGTERM)
    assert server.process.wait(30) == 0


def test_workers_exit_cleanly_with_idle_connections(start_server):
    server = start_server("serve", "--workers", 4)
    server.wait_until(lambda: len(server.workers) == 4)
    with ExitStack() as stack:
        for _ in range(24):
            connection = stack.enter_context(socket.create_connection(server.address, timeout=30))
            connection.sendall(KEEP_ALIVE_HEAD % len(BODY) + BODY)
            assert b" 200 " in connection.recv(65536)
        server.process.terminate()
        assert server.process.wait(30) == 0
    assert "panic" not in (server.directory / "output").read_text()


def test_rate_limit_is_shared_by_workers_and_workers_exit_with_supervisor(start_server, site_model):
    server = start_server("serve", "--model", site_model, PWDIST_RATE_LIMIT="20/hour")
    server.wait_until(lambda: len(server.workers) == 2)
    statuses = [server.rate_password("x", **NEW_CONNECTION).status_code for _ in range(40)]
    assert statuses == [200] * 20 + [429] * 20
    assert server.client.get("/healthz").status_code == 200
    metrics = server.fetch_metrics()
    assert metrics["pwdist_requests_total", "/v1/strength", "200"] == 20
    assert metrics["pwdist_rate_limited_total",] == 20
    assert metrics["pwdist_request_duration_seconds_count", "/v1/strength"] == 40

    workers = server.workers
    server.process.kill()
    server.wait_until(lambda: all(map(has_exited, workers)))
    server.wait_until(lambda: [path.name for path in server.directory.iterdir()] == ["output"])


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_redis_rate_limit_is_shared_by_servers_and_falls_back_to_local(
    start_server, tmp_path_factory
):
    path = tmp_path_factory.mktemp("redis") / "socket"
    command = ["redis-server", "--port", "0", "--unixsocket", path, "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as redis:
        try:
            arguments = ["serve", "--workers", 1, "--rate-limit", "6/hour"]
            url = f"redis+unix://{path}"
            servers = [start_server(*arguments, PWDIST_RATE_LIMIT_STORAGE=url) for _ in range(2)]
            servers[0].wait_until(path.exists)
            statuses = [server.rate_password("x").status_code for server in servers * 5]
        finally:
            redis.terminate()
    assert statuses == [200] * 6 + [429] * 4
    assert [servers[0].rate_password("x").status_code for _ in range(7)] == [200] * 6 + [429]
    servers[0].wait_until(lambda: servers[0].fetch_metrics()["pwdist_redis_failing_workers",] == 1)
