"""The words of the shell's `tool` command, and the JSON that scripts send."""

from __future__ import annotations

import contextlib
import json
import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._names import shell_id, shell_name
from ..tools import ToolDefinition

_USAGE = """\
tool - call one of the application's tools

Usage:
  tool <name> [--param value | --flag | --json '<object>']...
  tool --list [provider]
  tool --help <name>

Examples:
  tool stripe.charge --amount 500 --currency usd
  tool stripe.charge --json '{"amount": 500}'
"""
_INTEGER = re.compile(r"[+-]?[0-9]{1,600}")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_TYPES = ("integer", "number", "boolean", "array", "object")


class UsageError(Exception):
    """What to print after `tool: `."""


class Invocation(NamedTuple):
    method: str
    params: Any


def read_json(text: str) -> Any:
    """Refuses what Python would read as NaN or an infinity."""
    return json.loads(text, parse_float=_finite, parse_constant=_finite)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def parse(words: Sequence[str], tools: Sequence[ToolDefinition]) -> Invocation | str:
    """The call to make, or the text to print."""
    if not words or list(words) in (["--help"], ["-h"]):
        return _USAGE
    first, *rest = words
    if first.startswith("-") and first not in ("--list", "-l", "--help", "-h"):
        raise UsageError(f"unknown option: {first}")
    if not tools:
        raise UsageError("no tools available")
    if first in ("--list", "-l"):
        return _listing(tools, rest[0] if rest else None)
    if first in ("--help", "-h"):
        return help_text(_find(tools, rest[0]))
    tool = _find(tools, first, "\nUse 'tool --list' to see available tools.")
    return Invocation(shell_id(tool.name), _params(tool, deque(rest)))


def _find(tools: Sequence[ToolDefinition], name: str, hint: str = "") -> ToolDefinition:
    for tool in tools:
        if shell_name(tool.name) == shell_name(name):
            return tool
    raise UsageError(f"unknown tool: {name}{hint}")


def _listing(tools: Sequence[ToolDefinition], provider: str | None) -> str:
    named = [(shell_name(tool.name), tool.description) for tool in tools]
    lines = [f"  {name:<30} {text}\n" for name, text in named if provider in (None, name.partition(".")[0])]
    return "".join(lines) or f"No tools found for provider: {provider}\n"


def help_text(tool: ToolDefinition) -> str:
    return "".join(f"{line}\n" for line in _help(tool))


def _help(tool: ToolDefinition) -> Iterator[str]:
    name, required = shell_name(tool.name), _required(tool)
    yield f"Tool: {name}\nDescription: {tool.description}\n"
    if properties := _properties(tool):
        yield "Parameters:"
        for key, schema in properties.items():
            need = "required" if key in required else "optional"
            yield f"  --{key:<20} ({_type(schema)}, {need}) {schema.get('description') or f'Parameter: {key}'}"
        yield ""
    yield f"Usage:\n  tool {name}" + "".join(f" --{key} <value>" for key in required)


def _properties(tool: ToolDefinition) -> dict[str, dict[str, Any]]:
    if not isinstance(listed := tool.parameters.get("properties"), dict):
        return {}
    return {key: schema if isinstance(schema, dict) else {} for key, schema in listed.items()}


def _required(tool: ToolDefinition) -> list[str]:
    required = tool.parameters.get("required")
    return [key for key in _properties(tool) if key in required] if isinstance(required, list) else []


def _type(schema: dict[str, Any]) -> str:
    named = schema.get("type")
    return next((each for each in (named if isinstance(named, list) else [named]) if each in _TYPES), "string")


def _params(tool: ToolDefinition, words: deque[str]) -> dict[str, Any]:
    params, properties = {}, _properties(tool)
    while words:
        word = words.popleft()
        if not word.startswith("--"):
            raise UsageError(f"unexpected argument: {word}")
        if word == "--json":
            params.update(_object(words))
        elif words and not words[0].startswith("--"):
            params[word[2:]] = _convert(words.popleft(), _type(properties.get(word[2:], {})))
        else:
            params[word[2:]] = True
    for key in _required(tool):
        if key not in params:
            raise UsageError(f"missing required parameter: --{key}")
    return params


def _object(words: deque[str]) -> dict[str, Any]:
    if not words:
        raise UsageError("--json requires a value")
    try:
        value = read_json(words.popleft())
    except ValueError as problem:
        raise UsageError(f"invalid JSON: {problem}") from None
    if not isinstance(value, dict):
        raise UsageError("--json value must be an object")
    return value


def _convert(text: str, kind: str) -> object:
    """A string is guessed at too, since that is the type of every parameter that has no annotation."""
    if kind == "boolean":
        return _BOOLEANS.get(text.lower(), text)
    if kind in ("array", "object"):
        with contextlib.suppress(ValueError):
            return read_json(text)
        return [item.strip() for item in text.split(",")] if kind == "array" else text
    if kind != "number" and _INTEGER.fullmatch(text):
        return int(text)
    if kind != "integer" and _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return _BOOLEANS[text] if kind == "string" and text in ("true", "false") else text
