import os
from importlib import metadata
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pwdist.cli import main

# PyTorch reads this on import. Under CPU contention its threads mostly wait on one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_directory():
    """The directory of public research data."""
    if not os.environ.get("PWDIST_DATA"):
        pytest.skip("set PWDIST_DATA to the research data directory (docs/development.md)")
    return Path(os.environ["PWDIST_DATA"])


@pytest.fixture
def run_cli():
    """A function that runs the CLI in this process: `run_cli("fit", path, input="...")`."""

    def invoke_cli(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    return invoke_cli


def collect_distributions(requirement, extras_by_distribution):
    """Add `requirement` and its transitive dependencies to `extras_by_distribution`."""
    name = canonicalize_name(requirement.name)
    for extra in {"", *requirement.extras} - extras_by_distribution.setdefault(name, set()):
        extras_by_distribution[name].add(extra)
        dependencies = [
            text
            for distribution in metadata.distributions(name=name)
            for text in distribution.requires or []
        ]
        for dependency in map(Requirement, dependencies):
            if not dependency.marker or dependency.marker.evaluate({"extra": extra}):
                collect_distributions(dependency, extras_by_distribution)


@pytest.fixture(scope="session")
def list_absent_modules():
    """A function that lists the installed third-party modules that `requirements` do not cover."""
    distributions_by_module = metadata.packages_distributions()

    def list_absent_modules(requirements):
        extras_by_distribution = {}
        for requirement in requirements:
            collect_distributions(Requirement(requirement), extras_by_distribution)
        return [
            module
            for module, distributions in distributions_by_module.items()
            if {*extras_by_distribution, "pwdist"}.isdisjoint(map(canonicalize_name, distributions))
        ]

    return list_absent_modules
