import hashlib
import json
import lzma
import stat
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meter import Meter, ModelError
from meter.model.file import FORMAT_VERSION, read_arrays, write_arrays
from meter.model.formats import load_default_arrays, open_model
from meter.model.schema import (
    COST_TABLE_FIELDS,
    FIELDS,
    MATCHER_TABLE_FIELDS,
    OVERLAY_FIELDS,
    decode_json,
    encode_json,
)
from meter.native.library import NativeLibrary
from meter.scoring.engine import Engine

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROBE_PASSWORDS = [
    "",
    "zorblat",
    "Zorblat1987!",
    "q.w.e.r.t.y",
    "quenix quenix",
    "ж😀\0",
    "z0rbl4t12.03.99",
]


@cache
def read_fixture(version):
    return lzma.decompress((FIXTURES / f"format-{version}.pwm.xz").read_bytes())


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def model_bytes(request):
    return read_fixture(request.param)


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.pwm"


@pytest.mark.parametrize(
    ("password", "code"),
    [("correct horse battery staple", "known_password"), ("we need to talk about it", "phrase")],
)
def test_stored_model_uses_packaged_shared_tables(model_path, password, code):
    model_path.write_bytes(read_fixture(1))
    assert Engine(open_model(model_path)).score_password(password, "").guesses > 10_000
    assert code in [reason.code for reason in Meter.load(model_path).check(password).feedback]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_loads_with_recorded_scores(model_path, version):
    model_path.write_bytes(read_fixture(version))
    meter = Meter.load(model_path)
    expected = json.loads((FIXTURES / f"format-{version}.json").read_text("utf-8"))
    assert meter.popular(meter.info["popular"]) == expected["popular"]
    assert meter.info["accounts"] == expected["accounts"]
    # The recorded numbers are those of the release that wrote the file. A later estimator keeps
    # the head's ranks, and otherwise agrees to within a power of ten or finds the password sooner.
    for password, (guesses_log10, share) in expected["answers"].items():
        result = meter.check(password)
        if password in expected["popular"]:
            assert (result.guesses_log10, result.cracked_share) == (
                guesses_log10,
                pytest.approx(share),
            )
        assert result.guesses_log10 <= guesses_log10 + 1


@pytest.mark.parametrize("version", [1, 2])
def test_whole_model_becomes_overlay(model_path, version):
    model_path.write_bytes(read_fixture(version))
    stored, opened = read_arrays(model_path)[1], open_model(model_path)
    for name in "trie", "curve", *COST_TABLE_FIELDS, *MATCHER_TABLE_FIELDS:
        assert np.array_equal(opened[f"site.{name}"], stored[name])
    ngram_costs = opened["site.ngram_costs"][opened["site.ngram_rows"]]
    assert np.array_equal(ngram_costs.ravel(), stored["grams"])
    assert np.array_equal(opened["law"], stored["law"])


def test_migrated_model_scores_the_same_after_saving(model_path, model_bytes):
    model_path.write_bytes(model_bytes)
    migrated = Meter.load(model_path)
    migrated.save(model_path)
    assert read_arrays(model_path)[0] == FORMAT_VERSION
    reloaded = Meter.load(model_path)
    assert list(map(reloaded.check, PROBE_PASSWORDS)) == list(map(migrated.check, PROBE_PASSWORDS))


def test_site_model_file_holds_only_overlay(site_meter, model_path):
    site_meter.save(model_path)
    assert read_arrays(model_path)[1].keys() == OVERLAY_FIELDS.keys()
    assert model_path.stat().st_size < 10**6
    assert open_model(model_path)["trie"] is load_default_arrays()["trie"]


def test_saved_model_has_mode_600_and_round_trips(site_meter, tmp_path):
    site_meter.save(tmp_path / "site.pwm")
    assert stat.S_IMODE((tmp_path / "site.pwm").stat().st_mode) == 0o600
    loaded = Meter.load(tmp_path / "site.pwm", site_words=["zorblat"])
    loaded.save(tmp_path / "site.pwm")  # overwrites the file that it was loaded from
    reloaded = Meter.load(tmp_path / "site.pwm")
    assert reloaded.info == loaded.info
    assert reloaded.check("zorblat1") == loaded.check("zorblat1") != site_meter.check("zorblat1")
    assert reloaded.check("vornqueel1") == site_meter.check("vornqueel1")
    assert [file.name for file in tmp_path.iterdir()] == ["site.pwm"]


@pytest.mark.parametrize("content", [b"", bytes(10**6)], ids=["emptied", "overwritten"])
def test_overwriting_file_does_not_affect_loaded_meter(model_path, model_bytes, content):
    model_path.write_bytes(model_bytes)
    meter = Meter.load(model_path)
    before = [meter.check(password) for password in PROBE_PASSWORDS]
    model_path.write_bytes(content)
    assert [meter.check(password) for password in PROBE_PASSWORDS] == before


