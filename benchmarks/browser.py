"""The npm package in Node.js, compared with zxcvbn-ts and its common and English packages."""

import gzip
import json
import random
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import PWDIST_EXECUTABLE, Row, get_data_path
from meter.evaluation.tables import read_table

_PEER = "zxcvbn-ts"
_NODE_MODULES = Path(__file__).parents[1] / "tests/server/browser/apps/node_modules"
_SCRIPT_NAME = "browser.mjs"
_PASSWORD_COUNT = 3000
_START_COUNT = 9
_PEER_ENTRY = "".join(
    f'export * as {name.replace("-", "_")} from "@zxcvbn-ts/{name}";'
    for name in ("core", "language-common", "language-en")
)


def _run_script(directory: Path, *arguments: str, stdin: str = ""):
    command = "node", _SCRIPT_NAME, *arguments
    return json.loads(subprocess.check_output(command, cwd=directory, input=stdin, text=True))


def _measure_download(directory: Path) -> Row:
    command = _NODE_MODULES / ".bin/esbuild", "--bundle", "--minify", "--format=esm"
    peer_code = subprocess.check_output(command, cwd=directory, input=_PEER_ENTRY.encode())
    size = sum(len(gzip.compress(path.read_bytes())) for path in directory.glob("bundle/*.js"))
    return Row("Download, gzipped", size / 1000, "kB", _PEER, len(gzip.compress(peer_code)) / 1000)


def _measure_first_answer(directory: Path) -> Row:
    rounds = [
        [_run_script(directory, "first-answer", name) for name in ("pwdist", "zxcvbn")]
        for _ in range(_START_COUNT)
    ]
    own, peer = map(min, zip(*rounds, strict=True))
    return Row("From import to the first answer", own, "ms", _PEER, peer)


def _measure_checks(directory: Path) -> Iterator[Row]:
    for name, file_name in ("RockYou", "rockyou"), ("000webhost", "000webhost"):
        passwords = read_table(get_data_path(f"benchmark/{file_name}-offline.tsv")).passwords
        sample = random.Random(0).sample(passwords, _PASSWORD_COUNT)
        rates = _run_script(directory, "checks", stdin=json.dumps(sample))
        label = f"`check` with feedback, {name}"
        yield Row(label, rates["pwdist"], "a second", _PEER, rates["zxcvbn"], higher_is_better=True)


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Measure the download, the start-up and the checks. `large` changes nothing.

    Raises:
        SystemExit: zxcvbn-ts is not installed.
    """
    if not (_NODE_MODULES / "@zxcvbn-ts").exists():
        raise SystemExit(f"Run `npm install` in {_NODE_MODULES.parent}.")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        command = PWDIST_EXECUTABLE, "bundle", "-o", directory / "bundle"
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(Path(__file__).with_suffix(".js"), directory / _SCRIPT_NAME)
        (directory / "node_modules").symlink_to(_NODE_MODULES)
        yield _measure_download(directory)
        yield _measure_first_answer(directory)
        yield from _measure_checks(directory)
