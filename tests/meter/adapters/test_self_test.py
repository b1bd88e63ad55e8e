"""Importing an adapter fails if a framework's private part is missing or has no effect."""

import subprocess
import sys
from importlib.metadata import version

import pytest

FACTORY_MODULE = "sys.modules['pydantic.plugin._schema_validator']"


@pytest.mark.parametrize(
    ("adapter", "library", "patch_code"),
    [
        (
            "pydantic",
            "Pydantic",
            f"from pydantic import BaseModel, TypeAdapter; {FACTORY_MODULE} = None",
        ),
        (
            "pydantic",
            "Pydantic",
            f"from pydantic import BaseModel, TypeAdapter; {FACTORY_MODULE} = type(sys)('unused')",
        ),
        ("pydantic", "FastAPI", "import fastapi; del fastapi.dependencies.utils.analyze_param"),
        (
            "fastapi",
            "FastAPI",
            "import fastapi; unused = sys.modules['fastapi.routing'] = type(sys)('unused')\n"
            "vars(unused).update(vars(fastapi.routing))",
        ),
        (
            "wtforms",
            "WTForms",
            "import wtforms; wtforms.Form._parent_form = property(lambda _: None, lambda *_: None)",
        ),
    ],
)
def test_import_error_names_the_library_and_its_version(adapter, library, patch_code):
    script = f"import sys\n{patch_code}\nimport meter.adapters.{adapter}"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "IncompatibleLibraryError" in process.stderr.splitlines()[-1]
    assert f"{library} {version(library)}" in process.stderr.splitlines()[-1]


def test_fastapi_hooks_apply_after_an_earlier_import_inside_an_event_loop():
    script = """
import asyncio
async def import_adapter():
    from meter.adapters.pydantic import StrongPassword
    return StrongPassword
StrongPassword = asyncio.run(import_adapter())
from fastapi import FastAPI, Form
from fastapi.testclient import TestClient
app = FastAPI()
@app.post("/")
def register(password: StrongPassword = Form()): ...
print(TestClient(app).post("/", data={"password": "a"}).status_code)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.stdout == "422\n", process.stderr
