"""Generate docs/api.md from the docstrings of the documented names."""

import annotationlib
import dataclasses
import inspect
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import meter
import meter.audit
import meter.collect
import pwdist

API_PAGE_PATH = Path(__file__).parents[1] / "docs/api.md"
HEADER = """# API reference

Generated from the docstrings by `python scripts/generate_api_page.py`. Do not edit this page.
"""
DOCUMENTED_NAMES: dict[str, list[str]] = {
    "meter": dir(meter),
    "meter.zxcvbn": ["zxcvbn"],
    "meter.adapters.access": ["Access"],
    "meter.adapters.django": ["StrengthValidator", "user_inputs", "validate_form_password"],
    "meter.adapters.flask": ["Pwdist"],
    "meter.adapters.wtforms": ["StrongPassword"],
    "meter.adapters.flask_security": ["CheckedLoginForm", "StrengthUtil", "show_meter"],
    "meter.adapters.fastapi": ["Pwdist", "errors_without_inputs", "strength_router"],
    "meter.adapters.pydantic": ["Strong"],
    "meter.collect": dir(meter.collect),
    "meter.audit": dir(meter.audit),
    "meter.evaluation.attackers": ["accuracy", "attacker_samples"],
    "meter.evaluation.metrics": ["auc", "weighted_spearman"],
    "meter.evaluation.privacy": ["membership"],
    "meter.editpsm.profiles": ["Profile"],
    "meter.edits.matching": ["PopularIndex"],
    "meter.edits.scripts": ["shortest_script"],
    "pwdist": dir(pwdist),
}
# The documented methods and properties of each class, space-separated. The others are internal.
DOCUMENTED_MEMBERS = {
    "meter.Breaches": "load find",
    "meter.Feedback": "to_dict",
    "meter.Meter": "default build load save check check_each check_many policy with_policy wording "
    "info popular compile",
    "meter.Policy": "preset from_file blocks",
    "meter.Result": "acceptable guesses_log10 score cracked_share extrapolated crack_seconds "
    "feedback spans to_dict",
    "meter.adapters.flask.Pwdist": "init_app refusals check_login",
    "meter.adapters.fastapi.Pwdist": "require arequire get_refusals check_login user_inputs",
    "meter.collect.Collector": "from_environment observe flush corpus strengths close",
    "meter.collect.Strengths": "load save accounts refused_share",
    "meter.audit.Audit": "to_dict",
    "meter.audit.PolicyAudit": "refused_share",
    "meter.edits.matching.PopularIndex": "closest",
    "pwdist.Bounds": "lower upper beside",
    "pwdist.Corpus": "accounts distinct summary split subsample",
    "pwdist.Fit": "cdf rank_at sample_cdf smoothed_counts distance_to sample duplication",
    "pwdist.Spectrum": "from_counts accounts distinct split subsample",
    "pwdist.Validation": "verdict duplication",
}
SECTION_TITLE = re.compile(
    r"^(Args|Attributes|Inherited attributes|Returns|Yields|Raises|Warns):\n", re.M
)


@dataclasses.dataclass(frozen=True)
class Entry:
    """A documented class, function, method or property.

    Attributes:
        name: The import path of a class or function, or `Class.member`.
        docstring: The dedented docstring, or "" if there is none.
        signature: The signature without annotations and `self`, or None if it has none.
        is_member: Whether it is a method or property.
    """

    name: str
    docstring: str
    signature: inspect.Signature | None
    is_member: bool = False


def is_project_class(cls: type) -> bool:
    """Return whether `cls` is defined in `meter` or `pwdist`."""
    return cls.__module__.partition(".")[0] in {"meter", "pwdist"}


def get_docstring(value: object) -> str:
    """Return the docstring of `value` itself, never an inherited one."""
    return inspect.cleandoc(value.__doc__ or "")


def get_signature(function: Any) -> inspect.Signature:
    """Return the signature of `function`, without annotations, `self` and private parameters."""
    signature = inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
    return inspect.Signature(
        [
            parameter.replace(annotation=parameter.empty)
            for name, parameter in signature.parameters.items()
            if name != "self" and not name.startswith("_")
        ]
    )


def iter_class_entries(name: str, cls: type) -> Iterator[Entry]:
    """Yield the entry of `cls`, whose import path is `name`, then its documented members'."""
    members: dict[str, Any] = {}
    for base in filter(is_project_class, reversed(cls.__mro__)):
        members.update(vars(base))
    docstring, signature = get_docstring(cls), None
    if members.keys() & {"__init__", "__new__"} and not issubclass(cls, Exception):
        signature = get_signature(cls)
    if "__init__" in members:
        docstring = f"{docstring}\n\n{get_docstring(members['__init__'])}".strip()
    for base in filter(is_project_class, cls.__mro__[1:]):
        if attributes := re.search(r"^Attributes:((?:\n .*)+)", get_docstring(base), re.M):
            docstring += f"\n\nInherited attributes:{attributes[1]}"
    yield Entry(name, docstring, signature)
    for member_name in DOCUMENTED_MEMBERS.get(name, "").split():
        member = getattr(cls, member_name)
        signature = get_signature(member) if callable(member) else None
        yield Entry(
            f"{cls.__name__}.{member_name}", get_docstring(member), signature, is_member=True
        )


def iter_entries() -> Iterator[Entry]:
    """Yield an entry for each class and function in `DOCUMENTED_NAMES`, and for their members."""
    for module_name, names in DOCUMENTED_NAMES.items():
        for name in sorted(names):
            value = pkgutil.resolve_name(f"{module_name}:{name}")
            if inspect.isclass(value):
                yield from iter_class_entries(f"{module_name}.{name}", value)
            elif callable(value):
                yield Entry(f"{module_name}.{name}", get_docstring(value), get_signature(value))


def render_section(title: str, body: str) -> str:
    """Convert the Google-style section `title`, with the indented `body`, to Markdown."""
    items = [" ".join(item.split()) for item in re.split(r"\n(?= {4}\S)", body.strip("\n"))]
    if title in {"Returns", "Yields"}:
        return f"**{title}:** {' '.join(items)}"
    lines = (re.sub(r"^([\w*., ]+):", r"`\1`:", item) for item in items)
    return f"**{title}:**\n\n" + "\n".join(f"- {line}" for line in lines)


def render_docstring(docstring: str) -> str:
    """Convert a Google-style `docstring` to Markdown."""
    description, *sections = SECTION_TITLE.split(docstring)
    paragraphs = [description.strip()]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        body, *following_text = re.split(r"\n(?=\S)", text, maxsplit=1)
        paragraphs += [render_section(title, body), *map(str.strip, following_text)]
    return "\n\n".join(filter(None, paragraphs))


def render_entry(entry: Entry) -> str:
    """Return the heading, signature and docstring of `entry` as Markdown."""
    paragraphs = [f"{'###' if entry.is_member else '##'} {entry.name}"]
    if entry.signature is not None:
        # Abbreviate a default that is an object: its repr is long, or has a memory address.
        signature = re.sub(
            r"=(<[^,]*>|\w+\([^()]+\))", "=...", entry.signature.format(max_width=80)
        )
        paragraphs.append(f"```text\n{entry.name.rpartition('.')[2]}{signature}\n```")
    return "\n\n".join(filter(None, [*paragraphs, render_docstring(entry.docstring)]))


def render_page() -> str:
    """Return the text of the API page."""
    return "\n".join([HEADER, *(f"{render_entry(entry)}\n" for entry in iter_entries())])


if __name__ == "__main__":
    API_PAGE_PATH.write_text(render_page(), "utf-8")
