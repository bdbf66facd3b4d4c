"""Reads a function as a tool."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any

from .._names import MCP
from ..capabilities import ConstraintSet, MethodCapability
from ..schema import extract_param_description, object_schema, resolve, schema_of
from .definition import ToolDefinition

NO_DESCRIPTION = "No description"


def parameters_of(func: Callable[..., Any]) -> list[Parameter]:
    """Those that a script can give by name, with their annotations resolved."""
    scope = getattr(inspect.unwrap(func), "__globals__", {})
    return [
        each if each.annotation is each.empty else each.replace(annotation=resolve(each.annotation, scope))
        for each in inspect.signature(func).parameters.values()
        if each.name not in ("self", "cls") and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0].strip()


def parameters_schema(func: Callable[..., Any]) -> dict[str, Any]:
    parameters, properties = parameters_of(func), {}
    for each in parameters:
        properties[each.name] = schema_of(each.annotation)
        if description := extract_param_description(func.__doc__, each.name):
            properties[each.name]["description"] = description
    return object_schema(properties, [each.name for each in parameters if each.default is each.empty])


def tool_from_function(func: Callable[..., Any]) -> ToolDefinition:
    return ToolDefinition(func.__name__, first_line(func.__doc__) or f"Call {func.__name__}", parameters_schema(func))


def capability_from_function(
    func: Callable[..., Any], constraints: ConstraintSet | None = None, max_calls: int | None = None
) -> MethodCapability:
    return MethodCapability(MCP + func.__name__, ConstraintSet() if constraints is None else constraints, max_calls)


def format_tool_descriptions_js(tools: Sequence[Callable[..., Any]]) -> str:
    """Markdown for a prompt."""
    sections = ["## Available Functions\n"]
    for func in tools:
        members = ", ".join(
            f"{each.name}{'' if each.default is each.empty else '?'}: {schema_of(each.annotation).get('type', 'any')}"
            for each in parameters_of(func)
        )
        sections.append(f"### `{func.__name__}({{{members}}})`\n{first_line(func.__doc__) or NO_DESCRIPTION}\n")
    return "\n".join(sections)
