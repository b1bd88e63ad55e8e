"""Every use of FastAPI's private parts, and their self-test.

Importing it wraps two functions for the whole process, so that a password parameter is safe in an
application with no `Pwdist`:

- `analyze_param` drops the `Annotated` metadata of `password: StrongPassword = Form()`.
- `solve_dependencies` validates each parameter separately, and returns errors that quote inputs.
"""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from copy import copy
from functools import lru_cache, wraps
from importlib import import_module
from typing import Annotated, Any, get_args, get_origin

import fastapi
from fastapi.exception_handlers import request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from pydantic import SecretStr
from pydantic.fields import FieldInfo
from typing_inspection.typing_objects import is_typealiastype

from meter.adapters.pydantic.errors import MASK
from meter.adapters.pydantic.inputs import request_reader
from meter.adapters.pydantic.pydantic_compat import PROBE_PASSWORD, ProbePassword
from meter.adapters.pydantic.schemas import PasswordMetadata, is_password, iter_nodes
from meter.adapters.self_test import run_self_test
from meter.web.user_context import collect_outer_fields
from pwdist.errors import SettingError

is_masking_all_routes: ContextVar[bool] = ContextVar("pwdist_is_masking_all_routes", default=False)
"""True during a request to an application with `Pwdist`, or to one that is mounted under it."""

_is_password_name = re.compile(r"pass_?(w|phrase|code|$)|pwd", re.IGNORECASE).search


def _wrap_analyze_param(analyze_param: Callable[..., Any], get_dependant: Any) -> Any:
    @wraps(analyze_param)
    def analyze_parameter(*, param_name: str, annotation: Any, value: Any, **options: Any) -> Any:
        resolved = annotation.__value__ if is_typealiastype(annotation) else annotation
        metadata = resolved.__metadata__ if get_origin(resolved) is Annotated else ()
        if isinstance(value, FieldInfo) and any(isinstance(x, PasswordMetadata) for x in metadata):
            value = copy(value)
            value.metadata = [*FieldInfo.from_annotation(resolved).metadata, *value.metadata]
        details = analyze_param(
            param_name=param_name, annotation=annotation, value=value, **options
        )
        if details.depends is not None and _has_password_metadata(annotation, set()):
            dependant = get_dependant(path="", call=details.depends.dependency)
            if not any(_has_validator(field) for _, field in _iter_parameters(dependant)):
                raise SettingError(
                    f"FastAPI does not validate a dependency's result, so {param_name!r} would be "
                    "accepted unchecked. Put StrongPassword on the dependency's own parameter."
                )
        return details

    return analyze_parameter


def _has_password_metadata(annotation: Any, visited: set[int]) -> bool:
    """Return whether `annotation` has `PasswordMetadata` in its arguments or its alias's value."""
    parts = get_args(annotation)
    if is_typealiastype(annotation) and id(annotation) not in visited:
        visited.add(id(annotation))
        with suppress(NameError):  # the alias names a type that is defined later
            parts = (annotation.__value__,)
    return isinstance(annotation, PasswordMetadata) or any(
        _has_password_metadata(part, visited) for part in parts
    )


def _wrap_solve_dependencies(solve_dependencies: Callable[..., Awaitable[Any]]) -> Any:
    @wraps(solve_dependencies)
    async def solve_and_mask(*, request: Any, dependant: Any, **options: Any) -> Any:
        if request is None:  # the dependencies of the application's lifespan
            return await solve_dependencies(request=request, dependant=dependant, **options)
        token = request_reader.set(_RequestReader(request, dependant, options.get("body")))
        try:
            solved = await solve_dependencies(request=request, dependant=dependant, **options)
        finally:
            request_reader.reset(token)
        has_inputs = solved.errors and any(item.get("input") is not MASK for item in solved.errors)
        if has_inputs and _is_masking_required(request, dependant):
            solved.errors = [error | {"input": MASK} for error in solved.errors]
        return solved

    return solve_and_mask


