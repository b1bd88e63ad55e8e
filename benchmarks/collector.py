"""The collector: model accuracy, login latency, write throughput and memory in an outage."""

import logging
import secrets
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

import pwdist
from benchmarks.harness import PWDIST_EXECUTABLE, Row, get_data_path, measure_process
from meter import MAX_PASSWORD_LENGTH, Meter
from meter.collect import Collector
from meter.collect.database import open_database
from meter.collect.keys import Keys
from meter.collect.store import open_store
from meter.evaluation import privacy
from meter.evaluation.attackers import accuracy, attacker_samples
from tests.meter.collect.conftest import find_postgresql_directory, run_temporary_postgresql

_KEY = secrets.token_bytes(32)
_LARGE_ACCOUNT_COUNT = 2_500_000
_PREFILL_BATCH_SIZE = 500_000

_OUTAGE_SCRIPT = """
import datetime, sys
from meter.collect import Collector
collector = Collector(sys.argv[1], key=bytes(32), until=datetime.date.max)
for account in range(int(sys.argv[2])):
    collector.observe(account, f"password{account}")
"""


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Also write to a collection of 2,500,000 accounts.

    Yields:
        One row for each measurement.
    """
    logging.getLogger("pwdist.collect").disabled = True
    passwords = _expand_to_accounts(pwdist.read_corpus(get_data_path("corpora/phpbb.txt")))
    np.random.default_rng(0).shuffle(passwords)
    for site in "phpbb", "myspace":
        yield from _measure_accuracy(site)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        unreachable_path = directory / "missing" / "counts.db"
        yield from _measure_latency("SQLite", str(directory / "latency.db"), passwords)
        yield from _measure_latency("database down", str(unreachable_path), passwords)
        idle_usage, busy_usage = (
            measure_process(sys.executable, "-c", _OUTAGE_SCRIPT, unreachable_path, n)
            for n in (1, 10**6)
        )
        yield Row(
            "memory added by 1,000,000 logins, database down",
            busy_usage.megabytes - idle_usage.megabytes,
            "MB",
        )
        path = directory / "counts.db"
        yield from _measure_throughput("SQLite", str(path), passwords, 0)
        yield Row("SQLite file", path.stat().st_size / len(passwords), "bytes an account")
        if large:
            yield from _measure_throughput(
                "SQLite", str(directory / "large.db"), passwords[:50_000], _LARGE_ACCOUNT_COUNT
            )
    if find_postgresql_directory():
        with run_temporary_postgresql() as server:
            yield from _measure_latency("PostgreSQL", server.create_database(), passwords)
            yield from _measure_throughput("PostgreSQL", server.create_database(), passwords, 0)
            if large:
                yield from _measure_throughput(
                    "PostgreSQL", server.create_database(), passwords[:50_000], _LARGE_ACCOUNT_COUNT
                )


def _measure_accuracy(site: str) -> Iterator[Row]:
    """Collect part of one half of a site, and test its model on the other half."""
    whole_site = pwdist.read_corpus(get_data_path(f"corpora/{site}.txt"))
    training_half, test_half = whole_site.split(0.5, rng=0)
    top = attacker_samples(test_half)["knowledgeable"]
    test_passwords = [password[:MAX_PASSWORD_LENGTH] for password in top.passwords]

    def compute_spearman(meter: Meter) -> float:
        return accuracy(top, meter.check_many(test_passwords).guesses_log10)[-1].weighted

    default = compute_spearman(Meter.default())
    for accounts in 3_000, 10_000, training_half.accounts:
        corpus = _collect_corpus(training_half.subsample(accounts, rng=0))
        label = f"weighted Spearman, {site}: {accounts:,} accounts, {len(corpus.counts):,} popular"
        collected_meter = Meter.build(corpus)
        yield Row(label, compute_spearman(collected_meter), "", "default model", default, True)
    default_accepts, plain_accepts, collected_accepts = (
        meter.check_many([text[:MAX_PASSWORD_LENGTH] for text in test_half.passwords]).acceptable
        for meter in (Meter.default(), Meter.build(training_half), collected_meter)
    )
    added_refusals = test_half.counts * (default_accepts & ~plain_accepts)
    yield Row(
        f"{site}: the plain model's added refusals that the collected model shares",
        100 * np.average(~collected_accepts, weights=added_refusals),
        "%",
        higher_is_better=True,
    )
    results = collected_meter.check_many(
        [text[:MAX_PASSWORD_LENGTH] for text in test_half.passwords]
    )
    guesses = np.sort(np.repeat(results.guesses_log10, test_half.counts))
    measured_shares = np.searchsorted(guesses, results.guesses_log10, "right") / len(guesses)
    error = np.average(abs(results.cracked_share - measured_shares), weights=test_half.counts)
    yield Row(f"{site}: mean error of the collected model's `cracked_share`", 100 * error, "points")
    leak = privacy.membership(whole_site, lambda half: Meter.build(_collect_corpus(half)))
    yield Row(f"{site}: membership AUC of the collected model", leak.auc, "")


def _collect_corpus(site: pwdist.Corpus) -> pwdist.Corpus:
    """Replay one login per account through a collector."""
    with tempfile.TemporaryDirectory() as directory:
        collector = Collector(Path(directory) / "counts.db", key=_KEY, until=date.max)
        for login in enumerate(_expand_to_accounts(site)):
            collector.observe(*login)
        collector.flush(timeout=600)
        corpus = collector.corpus()
        collector.close()
    return corpus


def _expand_to_accounts(corpus: pwdist.Corpus) -> list[str]:
    """Return each account's password."""
    return list(Counter(dict(zip(corpus.passwords, corpus.counts, strict=True))).elements())


