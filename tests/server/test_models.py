import copy
import hashlib
import time

import pytest

from meter import Meter
from meter.web.meter_source import MeterSource
from pwdist_server.models import LiveModel


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    for name in "old", "new":
        Meter.default(site_words=[f"zorblat{name}"]).save(directory / name)
    return directory


@pytest.fixture
def set_symlink(model_directory, tmp_path):
    def set_target(name):
        (tmp_path / "live").unlink(missing_ok=True)
        (tmp_path / "live").symlink_to(model_directory / name)
        return tmp_path / "live"

    return set_target


def compute_model_id(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def test_failed_reload_is_retried_with_backoff(model_directory, set_symlink, monkeypatch, caplog):
    model, reloaded_meters, now = LiveModel(MeterSource(set_symlink("old"))), [], time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    attempts = []

    def raise_memory_error(meter):
        attempts.append(meter)
        raise MemoryError

    supervisor = copy.copy(model)
    set_symlink("new")
    for _ in range(16):  # four seconds
        supervisor.reload_in_supervisor()
        model.reload_in_worker(raise_memory_error)
        now += 0.25
    assert len(attempts) == 3
    assert model.state["id"] == compute_model_id(model_directory / "old")
    assert "MemoryError" in model.state["swap_error"]
    assert caplog.text.count("will try the new file again") == 1

    now += 30
    model.reload_in_worker(reloaded_meters.append)
    assert reloaded_meters == [model.meter]
    assert (model.state["id"], model.state["swap_error"]) == (
        compute_model_id(model_directory / "new"),
        None,
    )


def test_missing_file_sets_swap_error_until_loaded_file_is_restored(set_symlink):
    model = LiveModel(MeterSource(set_symlink("old")))
    meter = model.meter
    for name, expects_error in ("missing", True), ("old", False):
        set_symlink(name)
        model.reload_in_supervisor()
        model.reload_in_supervisor()
        assert (model.meter, bool(model.state["swap_error"])) == (meter, expects_error)


def test_worker_reloads_only_after_supervisor(model_directory, set_symlink):
    supervisor = LiveModel(MeterSource(set_symlink("old")))
    worker, reloaded_meters = copy.copy(supervisor), []
    set_symlink("new")
    for _ in range(5):
        worker.reload_in_worker(reloaded_meters.append)
    assert (reloaded_meters, worker.state["id"]) == ([], compute_model_id(model_directory / "old"))

    supervisor.reload_in_supervisor()
    supervisor.reload_in_supervisor()
    worker.reload_in_worker(reloaded_meters.append)
    assert worker.state["id"] == supervisor.state["id"] == compute_model_id(model_directory / "new")


def test_reload_is_discarded_if_file_changes_during_load(model_directory, set_symlink, monkeypatch):
    model, open_source = LiveModel(MeterSource(set_symlink("old"))), MeterSource.load_meter

    def open_and_replace_file(source):
        meter = open_source(source)
        set_symlink("old")
        return meter

    monkeypatch.setattr(MeterSource, "load_meter", open_and_replace_file)
    meter = model.meter
    set_symlink("new")
    model.reload_in_supervisor()
    model.reload_in_supervisor()
    assert (model.meter, model.state["id"]) == (meter, compute_model_id(model_directory / "old"))
