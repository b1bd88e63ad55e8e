"""Completes a bundle to an npm package."""

import json
from collections.abc import Mapping
from importlib.metadata import Distribution

from meter.browser.bundle import STATIC_DIRECTORY
from pwdist.errors import PwdistError

_LICENSE_FILES = "LICENSE", "NOTICE"


def build_npm_package(bundle: Mapping[str, bytes], distribution: Distribution) -> dict[str, bytes]:
    """Add the manifest, the type declarations and the licences.

    Args:
        bundle: The result of `build_bundle`.
        distribution: The installed pwdist, for its version and its licence files.

    Returns:
        The contents by file name.

    Raises:
        PwdistError: `distribution` lacks a licence file.
    """
    files = {path.name: path.read_bytes() for path in STATIC_DIRECTORY.iterdir()} | dict(bundle)
    manifest = json.loads(files["package.json"]) | {"version": distribution.version}
    files["package.json"] = f"{json.dumps(manifest, indent=2)}\n".encode()
    for name in _LICENSE_FILES:
        text = distribution.read_text(f"licenses/{name}")
        if text is None:
            raise PwdistError(f"The metadata of {distribution.name} has no {name}. Reinstall it.")
        files[name] = text.encode()
    return files
