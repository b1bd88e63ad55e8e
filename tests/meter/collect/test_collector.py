import random
import subprocess
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from functools import partial

import numpy as np
import pytest

import pwdist
from meter import Meter, Policy
from meter.collect import Collector
from meter.evaluation.attackers import accuracy, attacker_samples
from meter.policy.policy import PRESETS
from pwdist.errors import SettingError
from pwdist.spectrum import Spectrum

PAST_DATE = date.today() - timedelta(2)
GROWS_IN_NFC = "\u0344" * 1024


def get_popular_counts(corpus):
    return dict(zip(corpus.passwords or [], corpus.counts.tolist(), strict=True))


def replay_logins(open_collector, passwords, run_workers):
    """Observe each account one to three times, across three forked workers."""
    rng = random.Random(0)
    logins = [login for login in enumerate(passwords) for _ in range(rng.randint(1, 3))]
    rng.shuffle(logins)

    def observe_shard(shard):
        for login in shard:
            open_collector.observe(*login)
        sys.exit(not open_collector.flush())

    assert run_workers(*(partial(observe_shard, logins[n::3]) for n in range(3))) == [0] * 3


def assert_refusals_match_meter(strengths, counts):
    assert strengths.accounts == sum(counts.values())
    sweep = [Policy(min_guesses=10**power) for power in (3, 6, 14)]
    for policy in *map(Policy.preset, PRESETS), *sweep:
        acceptable = Meter.default(policy=policy).check_many(counts).acceptable
        expected = np.average(~acceptable, weights=list(counts.values()))
        refused = strengths.refused_share(policy.min_length, policy.min_guesses)
        assert refused.total == pytest.approx(expected)


def test_repeated_logins_in_several_processes_give_exact_spectrum(
    database_url, open_collector, run_workers
):
    passwords = [f"word{rank}" for rank in np.random.default_rng(0).zipf(1.2, 12_000)]
    counts = Counter(passwords)
    collector = open_collector(database_url)
    replay_logins(collector, passwords, run_workers)
    corpus = collector.corpus()
    assert corpus.spectrum == Spectrum.from_counts(list(counts.values()))
    assert get_popular_counts(corpus) == {
        word: count for word, count in counts.items() if count >= 5
    }


def test_collected_phpbb_half_preserves_spectrum_refusals_and_accuracy(
    sqlite_file, open_collector, data_directory
):
    training, held_out = pwdist.read_corpus(data_directory / "corpora/phpbb.txt").split(0.5, rng=0)
    collector = open_collector(sqlite_file)
    for login in enumerate(Counter(get_popular_counts(training)).elements()):
        collector.observe(*login)
    assert collector.flush()
    corpus = collector.corpus()
    assert corpus.spectrum == training.spectrum
    assert get_popular_counts(corpus) == {
        word: count for word, count in get_popular_counts(training).items() if count >= 5
    }
    accepted = Meter.default().check_many(training.passwords).acceptable
    refused = np.average(~accepted, weights=training.counts)
    assert collector.strengths().refused_share().total == pytest.approx(refused)
    top = attacker_samples(held_out)["knowledgeable"]
    guesses = Meter.build(corpus).check_many(top.passwords).guesses_log10
    assert accuracy(top, guesses)[-1].weighted >= 0.89


def test_strengths_match_meter_refusals(database_url, open_collector):
    rng = random.Random(0)
    counts = Counter(f"{rng.getrandbits(80):x}"[: rng.randrange(22)] for _ in range(150))
    counts.update({"password": 30, "iloveyouiloveyou": 3, "e\u0301" * 7: 2, "\udcff": 1})
    collector = open_collector(database_url)
    for account, password in 2 * list(enumerate(counts.elements())):
        collector.observe(account, password)
        assert account % 70 or collector.flush()
    assert collector.flush()
    assert_refusals_match_meter(collector.strengths(), counts)


def test_collector_is_thread_safe(sqlite_file, open_collector):
    collector = open_collector(sqlite_file)

    def observe_login(account):
        collector.observe(account % 500, "shared")
        return account % 100 or collector.flush()

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(observe_login, range(2000)))
    collector.flush()
    assert get_popular_counts(collector.corpus()) == {"shared": 500}


def test_account_is_counted_once_despite_password_changes(database_url, open_collector):
    name = uuid.UUID(int=7)
    for ids in [42, name], ["42", str(name)], [np.int64(42), b"42"]:
        collector = open_collector(database_url)
        for account in ids:
            collector.observe(account, f"changed to {ids}")
        assert collector.flush()
    assert collector.corpus().spectrum == Spectrum([2], [1])


@pytest.mark.parametrize(
    "password", ["", " a ", "nul\0", "пароль", "\udcff", "x" * 1024, GROWS_IN_NFC], ids=len
)
def test_password_text_is_stored_from_fifth_account(sqlite_file, open_collector, password):
    collector = open_collector(sqlite_file)
    for account in range(1, 7):
        collector.observe(account, password)
        collector.flush()
        assert collector.corpus().accounts == account
        assert get_popular_counts(collector.corpus()) == (
            {password: account} if account >= 5 else {}
        )


def test_background_thread_writes_without_flush(sqlite_file, open_collector, wait_until):
    collector = open_collector(sqlite_file)
    collector.observe(1, "alone")
    wait_until(lambda: collector.corpus().accounts == 1)


SLIM_SITE_SCRIPT = """
import datetime, sys
sys.modules.update(dict.fromkeys(["scipy", "duckdb", "nanoarrow", "numba"]))
from meter.collect import Collector, writer
from meter.commands.collect import command
writer.WRITE_INTERVAL = 600
collector = Collector(sys.argv[1], key=b"k" * 32, until=datetime.date.max)
for account in range(5):
    collector.observe(account, "first")
assert collector.flush() and list(collector.corpus().passwords) == ["first"]
for account in range(5, 4900):
    collector.observe(account, chr(0x4E00 + account))
command([sys.argv[1], "--export", "site.csv", "--strengths", "strengths.json"])
"""


