"""Reads `mcpServers` JSON, in the dialects that MCP clients write."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .._native import Error
from .text import once_each, read_text

Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

START_SECONDS = 20.0  # less than clients wait for hutch-mcp itself

# The files that the processes above this one serve. Without it, one that names hutch-mcp could start it for ever.
_SERVING = "HUTCH_MCP_SERVING"
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])")
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_EXAMPLE = '{"mcpServers": {"NAME": {"command": "...", "args": [...]}}}'


@dataclass(frozen=True)
class Entry:
    """How to reach one server. `target` is its command or its URL."""

    transport: str
    target: str
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    only: list[str] | None = None
    without: list[str] = field(default_factory=list)

    def offers(self, tool: str) -> bool:
        return tool not in self.without and (self.only is None or tool in self.only)


def read(config: Config) -> dict[str, Entry]:
    """The servers that are not disabled, by name."""
    serving = os.environ.get(_SERVING, "").splitlines()
    if isinstance(config, Mapping):
        return _entries(config, serving, None)
    if not isinstance(config, str | os.PathLike):
        raise Error(f"the config must be a file's path or a dict, not {type(config).__name__}")
    path = os.path.realpath(config)
    if path in serving:
        raise Error(f"{config} names a server that reads this same file; remove that entry, or disable it")
    text = read_text(config)
    try:
        for pattern in (_COMMENT, _LAST_COMMA):  # blanked, so that an error's line and column stay true
            text = pattern.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
        return _entries(json.loads(text, object_pairs_hook=once_each), [*serving, path], path)
    except json.JSONDecodeError as problem:
        raise Error(f"{config}:{problem.lineno}:{problem.colno}: this is not valid JSON: {problem.msg}") from None
    except Error as problem:
        raise Error(f"{config}: {problem}") from None


def _entries(whole: object, serving: list[str], path: str | None) -> dict[str, Entry]:
    entries = {}
    for name, given in _servers_in(whole).items():
        try:
            if not isinstance(given, Mapping):
                raise Error('it must be an object with a "command" or a "url"')
            if not _switch(given, "disabled", False) and _switch(given, "enabled", True):
                entries[name] = _entry(given, serving)
        except Error as problem:
            raise Error(f'the server "{name}": {problem}') from None
    return {name: entry for name, entry in entries.items() if not _serves(entry, path)}


def _servers_in(whole: object) -> Mapping[str, object]:
    if isinstance(whole, Mapping):
        for holder in (whole, whole.get("mcp")):
            for key in ("mcpServers", "servers"):
                if isinstance(holder, Mapping) and isinstance(servers := holder.get(key), Mapping):
                    return servers
        if whole and all(isinstance(it, Mapping) and ("command" in it or "url" in it) for it in whole.values()):
            return whole
    raise Error(f"there are no servers in it; it must look like {_EXAMPLE}")


def _serves(entry: Entry, path: str | None) -> bool:
    """Whether this is the entry of hutch-mcp itself, in a client's own file."""
    words = [entry.target, *entry.args]
    files = [os.path.realpath(word.removeprefix("--config=")) for word in words if "\0" not in word]
    return "hutch-mcp" in map(os.path.basename, words) and path in files


def _entry(given: Mapping[str, Any], serving: list[str]) -> Entry:
    url = next((key for key in ("url", "serverUrl", "httpUrl") if given.get(key)), None)
    stated = given.get("type") or given.get("transport") or given.get("transportType")
    if stated is None and url and given.get("command"):
        raise Error('it has both a "command" and a URL; remove one, or give its "type"')
    transport = _TRANSPORTS.get(re.sub("[-_]", "", str(stated or ("http" if url else "stdio")).lower()))
    if transport is None:
        raise Error(f'its "type" must be "stdio", "http" or "sse", not "{stated}"')
    only = None if given.get("includeTools") is None else _texts(given, "includeTools")
    without = _texts(given, "disabledTools") + _texts(given, "excludeTools")
    if transport != "stdio":
        target = _text(given[url], url) if url else ""
        if not re.match("https?://", target, re.IGNORECASE):
            raise Error('it needs a "url" that starts with http:// or https://')
        if stated is None and re.match(r"[^?]*/sse/?(\?|$)", target):
            transport = "sse"
        return Entry(transport, target, headers=_headers(given), only=only, without=without)
    if not given.get("command"):
        raise Error('it needs a "command" or a "url"')
    if given.get("envFile"):
        raise Error('"envFile" is not read; put the variables in "env", where ${NAME} takes one from the environment')
    return Entry(
        transport,
        os.path.expanduser(_text(given["command"], "command")),
        args=_texts(given, "args"),
        env=_table(given, "env") | {_SERVING: "\n".join(serving)},
        cwd=os.path.expanduser(_text(given["cwd"], "cwd")) if given.get("cwd") else None,
        only=only,
        without=without,
    )


def _switch(given: Mapping[str, Any], key: str, default: bool) -> bool:
    value = given.get(key)
    if not isinstance(value, bool | None):
        raise Error(f'"{key}" must be true or false, without quotes')
    return default if value is None else value


def _texts(given: Mapping[str, Any], key: str) -> list[str]:
    if not isinstance(given.get(key), list | tuple | None):
        raise Error(f'"{key}" must be a list, with one string for each word')
    return [_text(item, key) for item in given.get(key) or ()]


def _table(given: Mapping[str, Any], key: str) -> dict[str, str]:
    if not isinstance(given.get(key), Mapping | None):
        raise Error(f'"{key}" must be an object, such as {{"NAME": "value"}}')
    return {name: _text(value, key) for name, value in (given.get(key) or {}).items() if value is not None}


def _headers(given: Mapping[str, Any]) -> dict[str, str]:
    headers = {name: value.strip() for name, value in _table(given, "headers").items()}
    for name, value in headers.items():
        if not re.fullmatch(r"[ -~]*", name + value):
            raise Error(f'the header "{name}" has a character that is not plain ASCII, perhaps an invisible one')
    return headers


def _text(value: object, key: str) -> str:
    if isinstance(value, int):
        return json.dumps(value)
    if not isinstance(value, str | os.PathLike):
        raise Error(f'"{key}" has a value that is not a string; put it in quotes')
    return re.sub(r"\$\{([^{}]+)\}", _expand, os.fspath(value))


def _expand(found: re.Match[str]) -> str:
    name, has_default, default = found[1].removeprefix("env:").partition(":-")
    value = os.path.expanduser("~") if name == "userHome" else os.environ.get(name)
    if has_default:
        return value or default
    if value is None:
        raise Error(f"{found[0]} is not a variable that is set here; set it, or write the value in its place")
    return value
