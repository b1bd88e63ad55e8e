"""Scoring, start-up and building, compared with zxcvbn and its Rust port."""

import random
import string
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import zxcvbn_rs_py
from zxcvbn import zxcvbn

from benchmarks.harness import (
    PWDIST_EXECUTABLE,
    Row,
    get_data_path,
    measure_min_seconds,
    measure_min_usage,
    measure_process,
)
from meter import Meter
from meter.evaluation.tables import read_table
from pwdist import read_corpus

_RUST_PEER = "zxcvbn-rs-py"
_ROUND_COUNT = 4
_USER_INPUTS = ["kim.lee@example.org", "Kim Lee"]
_FIRST_CHECK_SCRIPT = "from meter import Meter; Meter.default().check('Summer2031!').to_dict()"


def _make_batch_job(check, *arguments):
    def check_passwords(passwords) -> None:
        for password in passwords:
            check(password, *arguments)

    return check_passwords


def _compare_with_peer(peer: str, peer_job, passwords, own_jobs: dict) -> Iterator[Row]:
    """Interleave the jobs, so that a change in system load affects each equally."""
    jobs = [partial(job, passwords) for job in (peer_job, *own_jobs.values())]
    rounds = [[measure_min_seconds(job, 2) for job in jobs] for _ in range(_ROUND_COUNT)]
    peer_microseconds, *own_microseconds = np.min(rounds, axis=0) / len(passwords) * 1e6
    return (
        Row(label, microseconds, "µs", peer, peer_microseconds)
        for label, microseconds in zip(own_jobs, own_microseconds, strict=True)
    )


def _measure_checks(meter: Meter) -> Iterator[Row]:
    rng = random.Random(0)
    words = [word for word in meter.popular(5000) if word.isalpha()]
    password_sets = {
        "RockYou": read_table(get_data_path("benchmark/rockyou-offline.tsv")).passwords,
        "000webhost": read_table(get_data_path("benchmark/000webhost-offline.tsv")).passwords,
        "5-word phrases": [" ".join(rng.choices(words, k=5)) for _ in range(2000)],
    }
    site_meter = Meter.build(read_corpus(get_data_path("corpora/phpbb.txt")))
    check_to_dict = _make_batch_job(lambda password: meter.check(password).to_dict())
    for name, passwords in password_sets.items():
        rng.shuffle(passwords)
        own_jobs = {
            f"`check`, {name}": _make_batch_job(meter.check),
            f"`check(...).to_dict()`, {name}": check_to_dict,
            f"`check_many`, {name}": meter.check_many,
            f"`check` by phpBB's model, {name}": _make_batch_job(site_meter.check),
        }
        yield from _compare_with_peer(
            _RUST_PEER, _make_batch_job(zxcvbn_rs_py.zxcvbn), passwords, own_jobs
        )

    passwords = password_sets["RockYou"]
    own_jobs = {"`check` with two user inputs, RockYou": _make_batch_job(meter.check, _USER_INPUTS)}
    yield from _compare_with_peer(
        _RUST_PEER, _make_batch_job(zxcvbn_rs_py.zxcvbn, _USER_INPUTS), passwords, own_jobs
    )
    own_jobs = {"`check(...).to_dict()`, RockYou": check_to_dict}
    yield from _compare_with_peer("zxcvbn", _make_batch_job(zxcvbn), passwords[:3000], own_jobs)

    alphabets = "ab", "aA", "1l!i", "qwas12", "1l3e4a0o@$", "019.", string.printable
    worst_cases = ["".join(rng.choices(alphabet, k=1024)) for alphabet in alphabets]
    worst_cases += [
        unit * (1024 // len(unit)) for unit in ("a", "a1", "a.", "qw", "password", "1987")
    ]
    worst_cases += [" ".join(rng.choices(words, k=400))[:1024], ("it is a " * 128)]
    for inputs in ([], worst_cases * 4):
        max_seconds = max(
            measure_min_seconds(partial(meter.check, password, inputs)) for password in worst_cases
        )
        label = (
            f"the worst of {len(worst_cases)} hard 1,024-character inputs, "
            f"with {len(inputs)} user inputs"
        )
        yield Row(label, max_seconds * 1e3, "ms")


def _measure_start_up() -> Iterator[Row]:
    measure_usage = partial(measure_min_usage, repeat_count=7)
    numpy_usage = measure_usage(sys.executable, "-c", "import numpy")
    first_check_usage = measure_usage(sys.executable, "-c", _FIRST_CHECK_SCRIPT)
    yield Row(
        "first answer in a new process",
        first_check_usage.seconds,
        "s",
        "`import numpy`",
        numpy_usage.seconds,
    )
    yield Row(
        "first answer, memory",
        first_check_usage.megabytes,
        "MB",
        "`import numpy`",
        numpy_usage.megabytes,
    )
    yield Row("`pwdist --help`", measure_usage(PWDIST_EXECUTABLE, "--help").seconds, "s")
    command_usage = measure_usage(PWDIST_EXECUTABLE, "check", input=b"x", exit_codes=[1])
    yield Row("`pwdist check`, one password", command_usage.seconds, "s")


def _write_large_corpus(path: Path, meter: Meter) -> None:
    """Assign RockYou's counts to popular passwords with synthetic suffixes."""
    spectrum = read_corpus(get_data_path("spectra/rockyou.txt")).spectrum
    counts = np.repeat(spectrum.frequencies, spectrum.multiplicities).tolist()
    stems = meter.popular(10_000)
    with path.open("w", encoding="utf-8") as file:
        for rank, count in enumerate(counts):
            suffix, stem = divmod(rank, len(stems))
            file.write(f"{count:7} {stems[stem]}{'._-!'[suffix % 4]}{suffix}\n")


def _measure_build(meter: Meter, large: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        measure_build = partial(
            measure_process, PWDIST_EXECUTABLE, "build", "-o", Path(directory, "site.pwm")
        )
        yield Row(
            "`pwdist build` on phpBB",
            measure_build(get_data_path("corpora/phpbb.txt")).seconds,
            "s",
        )
        if large:
            _write_large_corpus(Path(directory, "large.txt"), meter)
            usage = measure_build(Path(directory, "large.txt"))
            yield Row("`pwdist build` on 32.6M accounts, 14.3M distinct", usage.seconds, "s")
            yield Row("the same, memory", usage.megabytes, "MB")


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Also build a model from 32.6 million accounts.

    Yields:
        One row for each measurement.
    """
    meter = Meter.default()
    yield from _measure_checks(meter)
    yield from _measure_start_up()
    yield from _measure_build(meter, large)