def test_slim_install_collects_and_writes_queue_at_exit(sqlite_file, open_collector, tmp_path):
    subprocess.run([sys.executable, "-c", SLIM_SITE_SCRIPT, sqlite_file], check=True, cwd=tmp_path)
    assert open_collector(sqlite_file).corpus().accounts == 4900


@pytest.mark.parametrize(
    ("account", "password"),
    [(None, "hunter2"), (object(), "hunter2"), (1, b"hunter2"), (1, None), (1, "hunter2" * 200)],
)
def test_invalid_observe_arguments_are_logged_and_not_counted(
    sqlite_file, open_collector, caplog, account, password
):
    collector = open_collector(sqlite_file)
    collector.observe(account, password)
    collector.close()
    assert collector.corpus().accounts == 0
    assert "not counted" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"key": b"k" * 31},
        {"key": "k" * 31},
        {"key": None},
        {"min_batch": "50"},
        {"until": None},
        {"until": "soon"},
        {"min_batch": 0},
    ],
)
def test_invalid_settings_raise_before_database_is_created(sqlite_file, open_collector, options):
    with pytest.raises(SettingError):
        open_collector(sqlite_file, **options)
    assert not sqlite_file.exists()


@pytest.mark.parametrize(
    "database",
    [
        "sqlite://",
        "sqlite:///:memory:",
        "mysql://me:hunter2@/x",
        "a b://me:hunter2@/x",
        "postgresql://me:@hunter2@/x",
    ],
)
def test_unsupported_database_url_raises_without_credentials(open_collector, database):
    with pytest.raises(SettingError, match="postgresql://") as error_info:
        open_collector(database)
    assert "hunter2" not in str(error_info.value)
    assert error_info.value.__context__ is None


def test_str_and_bytes_keys_are_equivalent(sqlite_file, open_collector):
    for account, key in enumerate(["0f" * 32, b"0f" * 32]):
        collector = open_collector(sqlite_file, key=key)
        collector.observe(account, "hunter2")
        assert collector.flush()
    assert collector.corpus().spectrum == Spectrum([2], [1])


def test_different_key_raises(database_url, open_collector):
    open_collector(database_url)
    with pytest.raises(SettingError, match="different key"):
        open_collector(database_url, key=b"j" * 32)


def test_different_key_is_logged_when_database_becomes_available(tmp_path, open_collector, caplog):
    path = tmp_path / "later" / "counts.db"
    wrong_key_collector = open_collector(path, key=b"j" * 32)
    path.parent.mkdir()
    valid_collector = open_collector(path)
    wrong_key_collector.observe(1, "hunter2")
    wrong_key_collector.close()
    assert "different key" in caplog.text
    assert valid_collector.corpus().accounts == 0


def test_collection_stops_after_last_day(sqlite_file, open_collector, monkeypatch):
    collector = open_collector(sqlite_file, until=date(2100, 3, 1))
    for account, timestamp in enumerate(["2100-03-01T23:59:00Z", "2100-03-02T00:00:00Z"]):
        monkeypatch.setattr(time, "time", datetime.fromisoformat(timestamp).timestamp)
        collector.observe(account, "hunter2")
        assert collector.flush()
        assert collector.corpus().accounts == 1


def test_later_until_at_restart_does_not_extend_collection(
    sqlite_file, open_collector, monkeypatch, caplog
):
    open_collector(sqlite_file, until=date(2100, 3, 1))
    monkeypatch.setattr(time, "time", datetime(2100, 3, 5).timestamp)
    restarted = open_collector(sqlite_file, until=date(2100, 4, 1))
    restarted.observe(1, "hunter2")
    restarted.flush()
    assert restarted.corpus().accounts == 0
    assert "--until" in caplog.text


def test_earlier_until_at_restart_stops_only_that_process(sqlite_file, open_collector):
    running, restarted = open_collector(sqlite_file), open_collector(sqlite_file, until=PAST_DATE)
    for account, collector in enumerate([restarted, running]):
        collector.observe(account, "hunter2")
        assert collector.flush()
    assert running.corpus().accounts == 1


def test_start_after_end_date_creates_no_collection(database_url, sqlite_file, open_collector):
    late_collector = open_collector(database_url, until=PAST_DATE)
    late_collector.observe(1, "hunter2")
    assert late_collector.flush()
    assert late_collector.corpus().accounts == 0
    assert not sqlite_file.exists()
    open_collector(database_url, key=b"j" * 32)  # succeeds, since no collection has the first key


def test_from_environment_reads_and_validates_variables(sqlite_file, monkeypatch, open_collector):
    monkeypatch.setenv("PWDIST_COLLECT_DATABASE", str(sqlite_file))
    with pytest.raises(SettingError, match="PWDIST_COLLECT_KEY and PWDIST_COLLECT_UNTIL"):
        Collector.from_environment()
    monkeypatch.setenv("PWDIST_COLLECT_KEY", "k" * 32 + "\n")
    monkeypatch.setenv("PWDIST_COLLECT_UNTIL", "1/3/2100")
    with pytest.raises(SettingError, match="YYYY-MM-DD"):
        Collector.from_environment()
    monkeypatch.setenv("PWDIST_COLLECT_UNTIL", "2100-03-01")
    collector = Collector.from_environment()
    collector.observe(1, "hunter2")
    collector.close()
    assert open_collector(sqlite_file).corpus().accounts == 1
