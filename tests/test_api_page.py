"""Tests scripts/generate_api_page.py, and the docstrings that it publishes."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT_PATH = Path(__file__).parents[1] / "scripts/generate_api_page.py"


@pytest.fixture(scope="module")
def generator():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT_PATH)))


def test_api_page_is_up_to_date(generator):
    is_current = generator.API_PAGE_PATH.read_text("utf-8") == generator.render_page()
    assert is_current, "docs/api.md is stale: run `python scripts/generate_api_page.py`"


def test_documented_names_have_docstrings(generator):
    assert [entry.name for entry in generator.iter_entries() if not entry.docstring] == []


def test_docstrings_name_every_parameter(generator):
    missing_parameters = [
        f"{entry.name}({name})"
        for entry in generator.iter_entries()
        if entry.signature
        for name in entry.signature.parameters
        if not re.search(rf"`{name}`|^ +[\w*, ]*\b{name}\b[\w, ]*:", entry.docstring, re.M)
    ]
    assert missing_parameters == []


def test_docstring_sections_are_rendered_as_markdown(generator):
    docstring = (
        "Summary.\n\nArgs:\n    first: One\n        line.\n    **options: Two.\n\n"
        "Returns:\n    A long\n    value.\n\nA remark."
    )
    assert generator.render_docstring(docstring) == (
        "Summary.\n\n**Args:**\n\n- `first`: One line.\n- `**options`: Two.\n\n"
        "**Returns:** A long value.\n\nA remark."
    )
