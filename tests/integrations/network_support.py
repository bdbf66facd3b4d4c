"""An HTTP server on loopback, and the two hosts that scripts reach it from."""

import contextlib
import gzip
import json
import os
import ssl
import subprocess
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

from hutch import Limits, Sandbox

HUTCH = Path(__file__).resolve().parents[2] / "build/hutch"
PATIENCE = 20.0

RAW = {
    "/short": b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nabc",
    "/chunked": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n",
    "/chunked-short": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n",
    "/hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc",
    "/cookies": b"HTTP/1.1 200 Fine\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nX-Name: caf\xe9\r\n\r\nabc",
    "/nonsense": b"nonsense\r\n\r\n",
}


class Handler(BaseHTTPRequestHandler):
    server: "Server"

    def log_message(self, format: str, *args: object) -> None:
        pass

    def reply(self, status: int, body: bytes = b"", **headers: str) -> None:
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(SimpleNamespace(method=self.command, target=self.path, headers=headers, body=body))
        with contextlib.suppress(OSError):
            self.route(urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query)), headers, body)

    def route(self, path: str, query: dict[str, str], headers: dict[str, str], body: bytes) -> None:
        if path in RAW:
            self.wfile.write(RAW[path])
        elif path == "/go":
            self.reply(int(query.get("status", 302)), b"moved", Location=query.get("to", "/go"))
        elif path == "/status":
            self.reply(int(query["is"]), b"" if query["is"] == "204" else b"sorry")
        elif path == "/flaky":
            self.reply(*((503, b"later") if len(self.server.seen) < 3 else (200, b"at last")))
        elif path == "/packed":
            packed = (zlib.compress if query["as"] == "deflate" else gzip.compress)(b"a" * int(query["size"]))
            self.reply(200, packed[: int(query.get("cut", len(packed)))], Content_Encoding=query["as"])
        elif path == "/endless":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while not self.server.stopping.is_set():
                self.wfile.write(b"a" * 65536)
        elif path == "/hang":
            self.rfile.read(1)
            self.server.hung_up.set()
        elif path == "/meet":
            self.server.meeting.wait(PATIENCE)
            self.reply(200, b"met")
        elif path == "/mirror":
            self.reply(200, body)
        elif path.endswith("/headers"):
            self.reply(200, json.dumps(headers).encode(), X_Echo=headers.get("authorization", "").split(" ")[-1])
        else:
            self.reply(200, b"hello", Content_Type="text/plain")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = serve  # noqa: N815


class Server(ThreadingHTTPServer):
    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.socket: Any
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.rule = f"allow fetch {self.url}/**\n"
        self.seen: list[SimpleNamespace] = []
        self.meeting = threading.Barrier(3)
        self.stopping, self.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def server_bind(self) -> None:
        """The inherited one would look up a name."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def __exit__(self, *exception: object) -> None:
        self.stopping.set()
        self.shutdown()
        self.server_close()


class Host(Protocol):
    def __call__(
        self, policy: str, code: str, lang: Any = "js", secret: tuple[str, str, str] | None = None, **limits: Any
    ) -> Any: ...


def in_python(
    policy: str, code: str, lang: Any = "js", secret: tuple[str, str, str] | None = None, **limits: Any
) -> Any:
    secrets = {secret[0]: {secret[1]: secret[2]}} if secret else None
    with Sandbox(policy=policy, secret_headers=secrets, limits=Limits(**limits)) as box:
        return box.run(code, lang)


def in_command(folder: Path) -> Host:
    def run(policy: str, code: str, lang: Any = "js", secret: tuple[str, str, str] | None = None, **limits: Any) -> Any:
        (folder / "policy").write_text(policy)
        command = [str(HUTCH), "run", "--json", "--policy", str(folder / "policy")]
        command += [f"--limit={name}={value}" for name, value in limits.items()]
        command += ["--secret-header", f"{secret[0]} {secret[1]}=SECRET"] if secret else []
        command += ["-e" if lang == "js" else "-c", code]
        env = {**os.environ, "SECRET": secret[2] if secret else ""}
        done = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert done.stdout, done.stderr
        return SimpleNamespace(**{"value": None, **json.loads(done.stdout)})

    return run


def value_of(result: Any) -> Any:
    assert result.status == "ok", result.error
    return result.value


def failure_of(call: str) -> str:
    """A script that gives the code and message that `call` is rejected with."""
    return f"await {call}.then(() => ['none', ''], (e) => [e.code, e.message])"
