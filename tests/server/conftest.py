import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from meter.web.access import Access
from meter.web.meter_source import MeterSource
from pwdist_server.app import Service
from pwdist_server.models import LiveModel
from pwdist_server.settings import ServiceSettings

# Long timeouts, so that CPU contention causes no Redis fallback and no 408.
PWDIST_COMMAND = [
    sys.executable,
    "-c",
    "from meter.web import rate_limiter; rate_limiter._REDIS_TIMEOUT_SECONDS = 60\n"
    "from pwdist.cli import main; main()",
]
LONG_TIMEOUT_ENVIRONMENT = {"PWDIST_REQUEST_TIMEOUT": "600"}


class ServerProcess:
    """A `pwdist` subprocess. The constructor blocks until it prints its URL."""

    def __init__(self, process, directory):
        self.process = process
        self.directory = directory
        self.wait_until(lambda: "Serving on" in self.output or process.poll() is not None)
        assert process.poll() is None, self.output
        self.url = self.output.split("Serving on ")[1].split()[0]
        self.address = ("127.0.0.1", httpx.URL(self.url).port)
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    @property
    def output(self):
        return (self.directory / "output").read_text()

    @property
    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if child.is_running() and _is_listening(child)]

    def rate_password(self, password, **options):
        return self.client.post("/v1/strength", json={"password": password}, **options)

    def fetch_metrics(self):
        return _parse_samples(self.client.get("/metrics").text)

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.output
            time.sleep(0.05)


def _parse_samples(text):
    """Map (metric name, *label values sorted by label name) to each sample's value."""
    return {
        (sample.name, *dict(sorted(sample.labels.items())).values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


@pytest.fixture(scope="session")
def parse_samples():
    return _parse_samples


@pytest.fixture(scope="session")
def make_service():
    """Return a factory of in-process applications, with `ServiceSettings` and `Access` options."""

    def create_service(**options):
        service_options = {
            name: options.pop(name)
            for name in [*options]
            if name in ServiceSettings.__annotations__
        }
        return Service(
            LiveModel(MeterSource()), ServiceSettings(access=Access(**options), **service_options)
        )

    return create_service


def _is_listening(process):
    try:
        return any(
            connection.status == psutil.CONN_LISTEN for connection in process.net_connections()
        )
    except psutil.Error:
        return False


@pytest.fixture(scope="session")
def run_server(tmp_path_factory, find_free_port):
    """`with run_server("serve", ...) as server`, on a free loopback port."""

    @contextmanager
    def run_server(*arguments, **variables):
        directory = tmp_path_factory.mktemp("server")
        with (directory / "output").open("w") as output:
            process = subprocess.Popen(
                [*PWDIST_COMMAND, *map(str, arguments), "--port", str(find_free_port())],
                env={
                    **os.environ,
                    **LONG_TIMEOUT_ENVIRONMENT,
                    "TMPDIR": str(directory),
                    **variables,
                },
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            server = ServerProcess(process, directory)
            yield server
            server.client.close()
        finally:
            process.terminate()
            process.wait(30)

    return run_server


@pytest.fixture
def start_server(run_server):
    """Return a function that starts a server, which is stopped at the test's teardown."""
    with ExitStack() as stack:
        yield lambda *arguments, **variables: stack.enter_context(
            run_server(*arguments, **variables)
        )


@pytest.fixture(scope="session")
def server(run_server):
    """A shared server with two workers and no rate limit. Tests must not change its state."""
    arguments = "serve", "--rate-limit", "off", "--policy", "default", "--policy", "nist"
    with run_server(*arguments, PWDIST_SITE_WORDS="zorblat") as shared:
        shared.wait_until(lambda: len(shared.workers) == 2)
        yield shared


@pytest.fixture(scope="session")
def find_free_port():
    """Return a function that finds a free port. TIME_WAIT keeps the kernel from reassigning it."""

    def find_free_port():
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            socket.create_connection(listener.getsockname()),
        ):
            listener.accept()[0].close()
            return listener.getsockname()[1]

    return find_free_port


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A certificate for 127.0.0.1, and its key."""
    directory = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -out crt -keyout key"
    )
    subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    return directory / "crt", directory / "key"
