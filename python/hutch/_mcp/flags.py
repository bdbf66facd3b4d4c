"""The flags of `hutch-mcp`. Those of `hutch run` are read as src/cli reads them, and a test compares the two."""

from __future__ import annotations

import argparse
import difflib
import json
import os
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

from .. import Audit, Error, Limits, Mount, __version__
from .._limits import _UNITS, SECOND
from .config import START_SECONDS
from .text import once_each, read_bytes, read_text

_MB = 1 << 20
_TIMES = {"": SECOND, "ms": 1, "s": SECOND, "m": 60 * SECOND, "min": 60 * SECOND, "h": 3600 * SECOND}
_SIZES = {"": _MB, "b": 1} | {
    letter + end: 1 << 10 * power for power, letter in enumerate("kmg", 1) for end in ("", "b", "ib")
}
_MEASURES = {
    SECOND: (_TIMES, "a time of 1ms or more, such as 500ms, 30s or 5m"),
    _MB: (_SIZES, "a size above 0, such as 64K, 256M or 1G"),
    1: ({"": 1}, "a whole number above 0"),
}
_BEARER = re.compile(r"[\w.~+/-]{16,}=*", re.ASCII)


class Http(NamedTuple):
    host: str
    port: int
    bearers: list[str]
    origins: list[str]
    most_sandboxes: int
    idle_seconds: float


class Flags(NamedTuple):
    options: dict[str, Any]  # for Sandbox
    policy_path: str | None
    programs: dict[str, str]
    config: str | None
    start_seconds: float
    http: Http | None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}. See `hutch-mcp --help`")


class _Once(argparse.Action):
    def __call__(self, parser: object, given: argparse.Namespace, value: object, flag: str | None = None) -> None:
        if getattr(given, self.dest) is not None:
            raise Error(f"{flag} can be given only once")
        setattr(given, self.dest, value)


def _parser() -> _Parser:
    defaults = " ".join(f"{name}={getattr(Limits(), name)}" for name in _UNITS)
    parser = _Parser(
        prog="hutch-mcp",
        usage="hutch-mcp [FLAGS]",
        description="Serves the MCP tool `run`, which runs JavaScript or shell scripts in a sandbox. "
        "With no flags it talks on standard input and output, and scripts can reach nothing outside the sandbox.",
        epilog=f"Limits, with their defaults: {defaults}",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"hutch-mcp {__version__}")

    def add(flag: str, value: str, text: str, action: Any = _Once, **more: Any) -> None:
        parser.add_argument(flag, metavar=value, help=text, action=action, **more)

    def repeated(flag: str, value: str, text: str, **more: Any) -> None:
        add(flag, value, text, "append", default=[], **more)

    add("--config", "FILE", "offer the tools of the servers in this mcpServers JSON")
    add("--start-timeout", "TIME", f"how long those may take to start (default {START_SECONDS:g}s)")
    repeated("--tool", "NAME=COMMAND", "offer a host program: JSON in, the result out")
    add("--policy", "FILE", "allow only what these rules allow")
    add("--context", "JSON", "an object that holds the policy's $names")
    add("--token", "TOKEN", "allow only what this token, or file, allows")
    repeated("--trusted-key", "KEY", "a public key that may issue it, or a file of them")
    repeated("--revoked", "ID", "a revoked id, or a file of them")
    add("--audience", "NAME", "who the token is for")
    repeated("--mount", "HOST:GUEST", "show a host folder, read-only; add :rw or :overlay")
    repeated("--env", "NAME[=VALUE]", "set a variable, or pass on this process's")
    repeated("--secret-header", "'URL NAME=VAR'", "send this variable's value as a header to those URLs")
    add("--tz", "ZONE", "the time zone, such as Europe/Paris (default UTC)", "store", default="UTC")
    repeated("--cpu", "TIME", "the same as --limit cpu_seconds=TIME", dest="limit", type="cpu_seconds={}".format)
    repeated("--memory", "SIZE", "the same as --limit memory_mb=SIZE", dest="limit", type="memory_mb={}".format)
    repeated("--limit", "NAME=VALUE", "set one of the limits below")
    add("--state", "FILE", "keep the sandbox in this file, and go on from it; not with --http")
    add("--key-file", "FILE", "encrypt the state with the bytes of this file")
    parser.add_argument("--reset-variables", action="store_true", help="open the state without its variables")
    add("--audit", "FILE", "append every script and effect to this hash-chained log")
    repeated("--redact", "NAME", "keep this field's values out of that log")
    add("--http", "[HOST:]PORT", "serve streamable HTTP at /mcp; the host is 127.0.0.1 unless given")
    add("--bearer-file", "FILE", "admit only the bearer tokens in this file; needed beyond loopback")
    repeated("--allow-origin", "ORIGIN", "admit requests with this Origin, besides loopback's")
    add("--max-sandboxes", "COUNT", "how many may exist at once (default 100)")
    add("--idle", "TIME", "release a sandbox that is unused for this long (default 30m)")
    return parser


