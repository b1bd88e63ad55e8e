"""Compiles the kernel and the catalogues, and builds the default model, in the package's build.

The metadata is in pyproject.toml. slim/setup.py calls `run_setup` too.
"""

import hashlib
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path

from setuptools import Distribution, find_packages, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
BUILD_REQUIREMENTS = PYPROJECT["dependency-groups"]["build"]
# The catalogues compile quickly, so they bypass the cache and always need these.
CATALOGUE_REQUIREMENTS = [
    requirement
    for requirement in BUILD_REQUIREMENTS
    if requirement.startswith(("babel", "lazy-loader"))
]

# `server` is a common name in host projects, so that directory installs as `pwdist_server`.
PACKAGE_DIRECTORIES = {"pwdist": "pwdist", "meter": "meter", "pwdist_server": "server"}

# The generated files that are cached. Files outside `EXCLUDED_PATTERNS` are shipped as source.
ARTIFACT_PATTERNS = "meter/*.pwm", "meter/native/kernel-*"
EXCLUDED_PATTERNS = ["*.pyc", "*.mo", *(Path(pattern).name for pattern in ARTIFACT_PATTERNS)]


def require_c_compiler():
    """Exit with a one-line message unless `$CC` or `cc` can build a shared library."""
    compiler = os.environ.get("CC") or "cc"
    with tempfile.TemporaryDirectory() as directory:
        source_path = Path(directory, "probe.c")
        source_path.write_text("#include <stdlib.h>\nint probe(void) { return rand(); }\n")
        command = *shlex.split(compiler), "-shared", "-fPIC", source_path, "-o", "probe.so"
        try:
            subprocess.run(command, cwd=directory, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):  # fmt: skip
            sys.exit(
                f"Building pwdist needs a C compiler, and {compiler!r} is missing or fails: "
                "install one (Debian: apt install build-essential), set CC, or install a wheel."
            )


def get_cache_entry():
    """Return this source's directory in `$PWDIST_BUILD_CACHE`, or None if that is unset."""
    cache_directory = os.environ.get("PWDIST_BUILD_CACHE")
    if not cache_directory:
        return None
    module = runpy.run_path(str(ROOT / "meter/native/digest.py"))
    source_digest = module["compute_source_digest"](*module["BUILD_SOURCES"])
    key = repr((source_digest, BUILD_REQUIREMENTS, sysconfig.get_platform()))
    return Path(cache_directory, f"pwdist-{hashlib.sha256(key.encode()).hexdigest()[:16]}")


def find_artifacts(directory):
    return [path for pattern in ARTIFACT_PATTERNS for path in directory.glob(pattern)]


def copy_artifacts(source_directory, target_directory):
    for path in find_artifacts(source_directory):
        parent = target_directory / path.parent.relative_to(source_directory)
        parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, parent)


def store_in_cache(source_directory, cache_entry):
    """Replace the cache's entries with `cache_entry`, which never exists in a partial state."""
    cache_directory = cache_entry.parent
    cache_directory.mkdir(parents=True, exist_ok=True)
    for stale_entry in cache_directory.glob("pwdist-" + "[0-9a-f]" * 16):
        shutil.rmtree(stale_entry)
    partial_entry = Path(tempfile.mkdtemp(dir=cache_directory))
    copy_artifacts(source_directory, partial_entry)
    partial_entry.rename(cache_entry)


def run_module(name, working_directory):
    subprocess.run([sys.executable, "-B", "-m", name], cwd=working_directory, check=True)


class BuildWithArtifacts(build_py):
    def run(self):
        # An earlier build's copy of a deleted file would be shipped.
        for package in PACKAGE_DIRECTORIES:
            shutil.rmtree(Path(self.build_lib, package), ignore_errors=True)
        super().run()
        output_directory = ROOT if self.editable_mode else Path(self.build_lib)
        run_module("meter.wording.compiler", output_directory)
        for stale_path in find_artifacts(output_directory):
            stale_path.unlink()
        cache_entry = get_cache_entry()
        if cache_entry and cache_entry.exists():
            copy_artifacts(cache_entry, output_directory)
            return
        # This compiles the kernel too, in a concurrent process.
        run_module("meter.building.default", output_directory)
        if cache_entry:
            store_in_cache(output_directory, cache_entry)


class BinaryDistribution(Distribution):
    def has_ext_modules(self):
        return True


class PythonIndependentWheel(bdist_wheel):
    """The kernel is loaded with ctypes, so the wheel depends on the platform only."""

    def get_tag(self):
        return "py3", "none", super().get_tag()[2]


def run_setup(**metadata):
    """Call `setuptools.setup` with `metadata` and the options that both distributions share."""
    cache_entry = get_cache_entry()
    is_cached = cache_entry and cache_entry.exists()
    if not is_cached:
        require_c_compiler()
    setup(
        packages=[*find_packages(ROOT, include=["pwdist*", "meter*"]), "pwdist_server"],
        package_dir={
            name: os.path.relpath(ROOT / directory)
            for name, directory in PACKAGE_DIRECTORIES.items()
        },
        package_data={name: ["**/*"] for name in PACKAGE_DIRECTORIES},
        exclude_package_data={"": [f"*{pattern}" for pattern in EXCLUDED_PATTERNS]},
        include_package_data=False,
        # An installer fetches these only after this script has run once, and so after the check.
        setup_requires=CATALOGUE_REQUIREMENTS if is_cached else BUILD_REQUIREMENTS,
        distclass=BinaryDistribution,
        cmdclass={"build_py": BuildWithArtifacts, "bdist_wheel": PythonIndependentWheel},
        **metadata,
    )


if __name__ == "__main__":
    run_setup()
