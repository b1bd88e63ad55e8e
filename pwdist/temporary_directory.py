"""A temporary directory for secrets, which is removed even if its process is killed."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

# stdin closes when the parent exits for any reason. A service manager signals both processes.
_CLEANUP_SCRIPT = """
import signal, sys
for number in signal.SIGINT, signal.SIGTERM:
    signal.signal(number, signal.SIG_IGN)
sys.stdin.read()
import shutil
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def create_private_directory() -> Iterator[str]:
    """Create a directory that only its owner can read, and remove it on exit.

    If this process is killed, a child process removes the directory.

    Yields:
        The directory's path.
    """
    directory = TemporaryDirectory(prefix="pwdist-")
    command = [sys.executable, "-I", "-S", "-c", _CLEANUP_SCRIPT, directory.name]
    # A new session isolates it from SIGHUP and from signals to this process group.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, start_new_session=True
    ) as cleanup_process:
        try:
            yield directory.name
        finally:
            directory.cleanup()
            cleanup_process.kill()
