"""Makes hutch's tools out of a framework's."""

from __future__ import annotations

import inspect
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from pydantic import BaseModel

from .. import Error, Tool

Tools: TypeAlias = Mapping[str, Any] | Iterable[Any]


class ToolError(Exception):
    """A failure that a framework reports as a value. In a script it must throw."""


@dataclass(frozen=True)
class Toolkit:
    """`held` names the tools that their framework would not call without approval."""

    tools: Mapping[str, Any]
    held: frozenset[str] = frozenset()


def toolkit(
    given: Tools, adapt: Callable[[Any], Any], needs_approval: Callable[[Any], bool] = lambda tool: False
) -> Toolkit:
    """`adapt` gives a `Tool` for one of the framework's own, and anything else as it is."""
    tools: dict[str, Any] = {}
    held = set()
    for name, original in named(given):
        tool = adapt(original)
        if not isinstance(tool, Tool) and not callable(tool):
            raise Error(f"a tool must be one of the framework's, a function or a hutch.Tool, not {type(tool).__name__}")
        name = name or (tool if isinstance(tool, Tool) else Tool(tool)).name
        if name in (None, "<lambda>"):
            raise Error(f'{original!r} has no name; give the tools as a dict, like {{"name": tool}}')
        if name in tools:
            raise Error(f"two tools are named {name}; give the tools as a dict, under names that differ")
        tools[name] = tool
        if needs_approval(original):
            held.add(name)
    return Toolkit(tools, frozenset(held))


def named(given: Tools) -> list[tuple[str | None, Any]]:
    if isinstance(given, Mapping):
        return list(given.items())
    if isinstance(given, str | BaseModel) or not isinstance(given, Iterable):
        raise Error(f"tools must be a list of tools, or a dict of them by name, not {type(given).__name__}")
    return [(None, tool) for tool in given]


def fields_of(call: object) -> dict[str, Any]:
    """A tool call, which an SDK gives as an object and an application may have kept as a dict."""
    if isinstance(call, BaseModel):
        return call.model_dump()
    if not isinstance(call, Mapping):
        raise Error(f"the call must be one of the model's tool calls, not {type(call).__name__}")
    return dict(call)


def script_name(name: str) -> str:
    return ".".join(re.sub(r"^-|[^A-Za-z0-9_-]", "_", part) or "_" for part in name.split("."))


def foreign_tool(
    call: Callable[..., Any],
    name: str,
    description: str | None,
    read_schema: Callable[[], Mapping[str, Any]],
    returns: object = None,
    timeout: float | None = None,
    threaded: bool | None = None,
) -> Tool:
    """`call` takes the arguments as keywords. The model is shown `returns`, a type or a schema, for its result."""
    output_schema = returns if isinstance(returns, dict) else None
    call.__annotations__ = {} if returns is None or output_schema is not None else {"return": returns}
    tool = _ForeignTool(call, script_name(name), description or "", None, threaded, timeout, output_schema)
    vars(tool)["read_schema"] = read_schema
    return tool


class _ForeignTool(Tool):
    """pydantic takes milliseconds to make a schema, and among many tools most are never needed."""

    @property
    def schema(self) -> Mapping[str, Any]:  # type: ignore[override]
        own = vars(self)
        if own["schema"] is None:
            # pydantic's titles repeat the names, and the description is shown once, for the tool.
            own["schema"] = {key: it for key, it in own["read_schema"]().items() if key not in ("title", "description")}
        return cast(Mapping[str, Any], own["schema"])


def return_type(function: Any) -> object:
    """None where it is not stated, or names something that cannot be found."""
    try:
        return typing.get_type_hints(inspect.unwrap(function), include_extras=True).get("return")
    except Exception:
        return None
