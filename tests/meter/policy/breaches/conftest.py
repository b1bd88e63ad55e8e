import hashlib
import random

import pytest


@pytest.fixture(scope="session")
def counts():
    """Synthetic passwords that the model alone accepts, with counts of every class."""
    rng = random.Random(0)
    return {f"{rng.randbytes(9).hex()}é#{rank}": 300_000 // rank**2 + 1 for rank in range(1, 1501)}


@pytest.fixture(scope="session")
def download(counts):
    """The lines of Have I Been Pwned's single file."""
    return sorted(f"{hashlib.sha1(x.encode()).hexdigest().upper()}:{n}" for x, n in counts.items())


@pytest.fixture
def build_breach_file(run_cli, tmp_path):
    def run_command(lines, *options, name="pwned.pwb"):
        completed = run_cli(
            "breaches", "-", "-o", tmp_path / name, *options, input="\n".join(lines)
        )
        assert completed.exit_code == 0, completed.stderr
        return tmp_path / name

    return run_command


@pytest.fixture
def breach_path(build_breach_file, download):
    return build_breach_file(download)
