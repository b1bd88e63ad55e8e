"""Counting a corpus, compared with `sort | uniq -c` and plain DuckDB and Polars queries.

The input has RockYou's spectrum and synthetic strings, in random order. Each result is for a whole
process, including start-up, and is the best of three runs.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.harness import PWDIST_EXECUTABLE, Row, Usage, get_data_path, measure_min_usage
from pwdist import Spectrum, read_corpus

_ALPHABET = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz012345", np.uint8)
_LENGTHS = np.array([7, 7, 7, 7, 7, 8, 8, 8, 8, 8, 9, 9, 10, 11, 12, 14], np.uint8)
_SORT_PIPELINE = "sort | uniq -c"

_LINES_SQL = "read_csv('{}', columns={{'p': 'TEXT'}}, header=false, auto_detect=false, quote='')"
_COUNTS_SQL = "SELECT p, count(*) AS n FROM {} GROUP BY p"
_SPECTRUM_SQL = f"SELECT n, count(*) FROM ({_COUNTS_SQL}) GROUP BY n"
_POLARS_SCRIPT = (
    "import polars as pl; pl.scan_lines({!r}).group_by('line').len()"
    ".group_by('len').agg(pl.len().alias('m')).collect(engine='streaming')"
)


def _write_lines(path: Path, spectrum: Spectrum, copy_count: int) -> None:
    """Write `copy_count` copies of `spectrum`, each with different passwords, one per line."""
    counts = np.repeat(spectrum.frequencies, spectrum.multiplicities)
    accounts = np.repeat(np.arange(len(counts), dtype=np.uint64), counts)
    np.random.default_rng(0).shuffle(accounts)
    with path.open("wb") as file:
        for copy in range(copy_count):
            for batch in np.array_split(accounts, 512):
                # An odd multiplier permutes the low 35 bits, which the first 7 letters encode.
                bits = (batch + copy * len(counts) + 1) * np.uint64(0x9E3779B97F4A7C15)
                letters = np.empty((15, len(batch)), np.uint8)
                for position in range(15):
                    letters[position] = _ALPHABET[
                        (bits >> (5 * position % 58)).astype(np.uint8) & 31
                    ]
                lengths = _LENGTHS[bits >> 60]
                letters[lengths, np.arange(len(batch))] = ord("\n")
                file.write(letters.T[np.arange(15) <= lengths[:, None]].tobytes())


def _measure_python(code: str) -> Usage:
    return measure_min_usage(sys.executable, "-c", code)


def _measure_duckdb(query: str) -> Usage:
    return _measure_python(f"import duckdb, nanoarrow; nanoarrow.Array(duckdb.sql({query!r}))")


def _measure_shell(pipeline: str, path: Path) -> Usage:
    return measure_min_usage("sh", "-c", pipeline, "sh", path, env=os.environ | {"LC_ALL": "C"})


def _measure_spectrum_command(
    path: Path, expected: Spectrum, *options: str, repeat_count: int = 3
) -> Usage:
    output = path.with_name("spectrum.out")
    usage = measure_min_usage(
        PWDIST_EXECUTABLE, "spectrum", path, "-o", output, *options, repeat_count=repeat_count
    )
    if read_corpus(output).spectrum != expected:
        raise SystemExit(f"The spectrum of {path.name} differs from the expected one.")
    return usage


def _measure_plain_list(path: Path, spectrum: Spectrum) -> Iterator[Row]:
    lines = _LINES_SQL.format(path)
    own_usage, sort_usage = (
        _measure_spectrum_command(path, spectrum),
        _measure_shell('sort "$1" | uniq -c', path),
    )
    label = "32.6M lines to a spectrum"
    yield Row(label, own_usage.seconds, "s", _SORT_PIPELINE, sort_usage.seconds)
    yield Row(
        label,
        own_usage.seconds,
        "s",
        "DuckDB",
        _measure_duckdb(_SPECTRUM_SQL.format(lines)).seconds,
    )
    yield Row(
        label,
        own_usage.seconds,
        "s",
        "Polars",
        _measure_python(_POLARS_SCRIPT.format(str(path))).seconds,
    )
    yield Row(f"{label}, memory", own_usage.megabytes, "MB", _SORT_PIPELINE, sort_usage.megabytes)

    own_usage = _measure_python(f"import pwdist; pwdist.read_corpus({str(path)!r})")
    duckdb_usage = _measure_duckdb(f"{_COUNTS_SQL.format(lines)} ORDER BY n DESC, p")
    label = "32.6M lines to ranked passwords"
    yield Row(label, own_usage.seconds, "s", f"{_SORT_PIPELINE} (unranked)", sort_usage.seconds)
    yield Row(label, own_usage.seconds, "s", "DuckDB", duckdb_usage.seconds)
    yield Row(f"{label}, memory", own_usage.megabytes, "MB", "DuckDB", duckdb_usage.megabytes)


def _measure_other_formats(path: Path, spectrum: Spectrum) -> Iterator[Row]:
    for suffix, reader in ("csv", "read_csv"), ("parquet", "read_parquet"):
        table = path.with_suffix(f".{suffix}")
        duckdb.sql(
            f"COPY (SELECT 1 AS id, p AS password FROM {_LINES_SQL.format(path)}) TO '{table}'"
        )
        duckdb_usage = _measure_duckdb(
            _SPECTRUM_SQL.format(f"(SELECT password AS p FROM {reader}('{table}'))")
        )
        own_usage = _measure_spectrum_command(table, spectrum)
        yield Row(
            f"32.6M rows of {suffix} to a spectrum",
            own_usage.seconds,
            "s",
            "DuckDB",
            duckdb_usage.seconds,
        )
        table.unlink()
    subprocess.run(["gzip", "-1", path], check=True)
    gzip_path = path.with_name(f"{path.name}.gz")
    own_usage, duckdb_usage = (
        _measure_spectrum_command(gzip_path, spectrum),
        _measure_duckdb(_SPECTRUM_SQL.format(_LINES_SQL.format(gzip_path))),
    )
    yield Row(
        "32.6M gzipped lines to a spectrum", own_usage.seconds, "s", "DuckDB", duckdb_usage.seconds
    )


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Also count 326 million lines with a 2 GB memory limit.

    Yields:
        One row for each measurement.
    """
    for name, corpus_name in (
        ("spectra/yahoo.txt", "Yahoo's spectrum"),
        ("corpora/phpbb.txt", "phpBB"),
    ):
        seconds = measure_min_usage(PWDIST_EXECUTABLE, "spectrum", get_data_path(name)).seconds
        yield Row(f"`pwdist spectrum` on {corpus_name}", seconds, "s")

    spectrum = read_corpus(get_data_path("spectra/rockyou.txt")).spectrum
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "lines.txt"
        _write_lines(path, spectrum, copy_count=1)
        yield from _measure_plain_list(path, spectrum)
        yield from _measure_other_formats(path, spectrum)
        if large:
            _write_lines(path, spectrum, copy_count=10)
            tenfold = Spectrum(spectrum.frequencies, 10 * spectrum.multiplicities)
            usage = _measure_spectrum_command(
                path, tenfold, "--memory-limit", "2GB", repeat_count=1
            )
            label = "326M lines (143M distinct) to a spectrum, 2GB limit"
            yield Row(label, usage.seconds, "s")
            yield Row(f"{label}, memory", usage.megabytes, "MB")
