import json
import tomllib
from pathlib import Path

from meter import Meter

ROOT = Path(__file__).parents[3]


def test_package_has_the_meters_modules_and_the_licences(run_cli, tmp_path):
    directory = tmp_path / "vendor/meter"
    assert run_cli("bundle", "-o", directory).exit_code == 0
    options = "--policy", "nist", "--site-word", "Zorblat", "--locale", "de", "--json"
    result = run_cli("bundle", "-o", directory, *options)  # replaces the first
    files = {path.name: path.read_bytes() for path in directory.iterdir()}
    assert json.loads(result.output)["files"] == sorted(files)
    expected = Meter.default(policy="nist", site_words=["Zorblat"]).build_bundle(["de"])
    expected |= {name: (ROOT / name).read_bytes() for name in ("LICENSE", "NOTICE")}
    assert files.items() >= expected.items()
    manifest = json.loads(files["package.json"])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (manifest["version"], manifest["license"]) == (project["version"], project["license"])
    assert "dependencies" not in manifest


def test_another_projects_files_are_not_overwritten(run_cli, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    result = run_cli("bundle", "-o", tmp_path)
    assert result.exit_code == 2
    assert "has its own package.json" in result.output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


def test_unknown_locale_writes_nothing(run_cli, tmp_path):
    result = run_cli("bundle", "-o", tmp_path / "meter", "--locale", "xx")
    assert result.exit_code != 0
    assert "got 'xx'" in result.output
    assert not any(tmp_path.iterdir())
