import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import meter
import pwdist
from meter.native.library import get_library_path

SCORE_PROGRAM = """
import sys
from meter import Meter
from meter.native.library import describe_kernel

meter = Meter.default()
print(describe_kernel().split()[0], meter.check("Summer2031!").guesses_log10)
meter.compile()
print("numba" in sys.modules, "llvmlite" in sys.modules)
"""
CLI_PROGRAM = "from pwdist.cli import main; main()"


def run_python(directory, program, *arguments):
    command = sys.executable, "-c", program, *arguments
    return subprocess.run(command, cwd=directory, input="x\n", capture_output=True, text=True)


@pytest.fixture
def site_packages(tmp_path):
    for package in meter, pwdist:
        source = Path(package.__file__).parent
        shutil.copytree(source, tmp_path / source.name, copy_function=os.symlink)
    return tmp_path


@pytest.fixture
def expected_guesses(default_meter):
    return str(default_meter.check("Summer2031!").guesses_log10)


def test_first_check_is_native_and_imports_no_compiler(site_packages, expected_guesses):
    process = run_python(site_packages, SCORE_PROGRAM)
    assert process.stdout.split() == ["native", expected_guesses, "False", "False"]
    assert process.stderr == ""


@pytest.mark.parametrize("content", [None, b"\x7fELF"])
def test_missing_or_corrupt_library_is_an_error(site_packages, content):
    library_path = site_packages / "meter/native" / get_library_path().name
    library_path.unlink()
    if content is not None:
        library_path.write_bytes(content)
    process = run_python(site_packages, SCORE_PROGRAM)
    assert process.stdout == ""
    assert "NativeLibraryError" in process.stderr
    for argument in "check", "--version":
        process = run_python(site_packages, CLI_PROGRAM, argument)
        [line] = process.stderr.splitlines()
        assert line.startswith("Error: Cannot load pwdist's native library")
        assert process.returncode != 0


def test_edited_installation_is_an_error(site_packages):
    (site_packages / "meter/scoring/patterns/new.py").write_text("# an edit\n")
    process = run_python(site_packages, SCORE_PROGRAM)
    assert process.stdout == ""
    assert "Reinstall pwdist" in process.stderr


def test_edited_checkout_warns_and_runs_as_plain_python(site_packages, expected_guesses):
    (site_packages / "pyproject.toml").touch()
    (site_packages / "meter/scoring/patterns/new.py").write_text("# an edit\n")
    process = run_python(site_packages, SCORE_PROGRAM)
    assert process.stdout.split() == ["plain", expected_guesses]
    assert process.stderr.count("PwdistWarning: Scoring as plain Python") == 1
    assert "StaleLibraryError" in process.stderr  # from compile()


def test_version_names_the_kernel(run_cli):
    assert run_cli("--version").output.endswith(", native kernel\n")
