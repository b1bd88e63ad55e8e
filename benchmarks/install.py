"""The time, memory and disk space of an install from source. It needs a package index."""

import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import Row, Usage, measure_process

ROOT = Path(__file__).parents[1]
PIP = sys.executable, "-m", "pip"
_SAMPLING_INTERVAL_SECONDS = 0.1


def _measure_disk_megabytes(directory: Path) -> float:
    """Count whole disk blocks, as `du` does."""
    return sum(path.lstat().st_blocks for path in directory.rglob("*")) * 512 / 1e6


def _create_environment(directory: Path) -> list[object]:
    """Create an empty virtual environment, and return the command that installs into it."""
    venv.create(directory, symlinks=True)
    return [*PIP, "--python", directory / "bin" / "python", "install"]


def _measure_process_tree(*command: object, env: dict[str, str]) -> Usage:
    """Return the wall time of `command`, and the sampled peak of its processes' total memory."""
    start_time, peak_bytes = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):  # one exited during the sample
                processes = process, *process.children(recursive=True)
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in processes))
            time.sleep(_SAMPLING_INTERVAL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Usage(time.perf_counter() - start_time, peak_bytes / 1e6)


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Yield the measurements of a full and a slim install. `large` is unused."""
    with tempfile.TemporaryDirectory() as directory:
        source, full, slim, wheels = (
            Path(directory, name) for name in ("source", "full", "slim", "wheels")
        )
        subprocess.run(["git", "clone", "--quiet", ROOT, source], check=True)
        # Both caches start empty, so the first install downloads and builds everything.
        environment = os.environ | {
            "PWDIST_BUILD_CACHE": str(Path(directory, "built")),
            "PIP_CACHE_DIR": str(Path(directory, "pip")),
        }

        usage = _measure_process_tree(*_create_environment(full), source, env=environment)
        yield Row("`pip install .`", usage.seconds, "s")
        yield Row("the same, memory of all its processes", usage.megabytes, "MB")
        yield Row("the full install, with its dependencies", _measure_disk_megabytes(full), "MB")

        measure_process(*PIP, "wheel", "--no-deps", "-w", wheels, source / "slim", env=environment)
        [wheel] = wheels.iterdir()
        yield Row("a wheel", wheel.stat().st_size / 1e6, "MB")

        install_command = _create_environment(slim)
        measure_process(*install_command, "numpy")
        previous_size = _measure_disk_megabytes(slim)
        yield Row("numpy", previous_size, "MB")
        for extra in "", "[collect]":
            measure_process(*install_command, f"{wheel}{extra}")
            size = _measure_disk_megabytes(slim)
            yield Row(f"`{extra or 'pwdist-slim'}` adds", size - previous_size, "MB")
            previous_size = size
