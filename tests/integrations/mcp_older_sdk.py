"""Runs on version 1 of the SDK, which knows no protocol after 2025-11-25.

`client URL` or `client COMMAND...` runs three scripts and prints what came back. `server` prints its port, and serves.
"""

import asyncio
import json
import socket
import sys

import uvicorn
from mcp import ClientSession, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.fastmcp import FastMCP


async def client(command, *args):
    seen = []

    async def accept(_, prompt):
        seen.append(prompt.message.splitlines()[0])
        return types.ElicitResult(action="accept", content={})

    is_url = command.startswith("http:")
    transport = (
        streamable_http_client(command) if is_url else stdio_client(StdioServerParameters(command=command, args=args))
    )
    async with transport as streams, ClientSession(*streams[:2], elicitation_callback=accept) as session:
        seen.append((await session.initialize()).protocolVersion)
        seen.extend(tool.name for tool in (await session.list_tools()).tools)
        for code in ("const n = 21; n", "n * 2", "(await tools.pay({amount: 9})).amount"):
            seen.append((await session.call_tool("run", {"code": code})).content[0].text)
    print(json.dumps(seen))


def server():
    app = FastMCP("older", log_level="ERROR")

    @app.tool()
    def add(a: int, b: int) -> int:
        return a + b

    both = app.streamable_http_app()
    both.router.routes.extend(app.sse_app().routes)
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(both, log_level="error")).run([listener])


if sys.argv[1] == "client":
    asyncio.run(client(*sys.argv[2:]))
else:
    server()
