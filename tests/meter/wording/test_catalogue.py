"""The shipped catalogues: their completeness, compilation and loading."""

import io
import runpy
import shutil
from gettext import GNUTranslations
from pathlib import Path

import pytest
from babel import Locale
from babel.messages import mofile, pofile

from meter import Meter
from meter.scoring.verdict import KIND_NAMES
from meter.wording import TEXTS
from meter.wording.catalogue import (
    CATALOGUE_DIRECTORY,
    get_compiled_path,
    list_shipped_languages,
    load_translations,
)
from meter.wording.compiler import compile_catalogues
from meter.wording.overrides import find_placeholders
from meter.wording.texts import SINGULARS
from pwdist.errors import PwdistError

UPDATE_SCRIPT = runpy.run_path(Path(__file__).parents[3] / "scripts/update_catalogues.py")
for_each_catalogue = pytest.mark.parametrize(
    "path", sorted(CATALOGUE_DIRECTORY.glob("*.po")), ids=lambda p: p.stem
)


def read_catalogue(path):
    return pofile.read_po(io.BytesIO(path.read_bytes()), abort_invalid=True)


def as_forms(texts):
    return [texts] if isinstance(texts, str) else list(texts)


def test_at_least_24_translations_are_shipped():
    assert len(list_shipped_languages() - {"en"}) >= 24


@for_each_catalogue
def test_catalogue_has_every_message_with_matching_placeholders(path):
    catalogue = read_catalogue(path)
    assert catalogue.locale == Locale.parse(path.stem)
    assert "Model-translated" in catalogue.header_comment
    messages = [message for message in catalogue if message.id]
    expected_ids = [
        (message.context, message.id) for message in UPDATE_SCRIPT["build_template"]() if message.id
    ]
    assert [(message.context, message.id) for message in messages] == expected_ids
    for message in messages:
        source, forms = as_forms(message.id)[0], as_forms(message.string)
        assert not message.fuzzy, source
        assert len(forms) == (catalogue.num_plurals if message.pluralizable else 1), source
        for form in forms:
            assert form.strip(), source
            assert find_placeholders(form) == find_placeholders(source), source
            assert form != source or not source.endswith("."), source


@for_each_catalogue
def test_renderer_output_matches_gettext_on_current_po_file(path):
    compiled = io.BytesIO()
    mofile.write_mo(compiled, read_catalogue(path))
    compiled.seek(0)
    reference, wording = GNUTranslations(compiled), Meter.default().wording(path.stem)
    assert wording.direction == Locale.parse(path.stem).text_direction
    for key, (text, *rest) in TEXTS.items():
        if text not in SINGULARS:
            assert wording.render_parts(key, {}) == tuple(map(reference.gettext, [text, *rest]))
            continue
        name = find_placeholders(text).pop().strip("{}")
        for number in 0, 1, 2, 4, 8, 12, 21, 22, 100:
            expected = reference.ngettext(SINGULARS[text], text, number).format(**{name: number})
            assert wording.render_parts(key, {name: number})[0] == expected


def test_every_piece_kind_has_a_label():
    assert {f"kind_{kind}" for kind in KIND_NAMES} <= TEXTS.keys()


@pytest.fixture
def german_path(tmp_path, monkeypatch):
    """A copy of de.po in a directory that replaces the shipped one."""
    monkeypatch.setattr("meter.wording.catalogue.CATALOGUE_DIRECTORY", tmp_path)
    load_translations.cache_clear()
    yield Path(shutil.copy(CATALOGUE_DIRECTORY / "de.po", tmp_path))
    load_translations.cache_clear()


def test_fuzzy_and_untranslated_messages_fall_back_to_english(german_path):
    catalogue = read_catalogue(german_path)
    plural = TEXTS["page_min_length"][0]
    catalogue["Show"].flags.add("fuzzy")
    catalogue["Hide"].string = ""
    catalogue[SINGULARS[plural]].string = ("", "Nur eine Form")
    catalogue["Name"].string = 'Ein "sehr" langer \\ Text,\nder umbrochen wird'
    catalogue["Name"].user_comments = ['msgstr "no"']
    catalogue.obsolete["gone"] = catalogue["Email"].clone()
    with german_path.open("wb") as file:
        pofile.write_po(file, catalogue, width=30)
    compile_catalogues(german_path.parent)
    translations = load_translations("de")
    assert [translations.gettext(text) for text in ("Show", "Hide")] == ["Show", "Hide"]
    assert translations.ngettext(SINGULARS[plural], plural, 8) == plural
    assert translations.gettext("Name") == catalogue["Name"].string
    assert translations.gettext("Email") == catalogue["Email"].string


def test_stale_mo_file_is_an_error_until_recompiled(german_path):
    compile_catalogues(german_path.parent)
    german_path.write_bytes(german_path.read_bytes().replace(b"Passwort", b"Kennwort"))
    with pytest.raises(PwdistError, match=r"de\.po has no up-to-date \.mo file"):
        load_translations("de")
    compile_catalogues(german_path.parent)
    assert load_translations("de").gettext("Password") == "Kennwort"
    assert list(german_path.parent.glob("*.mo")) == [get_compiled_path(german_path)]


def test_update_script_preserves_existing_catalogue_and_creates_new_one(tmp_path):
    existing_path = Path(shutil.copy(CATALOGUE_DIRECTORY / "ar.po", tmp_path))
    UPDATE_SCRIPT["update_catalogue"](existing_path)
    assert existing_path.read_bytes() == (CATALOGUE_DIRECTORY / "ar.po").read_bytes()
    UPDATE_SCRIPT["update_catalogue"](tmp_path / "cy.po")
    assert len(read_catalogue(tmp_path / "cy.po")) == len(read_catalogue(existing_path))
    assert not any(any(as_forms(m.string)) for m in read_catalogue(tmp_path / "cy.po") if m.id)
