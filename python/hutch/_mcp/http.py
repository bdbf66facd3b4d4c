"""Streamable HTTP: the socket, and who is let in."""

from __future__ import annotations

import asyncio
import contextlib
import ipaddress
import re
import secrets
import socket
import sys
from collections.abc import Iterator
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._native import Error
from .flags import Http
from .sandboxes import Caller, Pool
from .server import CALLER

_PATH = "/mcp"


def listen(given: Http) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(given.host, given.port, type=socket.SOCK_STREAM)[0]
        if not given.bearers and not ipaddress.ip_address(address[0]).is_loopback:
            raise Error(f"other machines could reach {given.host}, so it needs a bearer token; give --bearer-file FILE")
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as problem:
        raise Error(f"cannot listen on {given.host}:{given.port}: {getattr(problem, 'strerror', problem)}") from None


def _is_loopback(authority: str) -> bool:
    found = re.fullmatch(r"(?:\[([0-9a-f:]+)\]|([^:]+))(?::[0-9]+)?", authority.lower())
    host = (found[1] or found[2]) if found else ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class _Door:
    """Checks every request before the SDK sees it, and says whose it is."""

    def __init__(self, app: ASGIApp, given: Http, pool: Pool) -> None:
        self._app = app
        self._given = given
        self._pool = pool

    def _allows_origin(self, origin: str) -> bool:
        scheme, _, authority = origin.partition("://")
        return origin in self._given.origins or (scheme in ("http", "https") and _is_loopback(authority))

    def _admit(self, headers: Headers) -> Caller | PlainTextResponse:
        if not all(self._allows_origin(origin.lower()) for origin in headers.getlist("origin")):
            return PlainTextResponse("That Origin is not allowed. See --allow-origin.", 403)
        session = headers.get("mcp-session-id")
        if not self._given.bearers:
            # A web page can have its own name resolve to loopback.
            if not all(it.rpartition(":")[0] == self._given.host or _is_loopback(it) for it in headers.getlist("host")):
                return PlainTextResponse("That Host is not loopback. Behind a proxy, use --bearer-file.", 421)
            return Caller(0, session)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        for place, bearer in enumerate(self._given.bearers if scheme.lower() == "bearer" else ()):
            if secrets.compare_digest(bearer.encode(), token.strip().encode()):
                return Caller(place, session)
        return PlainTextResponse("A valid bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = self._admit(Headers(scope=scope))
        if not isinstance(caller, Caller):
            return await caller(scope, receive, send)
        if scope["path"].removesuffix("/") != _PATH:
            return await PlainTextResponse(f"MCP is served at {_PATH}.", 404)(scope, receive, send)

        async def watch(message: Message) -> None:
            if scope["method"] == "DELETE" and caller.session and message.get("status") == 200:
                self._pool.forget(caller)
            await send(message)

        scope[CALLER] = caller
        # By this, the SDK keeps a session for the token that began it.
        scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=str(caller.bearer), scopes=[]))
        with self._pool.attending(caller):
            return await self._app(scope, receive, watch)


class _Uvicorn(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command handles them."""
        yield


async def serve(server: Server[Any], pool: Pool, given: Http, listener: socket.socket, script_bytes: int) -> None:
    sessions = StreamableHTTPSessionManager(
        server,
        session_idle_timeout=given.idle_seconds,
        max_request_body_size=2 * script_bytes + (1 << 20),  # JSON's escapes make a script longer
    )
    door = _Door(sessions.handle_request, given, pool)
    config = uvicorn.Config(door, interface="asgi3", lifespan="off", ws="none", log_config=None, access_log=False)
    host, port = listener.getsockname()[:2]
    async with sessions.run():
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        print(f"hutch-mcp: serving http://{address}{_PATH}", file=sys.stderr, flush=True)
        await asyncio.gather(_Uvicorn(config).serve([listener]), pool.release_idle())
