"""The input of a running validation, from which a password's validator reads the other fields.

Pydantic passes a field's validator only the fields that are declared before it. Here a "form" is
the model, dataclass, `TypedDict` or function signature that declares the password field.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from meter.web.user_context import collect_outer_fields, merge_outer_fields
from pwdist.errors import require_extra

with require_extra("pydantic"):
    from pydantic_core import ArgsKwargs, core_schema

type AliasPath = Sequence[str | int]

_MISSING = object()


@dataclass(frozen=True, eq=False)
class FormLayout:
    """The field names and aliases of a form.

    Attributes:
        names: The field names, in declaration order.
        aliases: (name, path) pairs, in ascending priority.
    """

    names: tuple[str, ...]
    aliases: tuple[tuple[str, AliasPath], ...]

    def read_fields(self, data: Any, fields: dict[str, Any], password_field: str | None) -> None:
        """Add the values of the form's raw input to `fields`, by input key and by field name.

        Args:
            data: The raw input: a mapping, a sequence, call arguments or an object.
            fields: The output dict, which is updated in place.
            password_field: The field under validation. It is added by its input key only, since
                under two names it could be mistaken for the old password.
        """
        if isinstance(data, ArgsKwargs):
            data = dict(zip(self.names, data.args, strict=False)) | (data.kwargs or {})
        if isinstance(data, (dict, Mapping)):
            fields.update(data)
        elif isinstance(data, (tuple, list)) and not hasattr(data, "_fields"):
            fields.update(zip(self.names, data, strict=False))
        else:
            fields.update({name: getattr(data, name, None) for name in self.names})
        for name, path in self.aliases:
            if (
                name != password_field
                and (value := _resolve_alias_path(data, path)) is not _MISSING
            ):
                fields[name] = value


class ValidationRun:
    """The state of one call of an outermost validator.

    Args:
        document: The call's whole input.
        is_json: Whether `document` is unparsed JSON.
    """

    __slots__ = "_string_fields", "document", "forms", "is_json"

    def __init__(self, document: Any, is_json: bool) -> None:
        self.document = document
        self.is_json = is_json
        self.forms: list[tuple[FormLayout, Any]] = []
        """The forms under validation with their raw inputs, the innermost last."""
        self._string_fields: dict[str, str] | None = None

    def read_string_fields(self) -> dict[str, str]:
        """Return the strings in the top two levels of the whole input."""
        if self._string_fields is None:
            document = self.document
            if isinstance(document, ArgsKwargs):
                document = document.kwargs
            elif self.is_json:
                with suppress(TypeError, ValueError):  # partial JSON
                    document = json.loads(document)
            self._string_fields = collect_outer_fields(document)
        return self._string_fields


current_run: ContextVar[ValidationRun] = ContextVar("pwdist_validation_run")

request_reader: ContextVar[Callable[[object], dict[str, str]] | None] = ContextVar(
    "pwdist_request_reader", default=None
)
"""Takes the password's form's input, and returns the other fields of the HTTP request."""


def read_submitted_fields(info: core_schema.ValidationInfo) -> dict[str, Any]:
    """Return the fields of the password's form, of the whole input and of the HTTP request.

    Args:
        info: What Pydantic passed to the password's validator.

    Raises:
        RuntimeError: The validator was not built by Pydantic, so its input was not recorded.
    """
    run = current_run.get(None)
    if run is None:
        raise RuntimeError(
            "A Strong field requires a model or a TypeAdapter, not a SchemaValidator."
        )
    fields, data = {**(info.data or {})}, None
    if run.forms:
        layout, data = run.forms[-1]
        layout.read_fields(data, fields, info.field_name)
    read_request = request_reader.get()
    outer_fields = read_request(data) if read_request else {}
    if data is not run.document:
        outer_fields = outer_fields | run.read_string_fields()
    return merge_outer_fields(fields, outer_fields) if outer_fields else fields


def _resolve_alias_path(data: Any, path: AliasPath) -> Any:
    for key in path:
        if isinstance(data, Mapping):
            data = data.get(key, _MISSING)
        elif isinstance(key, str):
            data = _MISSING if isinstance(data, str | list) else getattr(data, key, _MISSING)
        elif isinstance(data, list | tuple) and -len(data) <= key < len(data):
            data = data[key]
        else:
            return _MISSING
    return data
