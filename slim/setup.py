"""pwdist-slim: the same files as pwdist, with its large dependencies made into extras."""

import re
import shutil
import sys
import tomllib
from pathlib import Path

SLIM_DIRECTORY = Path(__file__).resolve().parent
ROOT = SLIM_DIRECTORY.parent

# pwdist's other dependencies move to the extra `full`, and Flask to the extra `flask` too.
CORE_DEPENDENCIES = {"anyascii", "click", "lazy-loader", "limits", "numpy", "orjson", "tqdm"}


def get_metadata():
    """Translate pwdist's [project] table into the arguments of `setup`."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    name = f"{project['name']}-slim"
    extras = {
        extra: [
            re.sub(rf"^{project['name']}(?=\[)", name, requirement) for requirement in requirements
        ]
        for extra, requirements in project["optional-dependencies"].items()
    }
    install_requires = []
    for requirement in project["dependencies"]:
        package = re.match(r"[\w.-]+", requirement)[0]
        if package in CORE_DEPENDENCIES:
            install_requires.append(requirement)
        else:
            extras["full"].append(requirement)
        if package == "flask":
            extras["flask"].append(requirement)
    groups = {"console_scripts": project["scripts"], **project["entry-points"]}
    return {
        "name": name,
        "version": project["version"],
        "description": f"{project['description']}, without the fitting stack",
        "license_expression": project["license"],
        "license_files": project["license-files"],
        "python_requires": project["requires-python"],
        "keywords": project["keywords"],
        "classifiers": project["classifiers"],
        "install_requires": install_requires,
        "extras_require": extras,
        "entry_points": {
            group: [f"{key} = {target}" for key, target in entries.items()]
            for group, entries in groups.items()
        },
    }


if __name__ == "__main__":
    if not (ROOT / "meter").is_dir():
        sys.exit("pwdist-slim builds from pwdist's source. There, run: pip wheel --no-deps ./slim")
    sys.path.insert(0, str(ROOT))
    from setup import run_setup

    arguments = get_metadata()
    for license_file in arguments["license_files"]:  # setuptools takes none from a parent directory
        shutil.copy(ROOT / license_file, SLIM_DIRECTORY)
    run_setup(**arguments)
