"""`pwdist bundle`'s package, installed from `npm pack`, in Node.js and in a Vite application."""

import shutil
import subprocess
from pathlib import Path

import flask
import pytest
from click.testing import CliRunner

from meter import Meter
from pwdist.cli import main

APPS = Path(__file__).with_name("apps")
PROGRAMS = APPS / "node_modules/.bin"


def run_program(directory, *command):
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="session")
def project_directory(tmp_path_factory):
    if not (PROGRAMS / "vite").exists():
        pytest.skip("needs Vite: run `npm install` in tests/server/browser/apps")
    root = tmp_path_factory.mktemp("npm")
    arguments = ["bundle", "-o", str(root / "bundle"), "--site-word", "Zorblat", "--locale", "de"]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    archive = root / run_program(root, "npm", "pack", "./bundle").strip()
    directory = shutil.copytree(APPS / "vite", root / "project")
    (directory / "package.json").write_text('{"type": "module"}')
    run_program(directory, "npm", "install", "--offline", "--no-audit", "--no-fund", archive)
    return directory


@pytest.fixture(scope="session")
def site_directory(project_directory):
    run_program(project_directory, PROGRAMS / "vite", "build", "--base=/site/")
    return project_directory / "dist"


def test_node_script_runs_and_type_checks(project_directory):
    output = run_program(project_directory, "node", "script.mts")
    assert output.split() == ["site_word", "invalid_request"]
    options = "--noEmit", "--strict", "--module", "nodenext"
    run_program(project_directory, PROGRAMS / "tsc", *options, "script.mts", "main.ts", "worker.ts")
    installed = {path.name for path in project_directory.glob("node_modules/pwdist-meter/*")}
    assert {"LICENSE", "NOTICE"} <= installed


def test_vite_application_scores_in_the_page_and_in_a_worker(tab, site_directory):
    @tab.host.app.get("/site/<path:name>")
    def send_file(name):
        return flask.send_from_directory(site_directory, name)

    tab.navigate(f"{tab.url}/site/index.html")
    meter = Meter.default(site_words=["Zorblat"])
    messages = [meter.check("Zorblat2019", locale=tag).feedback[0].message for tag in ("de", "en")]
    read_outputs = "[...document.querySelectorAll('output')].map((item) => item.textContent)"
    for password, expected in ("Zorblat2019", messages), ("vK8#qz2Lw!9xTd", ["accepted"] * 2):
        tab.fill_password(password)
        tab.wait_until(lambda expected=expected: tab.evaluate(read_outputs) == expected)
    tab.open_page("")  # the fixture's teardown reads the helper script's variables
