"""Breach files compared with passwdqc's `pwqfilter`; blocklists, context words, `pwdist check`.

The hashes are synthetic. With --large there are 100 million, which temporarily use 7 GB of disk.
"""

import hashlib
import json
import random
import string
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, repeat
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    PWDIST_EXECUTABLE,
    Row,
    get_data_path,
    measure_min_seconds,
    measure_min_usage,
    measure_process,
)
from meter import Breaches, Meter
from meter.limits import MAX_PASSWORD_LENGTH, MAX_USER_INPUTS
from meter.model.fingerprints import SLOTS_PER_BLOCK
from meter.policy.breaches.header import read_header
from meter.policy.breaches.kernel import FINGERPRINT_BITS
from meter.web.handler import MAX_BODY_BYTES
from pwdist import read_corpus
from pwdist_server.api import MAX_BATCH_SIZE

_PEER = "pwqfilter"
_KNOWN_PASSWORD_COUNT = 200_000
_PROBE_COUNT = 30_000_000
_PARTITION_COUNT = 256
_HEX_DIGITS = np.frombuffer(b"0123456789ABCDEF", np.uint8)
_COUNT_DIGITS = 6


def _generate_known_passwords() -> list[str]:
    return [f"planted-{number}" for number in range(_KNOWN_PASSWORD_COUNT)]


def _iter_digest_partitions(hash_count: int) -> Iterator[np.ndarray]:
    """Yield digests in hash order: random ones, and those of the known passwords."""
    rng = np.random.default_rng(0)
    known_bytes = b"".join(
        hashlib.sha1(password.encode()).digest() for password in _generate_known_passwords()
    )
    known_digests = np.frombuffer(known_bytes, np.uint8).reshape(-1, 20)
    for partition, size in enumerate(
        np.diff(np.linspace(0, hash_count - _KNOWN_PASSWORD_COUNT, _PARTITION_COUNT + 1, dtype=int))
    ):
        digests = rng.integers(0, 256, (size, 20), np.uint8)
        digests[:, 0] = partition
        digests = np.concatenate([digests, known_digests[known_digests[:, 0] == partition]])
        yield digests[np.argsort(digests[:, :8].copy().view(">u8")[:, 0])]


