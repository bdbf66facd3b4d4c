"""Makes one request, on a worker thread. The library has checked it, and deals with redirects and encodings."""

from __future__ import annotations

import contextlib
import functools
import http.client
import os
import socket
import threading
from typing import TYPE_CHECKING, Any, NamedTuple

from ._native import Machine

if TYPE_CHECKING:
    import ssl

# As HUTCH_FETCH_ in hutch.h.
BROKE, NO_NAME, ADDRESS, NO_CONNECTION, TLS, CERTIFICATE, TIMED_OUT, TOO_BIG = range(1, 9)

_PIECE = 1 << 18
_SECONDS_PER_ADDRESS = 5.0  # while there are others to try


class Request(NamedTuple):
    id: int
    method: str
    url: str
    host: str
    port: int
    is_https: int
    target: str
    headers: list[bytes]
    body: bytes | None
    timeout: float
    most_bytes: int


class Reply(NamedTuple):
    failure: int
    status: int = 0
    reason: bytes = b""
    headers: bytes = b""
    body: bytes = b""


class _FailureError(Exception):
    def __init__(self, failure: int, problem: object = "") -> None:
        self.reply = _failed(failure, problem)


def _failed(failure: int, problem: object) -> Reply:
    return Reply(failure, reason=str(problem).encode("utf-8", "replace").replace(b"\0", b" "))


def _unfolded(value: str) -> str:
    return value.replace("\r", "").replace("\n", "")


@functools.lru_cache(maxsize=1)
def _tls_context(*trust_variables: str | None) -> ssl.SSLContext:
    """Reading the system's certificates is slow, so it is done again only when their place changes."""
    import ssl

    return ssl.create_default_context()


class Exchange:
    """`perform` runs on one thread, and `cancel` on any."""

    def __init__(self, machine: Machine, fields: list[Any]) -> None:
        self._machine = machine
        self._request = Request(*fields)
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._cancelled = False

    def cancel(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._cancelled = True
            if self._socket:
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # beneath TLS, which another thread is using

    def perform(self) -> Reply:
        try:
            connection = self._connect()
            connection.settimeout(self._request.timeout)
            if self._request.is_https:
                connection = self._secure(connection)
            self._send(connection)
            return self._receive(connection)
        except _FailureError as failure:
            return failure.reply
        except TimeoutError:
            return Reply(TIMED_OUT)
        except Exception as problem:
            return _failed(BROKE, f"{type(problem).__name__}: {problem}")
        finally:
            with self._lock:
                if self._socket:
                    self._socket.close()

    def _hold(self, connection: socket.socket) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = connection
            if self._cancelled:
                raise _FailureError(BROKE, "it was cancelled")

    def _connect(self) -> socket.socket:
        request = self._request
        try:
            found = socket.getaddrinfo(request.host.encode(), request.port, type=socket.SOCK_STREAM)
        except OSError as problem:
            raise _FailureError(NO_NAME, problem.strerror) from None
        allowed = [entry for entry in found if self._machine.allows_address(request.id, str(entry[4][0]))]
        failure = _FailureError(ADDRESS)
        for left, (family, kind, protocol, _, address) in zip(range(len(allowed), 0, -1), allowed, strict=True):
            try:
                self._hold(connection := socket.socket(family, kind, protocol))
                connection.settimeout(request.timeout if left == 1 else _SECONDS_PER_ADDRESS)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                connection.connect(address)
                return connection
            except OSError as problem:
                failure = _FailureError(NO_CONNECTION, problem.strerror or problem)
        raise failure

    def _secure(self, connection: socket.socket) -> socket.socket:
        import ssl

        context = _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        secured = context.wrap_socket(connection, server_hostname=self._request.host, do_handshake_on_connect=False)
        self._hold(secured)
        try:
            secured.do_handshake()
        except ssl.SSLCertVerificationError as problem:
            raise _FailureError(CERTIFICATE, problem.verify_message) from None
        except (ssl.SSLError, ConnectionError) as problem:
            raise _FailureError(TLS, problem) from None
        return secured

    def _send(self, connection: socket.socket) -> None:
        request = self._request
        authority = request.url.split("/", 3)[2]
        lines = [f"{request.method} {request.target} HTTP/1.1\r\nHost: {authority}".encode(), *request.headers]
        if request.body is not None or request.method in ("POST", "PUT", "PATCH"):
            lines.append(b"Content-Length: %d" % len(request.body or b""))
        connection.sendall(b"\r\n".join([*lines, b"Connection: close", b"", b""]))
        if request.body:
            with contextlib.suppress(ConnectionError):  # a server may answer, and hang up, without reading it all
                connection.sendall(request.body)

    def _receive(self, connection: socket.socket) -> Reply:
        most = self._request.most_bytes
        with http.client.HTTPResponse(connection, method=self._request.method) as response:
            response.begin()
            while 101 < response.status < 200:  # the real response follows
                response.headers = None  # type: ignore[assignment]
                response.begin()
            pieces, size = [], 0
            while size + (response.length or 0) <= most and (piece := response.read(_PIECE)):
                pieces.append(piece)
                size += len(piece)
            if size + (response.length or 0) > most:
                return Reply(TOO_BIG)
            if response.length:
                return _failed(BROKE, f"the connection closed with {response.length} bytes of the body missing")
            lines = (f"{name}: {_unfolded(value)}\n" for name, value in response.getheaders())
            reason = response.reason.encode("latin-1").replace(b"\0", b" ")
            return Reply(0, response.status, reason, "".join(lines).encode("latin-1"), b"".join(pieces))
