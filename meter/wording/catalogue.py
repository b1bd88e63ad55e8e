"""Loads the shipped translations, which the build compiles from .po to .mo files."""

import hashlib
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from pwdist.errors import PwdistError

ENGLISH = "en"
CATALOGUE_DIRECTORY = Path(__file__).with_name("catalogues")


@cache
def list_shipped_languages() -> frozenset[str]:
    """Return the tags of English and of every language that has a catalogue."""
    return frozenset(
        [ENGLISH, *(path.stem.replace("_", "-") for path in CATALOGUE_DIRECTORY.glob("*.po"))]
    )


def get_compiled_path(source_path: Path) -> Path:
    """Return the path of the .mo file for the .po file `source_path`.

    The name includes a digest of the source, so a stale .mo file is never loaded.
    """
    digest = hashlib.sha256(source_path.read_bytes()).hexdigest()[:8]
    return source_path.with_name(f"{source_path.stem}-{digest}.mo")


@cache
def load_translations(language: str) -> NullTranslations:
    """Load a shipped catalogue.

    Args:
        language: A member of `list_shipped_languages()`.

    Raises:
        PwdistError: The .po file has not been compiled since it last changed.
    """
    if language == ENGLISH:
        return NullTranslations()
    source_path = CATALOGUE_DIRECTORY / f"{language.replace('-', '_')}.po"
    compiled_path = get_compiled_path(source_path)
    try:
        with compiled_path.open("rb") as file:
            return GNUTranslations(file)
    except FileNotFoundError:
        raise PwdistError(
            f"{source_path} has no up-to-date .mo file. "
            "Run `python -m meter.wording.compiler`, which needs Babel, or reinstall pwdist."
        ) from None
