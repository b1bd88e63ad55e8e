import os
import subprocess
import sys

import pytest

from pwdist import files
from pwdist.files import open_private_output


def test_failed_write_preserves_the_existing_file(tmp_path):
    (path := tmp_path / "out").write_bytes(b"old")
    with pytest.raises(KeyError), open_private_output(path) as file:
        file.write(b"new")
        raise KeyError
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_named_pipe_is_written_and_not_replaced(run_cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert run_cli("spectrum", "-", "-o", pipe, input="a\na\nb\n").exit_code == 0
        assert reader.read() == b"frequency multiplicity\n2 1\n1 1\n"
    assert pipe.is_fifo()


def write_file(path, **options):
    with open_private_output(path, **options) as file:
        file.write(b"new")
    assert path.read_bytes() == b"new"
    return path.stat()


@pytest.fixture(params=["unnamed temporary file", "named temporary file"])
def output_path(request, tmp_path, monkeypatch):
    if request.param == "named temporary file":
        monkeypatch.setattr(files, "_DESCRIPTOR_DIRECTORY", tmp_path / "missing")
    return tmp_path / "out[1].pwm"


@pytest.mark.parametrize(
    ("old_mode", "is_secret", "expected"),
    [(None, False, 0o600), (0o644, False, 0o644), (0o640, True, 0o640), (0o664, True, 0o600)],
)
def test_replacement_keeps_its_mode_unless_that_exposes_a_secret(
    output_path, old_mode, is_secret, expected
):
    if old_mode:
        output_path.touch()
        output_path.chmod(old_mode)
    assert write_file(output_path, is_secret=is_secret).st_mode & 0o777 == expected


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can set an owner")
@pytest.mark.parametrize(("directory_mode", "expected"), [(0o755, 4321), (0o1777, 0)])
def test_replacement_keeps_its_owner_outside_a_shared_directory(
    output_path, directory_mode, expected
):
    output_path.parent.chmod(directory_mode)
    output_path.touch()
    os.chown(output_path, 4321, 4321)
    status = write_file(output_path)
    assert (status.st_uid, status.st_gid) == (expected, expected)


def test_concurrent_writer_keeps_its_temporary_file(output_path):
    with open_private_output(output_path) as file:
        write_file(output_path)
        file.write(b"last")
    assert [entry.read_bytes() for entry in output_path.parent.iterdir()] == [b"last"]


@pytest.mark.parametrize("is_named", [False, True])
def test_killed_writer_leaves_no_partial_file(tmp_path, is_named):
    if not is_named:
        try:
            os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
        except AttributeError, OSError:
            pytest.skip("needs O_TMPFILE")
    script = f"""
import os, sys
from pwdist import files
if {is_named}:
    files._DESCRIPTOR_DIRECTORY /= "missing"
with files.open_private_output(sys.argv[1]) as file:
    file.write(bytes(100_000))
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out"]).returncode == -9
    assert len([*tmp_path.iterdir()]) == is_named
    write_file(tmp_path / "out")
    assert [entry.name for entry in tmp_path.iterdir()] == ["out"]
