"""The service under wrk on loopback, compared with zxcvbn-rs-py on the same two-worker server."""

import json
import random
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import flask
import orjson
import psutil

from benchmarks.harness import Row, get_data_path

USER_INPUTS = ["Kim Larsen", "kim.larsen@example.org"]
# One client sends every request, so the limiter must count them without ever refusing.
UNREACHABLE_RATE_LIMIT = "1000000000/minute"
ROUND_COUNT = 5
SINGLE_PATH, BATCH_PATH = "/v1/strength", "/v1/strength/batch"

_WRK_SCRIPT = """
local requests, sent = {}, 0
init = function(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
request = function() sent = sent + 1; return requests[sent % #requests + 1] end
done = function(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests, summary.duration, latency:percentile(99),
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""
_PWDIST_ARGUMENTS = [
    *("-c", "from pwdist.cli import main; main()"),
    *("serve", "--workers", "2", "--rate-limit", UNREACHABLE_RATE_LIMIT),
]
# One thread per worker gives the peer its best throughput and p99 latency.
_GRANIAN_ARGUMENTS = "-m granian --interface wsgi --workers 2 --blocking-threads 1 --factory"
_PEERS = {
    "zxcvbn-rs-py, Flask": [*_GRANIAN_ARGUMENTS.split(), "benchmarks.service:create_zxcvbn_rs_app"],
    "zxcvbn-rs-py, bare WSGI": [
        *_GRANIAN_ARGUMENTS.split(),
        "benchmarks.service:create_bare_zxcvbn_rs_app",
    ],
}
_JSON_HEADERS = {"Content-Type": "application/json"}


class LoadResult(NamedTuple):
    """The request count, throughput and 99th-percentile latency of one wrk run."""

    requests: int
    per_second: float
    p99_ms: float


def score_with_zxcvbn(password: str, user_inputs: list[str]) -> dict[str, Any]:
    """Return zxcvbn's score, guesses and feedback for `password` and `user_inputs`."""
    from zxcvbn import zxcvbn

    result = zxcvbn(password, user_inputs)
    return {key: result[key] for key in ("score", "guesses_log10", "feedback")}


def score_with_zxcvbn_rs(password: str, user_inputs: list[str]) -> dict[str, Any]:
    """Return zxcvbn-rs-py's score, guesses and feedback for `password` and `user_inputs`."""
    from zxcvbn_rs_py import zxcvbn

    result = zxcvbn(password, user_inputs)
    raw_feedback = result.feedback
    feedback = raw_feedback and {
        "warning": str(raw_feedback.warning or ""),
        "suggestions": [str(suggestion) for suggestion in raw_feedback.suggestions],
    }
    return {"score": int(result.score), "guesses_log10": result.guesses_log10, "feedback": feedback}


def create_plain_flask_app(scorer: Callable[..., dict[str, Any]]) -> flask.Flask:
    """Return a Flask application whose strength endpoint returns the result of `scorer`."""
    app = flask.Flask(__name__)
    app.post("/v1/strength")(lambda: scorer(**flask.request.get_json()))
    return app


def create_zxcvbn_rs_app() -> flask.Flask:
    """Return a Flask application that serves zxcvbn-rs-py."""
    return create_plain_flask_app(score_with_zxcvbn_rs)


def create_bare_zxcvbn_rs_app() -> Callable[..., list[bytes]]:
    """Return a WSGI application for zxcvbn-rs-py with no validation, rate limit or metrics."""

    def serve_request(environ: dict[str, Any], start_response: Callable[..., None]) -> list[bytes]:
        request_body = orjson.loads(environ["wsgi.input"].read() or b"{}")
        inputs = request_body.get("user_inputs")
        if environ["PATH_INFO"] == SINGLE_PATH:
            result: object = score_with_zxcvbn_rs(request_body["password"], inputs)
        else:
            result = [
                score_with_zxcvbn_rs(password, inputs)
                for password in request_body.get("passwords", ())
            ]
        start_response("200 OK", list(_JSON_HEADERS.items()))
        return [orjson.dumps(result)]

    return serve_request


def create_adapter_app() -> flask.Flask:
    """Return a Flask application with the pwdist extension."""
    from meter.adapters.flask import Pwdist

    app = flask.Flask(__name__)
    app.config.update(PWDIST_URL_PREFIX="", PWDIST_RATE_LIMIT=UNREACHABLE_RATE_LIMIT)
    Pwdist(app)
    return app


def sample_passwords(count: int, concatenated_count: int = 1) -> list[str]:
    """Sample MySpace's distinct passwords, with a fixed seed.

    Args:
        count: The number of passwords to return.
        concatenated_count: The number of real passwords that are joined into each one.

    Returns:
        The passwords.
    """
    from pwdist import read_corpus

    corpus_passwords = read_corpus(get_data_path("corpora/myspace.txt")).passwords or []
    usable = [text for text in corpus_passwords[:] if len(text) <= 14 and text.isprintable()]
    rng = random.Random(0)
    return ["".join(rng.sample(usable, concatenated_count)) for _ in range(count)]


def build_request_body(password: str) -> str:
    """Return the JSON body of a strength request for `password`."""
    return json.dumps({"password": password, "user_inputs": USER_INPUTS})


