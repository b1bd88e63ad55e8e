"""Spill files contain passwords, so they are private and are deleted when counting ends."""

import io
import os
import random
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager

import psutil
import pytest

from pwdist import CorpusError, read_corpus
from pwdist.reading import counting, lines
from pwdist.reading.lines import CHUNK_BYTES

ROW = b"      1 " + b"secret" * 20 + b"\n"

requires_posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def spill_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


class GeneratorStream(io.RawIOBase):
    """A binary file that reads its blocks from a generator."""

    def __init__(self, blocks):
        self.blocks, self.block = blocks, io.BytesIO()

    def readable(self):
        return True

    def readinto(self, buffer):
        while len(buffer) and not (size := self.block.readinto(buffer)):
            if not (block := next(self.blocks, None)):
                return 0
            self.block = io.BytesIO(block)
        return len(buffer) and size


def test_corpus_larger_than_memory_spills_to_a_private_directory(spill_directory):
    modes = set()

    def generate_blocks():
        for start in range(0, 300_000, 5000):
            yield b"".join(
                b"%d%b\n" % (n % 299_000, b"z" * 1000) for n in range(start, start + 5000)
            )
            modes.update(path.parent.stat().st_mode & 0o777 for path in spill_directory.glob("*/*"))

    corpus = read_corpus(
        GeneratorStream(generate_blocks()), memory_limit="500MB", keep_passwords=False
    )
    assert (corpus.accounts, corpus.distinct) == (300_000, 299_000)
    assert modes == {0o700}
    assert not list(spill_directory.iterdir())


def test_late_error_reports_its_line_and_removes_spill_files(spill_directory):
    rows = 3 * CHUNK_BYTES // len(ROW)
    with pytest.raises(CorpusError, match=f"^The input: Line {rows + 1:,} has no") as caught:
        read_corpus(io.BytesIO(ROW * rows + b"secret\n"))
    assert caught.value.__context__ is None
    assert not list(spill_directory.iterdir())


@contextmanager
def start_counting_process(spill_directory):
    """Run `pwdist spectrum -` in a process group of its own, and leave it waiting for more."""
    # A shell gives its background jobs a SIGINT that is ignored.
    code = (
        "import signal as s, pwdist.cli as c; s.signal(s.SIGINT, s.default_int_handler); c.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, "spectrum", "-", "--memory-limit", "500MB"],
        env=os.environ | {"TMPDIR": str(spill_directory)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        process.stdin.write(ROW * (3 * CHUNK_BYTES // len(ROW)))
        assert list(spill_directory.iterdir())
        yield process


@requires_posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_interrupt_removes_spill_files(tmp_path, name):
    with start_counting_process(tmp_path) as process:
        os.killpg(process.pid, getattr(signal, name))
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, output, errors.strip()) == (1, b"", b"Aborted!")
    assert not list(tmp_path.iterdir())


@requires_posix
def test_sigkill_leaves_no_spill_files(tmp_path):
    with start_counting_process(tmp_path) as process:
        (watcher,) = psutil.Process(process.pid).children()
        while not list(tmp_path.glob("*/*")) or watcher.status() != psutil.STATUS_SLEEPING:
            process.stdin.write(
                b"".join(b"1 %b\n" % os.urandom(500).hex().encode() for _ in range(4000))
            )
        watcher.terminate()  # as a service manager does first
        os.killpg(process.pid, signal.SIGKILL)
        # The watcher shares these pipes, so they close only when it has ended too.
        assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == -signal.SIGKILL
    assert not list(tmp_path.iterdir())


def test_counting_leaves_no_child_process():
    before = psutil.Process().children()
    read_corpus(io.BytesIO(b"secret\nsecret\n"))
    assert psutil.Process().children() == before


@pytest.mark.parametrize("keep_passwords", [True, False])
def test_counting_in_rounds_gives_the_same_counts(monkeypatch, keep_passwords):
    table = {f"secret{number}x": 1 + 90 // number for number in range(1, 600)}
    rows = [*Counter(table).elements()]
    random.Random(0).shuffle(rows)
    monkeypatch.setattr(lines, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(counting, "_ROW_WEIGHT", 2 * 10**6)
    file = io.BytesIO("\n".join(rows).encode())
    corpus = read_corpus(file, memory_limit="500MB", keep_passwords=keep_passwords)
    assert corpus.spectrum == read_corpus(table).spectrum
    if keep_passwords:
        assert dict(zip(corpus.passwords, corpus.counts, strict=True)) == table
