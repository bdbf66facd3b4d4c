"""Other frameworks' tools, as functions and definitions. Nothing here imports a framework."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ..schema import object_schema
from .conversion import first_line, parameters_schema
from .definition import ToolDefinition

Function: TypeAlias = Callable[..., Any]
Ingested: TypeAlias = tuple[list[Function], list[ToolDefinition]]


def from_langchain(tools: Sequence[Any]) -> Ingested:
    """Takes `@tool` functions, `BaseTool` objects and plain functions.

    A tool's `func` comes back as it is, unless that would give two tools one name. A method gets its tool's name.
    """
    functions, definitions = _unzip(map(_of_langchain, tools))
    names = [func.__name__ for func in functions]
    return [
        func if names.count(func.__name__) == 1 else _renamed(func, tool.name, tool.description)
        for func, tool in zip(functions, definitions, strict=True)
    ], definitions


def from_openai_tools(tools: Sequence[dict[str, Any]], handlers: Mapping[str, Function] | None = None) -> Ingested:
    """A tool with no handler raises NotImplementedError when it is called."""
    return _unzip(_of_spec(tool.get("function", tool), "parameters", handlers, "from_openai_tools") for tool in tools)


def from_anthropic_tools(tools: Sequence[dict[str, Any]], handlers: Mapping[str, Function] | None = None) -> Ingested:
    """A tool with no handler raises NotImplementedError when it is called."""
    return _unzip(_of_spec(tool, "input_schema", handlers, "from_anthropic_tools") for tool in tools)


from_openai = from_openai_tools
from_claude = from_anthropic_tools


def _unzip(pairs: Iterable[tuple[Function, ToolDefinition]]) -> Ingested:
    listed = list(pairs)
    return [func for func, _ in listed], [definition for _, definition in listed]


def _of_langchain(tool: Any) -> tuple[Function, ToolDefinition]:
    wrapped = getattr(tool, "func", None) or inspect.getattr_static(tool, "coroutine", None)
    method = None if callable(wrapped) else getattr(tool, "_run", None)
    func = next(filter(callable, (wrapped, method, tool)), None)
    if func is None:
        raise TypeError(f"Cannot convert tool of type {type(tool).__name__}. Give a function, a @tool or a BaseTool.")
    name = getattr(tool, "name", None) or getattr(wrapped or tool, "__name__", "unknown")
    description = getattr(tool, "description", None) or func.__doc__ or ""
    schema = _langchain_schema(tool) or (object_schema({}, []) if func is method else parameters_schema(func))
    definition = ToolDefinition(name, first_line(description), schema)
    is_named = hasattr(func, "__name__") and (func is getattr(tool, "func", None) or func.__name__ == name)
    return func if is_named else _renamed(func, name, description), definition


def _langchain_schema(tool: Any) -> dict[str, Any] | None:
    model = getattr(tool, "args_schema", None)
    if model is None:
        return None
    write = getattr(model, "model_json_schema", None) or getattr(model, "schema", None)
    schema = model if isinstance(model, Mapping) else write() if write else object_schema({}, [])
    return {key: value for key, value in schema.items() if key not in ("title", "$defs", "definitions")}


def _renamed(func: Function, name: str, description: str) -> Function:
    @functools.wraps(func)
    def call(*args: Any, **params: Any) -> Any:
        return func(*args, **params)

    call.__name__, call.__doc__ = name, description or func.__doc__
    return call


def _of_spec(
    spec: dict[str, Any], schema_key: str, handlers: Mapping[str, Function] | None, caller: str
) -> tuple[Function, ToolDefinition]:
    name = spec["name"]
    definition = ToolDefinition(
        name, spec.get("description", f"Call {name}"), spec.get(schema_key, object_schema({}, []))
    )

    def placeholder(*args: Any, **params: Any) -> Any:
        raise NotImplementedError(
            f"No handler provided for tool '{name}'. Pass handlers={{'{name}': ...}} to {caller}()."
        )

    placeholder.__doc__ = definition.description
    func = (handlers or {}).get(name, placeholder)
    # A bound method cannot be renamed, and a function that serves two tools cannot have both names.
    if sum(each is func for each in (handlers or {}).values()) < 2:
        try:
            func.__name__ = name
        except AttributeError:
            pass
        else:
            return func, definition
    return _renamed(func, name, definition.description), definition
