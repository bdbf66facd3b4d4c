"""Makes tools of the tools of MCP servers. docs/mcp.md is the manual."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import logging
import re
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from typing import Any

from .. import Error, Sandbox, Tool
from .._limits import SECOND, figure
from .._mcp import config as _config

try:
    from mcp import types

    from .._mcp.connection import Connection, ServerError
    from .._mcp.results import arguments_of, value_of
except ImportError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[mcp]", name=missing.name) from missing

__all__ = ["Servers", "connect"]

_log = logging.getLogger("hutch")


def connect(config: _config.Config, *, timeout: float = _config.START_SECONDS, skip_failed: bool = False) -> Servers:
    """Starts the servers, or connects to them, and returns their tools for `Sandbox(tools=...)`.

    Args:
        config: The usual `mcpServers` JSON: a file's path, or a dict.
        timeout: The seconds that a server may take to start, or to show that it is alive.
        skip_failed: Go on without the servers that cannot be started, where otherwise that raises.
    """
    figure("timeout", timeout, SECOND)
    connections: dict[str, Connection] = {}
    for given, entry in _config.read(config).items():
        name = _name_part(given)
        if name in connections:
            raise Error(f'two servers would have the name "{name}" in scripts; rename "{given}"')
        connections[name] = Connection(name, entry, timeout)
    servers = Servers(list(connections.values()))
    try:
        servers._open()
        if servers.failed and not skip_failed:
            raise Error("; ".join(servers.failed.values()))
    except BaseException:
        servers.close()
        raise
    return servers


class Servers(Mapping[str, Tool]):
    """Tools by `server.tool`. Any number of sandboxes, threads and event loops may share them.

    Attributes:
        failed: Why, by name, for each server that was skipped.
    """

    def __init__(self, connections: list[Connection]) -> None:
        self.failed: dict[str, str] = {}
        self._connections = connections
        self._tools: dict[str, Tool] = {}
        self._closing = threading.Lock()
        self._is_closed = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="hutch mcp", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    def __enter__(self) -> Servers:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the servers that were started. Calls under way fail, as do later ones."""
        with self._closing:
            if self._is_closed:
                return
            self._is_closed = True
        atexit.unregister(self.close)
        if self._thread.is_alive():  # it is not in a forked child, whose parent owns the servers
            asyncio.run_coroutine_threadsafe(self._wind_up(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _wind_up(self) -> None:
        await _all([connection.close() for connection in self._connections])
        if rest := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in rest:
                task.cancel()
            await asyncio.wait(rest)

    def _open(self) -> None:
        opening = _all([connection.open() for connection in self._connections])
        outcomes = asyncio.run_coroutine_threadsafe(opening, self._loop).result()
        for connection, outcome in zip(self._connections, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                self.failed[connection.name] = str(outcome)
                continue
            offered = [listed for listed in outcome if connection.entry.offers(listed.name)]
            for listed in sorted(offered, key=lambda listed: _tool_name(listed.name) != listed.name):
                self._add(connection, listed)

    def _add(self, connection: Connection, listed: types.Tool) -> None:
        name, own_name = f"{connection.name}.{_tool_name(listed.name)}", listed.name

        async def call(**args: Any) -> object:
            with self._closing:
                if self._is_closed or not self._thread.is_alive():
                    raise ServerError(f"the application has closed the server {connection.name}")
                sent = asyncio.run_coroutine_threadsafe(connection.call(own_name, arguments_of(args)), self._loop)
            return value_of(await asyncio.wrap_future(sent))

        try:
            if name in self._tools:
                raise Error("another tool has its name")
            if listed.execution and listed.execution.task_support == "required":
                raise Error("it runs only as an MCP task")
            self._tools[name] = _tool_of(call, name, listed)
        except Error as problem:
            _log.warning("the tool %r of the server %s is left out: %s", own_name, connection.name, problem)


def _tool_of(call: Callable[..., Any], name: str, listed: types.Tool) -> Tool:
    """A schema that hutch cannot take would cost the sandbox all its tools, so each is tried alone."""
    description = (listed.description or listed.title or "").replace("\0", "")

    def tried(schema: dict[str, Any] | None, output_schema: dict[str, Any] | None) -> Tool:
        tool = Tool(call, name, description, schema, output_schema=output_schema)
        Sandbox([tool]).close()
        return tool

    with contextlib.suppress(Error):
        return tried(listed.input_schema, listed.output_schema)
    try:
        return tried(listed.input_schema, None)
    except Error as problem:
        tool = tried(None, None)
        _log.warning("the arguments of %s are left for its server to check: %s", name, problem)
        return tool


async def _all(work: list[Coroutine[Any, Any, Any]]) -> list[Any]:
    return await asyncio.gather(*work, return_exceptions=True)


def _name_part(text: str) -> str:
    return re.sub(r"^-|[^A-Za-z0-9_-]", "_", text) or "_"


def _tool_name(text: str) -> str:
    return ".".join(map(_name_part, text.split(".")))
