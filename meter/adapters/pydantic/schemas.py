"""Search of a core schema for password fields, and instrumentation that records form input."""

from collections.abc import Callable, Iterator
from typing import Any

from meter.adapters.pydantic.errors import FORM_TAG, mask_error
from meter.adapters.pydantic.inputs import AliasPath, FormLayout, ValidationRun, current_run
from pwdist.errors import require_extra

with require_extra("pydantic"):
    from pydantic import GetCoreSchemaHandler
    from pydantic_core import ValidationError, core_schema

type Node = dict[str, Any]

_PASSWORD_KEY = "pwdist_password"
_FORM_TYPES = {"model-fields", "typed-dict", "dataclass-args", "arguments", "named-tuple"}
# A schema's keys whose values are the host's data, of any size, or are unused in validation.
_OPAQUE_KEYS = {"default", "metadata", "serialization", "config", "json_schema_input_schema"}


class PasswordMetadata:
    """The base of `Annotated` metadata that marks a field as a password, and validates it."""

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.with_info_after_validator_function(
            self._validate_password, handler(source), metadata={_PASSWORD_KEY: True}
        )

    def _validate_password(self, password: Any, info: core_schema.ValidationInfo) -> Any:
        raise NotImplementedError


def is_password(node: Node) -> bool:
    """Return whether `node` is the schema of a field with `PasswordMetadata`."""
    return node.get("type") == "function-after" and _PASSWORD_KEY in (node.get("metadata") or ())


def iter_nodes(schema: object, skip: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Traverse a core schema depth first.

    Args:
        schema: A core schema, or a list of them.
        skip: Returns whether to omit a node and its descendants.

    Yields:
        Each dict in `schema`, once.
    """
    stack: list[Any] = [schema]
    visited = set()
    while stack:
        node = stack.pop()
        if type(node) not in (dict, list, tuple) or id(node) in visited:
            continue
        visited.add(id(node))
        if type(node) is not dict:
            stack += node
        elif not (skip and skip(node)):
            yield node
            stack += [value for key, value in node.items() if not _is_opaque(node, key)]


def run_validation(
    validate: Callable[..., Any], is_json: bool, document: Any, options: dict[str, Any]
) -> Any:
    """Call a validator with a new `ValidationRun` as the current run.

    Args:
        validate: A method of a `SchemaValidator`, or a wrap validator's handler.
        is_json: Whether `document` is unparsed JSON.
        document: The input to `validate`.
        options: The keyword arguments to `validate`.

    Returns:
        The result of `validate`.

    Raises:
        ValidationError: That of `validate`, with its inputs masked.
    """
    token = current_run.set(ValidationRun(document, is_json))
    try:
        return validate(document, **options)
    except ValidationError as error:
        masked = mask_error(error)
        if masked is error:
            raise
    finally:
        current_run.reset(token)
    raise masked  # outside the except clause, so that its __context__ is not the unmasked error


def instrument_schema(schema: Any, *, for_python: bool) -> Any:
    """Return a copy of `schema` in which each form with a password pushes its input on the run.

    Args:
        schema: A core schema. It is not modified.
        for_python: Whether the copy will validate Python objects, rather than JSON or strings.
    """
    nodes = list(iter_nodes(schema))
    definitions = {node["ref"]: node for node in nodes if _has_ref(node)}
    for_python = for_python and not any(node.get("type") == "json" for node in nodes)  # Json[T]
    copies: dict[int, Any] = {}

    def copy_node(node: Any) -> Any:
        if type(node) in (list, tuple):
            return type(node)(map(copy_node, node))
        if type(node) is not dict:
            return node
        if id(node) not in copies:
            copied = {k: v if _is_opaque(node, k) else copy_node(v) for k, v in node.items()}
            if _is_form(node) and _declares_password(node, definitions):
                ref = copied.pop("ref", None)
                copied = _InputRecorder(_read_layout(node)).wrap_schema(
                    copied, ref, for_python=for_python
                )
            elif node.get("type") == "generator" and "items_schema" in node:
                # Its items are validated after the outermost validator has returned.
                copied["items_schema"] = core_schema.no_info_wrap_validator_function(
                    _validate_generator_item, copied["items_schema"]
                )
            copies[id(node)] = copied
        return copies[id(node)]

    return copy_node(schema)


def _is_opaque(node: Node, key: str) -> bool:
    # A dict of fields has no str for its "type", and there such a key is a field's name.
    return key in _OPAQUE_KEYS and type(node.get("type")) is str


def _has_ref(node: Node) -> bool:
    return type(node.get("ref")) is str


def _is_form(node: Node) -> bool:
    return type(node.get("type")) is str and node["type"] in _FORM_TYPES


def _declares_password(form: Node, definitions: dict[str, Node]) -> bool:
    """Return whether a field of `form` is a password, not counting those of nested forms."""
    roots: list[Any] = [[value for key, value in form.items() if not _is_opaque(form, key)]]
    followed_refs = set()
    while roots:
        for node in iter_nodes(roots.pop(), skip=_is_form):
            if is_password(node):
                return True
            if node.get("type") == "definition-ref" and node["schema_ref"] not in followed_refs:
                followed_refs.add(node["schema_ref"])
                roots.append(definitions.get(node["schema_ref"]))
    return False


def _read_layout(form: Node) -> FormLayout:
    fields: Any = form.get("arguments_schema", form.get("fields"))
    if isinstance(fields, list):
        fields = {field["name"]: field for field in fields}
    aliases = [(name, path) for name, field in fields.items() for path in _list_aliases(field)]
    return FormLayout(tuple(fields), tuple(reversed(aliases)))


def _list_aliases(field: Node) -> list[AliasPath]:
    match field.get("validation_alias") or field.get("alias"):
        case str(key):
            return [[key]]
        case [list(), *_] as choices:
            return list(choices)
        case list(path):
            return [path]
    return []


class _InputRecorder:
    """Keeps a form's raw input on the current run's stack while the form is validated."""

    def __init__(self, layout: FormLayout) -> None:
        self._layout = layout

    def wrap_schema(self, form: Any, ref: str | None, *, for_python: bool) -> Any:
        if for_python:
            return core_schema.no_info_wrap_validator_function(self._validate_form, form, ref=ref)
        # A wrap validator would pass the input on as Python objects, where strict mode rejects a
        # str for a date. A discriminator reads the input, and its one choice gets the original.
        recorded = core_schema.tagged_union_schema({FORM_TAG: form}, self._push_form)
        on_failure = core_schema.no_info_plain_validator_function(self._pop_failed_form)
        choices: Any = [(recorded, FORM_TAG), (on_failure, FORM_TAG)]
        union = core_schema.union_schema(choices, mode="left_to_right")
        return core_schema.no_info_after_validator_function(self._pop_form, union, ref=ref)

    def _validate_form(self, data: Any, validate: Callable[[Any], Any]) -> Any:
        forms = current_run.get().forms
        forms.append((self._layout, data))
        try:
            return validate(data)
        finally:
            forms.pop()

    def _push_form(self, data: Any) -> str:
        current_run.get().forms.append((self._layout, data))
        return FORM_TAG

    def _pop_form(self, output: Any) -> Any:
        current_run.get().forms.pop()
        return output

    def _pop_failed_form(self, _data: Any) -> None:
        current_run.get().forms.pop()
        raise ValidationError.from_exception_data(FORM_TAG, [])  # fails, and adds no error


def _validate_generator_item(item: Any, validate: Callable[[Any], Any]) -> Any:
    return run_validation(validate, False, item, {})
