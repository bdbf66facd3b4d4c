"""Makes hutch's tools out of a framework's."""

from __future__ import annotations

import enum
import inspect
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any, TypeAlias

from pydantic import BaseModel, RootModel, ValidationError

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
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name)


def foreign_tool(
    call: Callable[..., Any],
    name: str,
    description: str | None,
    schema: Mapping[str, Any],
    returns: object = None,
    timeout: float | None = None,
    threaded: bool | None = None,
) -> Tool:
    """`call` takes the arguments as keywords. The model is shown `returns`, a type or a schema, for its result."""
    output_schema = returns if isinstance(returns, dict) else None
    call.__annotations__ = {} if returns is None or output_schema is not None else {"return": returns}
    # pydantic's titles repeat the names, and the description is shown once, for the tool.
    bare = {key: value for key, value in schema.items() if key not in ("title", "description")}
    return Tool(call, script_name(name), description or "", bare, threaded, timeout, output_schema)


def return_type(function: Any) -> object:
    """None where it is not stated, or names something that cannot be found."""
    try:
        return typing.get_type_hints(inspect.unwrap(function), include_extras=True).get("return")
    except Exception:
        return None


def refuse_changes(args: Mapping[str, Any], validate: Callable[[Any], object]) -> None:
    """Raises if the tool's validators would hand it other text or numbers than those that the policy saw."""
    try:
        made = validate(_copy(args))
    except ValidationError as failure:
        raise ValueError(problems(failure)) from None
    _compare(args, made, "")


def problems(failure: ValidationError) -> str:
    found = [(".".join(map(str, error["loc"])) or "the arguments", error["msg"]) for error in failure.errors()]
    return "; ".join(f"{where}: {what}" for where, what in found)


def _copy(value: Any) -> Any:
    """A validator may edit its input in place. What the application injected is not ours to copy."""
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if type(value) is list else value


def _compare(seen: Any, made: Any, path: str) -> None:
    made = _plain(made)
    if type(seen) is dict and isinstance(made, Mapping):
        for key in seen.keys() & made.keys():
            _compare(seen[key], made[key], f"{path}.{key}" if path else key)
    elif type(seen) is list and isinstance(made, list | tuple) and len(seen) == len(made):
        for index, pair in enumerate(zip(seen, made, strict=True)):
            _compare(*pair, f"{path}[{index}]")
    elif type(seen) is list and isinstance(made, set | frozenset):
        for item in map(_plain, made):
            if item not in seen:
                _compare(seen, item, path)
    elif isinstance(made, str | int | float | list | None) and seen != made:
        raise ValueError(f"{path} was checked as {seen!r}, but the tool's type turns that into {made!r}; pass that")


def _plain(made: Any) -> Any:
    if isinstance(made, enum.Enum):
        return made.value
    if isinstance(made, RootModel):
        return _plain(made.root)
    if isinstance(made, BaseModel):
        fields = type(made).model_fields
        aliases = {
            field.validation_alias: name for name, field in fields.items() if type(field.validation_alias) is str
        }
        return {**dict(made), **{alias: getattr(made, name) for alias, name in aliases.items()}}
    return getattr(made, "__dict__", made) if is_dataclass(made) else made