@contextmanager
def _start_server(arguments: list[str]) -> Iterator[tuple[int, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as free_socket:
        port = free_socket.getsockname()[1]
    command = [sys.executable, *arguments, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_responding(port):
                if server.poll() is not None:
                    raise RuntimeError(f"Server exited with code {server.returncode}: {command}")
                time.sleep(0.01)
            yield port, psutil.Process(server.pid)
        finally:
            server.terminate()


def _is_responding(port: int) -> bool:
    with suppress(OSError):
        return bool(_fetch_status(port, "/healthz"))
    return False


def _fetch_status(port: int, path: str, body: str | None = None) -> int:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST" if body else "GET", path, body, _JSON_HEADERS)
        return connection.getresponse().status


def _run_wrk(port: int, bodies_path: Path, seconds: int, path: str = SINGLE_PATH) -> LoadResult:
    script = bodies_path.with_name("load.lua")
    script.write_text(_WRK_SCRIPT)
    url = f"http://127.0.0.1:{port}{path}"
    command = [
        "wrk",
        "-t1",
        "-c16",
        f"-d{seconds}s",
        "-s",
        str(script),
        url,
        "--",
        str(bodies_path),
    ]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    requests, duration_microseconds, p99, errors = map(
        int, re.findall(r"\d+", output.partition("RESULT")[2])
    )
    if errors:
        raise RuntimeError(f"Requests failed under load:\n{output}")
    return LoadResult(requests, requests / duration_microseconds * 1e6, p99 / 1000)


def _measure_interleaved(
    ports: list[int], bodies_path: Path, seconds: int, path: str = SINGLE_PATH
) -> list[LoadResult]:
    """Return each server's medians. Runs are interleaved, so system load affects each equally."""
    rounds = [
        [_run_wrk(port, bodies_path, seconds, path) for port in ports] for _ in range(ROUND_COUNT)
    ]
    return [
        LoadResult(*map(statistics.median, zip(*loads, strict=True)))
        for loads in zip(*rounds, strict=True)
    ]


def _compare_with_peers(typical_path: Path, long_path: Path, batch_path: Path) -> Iterator[Row]:
    with ExitStack() as stack:
        ports = [
            stack.enter_context(_start_server(arguments))[0]
            for arguments in (_PWDIST_ARGUMENTS, *_PEERS.values())
        ]
        for port in ports:
            _run_wrk(port, typical_path, 1)  # until every worker is up and warm
        for label, bodies_path, seconds in (
            ("Usual passwords", typical_path, 2),
            ("Long passwords", long_path, 1),
        ):
            own_load, *peer_loads = _measure_interleaved(ports, bodies_path, seconds)
            for peer, peer_load in zip(_PEERS, peer_loads, strict=True):
                yield Row(
                    label, own_load.per_second, "requests/s", peer, peer_load.per_second, True
                )
                yield Row(f"{label}, p99", own_load.p99_ms, "ms", peer, peer_load.p99_ms)
        rates = [
            100 * load.per_second
            for load in _measure_interleaved(ports[::2], batch_path, 1, BATCH_PATH)
        ]
        yield Row("Batches of 100", rates[0], "passwords/s", [*_PEERS][-1], rates[1], True)


def _measure_with_partial_requests(port: int, count: int) -> Row:
    partial_request = (
        f"POST {SINGLE_PATH} HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{{".encode()
    )
    max_seconds = 0.0
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(
                partial_request
            )
        for path, body in [(SINGLE_PATH, build_request_body("dragon12")), ("/healthz", None)] * 50:
            start = time.perf_counter()
            if _fetch_status(port, path, body) != 200:
                raise RuntimeError(f"{path} failed with {count} partial requests pending.")
            max_seconds = max(max_seconds, time.perf_counter() - start)
    label = f"Slowest of 100 ratings and health checks, beside {count:,} half-sent requests"
    return Row(label, 1000 * max_seconds, "ms")


def _measure_start_up_seconds() -> float:
    start = time.perf_counter()
    with _start_server(_PWDIST_ARGUMENTS):
        return time.perf_counter() - start


def _measure_start_up_and_memory(bodies_path: Path, large: bool) -> Iterator[Row]:
    start_up_seconds = [_measure_start_up_seconds() for _ in range(3)]
    yield Row("From start to healthy", statistics.median(start_up_seconds), "s")
    with _start_server(_PWDIST_ARGUMENTS) as (port, server):
        completed_count, requests = 0, 1_000_000 if large else 200_000
        for target_count in requests // 10, requests:
            while completed_count < target_count:
                completed_count += _run_wrk(port, bodies_path, 2).requests
            # Proportional set size counts each shared page once.
            size = sum(p.memory_full_info().pss for p in [server, *server.children()]) / 2**20
            yield Row(f"All processes, after {completed_count:,} requests", size, "MB")
        for count in (600, 6000) if large else (600,):
            yield _measure_with_partial_requests(port, count)


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Send 1,000,000 requests instead of 200,000, and add 6,000 partial requests.

    Yields:
        One row for each measurement.
    """
    with TemporaryDirectory() as directory:
        typical_path, long_path, batch_path = (
            Path(directory) / name for name in ("usual", "long", "batches")
        )
        passwords = sample_passwords(20_000)
        typical_path.write_text("\n".join(map(build_request_body, passwords)))
        long_path.write_text("\n".join(map(build_request_body, sample_passwords(20_000, 5))))
        batch_bodies = [
            {"passwords": passwords[offset::200], "user_inputs": USER_INPUTS}
            for offset in range(200)
        ]
        batch_path.write_text("\n".join(map(json.dumps, batch_bodies)))
        yield from _compare_with_peers(typical_path, long_path, batch_path)
        yield from _measure_start_up_and_memory(typical_path, large)
