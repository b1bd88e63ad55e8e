"""Compiles the .po catalogues with Babel. setup.py runs `python -m meter.wording.compiler`."""

from datetime import UTC, datetime
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from meter.wording.catalogue import CATALOGUE_DIRECTORY, get_compiled_path


def compile_catalogues(directory: Path) -> None:
    """Write a .mo file for each .po file, without its fuzzy or untranslated messages.

    Args:
        directory: Contains the .po files. Any other .mo file in it is deleted.

    Raises:
        babel.messages.pofile.PoFileError: A .po file is malformed.
    """
    stale_paths = set(directory.glob("*.mo"))
    for source_path in directory.glob("*.po"):
        with source_path.open("rb") as file:
            catalogue = read_po(file, abort_invalid=True)
        catalogue.creation_date = datetime.fromtimestamp(0, UTC)  # for reproducible builds
        for message in catalogue:
            # Babel would fill an empty plural form with an English one of the wrong number.
            if message.pluralizable and not all(message.string or ()):
                message.flags.add("fuzzy")
        compiled_path = get_compiled_path(source_path)
        with compiled_path.open("wb") as file:
            write_mo(file, catalogue)
        stale_paths.discard(compiled_path)
    for path in stale_paths:
        path.unlink()


if __name__ == "__main__":
    compile_catalogues(CATALOGUE_DIRECTORY)