def parse(words: Sequence[str]) -> Flags:
    parser = _parser()
    given, unknown = parser.parse_known_args(words)
    if unknown:
        flag = unknown[0].partition("=")[0]
        known = re.findall(r"--[a-z-]+", parser.format_help())
        raise Error(f"there is no flag {flag}. {_hint(flag, known)}")
    if given.redact and given.audit is None:
        raise Error("--redact applies only to an audit log, and not to a state or output; give --audit FILE")
    start_seconds = START_SECONDS
    if given.start_timeout is not None:
        start_seconds = _figure(given.start_timeout, SECOND, "--start-timeout")
    http = _http(given)
    return Flags(_options(given), given.policy, _programs(given.tool), given.config, start_seconds, http)


def _hint(word: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(word, known, 1)
    return f"Did you mean {close[0]}?" if close else "See `hutch-mcp --help`"


def _options(given: argparse.Namespace) -> dict[str, Any]:
    token = given.token
    if token is not None and not token.startswith("hutch1."):
        token = _credentials_in(token).strip()
    return {
        "policy": None if given.policy is None else read_text(given.policy),
        "context": None if given.context is None else _context(given.context),
        "token": token,
        "trusted_keys": _items(given.trusted_key, "hutch-public-.*") if given.trusted_key else None,
        "revoked": _items(given.revoked, "[0-9a-fA-F]{32}"),
        "audience": given.audience,
        "mounts": _mounts(given.mount),
        "env": dict(map(_variable, given.env)),
        "secret_headers": _secret_headers(given.secret_header),
        "timezone": given.tz,
        "limits": Limits(**dict(map(_limit, given.limit))),
        "state": given.state,
        "key": None if given.key_file is None else read_bytes(given.key_file),
        "variables": not given.reset_variables,
        "audit": None if given.audit is None else Audit(given.audit, redact=given.redact),
    }


def _figure(text: str, unit: int, what: str) -> Any:
    """In seconds, in MB or as a count, by `unit`."""
    factors, wanted = _MEASURES[unit]
    digits = r"\d{1,19}" if unit == 1 else r"\d{1,19}\.?\d{0,18}|\.\d{1,18}"
    found = re.fullmatch(f"({digits})([a-z]*)", text.lower(), re.ASCII)
    amount = int(Fraction(found[1]) * factors.get(found[2], 0)) if found else 0
    if not amount:
        raise Error(f'{what} must be {wanted}, but got "{text}"')
    return amount / unit if amount % unit else amount // unit


def _limit(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise Error(f'--limit takes NAME=VALUE, as in --limit calls=100, but got "{text}"')
    if name not in _UNITS:
        raise Error(f'there is no limit "{name}". {_hint(name, list(_UNITS))}')
    return name, _figure(value, _UNITS[name], f"the limit {name}")


def _context(text: str) -> object:
    try:
        context = json.loads(text, parse_float=Decimal, object_pairs_hook=once_each)
    except (ValueError, Error) as problem:
        raise Error(f"--context is not valid JSON: {problem}") from None
    if not isinstance(context, dict):
        raise Error("""--context must be a JSON object, as in --context '{"customer": "c_1"}'""")
    return context


def _credentials_in(path: str) -> str:
    if path.startswith(("hutch-secret-", "hutch1.")):  # a complaint about the file would repeat the secret
        raise Error("a token or a secret key was given in the place of something else")
    return read_text(path)


def _words(text: str) -> list[str]:
    return re.sub(r"(?<!\S)#.*", "", text).split()


def _items(given: list[str], item: str) -> list[str]:
    """Each of `given` is one item, or a file of them."""
    return [word for it in given for word in _words(it if re.fullmatch(item, it) else _credentials_in(it))]


def _mounts(given: list[str]) -> dict[str, Mount]:
    mounts: dict[str, Mount] = {}
    for text in given:
        found = re.fullmatch(r"(.+):(/[^:]*)(?::(ro|rw|overlay))?", text, re.DOTALL)
        if not found:
            raise Error(
                f'--mount takes HOST:GUEST, then perhaps :rw or :overlay, as in --mount ./out:/out:rw, but got "{text}"'
            )
        if found[2] in mounts:
            raise Error(f"two folders are mounted at {found[2]}")
        mode: Any = found[3] or "ro"
        mounts[found[2]] = Mount(found[1], mode)
    return mounts


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name:
        raise Error(f'--env takes NAME or NAME=VALUE, but got "{text}"')
    if not equals and name not in os.environ:
        raise Error(f"--env {name}: that variable is not set here. Set it, or write --env {name}=VALUE")
    return name, value if equals else os.environ[name]


def _secret_headers(given: list[str]) -> dict[str, dict[str, str]]:
    headers: dict[str, dict[str, str]] = {}
    for text in given:
        found = re.fullmatch(r"([^ ]*) +([^=]*)=(.*)", text)
        if not found:
            raise Error("--secret-header takes 'URL NAME=VARIABLE', as in 'https://api.example.com/** X-Key=API_KEY'")
        if found[3] not in os.environ:
            raise Error("--secret-header: what follows the = must name an environment variable that is set")
        headers.setdefault(found[1], {})[found[2]] = os.environ[found[3]]
    return headers


def _programs(given: list[str]) -> dict[str, str]:
    programs: dict[str, str] = {}
    for text in given:
        name, _, command = text.partition("=")
        if not command:
            raise Error(f"--tool takes NAME=COMMAND, as in --tool now='date -u', but got \"{text}\"")
        if name in programs:
            raise Error(f"two tools are named {name}")
        programs[name] = command
    return programs


def _http(given: argparse.Namespace) -> Http | None:
    if given.http is None:
        for name in ("bearer_file", "allow_origin", "max_sandboxes", "idle"):
            if getattr(given, name) not in (None, []):
                raise Error(f"--{name.replace('_', '-')} applies only to HTTP; give --http PORT")
        return None
    if given.state is not None:
        raise Error("--state holds one sandbox, and with --http each client has its own; leave one of them out")
    found = re.fullmatch(r"(?:\[([^]]+)\]:|([^:/]+):)?([0-9]{1,5})", given.http)
    if not found or int(found[3]) > 65535:
        raise Error(f'--http takes PORT or HOST:PORT, as in --http 8000, but got "{given.http}"')
    for origin in given.allow_origin:
        if not re.fullmatch(r"[a-zA-Z][\w+.-]*://[^/*\s]+/?", origin):
            raise Error(f'--allow-origin takes one origin, as in https://app.example.com, but got "{origin}"')
    return Http(
        host=found[1] or found[2] or "127.0.0.1",
        port=int(found[3]),
        bearers=[] if given.bearer_file is None else _bearers(given.bearer_file),
        origins=[origin.lower().removesuffix("/") for origin in given.allow_origin],
        most_sandboxes=_figure("100" if given.max_sandboxes is None else given.max_sandboxes, 1, "--max-sandboxes"),
        idle_seconds=_figure("30m" if given.idle is None else given.idle, SECOND, "--idle"),
    )


def _bearers(path: str) -> list[str]:
    bearers = _words(read_text(path))
    if not bearers or not all(map(_BEARER.fullmatch, bearers)):
        raise Error(
            f"{path} must hold bearer tokens, one a line, each of 16 or more letters and digits. "
            "`openssl rand -hex 32` makes one"
        )
    return bearers
