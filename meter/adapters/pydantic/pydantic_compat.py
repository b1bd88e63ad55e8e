"""Every use of Pydantic's private parts, and their self-test.

An error quotes the input at its own location, so a missing field of an outer model, another
member of a union or invalid JSON would quote the password. Only the outermost validator sees all
of those, so the validator of each type that contains a password is replaced.

A plugin would be the public hook, but it can't replace an error, and with any plugin installed no
model of the host's can be pickled by value.
"""

import json
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from typing import Annotated, Any

from meter.adapters.pydantic.inputs import read_submitted_fields
from meter.adapters.pydantic.schemas import (
    Node,
    PasswordMetadata,
    instrument_schema,
    is_password,
    iter_nodes,
    run_validation,
)
from meter.adapters.self_test import run_self_test
from pwdist.errors import require_extra

with require_extra("pydantic"):
    import pydantic
    from pydantic_core import SchemaValidator, ValidationError, core_schema

PROBE_PASSWORD = "self-test value"


class ProbePassword(PasswordMetadata):
    """For self-tests: raises an error that reports whether the field `other` was readable."""

    def _validate_password(self, password: Any, info: core_schema.ValidationInfo) -> Any:
        raise ValueError(f"other={read_submitted_fields(info).get('other')}")


class _MaskingValidator:
    """A proxy for a `SchemaValidator`, which can't be subclassed. It takes the same arguments."""

    def __init__(self, schema: Any, *args: Any, **options: Any) -> None:
        self._schema = schema
        self._args = args
        self._options = options
        self._python_validator = self._build_validator(for_python=True)

    @cached_property
    def _text_validator(self) -> SchemaValidator:
        return self._build_validator(for_python=False)

    def _build_validator(self, *, for_python: bool) -> SchemaValidator:
        schema = instrument_schema(self._schema, for_python=for_python)
        # A model's prebuilt validator would be used instead of its instrumented schema.
        options: dict[str, Any] = self._options | {"_use_prebuilt": False}
        return SchemaValidator(schema, *self._args, **options)

    def validate_python(self, input: Any, **options: Any) -> Any:
        return run_validation(self._python_validator.validate_python, False, input, options)

    def isinstance_python(self, input: Any, **options: Any) -> Any:
        return run_validation(self._python_validator.isinstance_python, False, input, options)

    def validate_assignment(
        self, obj: Any, field_name: str, field_value: Any, **options: Any
    ) -> Any:
        options |= {"field_name": field_name, "field_value": field_value}
        return run_validation(self._python_validator.validate_assignment, False, obj, options)

    def validate_json(self, input: Any, **options: Any) -> Any:
        return run_validation(self._text_validator.validate_json, True, input, options)

    def validate_strings(self, input: Any, **options: Any) -> Any:
        return run_validation(self._text_validator.validate_strings, False, input, options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._python_validator, name)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return partial(_MaskingValidator, **self._options), (self._schema, *self._args)


def _is_plain_model(root: object, node: Node) -> bool:
    """Return whether `node` is a model that was already searched, and has no password."""
    model = node.get("cls")
    if not (isinstance(model, type(pydantic.BaseModel)) and model.__pydantic_complete__):
        return False
    validator = model.__pydantic_validator__
    unwrapped_validator = getattr(validator, "_schema_validator", validator)
    is_being_rebuilt = model.__pydantic_core_schema__ is root
    return type(unwrapped_validator) is SchemaValidator and not is_being_rebuilt


def _create_validator(schema: Any, *args: Any, **options: Any) -> Any:
    has_password = any(map(is_password, iter_nodes(schema, partial(_is_plain_model, schema))))
    return (_MaskingValidator if has_password else SchemaValidator)(schema, *args, **options)


def _install_and_test_hooks() -> bool:
    vars(import_module("pydantic.plugin._schema_validator"))["SchemaValidator"] = _create_validator

    class Form(pydantic.BaseModel):
        password: Annotated[str, ProbePassword()]
        other: str
        absent: str

    adapter = pydantic.TypeAdapter(list[Form])
    forms: Any = [{"password": PROBE_PASSWORD, "other": "read"}]
    reports = []
    for validate, document in [
        (adapter.validate_python, forms),
        (adapter.validate_json, json.dumps(forms)),
    ]:
        try:
            validate(document)
        except ValidationError as error:
            reports.append(error.json())
    expected = '"loc":[0,"password"]', "other=read"
    return len(reports) == 2 and all(
        PROBE_PASSWORD not in report and all(text in report for text in expected)
        for report in reports
    )


run_self_test("Pydantic", pydantic.VERSION, _install_and_test_hooks)