class _RequestReader:
    """Reads the strings of a request's body and declared parameters, when a password needs them."""

    __slots__ = "_body", "_dependant", "_request", "_string_fields"

    def __init__(self, request: Any, dependant: Any, body: object) -> None:
        self._request = request
        self._dependant = dependant
        self._body = body
        self._string_fields: dict[str, str] | None = None

    def __call__(self, form_input: object) -> dict[str, str]:
        if form_input is self._body:  # the caller has the body's fields already
            return self._read_string_fields(None)
        if self._string_fields is None:
            self._string_fields = self._read_string_fields(self._body)
        return self._string_fields

    def _read_string_fields(self, body: object) -> dict[str, str]:
        string_fields = {} if body is None else collect_outer_fields(body)
        for location, field in _iter_parameters(self._dependant):
            source = body if location == "body" else getattr(self._request, location)
            if isinstance(source, Mapping):
                string_fields |= _read_parameter(field, source)
        return string_fields


def _read_parameter(field: Any, source: Mapping[str, Any]) -> dict[str, str]:
    alias = field.field_info.validation_alias or field.alias
    for key in getattr(alias, "choices", [alias]):
        if isinstance(key, str) and isinstance(value := source.get(key), str):
            # Under two names, the new password could be mistaken for the old one.
            return {key: value} if _has_validator(field) else {key: value, field.name: value}
    return {}


def _iter_parameters(dependant: Any) -> Iterator[tuple[str, Any]]:
    """Yield each parameter of a route and its dependencies, after its location in the request."""
    for dependency in dependant.dependencies:
        yield from _iter_parameters(dependency)
    for location, fields in (
        ("cookies", dependant.cookie_params),
        ("headers", dependant.header_params),
        ("query_params", dependant.query_params),
        ("path_params", dependant.path_params),
        ("body", dependant.body_params),
    ):
        for field in fields:
            yield location, field


def _is_masking_required(request: Any, dependant: Any) -> bool:
    if is_masking_all_routes.get():
        handlers = getattr(request.scope.get("app"), "exception_handlers", {})
        if handlers.get(RequestValidationError) is request_validation_exception_handler:
            return True
    return any(_has_password_field(field) for _, field in _iter_parameters(dependant))


@lru_cache(maxsize=4096)
def _has_validator(field: Any) -> bool:
    return any(map(is_password, iter_nodes(field._type_adapter.core_schema)))


@lru_cache(maxsize=4096)
def _has_password_field(field: Any) -> bool:
    """Return whether a parameter contains a `Strong` field, a `SecretStr` or a password's name."""
    names = [field.name, field.alias]
    for node in iter_nodes(field._type_adapter.core_schema):
        if is_password(node) or node.get("cls") is SecretStr:
            return True
        names += [*node, node.get("name"), node.get("validation_alias")]
    return any(isinstance(name, str) and _is_password_name(name) for name in names)


async def _send_probe_request() -> str:
    """Return the response to a request that fails in each way that the wrappers handle."""
    app = fastapi.FastAPI(
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    @app.post("/")
    async def handle_probe(
        password: Annotated[str, ProbePassword()] = fastapi.Body(),
        other: str = fastapi.Body(),
        number: int = fastapi.Body(),
    ) -> None: ...

    body = json.dumps({"password": PROBE_PASSWORD, "other": "read", "number": PROBE_PASSWORD})
    chunks = []

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body.encode()}

    async def send(message: Mapping[str, Any]) -> None:
        chunks.append(message.get("body", b""))

    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b""}
    await app(scope | {"headers": [(b"content-type", b"application/json")]}, receive, send)
    return b"".join(chunks).decode()


def _install_and_test_hooks() -> bool:
    utils = vars(import_module("fastapi.dependencies.utils"))
    utils["analyze_param"] = _wrap_analyze_param(utils["analyze_param"], utils["get_dependant"])
    routing = vars(import_module("fastapi.routing"))
    routing["solve_dependencies"] = _wrap_solve_dependencies(routing["solve_dependencies"])
    with ThreadPoolExecutor(1) as executor:  # the importing thread may have a running event loop
        response = executor.submit(asyncio.run, _send_probe_request()).result()
    return "other=read" in response and PROBE_PASSWORD not in response


run_self_test("FastAPI", fastapi.__version__, _install_and_test_hooks)
