"""JSON Schema generation from the `TypedDict` types of requests and responses."""

import types
import typing
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

Schema = dict[str, Any]

_PRIMITIVE_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


class Components(dict[str, Schema]):
    """The OpenAPI component schemas: one for each `TypedDict` converted so far, by class name."""

    def build_schema(self, hint: Any) -> Schema:
        """Convert a type hint, and register every `TypedDict` in it.

        Args:
            hint: The type. In `Annotated`, a str is a description and a dict has schema keywords.

        Returns:
            The schema, which is a `$ref` for a `TypedDict`.

        Raises:
            KeyError: The type is not supported.
        """
        origin, arguments = get_origin(hint), get_args(hint)
        if is_typeddict(hint):
            self[hint.__name__] = self._build_object_schema(hint)
            return {"$ref": f"#/components/schemas/{hint.__name__}"}
        if origin is typing.NotRequired:
            return self.build_schema(arguments[0])
        if origin is Annotated:
            schema = self.build_schema(arguments[0])
            for metadata in arguments[1:]:
                schema |= {"description": metadata} if isinstance(metadata, str) else metadata
            return schema
        if origin in (types.UnionType, typing.Union):
            choices = [self.build_schema(choice) for choice in arguments]
            keywords = {name: value for choice in choices for name, value in choice.items()}
            return keywords | {"type": [choice["type"] for choice in choices]}
        if origin is Literal:
            return self.build_schema(type(arguments[0])) | {"enum": list(arguments)}
        if origin is list:
            return {"type": "array", "items": self.build_schema(arguments[0])}
        if origin is dict:
            return {"type": "object", "additionalProperties": self.build_schema(arguments[1])}
        return {"type": _PRIMITIVE_TYPES[hint]}

    def _build_object_schema(self, typed_dict: Any) -> Schema:
        hints = get_type_hints(typed_dict, include_extras=True)
        return {
            "type": "object",
            "properties": {name: self.build_schema(hint) for name, hint in hints.items()},
            "required": [name for name in hints if name in typed_dict.__required_keys__],
            "additionalProperties": False,
        }
