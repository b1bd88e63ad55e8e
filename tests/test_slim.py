"""The pwdist-slim distribution, simulated by blocking the packages that it does not install."""

import json
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from pwdist.errors import MissingExtraError, require_extra

ROOT = Path(__file__).parents[1]
FULL_METADATA = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
SLIM_METADATA = runpy.run_path(ROOT / "slim" / "setup.py")["get_metadata"]()
EXTRAS = SLIM_METADATA["extras_require"]

MODULES = [
    re.sub(r"^server\b", "pwdist_server", ".".join(path.relative_to(ROOT).with_suffix("").parts))
    for directory in ("pwdist", "meter", "server")
    for path in sorted((ROOT / directory).rglob("*.py"))
]
# Only the package's own build runs these, with its build dependencies.
BUILD_ONLY_PATTERN = re.compile(
    r"meter\.building\.(?!site\.|editpsm\.)|meter\.native\.(compiler|numba_)|meter\.wording\.compiler"
)
NO_EXTRA_PATTERN = re.compile(
    r"meter\.(core|zxcvbn|scoring|model|editpsm|web|policy|commands\.check)\b"
)

IMPORT_MODULES_SCRIPT = """
import importlib, json, sys
failures = {}
for module in sys.argv[1:]:
    try:
        importlib.import_module(module.removesuffix(".__init__"))
    except ImportError as error:
        failures[module] = [error.name, str(error)]
print(json.dumps(failures))
"""


def get_requirements(extra):
    """Return the requirements of a slim install with `extra`, with nested extras expanded."""
    requirements = [*SLIM_METADATA["install_requires"]]
    for text in EXTRAS[extra]:
        requirement = Requirement(text)
        if requirement.name == SLIM_METADATA["name"]:
            for nested_extra in requirement.extras:
                requirements += get_requirements(nested_extra)
        else:
            requirements.append(text)
    return requirements


@pytest.fixture(scope="module")
def run_slim_python(tmp_path_factory, list_absent_modules):
    """A function that runs a Python program with only the slim install's packages importable."""
    directory = tmp_path_factory.mktemp("slim")
    (directory / "pwdist_slim-0.dist-info").mkdir()
    (directory / "pwdist_slim-0.dist-info" / "METADATA").write_text(
        "Name: pwdist-slim\nVersion: 0\n"
    )
    (directory / "site.txt").write_text("one\none\ntwo\n")
    absent_modules = list_absent_modules(SLIM_METADATA["install_requires"])
    preamble = f"import sys; sys.modules.update(dict.fromkeys({absent_modules}))"

    def run_python(program, *arguments, text=""):
        command = [sys.executable, "-c", f"{preamble}\n{program}", *arguments]
        return subprocess.run(command, cwd=directory, input=text, capture_output=True, text=True)

    return run_python


@pytest.fixture(scope="module")
def failed_imports(run_slim_python):
    process = run_slim_python(
        IMPORT_MODULES_SCRIPT, *(name for name in MODULES if not BUILD_ONLY_PATTERN.match(name))
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def test_full_extra_matches_the_full_distribution():
    assert set(get_requirements("full")) == set(FULL_METADATA["dependencies"])
    assert EXTRAS.keys() == FULL_METADATA["optional-dependencies"].keys()


def test_no_extra_depends_on_the_full_distribution():
    assert "pwdist" not in {Requirement(text).name for texts in EXTRAS.values() for text in texts}


def test_scoring_modules_import_without_extras(failed_imports):
    assert [module for module in failed_imports if NO_EXTRA_PATTERN.match(module)] == []


def test_import_errors_name_the_extra_that_provides_the_missing_module(
    failed_imports, list_absent_modules
):
    assert {"pwdist.laws.paper", "meter.adapters.flask.__init__", "pwdist_server.app"} <= {
        *failed_imports
    }
    for module, (missing_module, message) in failed_imports.items():
        match = re.search(r"pip install 'pwdist-slim\[(.+)\]'", message)
        assert match, f"{module} must import {missing_module} under require_extra"
        assert missing_module.partition(".")[0] not in list_absent_modules(
            get_requirements(match[1])
        ), module


def test_check_and_help_commands_run_without_extras(run_slim_python):
    command = "from pwdist.cli import main; main()"
    output = run_slim_python(
        command, "check", "--json", text="gravel onion trumpet velvet\n"
    ).stdout
    assert json.loads(output)["acceptable"]
    assert "serve" in run_slim_python(command, "--help").stdout


def test_breach_file_builds_from_a_list_with_no_extra(run_slim_python):
    command = "from pwdist.cli import main; main()"
    assert run_slim_python(command, "breaches", "site.txt", "-o", "site.pwb").returncode == 0
    output = run_slim_python(
        command, "check", "--breaches", "site.pwb", "--json", text="one\n"
    ).stdout
    assert "breached" in {reason["code"] for reason in json.loads(output)["feedback"]}


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("advise site.txt", "full"),
        ("audit site.txt", "full"),
        ("blocklist site.txt -o list.txt", "full"),
        ("build site.txt -o site.pwm", "full"),
        ("collect counts.db", "collect"),
        ("demo --port 0", "full"),
        ("evaluate site.txt", "full"),
        ("fit site.txt", "full"),
        ("sensitivity site.txt", "full"),
        ("serve --port 0", "full"),
        ("spectrum site.txt", "full"),
        ("validate site.txt", "full"),
    ],
)
def test_command_reports_its_missing_extra_in_one_line(run_slim_python, command, extra):
    process = run_slim_python("from pwdist.cli import main; main()", *command.split())
    assert re.fullmatch(rf"Error: .* pip install 'pwdist-slim\[{extra}\]'\n", process.stderr)
    assert process.returncode != 0


def test_missing_extra_error_names_the_full_distribution():
    with pytest.raises(MissingExtraError, match=r"'pwdist\[plot\]'"), require_extra("plot"):
        import no_such_package  # noqa: F401
