"""JSON Schemas from annotations. They describe a tool to the model, and arguments are not checked against them."""

from __future__ import annotations

import contextlib
import dataclasses
import sys
import types
import typing
from typing import Any

__all__ = ["dataclass_to_schema", "extract_param_description", "python_type_to_json_schema"]

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def python_type_to_json_schema(py_type: Any) -> str | dict[str, Any]:
    """The name of a JSON type, or a whole schema. What has no better description is a string."""
    return _describe(py_type, ())


def dataclass_to_schema(dc_type: Any) -> dict[str, Any]:
    return _of_dataclass(dc_type, ())


def schema_of(annotation: Any, within: tuple[Any, ...] = ()) -> dict[str, Any]:
    found = _describe(annotation, within)
    return {"type": found} if isinstance(found, str) else found


def object_schema(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def resolve(annotation: Any, scope: dict[str, Any]) -> Any:
    """The type that an annotation means, or `Any` if it names something that exists only for a type checker."""
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    with contextlib.suppress(NameError, AttributeError, SyntaxError, TypeError):
        return typing.get_type_hints(holder, scope)["it"]
    return Any


def _describe(annotation: Any, within: tuple[Any, ...]) -> str | dict[str, Any]:
    """`within` has the dataclasses that are being described, since one may hold itself."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is type(None):
        return {"type": "null"}
    if origin in (typing.Union, types.UnionType):
        kept = [each for each in arguments if each is not type(None)]
        return {**schema_of(kept[0], within), "nullable": True} if len(kept) == 1 else "string"
    if origin is list and arguments:
        return {"type": "array", "items": schema_of(arguments[0], within)}
    if origin or not isinstance(annotation, type):
        return _SIMPLE.get(origin or str, "string")
    if hasattr(annotation, "model_json_schema"):
        return dict(annotation.model_json_schema())
    if dataclasses.is_dataclass(annotation):
        return "object" if annotation in within else _of_dataclass(annotation, within)
    return _SIMPLE.get(annotation, "string")


def _of_dataclass(kind: Any, within: tuple[Any, ...]) -> dict[str, Any]:
    fields = dataclasses.fields(kind)
    scope = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    return object_schema(
        {each.name: schema_of(resolve(each.type, scope), (*within, kind)) for each in fields},
        [each.name for each in fields if each.default is each.default_factory is dataclasses.MISSING],
    )


def extract_param_description(docstring: str | None, param_name: str) -> str | None:
    """The text of the line `name: text` under a Google-style `Args:`."""
    in_section = False
    for line in map(str.strip, (docstring or "").splitlines()):
        if line.lower() == "args:":
            in_section = True
        elif in_section and line.startswith(f"{param_name}:"):
            return line.partition(":")[2].strip()
        elif line.endswith(":") and " " not in line:
            in_section = False
    return None
