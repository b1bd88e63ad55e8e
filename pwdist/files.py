"""Atomic file output with restricted permissions."""

import glob
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PRIVATE_MODE = 0o600
_DESCRIPTOR_DIRECTORY = Path("/proc/self/fd")
_ACL_ATTRIBUTE = "system.posix_acl_access"


@contextmanager
def open_private_output(
    path: str | os.PathLike[str], *, is_secret: bool = True
) -> Iterator[BinaryIO]:
    """Write a file that atomically replaces `path` on success.

    A new file is readable only by its owner. A replacement keeps the old owner, group and mode.

    Args:
        path: The destination. A pipe or a device is written to directly.
        is_secret: Don't inherit a mode that gives every user access, as a default umask does.

    Yields:
        The open file.

    Raises:
        OSError: If the file can't be created, written or renamed.
    """
    if Path(path).exists() and not Path(path).is_file():
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    temporary_path = target.with_name(f".{target.name}.{os.urandom(4).hex()}.partial")
    _remove_stale_temporary_files(target)
    try:
        file = _create_temporary_file(temporary_path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with file:
            _lock_file(file)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not temporary_path.exists():
                os.link(
                    _DESCRIPTOR_DIRECTORY / str(file.fileno()), temporary_path, follow_symlinks=True
                )
            _copy_permissions(target, file.fileno(), is_secret)
            if sys.platform == "win32":  # it can't rename an open file
                file.close()
            temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def _create_temporary_file(temporary_path: Path) -> BinaryIO:
    """Open an unnamed file, which cannot outlive the process, or else `temporary_path`."""
    if sys.platform == "linux" and _DESCRIPTOR_DIRECTORY.is_dir():
        with suppress(OSError):  # not every file system has O_TMPFILE
            return os.fdopen(
                os.open(temporary_path.parent, os.O_TMPFILE | os.O_WRONLY, _PRIVATE_MODE), "wb"
            )
    return open(
        temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, _PRIVATE_MODE)
    )


def _lock_file(file: BinaryIO) -> bool:
    """Take an exclusive lock until `file` is closed. Return False if it is not available."""
    if sys.platform != "win32":  # there, an open file can't be deleted
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _remove_stale_temporary_files(target: Path) -> None:
    """Delete the temporary files of killed writers. A running writer holds a lock on its file."""
    for temporary_path in target.parent.glob(
        f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.partial"
    ):
        with suppress(OSError):
            with temporary_path.open("r+b") as file:
                is_stale = _lock_file(file)
            if is_stale:
                temporary_path.unlink()


def _copy_permissions(target: Path, descriptor: int, is_secret: bool) -> None:
    if sys.platform == "win32" or not target.exists():
        return
    old_status = target.stat()
    if old_status.st_uid != os.geteuid() and target.parent.stat().st_mode & stat.S_IWOTH:
        return  # any user could have created `target` to receive the content
    mode = old_status.st_mode & 0o777
    if is_secret and mode & stat.S_IRWXO:
        mode = _PRIVATE_MODE
    elif sys.platform == "linux":
        with suppress(OSError):  # most files have no ACL
            os.setxattr(descriptor, _ACL_ATTRIBUTE, os.getxattr(target, _ACL_ATTRIBUTE))
    try:
        os.fchown(descriptor, -1, old_status.st_gid)
    except OSError:  # the group's access must not pass to another group
        mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(OSError):  # some file systems have no modes, and only root can set an owner
        os.fchmod(descriptor, mode)
        os.fchown(descriptor, old_status.st_uid, -1)