def test_meter_does_not_mutate_input_arrays(model_path, model_bytes):
    model_path.write_bytes(model_bytes)
    arrays = open_model(model_path)
    first = Meter(arrays)
    before = first.check("wrenzolt7")
    assert Meter(arrays, ["wrenzolt"]).check("wrenzolt7") != before == first.check("wrenzolt7")


@pytest.mark.parametrize(
    ("corruption", "message"),
    [
        (lambda content: b"", "not a pwdist model"),
        (lambda content: b"123456\npassword\n" * 9, "not a pwdist model"),
        (lambda content: content[:20], "truncated"),
        (lambda content: content[:-1], "truncated"),
        (lambda content: content + b"\n", "altered"),
        (lambda content: content[:16] + bytes([FORMAT_VERSION + 1]) + content[17:], "Upgrade"),
    ],
)
def test_invalid_file_error_states_cause(model_path, model_bytes, corruption, message):
    model_path.write_bytes(corruption(model_bytes))
    with pytest.raises(ModelError, match=message):
        Meter.load(model_path)


@given(st.data())
def test_single_bit_flip_raises_model_error(model_path, model_bytes, data):
    corrupt = bytearray(model_bytes)
    offset = data.draw(st.integers(0, 1000) | st.integers(0, len(model_bytes) - 1))
    corrupt[offset] ^= 1 << data.draw(st.integers(0, 7))
    model_path.write_bytes(corrupt)
    with pytest.raises(ModelError):
        Meter.load(model_path)


def assert_rejected_or_in_bounds(model_path):
    """Score as plain Python, where an out-of-bounds index raises IndexError."""
    try:
        with mock.patch.object(NativeLibrary, "loaded", None):
            meter = Meter.load(model_path, site_words=["acme"])
    except ModelError:
        return
    for password in PROBE_PASSWORDS:
        assert json.dumps(meter.check(password, ["quenix"]).to_dict(), allow_nan=False)


@settings(max_examples=150)
@given(
    st.integers(64, 800),
    st.binary(min_size=1, max_size=3)
    | st.text("0189(),'O<>-", min_size=1, max_size=3).map(str.encode),
)
def test_corrupt_header_with_valid_checksum_is_rejected_or_in_bounds(
    model_path, model_bytes, offset, noise
):
    body = model_bytes[64:offset] + noise + model_bytes[offset + len(noise) :]
    model_path.unlink(missing_ok=True)
    model_path.write_bytes(model_bytes[:32] + hashlib.sha256(body).digest() + body)
    assert_rejected_or_in_bounds(model_path)


@pytest.mark.parametrize(
    ("version", "name"),
    [(FORMAT_VERSION, name) for name in OVERLAY_FIELDS]
    + [(2, name) for name in ("info", "popular", "site_words", "trie", "grams", "curve", "kind")]
    + [(1, "info"), (1, "trie")],
)
@pytest.mark.parametrize(
    "corruption", ["missing", "short", "noise", "some noise", "zeros", "maximum"]
)
def test_corrupt_table_with_valid_checksum_is_rejected_or_in_bounds(
    model_path, version, name, corruption
):
    model_path.unlink(missing_ok=True)
    model_path.write_bytes(read_fixture(version))
    arrays = read_arrays(model_path)[1]
    table = arrays.pop(name)
    noise = np.frombuffer(np.random.default_rng(0).bytes(table.nbytes), table.dtype).reshape(
        table.shape
    )
    if corruption != "missing":
        arrays[name] = {
            "short": table[:-1],
            "noise": noise,
            "some noise": np.where(table != 0, table & ~0xFFFFF | noise & 0xFFFFF, 0)
            if name in ("trie", "site.trie", "site_words")
            else noise[::-1],
            "zeros": np.zeros_like(table),
            "maximum": np.full_like(table, FIELDS[name].max_value or 127),
        }[corruption]
    with mock.patch("meter.model.file.FORMAT_VERSION", version):
        write_arrays(model_path, arrays)
    assert_rejected_or_in_bounds(model_path)


def test_migrated_counts_only_model_keeps_default_guess_numbers(model_path, default_meter):
    model_path.write_bytes(read_fixture(2))
    arrays = read_arrays(model_path)[1]
    arrays["info"] = encode_json(decode_json(arrays["info"], dict) | {"popular": 0})
    arrays["curve"] = arrays["general_curve"]
    with mock.patch("meter.model.file.FORMAT_VERSION", 2):
        write_arrays(model_path, arrays)
    migrated, default = (
        meter.check_many(PROBE_PASSWORDS) for meter in (Meter.load(model_path), default_meter)
    )
    assert np.array_equal(migrated.guesses_log10, default.guesses_log10)
    assert not np.array_equal(migrated.cracked_share, default.cracked_share)
