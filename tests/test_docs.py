"""Runs the manual's Python examples, and checks its links."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from meter import Meter
from pwdist_server.demo import generate_demo_corpus

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Each example on these pages runs in isolation. On other pages, the examples run as one script.
STANDALONE_PAGES = ["flask-fastapi.md", "integration.md"]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
CODE_BLOCK = re.compile(r"^```.*?^```", re.M | re.S)
SOURCE_DIRECTORIES = "benchmarks", "meter", "pwdist", "scripts", "server"
DJANGO_SETUP, *DJANGO_SECTIONS = (ROOT / "docs/django.md").read_text("utf-8").split("\n## ")


def find_examples(page):
    return PYTHON_BLOCK.findall(page.read_text("utf-8"))


def iter_standalone_examples():
    """Yield each example, with the requirements of the nearest `pip install` above it."""
    for name in STANDALONE_PAGES:
        text = (ROOT / "docs" / name).read_text("utf-8")
        for number, block in enumerate(PYTHON_BLOCK.finditer(text), 1):
            command = [".", *re.findall(r"^pip install ([^#\n]+)", text[: block.start()], re.M)][-1]
            requirements = command.replace('"', "").replace(".", "pwdist").split()
            yield pytest.param(block[1], requirements, id=f"{name}-{number}")


def run_python(code, directory, *arguments, blocked_modules=()):
    """Run `code` in `directory`, with imports of `blocked_modules` failing. Return its stdout."""
    prelude = f"import sys; sys.modules.update(dict.fromkeys({blocked_modules}))"
    command = [sys.executable, "-c", f"{prelude}; {code}", *arguments]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def list_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"^#+ (.+)", read_prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def is_valid_link(link, source_path):
    name, _, anchor = link.partition("#")
    target_path = source_path.parent / name if name else source_path
    return target_path.exists() and (not anchor or anchor in list_anchors(target_path))


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("docs")
    corpus = generate_demo_corpus(8000)
    rows = zip(corpus.passwords, corpus.counts, strict=True)
    lines = (f"{password}\n" * count for password, count in rows)
    (directory / "site.txt").write_text("".join(lines), "utf-8")
    Meter.build(corpus, law="lognormal").save(directory / "site.pwm")
    return directory


@pytest.mark.parametrize(("code", "requirements"), [*iter_standalone_examples()])
def test_standalone_example_runs_with_only_its_requirements(
    code, requirements, list_absent_modules, tmp_path
):
    (tmp_path / "example.py").write_text(code, "utf-8")
    run_python("import example", tmp_path, blocked_modules=list_absent_modules(requirements))


@pytest.mark.parametrize(
    "section",
    [section for section in DJANGO_SECTIONS if "```py" in section],
    ids=lambda section: section.partition("\n")[0],
)
def test_django_section_runs_with_only_the_setup_and_its_requirements(
    section, list_absent_modules, tmp_path
):
    subprocess.run([sys.executable, "-m", "django", "startproject", "mysite", tmp_path], check=True)
    for name, code in re.findall(r"^```py\n# (\S+)(.*?)^```", DJANGO_SETUP + section, re.M | re.S):
        with (tmp_path / "mysite" / name).open("a") as file:
            file.write(code)
    requirements = ["pwdist[django]", *re.findall(r"^pip install (\S+)", section, re.M)]
    code = "import manage; manage.main(); import mysite.wsgi"
    output = run_python(code, tmp_path, "check", blocked_modules=list_absent_modules(requirements))
    assert "no issues" in output


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if find_examples(page) and page.name not in STANDALONE_PAGES],
    ids=lambda page: page.name,
)
def test_page_examples_run_in_order(page, input_directory, tmp_path):
    shutil.copytree(input_directory, tmp_path, dirs_exist_ok=True)
    (tmp_path / "example.py").write_text("\n".join(find_examples(page)), "utf-8")
    run_python("import example", tmp_path)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_linked_files_and_anchors_exist(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", read_prose(page))
    assert [link for link in links if not is_valid_link(link, page)] == []


def test_pages_cited_in_source_files_exist():
    broken_references = [
        (str(path), link)
        for directory in SOURCE_DIRECTORIES
        for path in (ROOT / directory).rglob("*.py")
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
        if not is_valid_link(link, ROOT / "README.md")
    ]
    assert broken_references == []
