"""The connection to one MCP server, which is made again when the server dies or hangs. No call is ever sent twice."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import sys
import time
from collections.abc import AsyncIterator, Coroutine
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from .._native import version
from .config import Entry

_TRUSTED_SECONDS = 30.0  # after a silence this long, the server may have gone or its session expired
_MOST_PAGES = 10_000
_MOST_EVENT_BYTES = 256 << 20
_log = logging.getLogger("hutch")


class ServerError(Exception):
    """What the script is told."""


class _Link:
    """One life of a server. The SDK's contexts must be entered and left by the same task, which is `_hold`."""

    def __init__(self, entry: Entry, mode: str) -> None:
        self.tools: list[types.Tool] = []
        self.client: Client | None = None
        self.failure: Exception | None = None
        self.refusal: int | None = None  # the HTTP status of the last POST, if it failed
        self.settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self.task = asyncio.create_task(self._hold(entry, mode))

    async def _hold(self, entry: Entry, mode: str) -> None:
        us = types.Implementation(name="hutch", version=version)
        try:
            with self._scope:
                async with Client(self._transport(entry), mode=mode, client_info=us, cache=None) as client:
                    self.tools = await _all_tools(client)
                    self.client = client
                    self.settled.set()
                    await anyio.sleep_forever()
        except Exception as problem:
            self.failure = problem
        finally:
            self.client = None
            self.settled.set()

    @contextlib.asynccontextmanager
    async def _transport(self, entry: Entry) -> AsyncIterator[Any]:
        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self.refusal = response.status_code if response.is_error else None

        async with contextlib.AsyncExitStack() as stack:
            if entry.transport == "stdio":
                program = StdioServerParameters(command=entry.target, args=entry.args, env=entry.env, cwd=entry.cwd)
                transport = stdio_client(program, sys.__stderr__ or sys.stderr)  # a notebook's has no descriptor
            elif entry.transport == "sse":
                day = 86400.0
                transport = sse_client(
                    entry.target, entry.headers, sse_read_timeout=day, max_sse_event_size=_MOST_EVENT_BYTES
                )
            else:
                http = httpx2.AsyncClient(  # the sandbox's tool_seconds is what bounds a call
                    headers=entry.headers,
                    timeout=httpx2.Timeout(30, read=None),
                    event_hooks={"response": [note_status]},
                )
                await stack.enter_async_context(http)
                transport = streamable_http_client(entry.target, http_client=http, max_sse_event_size=_MOST_EVENT_BYTES)
            yield await stack.enter_async_context(transport)

    async def request(self, request: Coroutine[Any, Any, Any]) -> Any:
        """Fails when the link does, whether or not the SDK tells its callers."""
        sent = asyncio.create_task(request)
        try:
            await asyncio.wait([sent, self.task], return_when=asyncio.FIRST_COMPLETED)
            if sent.done():
                return sent.result()
            raise MCPError(types.CONNECTION_CLOSED, "Connection closed")
        finally:
            sent.cancel()

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self.task])


