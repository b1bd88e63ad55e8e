"""Compiles the kernel in a child process, concurrently with the default model's build."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from meter.native.digest import SOURCE_ROOT
from meter.native.library import get_library_path, get_webassembly_path, load_library

_COMMAND = sys.executable, "-B", "-m", "meter.building.kernel"


@contextmanager
def compile_kernel_in_background() -> Iterator[Callable[[], object]]:
    """Start compiling the kernel, unless that of the current source exists.

    The WebAssembly module is compiled last, and only the end of the block waits for it. If the
    block raises an exception, the child process is killed.

    Yields:
        A function that blocks until the shared library is loaded.

    Raises:
        subprocess.CalledProcessError: The compilation failed.
    """
    if get_library_path().exists() and get_webassembly_path().exists():
        yield load_library
        return
    with subprocess.Popen(_COMMAND, cwd=SOURCE_ROOT, stdout=subprocess.PIPE) as process:

        def wait_for_process() -> None:
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, _COMMAND)

        @cache
        def wait_for_kernel() -> None:
            assert process.stdout is not None
            if not process.stdout.readline():  # the child prints a line once the library exists
                wait_for_process()
            load_library()

        try:
            yield wait_for_kernel
            wait_for_process()
        finally:
            process.kill()
