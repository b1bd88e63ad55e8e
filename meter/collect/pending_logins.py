"""A buffer, shared by a host's processes, for new accounts that do not yet fill a batch.

It uses shared memory, not the database: a database retains deleted rows in its history, where an
attacker with the key could decrypt them.
"""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from meter.collect.keys import Keys

SHARED_MEMORY_DIRECTORY = Path("/dev/shm")

type Logins = dict[int, str]
"""Passwords, keyed by account digest."""


class PendingLoginBuffer:
    """Pending logins in encrypted, write-once files. Read and write under the database lock.

    A stale file is harmless, since accounts that are already counted are skipped.

    Args:
        keys: The keys that encrypt the files.
        name: Identifies the collection; file names contain a hash of it.
        shared: Whether to use shared memory.

    Attributes:
        local_logins: The logins buffered in this process only, when shared memory is not used or is
            unavailable.
    """

    def __init__(self, keys: Keys, name: str, *, shared: bool) -> None:
        self._keys = keys
        self._prefix = f"pwdist-{hashlib.sha256((keys.check + name).encode()).hexdigest()[:32]}-"
        self._is_shared = shared
        self._known_paths: list[Path] = []
        self.local_logins: Logins = {}

    def read_logins(self, salt: bytes) -> Logins:
        """Read the pending logins of all processes on this host.

        Args:
            salt: The collection's salt. Files encrypted with another salt are ignored.

        Returns:
            The logins, `local_logins` included.
        """
        logins = dict(self.local_logins)
        self._known_paths = self._list_files()
        for path in self._known_paths:
            with suppress(FileNotFoundError):  # its writer has just removed it
                logins.update(json.loads(self._keys.decrypt(path.read_bytes(), salt) or b"[]"))
        return logins

    def replace_logins(self, logins: Logins, salt: bytes) -> None:
        """Replace the logins that `read_logins` last returned.

        Args:
            logins: The new contents. They stay in `local_logins` if no file can be written.
            salt: The collection's salt.
        """
        self.local_logins, written_paths = logins, []
        if logins and self._is_shared:
            with suppress(OSError):
                written_paths = [self._write_file(logins, salt)]
                self.local_logins = {}
        _remove_files(self._known_paths)
        self._known_paths = written_paths

    def discard_batch(self) -> None:
        """Remove the logins that this process last stored. It needs no lock."""
        _remove_files(self._known_paths)
        self.local_logins, self._known_paths = {}, []

    def clear_all(self) -> None:
        """Remove the pending logins of all processes."""
        self._known_paths = self._list_files()
        self.discard_batch()

    def _write_file(self, logins: Logins, salt: bytes) -> Path:
        ciphertext = self._keys.encrypt(json.dumps(list(logins.items())).encode(), salt)
        descriptor, path = tempfile.mkstemp(prefix=self._prefix, dir=SHARED_MEMORY_DIRECTORY)
        with os.fdopen(descriptor, "wb") as file:
            file.write(ciphertext)
        return Path(path)

    def _list_files(self) -> list[Path]:
        paths = []
        for path in SHARED_MEMORY_DIRECTORY.glob(f"{self._prefix}*") if self._is_shared else ():
            with suppress(FileNotFoundError):
                if path.lstat().st_uid == os.geteuid():  # The directory is world-writable.
                    paths.append(path)
        return paths


def _remove_files(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