async def _all_tools(client: Client) -> list[types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursors: set[str | None] = set()
    cursor = None
    while client.server_capabilities.tools is not None:
        if cursor in cursors or len(cursors) == _MOST_PAGES:
            raise ServerError("its list of tools never ends")
        cursors.add(cursor)
        page = await client.list_tools(cursor=cursor)
        tools.update((tool.name, tool) for tool in page.tools)
        cursor = page.next_cursor
        if cursor is None or (cursor == "" and cursor in cursors):
            break
    return list(tools.values())


def _innermost(problem: BaseException) -> BaseException:
    while inner := getattr(problem, "exceptions", None):
        problem = inner[0]
    return problem


def _is_closure(problem: BaseException) -> bool:
    return isinstance(problem, MCPError) and problem.code == types.CONNECTION_CLOSED and "closed" in problem.message


class Connection:
    """All of its methods run on one event loop."""

    def __init__(self, name: str, entry: Entry, patience: float) -> None:
        self.name = name
        self.entry = entry
        self._patience = patience
        self._mode = "auto"
        self._link: _Link | None = None
        self._mending: asyncio.Task[ServerError | None] | None = None
        self._calls = 0
        self._in_doubt = False
        self._is_closed = False
        self._heard = 0.0

    async def open(self) -> list[types.Tool]:
        return (await self._ready()).tools

    async def close(self) -> None:
        self._is_closed = True
        if self._mending:
            self._mending.cancel()
            await asyncio.wait([self._mending])
        if self._link:
            await self._link.close()

    async def call(self, tool: str, args: dict[str, Any]) -> types.CallToolResult:
        link = await self._ready()
        assert link.client
        self._calls += 1
        try:
            result: types.CallToolResult = await link.request(link.client.call_tool(tool, args))
            self._heard, self._in_doubt = time.monotonic(), False
            return result
        except asyncio.CancelledError:
            self._in_doubt = True
            raise
        except Exception as problem:
            self._in_doubt = True
            if not _is_closure(problem):
                raise ServerError(f"{self.name}: {self._reason(problem, link)}") from None
            self._mend(reopen=False)
            raise ServerError(
                f"the connection to the server {self.name} was lost, so this call may or may not have been made. "
                "The next call connects again; what the server held in memory may be gone"
            ) from None
        finally:
            self._calls -= 1
            if self._in_doubt and not self._calls:
                self._mend(reopen=False)

    async def _ready(self) -> _Link:
        if not self._calls and time.monotonic() - self._heard > _TRUSTED_SECONDS:
            self._mend(reopen=True)
        while True:
            if self._mending and (failure := await asyncio.shield(self._mending)):
                raise failure
            if self._is_closed:
                raise ServerError(f"the application has closed the server {self.name}")
            if self._link and self._link.client:
                return self._link
            self._mend(reopen=True)

    def _mend(self, reopen: bool) -> None:
        """In a task of its own, so that it outlasts the callers that wait for it."""

        async def mend() -> ServerError | None:
            try:
                if self._link and not await self._answers(self._link):
                    _log.warning("the MCP server %s has stopped answering, and is being closed", self.name)
                    await self._link.close()
                    self._link = None
                if reopen and not self._link:
                    await self._start()
                self._heard, self._in_doubt = time.monotonic(), False
            except ServerError as problem:
                return problem
            finally:
                self._mending = None
            return None

        if not (self._mending or self._is_closed):
            self._mending = asyncio.create_task(mend())

    async def _answers(self, link: _Link) -> bool:
        if link.client:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(link.request(link.client.list_tools()), self._patience)
                return True
        return False

    async def _start(self) -> None:
        # Servers on early SDKs exit when they are asked which versions of the protocol they speak.
        for mode in dict.fromkeys((self._mode, "legacy")):
            link = self._link = _Link(self.entry, mode)
            with anyio.move_on_after(self._patience):
                await link.settled.wait()
            if link.client:
                self._mode = mode
                return
            failure = link.failure and _innermost(link.failure)
            await link.close()
            self._link = None
            if not (failure and _is_closure(failure)):
                break
        reason = self._reason(failure, link) if failure else f"it did not answer within {self._patience:g} s"
        raise ServerError(f"the server {self.name} could not be started: {reason}")

    def _reason(self, problem: BaseException, link: _Link) -> str:
        """Scripts read this, so it holds neither the URL nor a header: either may be a secret."""
        problem = _innermost(problem)
        status = problem.response.status_code if isinstance(problem, httpx2.HTTPStatusError) else link.refusal
        if status in (401, 403):
            return f'it answered HTTP {status}; give its credentials in "headers"'
        if _is_closure(problem):
            return "it closed the connection, or exited"
        if isinstance(problem, MCPError):
            return f"{problem.message} (HTTP {status})" if status else problem.message
        if isinstance(problem, httpx2.HTTPError | httpx2.InvalidURL):
            return f"it answered HTTP {status}" if status else f"the request failed with {type(problem).__name__}"
        if isinstance(problem, OSError) and problem.filename:
            hint = '; "command" is the program alone, and its words go in "args"' if " " in self.entry.target else ""
            return f"{problem.filename}: {problem.strerror}{hint}"
        return str(problem) or type(problem).__name__
