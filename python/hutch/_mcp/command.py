"""Starts `hutch-mcp`, and stops it."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import logging
import os
import re
import signal
from collections.abc import Callable, Coroutine
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server

from .. import Error, PolicyError, Sandbox
from ..integrations.mcp import connect
from . import http
from .flags import Flags
from .programs import program_tool
from .sandboxes import Pool, Seat
from .server import Runner

_MB = 1 << 20
_SAFE_CHARS = 1000  # some clients show the model only the start of a long description
_IF_CUT = 'Should this text be cut short, the script `tools.$describe(tools.$search("words"))` finds the tools.\n'
_WIND_UP_SECONDS = 0.2  # for stopped runs to cancel their calls, which kills their programs


def serve(given: Flags) -> int:
    logging.basicConfig(format="hutch-mcp: %(message)s", level=logging.WARNING)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # servers that are half started must be stopped too
    options, limits = given.options, given.options["limits"]
    listener = given.http and http.listen(given.http)
    with contextlib.ExitStack() as stack:
        tools = {name: program_tool(line, int(limits.value_mb * _MB)) for name, line in given.programs.items()}
        failed: dict[str, str] = {}
        if given.config is not None:
            servers = stack.enter_context(connect(given.config, timeout=given.start_seconds, skip_failed=True))
            if twice := tools.keys() & servers.keys():
                raise Error(f"two tools are named {min(twice)}")
            tools.update(servers)
            failed = servers.failed
        for reason in failed.values():
            logging.warning("%s. Going on without it", reason)
        make = functools.partial(Sandbox, tools, **options, known_tools=_tools_named(options["policy"], failed))
        try:
            box = stack.enter_context(make())
        except PolicyError as problem:
            raise Error(f"{given.policy_path}: {problem}" if given.policy_path else str(problem)) from None
        description = _description(box, bool(tools), failed)
        reaches_out = bool(tools or options["mounts"] or options["policy"] or options["token"])
        if given.http and listener:
            pool = Pool(make, options["policy"], given.http.most_sandboxes, given.http.idle_seconds)
            server = Runner(pool, description, reaches_out).server
            serving = http.serve(server, pool, given.http, listener, int(limits.script_mb * _MB))
            asyncio.run(_until_stopped(serving, pool.close, stack.close))
        else:
            server = Runner(Seat(box), description, reaches_out).server
            asyncio.run(_until_stopped(_serve_stdio(server), box.close, stack.close))
    return 0


def _description(box: Sandbox, has_tools: bool, failed: dict[str, str]) -> str:
    text = box.describe() + "".join(f"\nThe server {name} did not start, so its tools are absent." for name in failed)
    return _IF_CUT + text if has_tools and len(text) > _SAFE_CHARS else text


def _tools_named(policy: str | None, servers: dict[str, str]) -> list[str]:
    """Names that the rules about absent servers match. Without them, each such rule would be taken for a mistake."""
    patterns = re.findall(r"\bcall\s+([\w*-]+\.[\w.*-]+)", policy or "", re.ASCII)
    return sorted({pattern.replace("*", "_") for pattern in patterns if pattern.partition(".")[0] in servers})


async def _serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


async def _until_stopped(
    serving: Coroutine[Any, Any, None], stop_runs: Callable[[], None], stop_servers: Callable[[], None]
) -> None:
    loop = asyncio.get_running_loop()
    caught: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, caught.put_nowait, number)
    served, signalled = asyncio.create_task(serving), asyncio.create_task(caught.get())
    await asyncio.wait([served, signalled], return_when=asyncio.FIRST_COMPLETED)
    if served.done():
        return served.result()
    stop_runs()
    await asyncio.sleep(_WIND_UP_SECONDS)
    stop_servers()
    os._exit(128 + signalled.result())  # an orderly exit would wait for the thread that reads standard input