def _write_download(path: Path, hash_count: int) -> None:
    """Write `HASH:count` lines that end in CRLF, with counts that follow Zipf's law."""
    rng, powers = np.random.default_rng(1), 10 ** np.arange(_COUNT_DIGITS)[::-1]
    with path.open("wb") as file:
        for digests in _iter_digest_partitions(hash_count):
            counts = rng.zipf(2, len(digests)).clip(max=10**_COUNT_DIGITS - 1)[:, None]
            rows = np.zeros((len(digests), 43 + _COUNT_DIGITS), np.uint8)
            rows[:, :40:2], rows[:, 1:40:2] = _HEX_DIGITS[digests >> 4], _HEX_DIGITS[digests & 15]
            rows[:, 40], rows[:, -2:] = ord(":"), list(b"\r\n")
            rows[:, 41:-2] = _HEX_DIGITS[counts // powers % 10] * (counts >= powers)
            file.write(rows[rows != 0].data)


def _measure_build(directory: Path, hash_count: int) -> Iterator[Row]:
    download_path, own_path, peer_path = (
        directory / name for name in ("pwned.txt", "pwned.pwb", "pwned.pwq")
    )
    _write_download(download_path, hash_count)
    own_usage = measure_process(PWDIST_EXECUTABLE, "breaches", download_path, "-o", own_path)
    with download_path.open("rb") as lines:
        create_arguments = f"--create={int(hash_count / 0.96)}", "--pre-hashed", "-o", peer_path
        peer_usage = measure_process(_PEER, *create_arguments, stdin=lines)
    download_path.unlink()
    yield Row(
        f"`pwdist breaches` on {hash_count:,} hashes",
        own_usage.seconds,
        "s",
        _PEER,
        peer_usage.seconds,
    )
    yield Row("the same, memory", own_usage.megabytes, "MB", _PEER, peer_usage.megabytes)
    size, peer_size = (path.stat().st_size / hash_count for path in (own_path, peer_path))
    yield Row("the file, for each hash", size, "bytes", f"{_PEER}, with no counts", peer_size)


def _call_for_each(function: Callable[[str], object], passwords: list[str]) -> None:
    deque(map(function, passwords), 0)


def _measure_lookups(path: Path) -> Iterator[Row]:
    yield Row("`Breaches.load`", measure_min_seconds(partial(Breaches.load, path), 9) * 1e3, "ms")
    breaches, known_passwords = Breaches.load(path), _generate_known_passwords()
    yield Row(
        f"misses, of {_KNOWN_PASSWORD_COUNT:,} planted",
        sum(x not in breaches for x in known_passwords),
        "",
    )
    absent = [f"absent-{number}" for number in range(_KNOWN_PASSWORD_COUNT)]
    for label, passwords in ("breached", known_passwords), ("absent", absent):
        seconds = measure_min_seconds(partial(_call_for_each, breaches.find, passwords), 5)
        yield Row(f"a warm lookup, {label}", seconds / _KNOWN_PASSWORD_COUNT * 1e6, "µs")
    checks = Meter.default().check, Meter.default(breaches=breaches).check
    # Interleaved, so that a change in system load affects both equally.
    rounds = [
        [measure_min_seconds(partial(_call_for_each, f, absent), 1) for f in checks]
        for _ in range(7)
    ]
    without_file, with_file = np.min(rounds, axis=0)
    yield Row(
        "what the file adds to `check`",
        (with_file - without_file) / _KNOWN_PASSWORD_COUNT * 1e6,
        "µs",
    )


def _measure_false_positives(path: Path) -> Iterator[Row]:
    breaches = Breaches.load(path)
    matches = sum(breaches.find(f"x{number}") is not None for number in range(_PROBE_COUNT))
    yield Row(f"false matches in {_PROBE_COUNT:,} tries", matches, "")
    with path.open("rb") as file:
        slots = SLOTS_PER_BLOCK * read_header(file.fileno(), path.name).shards[:, 1].sum()
    expected = breaches.hashes / slots / 2**FINGERPRINT_BITS
    yield Row("false matches in a million, as the file's load implies", expected * 1e6, "")


def _measure_blocklist(directory: Path) -> Iterator[Row]:
    (directory / "list.txt").write_text("".join(f"blocked-{n}\n" for n in range(10**6)))
    (directory / "policy.toml").write_text('blocklist_file = "list.txt"')
    without_blocklist, with_blocklist = (
        measure_process(PWDIST_EXECUTABLE, "check", "--policy", policy, input=b"wq8zk3vn#xhd6pe")
        for policy in ("default", directory / "policy.toml")
    )
    yield Row(
        "a blocklist of a million lines, memory",
        with_blocklist.megabytes - without_blocklist.megabytes,
        "MB",
    )
    yield Row("the same, reading it", with_blocklist.seconds - without_blocklist.seconds, "s")


def _generate_batches() -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield a description, passwords and user inputs for batches that fill a request's body."""
    rng = random.Random(0)

    def generate_text(length: int) -> str:
        return "".join(rng.choices(string.ascii_lowercase, k=length))

    def fill_body(passwords: list[str], words: Iterator[str]) -> list[str]:
        empty = json.dumps({"passwords": passwords, "user_inputs": [""] * MAX_USER_INPUTS})
        size = min((MAX_BODY_BYTES - len(empty)) // MAX_USER_INPUTS, MAX_PASSWORD_LENGTH)
        inputs = [""] * MAX_USER_INPUTS
        for index in range(MAX_USER_INPUTS):
            while len(inputs[index]) < size:
                inputs[index] += f"{next(words)} "
        return [text[:size] for text in inputs]

    short_passwords = [generate_text(12) for _ in range(MAX_BATCH_SIZE)]
    yield "short words", short_passwords, fill_body(short_passwords, map(generate_text, repeat(4)))
    # The worst case for a substring search: every position nearly matches every word.
    long_passwords = ["k" * MAX_PASSWORD_LENGTH] * 32
    yield (
        "one shared prefix",
        long_passwords,
        fill_body(long_passwords, ("k" * (n % 240 + 2) + "x" for n in count())),
    )
    long_passwords = ["kkkkz" * (MAX_PASSWORD_LENGTH // 5)] * 32
    yield (
        "nested words",
        long_passwords,
        fill_body(long_passwords, ("k" * (n % 240 + 3) for n in count())),
    )
    long_passwords = [generate_text(MAX_PASSWORD_LENGTH) for _ in range(32)]
    yield "long passwords", long_passwords, fill_body(long_passwords, map(generate_text, repeat(4)))
    long_passwords = ["".join(rng.choices("kmn", k=MAX_PASSWORD_LENGTH)) for _ in range(32)]
    yield (
        "three letters",
        long_passwords,
        fill_body(long_passwords, ("".join(rng.choices("kmn", k=9)) + "x" for _ in count())),
    )


def _measure_context_words() -> Iterator[Row]:
    meters = Meter.default(policy={"refuse_context_words": True}), Meter.default()

    def measure_cpu_seconds(meter: Meter, passwords: list[str], inputs: list[str]) -> float:
        start = time.process_time()
        for result in meter.check_each(passwords, inputs):
            result.to_dict()
        return time.process_time() - start

    for description, *batch in _generate_batches():
        rounds = [[measure_cpu_seconds(meter, *batch) for meter in meters] for _ in range(3)]
        context_seconds, default_seconds = np.min(rounds, axis=0)
        label = f"a 64 KiB batch with `refuse_context_words`, {description}, CPU time"
        yield Row(label, context_seconds, "s", "the default policy", default_seconds)


def _measure_check_command() -> Iterator[Row]:
    """Pipe distinct passwords through `pwdist check`. The peer prints only a score."""
    peer_script = "import sys, zxcvbn_rs_py as z\nfor l in sys.stdin: print(z.zxcvbn(l[:-1]).score)"
    passwords = [
        x for x in read_corpus(get_data_path("corpora/phpbb.txt")).passwords if x.isprintable()
    ]
    lines = "\n".join([*passwords, ""]).encode()
    peer = measure_min_usage(sys.executable, "-c", peer_script, input=lines, repeat_count=2).seconds
    for flags in [], ["--json"]:
        seconds = measure_min_usage(
            PWDIST_EXECUTABLE, "check", *flags, input=lines, exit_codes=(0, 1)
        ).seconds
        label = f"`{' '.join(['pwdist check', *flags])}` on phpBB's {len(passwords):,} passwords"
        yield Row(label, seconds, "s", "a zxcvbn-rs-py loop", peer)


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Use 10^8 hashes instead of 10^7.

    Yields:
        One row for each measurement.
    """
    hash_count = 10**8 if large else 10**7
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_build(Path(directory), hash_count)
        yield from _measure_lookups(Path(directory, "pwned.pwb"))
        yield from _measure_false_positives(Path(directory, "pwned.pwb"))
        yield from _measure_blocklist(Path(directory))
    yield from _measure_context_words()
    yield from _measure_check_command()
