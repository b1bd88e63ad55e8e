"""The checks that run before anything is installed: setup.py's and ./run's."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run_script(tmp_path):
    """Run a copy of a script with only shell utilities and `tmp_path/bin` on PATH."""
    for name in "bin", "scripts":
        (tmp_path / name).mkdir()
    for name in "run", "scripts/find_python.sh", ".python-version":
        shutil.copy(ROOT / name, tmp_path / name)
    for program in "bash", "dirname", "grep", "tr":
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))

    def execute_script(name, **variables):
        variables["PATH"] = str(tmp_path / "bin")
        return subprocess.run([tmp_path / name], env=variables, capture_output=True, text=True)

    return execute_script


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
@pytest.mark.parametrize("directory", [".", "slim"])
def test_missing_c_compiler_is_reported_before_build_requirements(directory, compiler):
    pyproject = tomllib.loads((ROOT / directory / "pyproject.toml").read_text("utf-8"))
    [static_requirement] = pyproject["build-system"]["requires"]
    assert static_requirement.startswith("setuptools")
    program = "from setuptools import build_meta; build_meta.get_requires_for_build_wheel()"
    process = subprocess.run(
        [sys.executable, "-c", program],
        cwd=ROOT / directory,
        env=os.environ | {"CC": compiler, "PWDIST_BUILD_CACHE": ""},
        capture_output=True,
        text=True,
    )
    [line] = process.stderr.splitlines()
    assert f"needs a C compiler, and {compiler!r}" in line
    assert process.returncode == 1


def test_interpreter_is_selected_by_variable_then_version_file(run_script, tmp_path):
    pinned_name = "python" + (ROOT / ".python-version").read_text().strip()
    for name in "python3.99", "python3", pinned_name:  # in ascending priority
        (tmp_path / "bin" / name).symlink_to(sys.executable)
        assert Path(run_script("scripts/find_python.sh").stdout).name == name
    assert Path(run_script("scripts/find_python.sh", PYTHON="python3").stdout).name == "python3"


def test_run_reports_a_missing_interpreter_in_one_line(run_script):
    process = run_script("run")
    [line] = process.stderr.splitlines()
    assert "needs Python 3.14 or later" in line
    assert process.returncode == 1


def test_run_reports_an_unusable_environment_in_one_line(run_script, tmp_path):
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/pyvenv.cfg").touch()
    process = run_script("run")
    [line] = process.stderr.splitlines()
    assert ".venv has no working Python 3.14" in line
    assert process.returncode == 1
