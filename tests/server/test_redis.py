"""Rate limiting with each supported Redis topology, while the server is suspended or killed."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress

import pytest
import redis
from limits.storage import storage_from_string

from meter.web import rate_limiter
from meter.web.access import Access
from meter.web.rate_limiter import RateLimiter

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with suppress(redis.RedisError):
            if condition():
                return
        time.sleep(0.02)
    pytest.fail("The condition was still false after 30 s.")


@pytest.fixture(autouse=True)
def long_redis_timeout(monkeypatch):
    """Prevent fallbacks under CPU contention. A socket's timeout is fixed at its creation."""
    monkeypatch.setattr(rate_limiter, "_REDIS_TIMEOUT_SECONDS", 30)


@pytest.fixture
def start_redis(tmp_path_factory, find_free_port):
    with ExitStack() as stack:

        def start_process(*settings, mode=()):
            directory, port = tmp_path_factory.mktemp("redis"), find_free_port()
            lines = ["bind 127.0.0.1", f"port {port}", 'save ""', *settings]
            (directory / "redis.conf").write_text("\n".join(lines))
            command = ["redis-server", "redis.conf", *mode]
            process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            wait_until(lambda: is_port_open(port))
            return process, port

        yield start_process


def is_port_open(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(
    params=["redis", "rediss", "redis+unix", "redis+sentinel", "redis+cluster", "object"]
)
def redis_storage(request, start_redis, find_free_port, certificate, tmp_path_factory):
    """Return a value for `rate_limit_storage`, and its Redis processes."""
    kind, other_processes = request.param, []
    if kind == "rediss":
        port, (certificate_path, key_path) = find_free_port(), certificate
        files = f"tls-cert-file {certificate_path}", f"tls-key-file {key_path}"
        process, _ = start_redis(f"tls-port {port}", "tls-auth-clients no", *files)
        url = f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate_path}"
    elif kind == "redis+unix":
        path = tmp_path_factory.mktemp("unix") / "socket"
        process, _ = start_redis(f"unixsocket {path}")
        url = f"redis+unix://{path}"
    elif kind == "redis+sentinel":
        master, port = start_redis()
        process, port = start_redis(
            f"sentinel monitor main 127.0.0.1 {port} 1", mode=["--sentinel"]
        )
        url, other_processes = f"redis+sentinel://127.0.0.1:{port}/main", [master]
    elif kind == "redis+cluster":
        settings = "cluster-enabled yes", "cluster-announce-ip 127.0.0.1"
        process, port = start_redis(*settings, f"cluster-port {find_free_port()}")
        with redis.Redis("127.0.0.1", port) as node:
            node.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
            wait_until(lambda: node.cluster("INFO")["cluster_state"] == "ok")
        url = f"redis+cluster://127.0.0.1:{port}"
    else:
        process, port = start_redis()
        url = f"redis://127.0.0.1:{port}"
    return storage_from_string(url) if kind == "object" else url, [process, *other_processes]


def test_rate_limit_is_enforced_while_redis_is_suspended_or_killed(
    redis_storage, monkeypatch, caplog
):
    setting, processes = redis_storage
    access = Access(rate_limit="2/hour", rate_limit_storage=setting)
    first, second = RateLimiter(access), RateLimiter(access)

    def consume_quotas(client, *limiters):
        return [bool(limiter.consume_quota(client)) for limiter in limiters]

    def send_signal(signal_number):
        for process in processes:
            process.send_signal(signal_number)

    assert consume_quotas("a", first, second, first) == [False, False, True]

    send_signal(signal.SIGSTOP)
    for process in processes:
        os.waitpid(process.pid, os.WUNTRACED)
    monkeypatch.setattr(rate_limiter, "_REDIS_TIMEOUT_SECONDS", 0.1)
    assert consume_quotas("b", first, first, first) == [False, False, True]
    assert caplog.text.count("Redis does not answer") == 1

    send_signal(signal.SIGCONT)
    later = time.monotonic() + 6
    monkeypatch.setattr(rate_limiter, "_REDIS_TIMEOUT_SECONDS", 30)
    monkeypatch.setattr(rate_limiter, "monotonic", lambda: later)
    assert consume_quotas("c", first, second, first) == [False, False, True]
    assert caplog.text.count("Redis answers again") == 1

    send_signal(signal.SIGKILL)
    for process in processes:
        process.wait()
    monkeypatch.setattr(rate_limiter, "_REDIS_TIMEOUT_SECONDS", 0.1)
    for limiter in first, RateLimiter(access):  # an existing limiter and a new one
        assert consume_quotas("d", limiter, limiter, limiter) == [False, False, True]
        assert limiter.is_falling_back


def test_authentication_failure_is_logged_without_password(start_redis, caplog):
    _, port = start_redis("requirepass right")
    access = Access(rate_limit_storage=f"redis://:hunter2@127.0.0.1:{port}")
    assert RateLimiter(access).consume_quota("a") == 0
    assert "Redis refuses the user name or password" in caplog.text
    assert "hunter2" not in caplog.text
