"""Shared by all benchmarks: the result row, timers and the research data path."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, NamedTuple

PWDIST_EXECUTABLE = str(Path(sys.executable).with_name("pwdist"))


class Row(NamedTuple):
    """One measurement.

    Attributes:
        label: What was measured.
        value: pwdist's result.
        unit: The unit of `value` and `peer_value`, or "".
        peer: The name of the baseline, or "".
        peer_value: The baseline's result in the same run, or None.
        higher_is_better: Whether the gain is value / peer_value, rather than its inverse.
    """

    label: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None
    higher_is_better: bool = False


class Usage(NamedTuple):
    """The wall time and the peak resident memory of a process."""

    seconds: float
    megabytes: float


def get_data_path(name: str) -> Path:
    """Return the path of the file `name` in the research data directory.

    Raises:
        SystemExit: `PWDIST_DATA` is not set.
    """
    if not os.environ.get("PWDIST_DATA"):
        raise SystemExit("Set PWDIST_DATA to the research data directory (docs/development.md).")
    return Path(os.environ["PWDIST_DATA"]) / name


def measure_min_seconds(job: Callable[[], object], repeat_count: int = 3) -> float:
    """Return the minimum wall time of `repeat_count` calls of `job`. Load only adds time."""
    durations = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        job()
        durations.append(time.perf_counter() - start)
    return min(durations)


def measure_min_usage(*command: object, repeat_count: int = 3, **options: Any) -> Usage:
    """Return the fastest of `repeat_count` calls of `measure_process(*command, **options)`."""
    return min(measure_process(*command, **options) for _ in range(repeat_count))


def measure_process(*command: object, exit_codes: Container[int] = (0,), **options: Any) -> Usage:
    """Run a command to completion.

    Args:
        *command: The program and its arguments, each converted with `str`.
        exit_codes: The exit codes that count as success.
        **options: Passed to `subprocess.run`.

    Returns:
        Its wall time and peak resident memory.

    Raises:
        CalledProcessError: The exit code is neither 0 nor in `exit_codes`.
    """
    # A child's peak starts at its parent's size, so GNU time, which is small, is the parent.
    start = time.perf_counter()
    process = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        **options,
    )
    if process.returncode not in exit_codes:
        process.check_returncode()
    return Usage(time.perf_counter() - start, int(process.stderr.split()[-1]) / 1024)
