"""Digests of the source files from which the kernel and the default model are built.

This module imports only the standard library: setup.py and `./run` run it before any install.
As a script it prints the digest of both sets of sources and of the patterns in its arguments.
"""

import hashlib
import sys
from pathlib import Path

SOURCE_ROOT = Path(__file__).parents[2]

KERNEL_SOURCES = (
    "meter/browser/kernel.py",
    "meter/browser/length_limits.py",
    "meter/browser/transliterator.py",
    "meter/browser/unpacker.py",
    "meter/policy/breaches/kernel.py",
    "meter/building/kernel.py",
    "meter/limits.py",
    "meter/model/*.py",
    "meter/native/*.py",
    "meter/scoring/**/*.py",
)
MODEL_SOURCES = (
    "meter/browser/compact_model.py",
    "meter/browser/unpacker.py",
    "meter/building/**/*.json",
    "meter/building/**/*.npz",
    "meter/building/**/*.py",
    "meter/building/**/*.txt",
    "meter/edits/*.py",
    "meter/model/*.py",
    "meter/scoring/**/*.py",
    "pwdist/laws/*.py",
    "pwdist/privacy.py",
)
BUILD_SOURCES = *KERNEL_SOURCES, *MODEL_SOURCES


def compute_source_digest(*patterns: str) -> str:
    """Return 16 hexadecimal digits that identify the contents of the matching files.

    Args:
        patterns: Glob patterns, relative to `SOURCE_ROOT`.

    Raises:
        FileNotFoundError: A pattern matches no file, as after a file is moved.
    """
    digest = hashlib.sha256()
    for pattern in patterns:
        paths = sorted(map(str, SOURCE_ROOT.glob(pattern)))
        if not paths:
            raise FileNotFoundError(
                f"The source pattern {pattern!r} matches no file in {SOURCE_ROOT}. See {__file__}."
            )
        for path in paths:
            digest.update(Path(path).read_bytes() + b"\0")
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    print(compute_source_digest(*BUILD_SOURCES, *sys.argv[1:]))
