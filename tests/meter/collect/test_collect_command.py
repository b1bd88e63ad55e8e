import json
import time
from collections import Counter
from datetime import date, datetime

import pytest

import pwdist
from meter.collect import Strengths

POPULAR = {"=1+1": 9, 'a,"b"': 8, " padded ": 7, "line\nbreak": 6, "пароль": 5, "0123": 5}
COUNTS = Counter({**POPULAR, "four-share-this": 4, "two": 2, "one": 1, "another": 1})


@pytest.fixture
def collector(database_url, open_collector):
    collector = open_collector(database_url)
    for login in enumerate(COUNTS.elements()):
        collector.observe(*login)
    collector.flush()
    return collector


def test_status_reports_counts_and_whether_they_suffice(
    collector, database_url, run_cli, monkeypatch
):
    state = json.loads(run_cli("collect", database_url, "--json").stdout)
    assert (state["accounts"], state["distinct"]) == (48, 10)
    assert (state["popular_passwords"], state["popular_accounts"]) == (6, 40)
    assert not state["ended"]
    assert not state["enough"]
    monkeypatch.setenv("PWDIST_COLLECT_DATABASE", database_url)
    assert "Keep collecting" in run_cli("collect").stdout
    monkeypatch.setattr("meter.commands.collect.ENOUGH_ACCOUNTS", 48)
    assert "Keep collecting" in run_cli("collect").stdout
    monkeypatch.setattr("meter.commands.collect.ENOUGH_POPULAR", 6)
    assert "`pwdist audit` says whether a site model" in run_cli("collect").stdout


def test_export_round_trips_and_contains_no_digest(collector, database_url, run_cli, tmp_path):
    path = tmp_path / "site.csv"
    assert run_cli("collect", database_url, "--export", path).exit_code == 0
    corpus = pwdist.read_corpus(path)
    assert corpus.spectrum == collector.corpus().spectrum
    assert dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True)) == POPULAR
    assert path.read_text("utf-8").endswith("\n,1,4\n,2,2\n,3,1\n,4,1\n")
    assert "\n=" not in path.read_text("utf-8")
    assert path.stat().st_mode & 0o777 == 0o600


def test_strengths_file_round_trips(collector, database_url, run_cli, tmp_path):
    for account in "a", "b":
        collector.observe(account, "to make a batch")
    collector.flush()
    path = tmp_path / "strengths.json"
    assert (
        json.loads(run_cli("collect", database_url, "--strengths", path, "--json").stdout)[
            "tallied_accounts"
        ]
        == 50
    )
    assert Strengths.load(path) == collector.strengths()


def test_delete_asks_for_confirmation_and_persists_until_key_changes(
    collector, database_url, run_cli, open_collector
):
    assert run_cli("collect", database_url, "--delete", input="n\n").exit_code == 1
    assert collector.corpus().accounts == 48
    assert run_cli("collect", database_url, "--delete", input="y\n").exit_code == 0
    for instance in collector, open_collector(database_url):
        instance.observe("late", "hunter2")
        instance.flush()
        assert "it was deleted" in run_cli("collect", database_url, "--until", "2100-01-01").stderr
    new_key_collector = open_collector(database_url, key=b"j" * 32)
    new_key_collector.observe(1, "hunter2")
    assert new_key_collector.flush()
    assert new_key_collector.corpus().accounts == new_key_collector.strengths().accounts == 1
    assert run_cli("collect", database_url, "--delete", "--yes").exit_code == 0
    open_collector(database_url)
    assert "it was deleted" in run_cli("collect", database_url).stderr


def test_delete_erases_data_from_sqlite_file(sqlite_file, open_collector, run_cli, run_query):
    collector = open_collector(sqlite_file)
    for account in range(2000):
        collector.observe(account, "made-up-favourite")
    collector.flush()
    [secrets] = run_query(
        f"sqlite:///{sqlite_file}",
        "SELECT salt, strengths, substr(entries, 1, 8) FROM pwdist_collection, pwdist_passwords",
    )
    size = sqlite_file.stat().st_size
    assert run_cli("collect", sqlite_file, "--delete", "--yes").exit_code == 0
    for secret in b"made-up-favourite", *secrets:
        assert secret not in sqlite_file.read_bytes()
    assert sqlite_file.stat().st_size < size / 4


def test_failed_export_prevents_deletion(collector, database_url, run_cli, tmp_path):
    result = run_cli(
        "collect", database_url, "--export", tmp_path / "no/site.csv", "--delete", "--yes"
    )
    assert result.exit_code == 1
    assert collector.corpus().accounts == 48


def test_until_option_applies_to_running_and_restarted_processes(
    database_url, run_cli, open_collector, monkeypatch
):
    def is_login_counted(instance):
        initial_count = instance.corpus().accounts
        instance.observe(initial_count, "hunter2")
        assert instance.flush()
        return instance.corpus().accounts > initial_count

    first_end = date(2100, 3, 1)
    busy, idle = (
        open_collector(database_url, until=first_end),
        open_collector(database_url, until=first_end),
    )
    monkeypatch.setattr(time, "time", datetime(2100, 3, 5).timestamp)
    assert not is_login_counted(busy)
    assert "2100-04-01" in run_cli("collect", database_url, "--until", "2100-04-01").stdout
    instances = [busy, idle, open_collector(database_url, until=first_end)]
    assert all(map(is_login_counted, instances))
    assert "Destroy the key now" in run_cli("collect", database_url, "--until", "2100-03-02").stdout
    assert not any(map(is_login_counted, instances))


def test_export_does_not_overwrite_database_or_other_output(
    sqlite_file, open_collector, run_cli, tmp_path
):
    open_collector(sqlite_file)
    for option in "--export", "--strengths":
        assert run_cli("collect", sqlite_file, option, sqlite_file).exit_code == 2
    output_options = "--export", tmp_path / "out", "--strengths", tmp_path / "out"
    assert run_cli("collect", sqlite_file, *output_options, "--delete", "--yes").exit_code == 2
    assert run_cli("collect", sqlite_file).exit_code == 0


def test_delete_does_not_modify_non_database_file(tmp_path, run_cli):
    path = tmp_path / "site.txt"
    path.write_text("hunter2\n" * 100)
    result = run_cli("collect", path, "--delete", "--yes")
    assert "not a database" in result.stderr
    assert path.read_text() == "hunter2\n" * 100