def _measure_latency(database_name: str, database: str, passwords: list[str]) -> Iterator[Row]:
    """Time each call at a few thousand logins per second, while the writer thread runs."""
    collector = Collector(database, key=_KEY, until=date.max)
    seconds = []
    for account, password in enumerate(passwords[:20_000]):
        start = time.perf_counter()
        collector.observe(account, password)
        seconds.append(time.perf_counter() - start)
        time.sleep(0.0002)
    collector.flush()
    collector.close()
    yield Row(f"`observe`, {database_name}: mean", float(np.mean(seconds)) * 1e6, "µs")
    yield Row(
        f"`observe`, {database_name}: 99th percentile", np.percentile(seconds, 99) * 1e6, "µs"
    )


def _measure_throughput(
    database_name: str, database: str, passwords: list[str], existing_count: int
) -> Iterator[Row]:
    """Time the insertion of `passwords` into a collection with `existing_count` accounts."""
    collector = Collector(database, key=_KEY, until=date.max)
    rng = np.random.default_rng(0)
    for _ in range(existing_count // _PREFILL_BATCH_SIZE):
        digests = rng.integers(2**64, size=_PREFILL_BATCH_SIZE, dtype=np.uint64).tolist()
        with open_store(open_database(database), write=True) as store:
            store.mark_counted(digests)
            store.increment_password_counts(Counter(map(str, digests)), Keys(_KEY))
    start = time.perf_counter()
    for account, password in enumerate(passwords):
        collector.observe(account, password)
    collector.flush(timeout=600)
    rate = len(passwords) / (time.perf_counter() - start)
    accounts = existing_count + len(passwords)
    if collector.corpus().accounts != accounts:
        raise SystemExit(f"Expected {accounts} accounts in the {database_name} collection.")
    collector.close()
    label = f"writing accounts {existing_count + 1:,} to {accounts:,} to {database_name}"
    yield Row(label, rate, "a second", higher_is_better=True)
    with tempfile.TemporaryDirectory() as directory:
        usage = measure_process(
            PWDIST_EXECUTABLE, "collect", database, "--export", Path(directory) / "site.csv"
        )
    label = f"`pwdist collect --export`, {accounts:,} accounts in {database_name}"
    yield Row(f"{label}: time", usage.seconds, "s")
    yield Row(f"{label}: memory", usage.megabytes, "MB")
