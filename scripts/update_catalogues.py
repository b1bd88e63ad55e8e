"""Update each catalogue from the English texts, or create one: `update_catalogues.py [cy]`.

A new message is left empty and a changed one is marked fuzzy; both render in English until edited.
The catalogues are then compiled, so run this after editing a translation too.
"""

import sys
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from meter.wording.catalogue import CATALOGUE_DIRECTORY
from meter.wording.compiler import compile_catalogues
from meter.wording.texts import CONTEXT_END, SINGULARS, TEXTS

HEADER = "# pwdist's messages. Model-translated: no native speaker has checked them."


class MinimalHeaderCatalog(Catalog):
    """A catalogue whose header has only the fields that gettext reads."""

    @property
    def mime_headers(self) -> list[tuple[str, str]]:
        header_names = ("Language", "Plural-Forms", "Content-Type")
        return [(name, value) for name, value in super().mime_headers if name in header_names]


def build_template() -> Catalog:
    """Return a catalogue of the English texts, without translations."""
    template = Catalog()
    for parts in TEXTS.values():
        for part in parts:
            context, _, text = part.rpartition(CONTEXT_END)
            forms = (SINGULARS[text], text) if text in SINGULARS else text
            template.add(forms, context=context or None)
    return template


def update_catalogue(path: Path) -> None:
    """Merge the English texts into the .po file at `path`, creating it if it is missing."""
    catalogue = MinimalHeaderCatalog(path.stem, header_comment=HEADER, fuzzy=False)
    if path.exists():
        with path.open("rb") as file:
            existing = read_po(file)
        catalogue.header_comment = existing.header_comment
        for message in existing:
            if message.id:
                catalogue[message.id] = message
    catalogue.update(build_template(), update_creation_date=False)
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, no_location=True, ignore_obsolete=True)
    path.write_bytes(path.read_bytes().rstrip() + b"\n")


if __name__ == "__main__":
    requested_paths = [CATALOGUE_DIRECTORY / f"{name}.po" for name in sys.argv[1:]]
    for path in requested_paths or CATALOGUE_DIRECTORY.glob("*.po"):
        update_catalogue(path)
    compile_catalogues(CATALOGUE_DIRECTORY)
