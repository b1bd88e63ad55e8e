import json
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from meter import InputError, Meter
from meter.browser.compact_model import load_packed_model, unpack_model


@pytest.fixture(scope="session")
def create_compact_meter():
    """A factory of meters that run the native kernel on the bundle's model."""
    return partial(Meter, unpack_model(load_packed_model()))


@pytest.fixture(scope="session")
def check_in_node(tmp_path_factory):
    """A function that returns a bundle's results for a list of (password, options)."""
    if not shutil.which("node"):
        pytest.skip("needs node on PATH")

    def check_requests(bundle, requests, *arguments):
        directory = tmp_path_factory.mktemp("bundle")
        for name, content in (bundle | {"package.json": b'{"type": "module"}'}).items():
            (directory / name).write_bytes(content)
        command = "node", Path(__file__).with_name("check_requests.mjs"), directory, *arguments
        return json.loads(subprocess.check_output(command, input=json.dumps(requests).encode()))

    return check_requests


@pytest.fixture(scope="session")
def assert_equal_results(check_in_node):
    """A function that compares a meter's results with its bundle's, and returns the latter."""

    def compare_results(meter, requests, locales=()):
        requests = json.loads(json.dumps(requests))  # joins surrogate pairs, as JavaScript does
        results = check_in_node(meter.build_bundle(locales), requests)
        for (password, options), actual in zip(requests, results, strict=True):
            try:
                expected = meter.check(
                    password,
                    options.get("userInputs"),
                    old_password=options.get("oldPassword"),
                    locale=options.get("locale"),
                ).to_dict()
            except InputError as error:
                assert actual.get("error") == error.code, (password, options)
                continue
            # The two languages' `pow` may differ in the last bit.
            expected["crack_seconds"] = pytest.approx(expected["crack_seconds"], rel=1e-14, abs=0)
            expected["cracked_share"] = pytest.approx(expected["cracked_share"], rel=1e-14, abs=0)
            assert actual == expected, (password, options)
        return results

    return compare_results
