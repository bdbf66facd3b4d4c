"""Checks what the application hands to a sandbox, and puts it in the form that the library takes."""

from __future__ import annotations

from _collections_abc import Iterable, Iterator, Mapping  # collections.abc, without importing collections

from ._limits import Limits
from ._native import Error, TokenError, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._toolbox import Handler


def build(
    tools: object, policy: object, context: object, known_tools: object, env: object, timezone: object, limits: object
) -> tuple[dict[str, Any], list[Handler]]:
    """The keyword arguments of a Machine, and the tools' handlers."""
    if not isinstance(context, Mapping | None):
        raise Error(f"context must be a dict, not {type(context).__name__}")
    toolbox = None
    if tools is not None:
        from ._toolbox import Toolbox

        toolbox = Toolbox(tools, dict(context or ()))
    settings = {
        "tools": toolbox.names if toolbox else (),
        "toolbox": toolbox,
        "policy": None if policy is None else utf8(policy, "policy"),
        "context": None if context is None else encode(context, "context"),
        "known_tools": () if known_tools is None else _texts(known_tools, "known_tools", "name"),
        "env": () if env is None else _variables(env),
        "timezone": None if timezone == "UTC" else c_string(timezone, "timezone"),
        "limits": figures_of(limits),
    }
    if context:
        refuse_iterators(context, "context")
    return settings, toolbox.handlers if toolbox else []


def refuse_iterators(given: object, what: str) -> None:
    """Options are often given twice, and a list of what is forbidden must not be empty the second time."""
    if isinstance(given, Iterator):
        raise Error(f"{what} is an iterator, which would be empty at its next use; give a list")
    if isinstance(given, Mapping):
        for name, value in given.items():
            refuse_iterators(value, f"{what}[{name!r}]")


def expect_done(returned: object, what: str) -> None:
    """For what a writer returned. A coroutine, a generator or a future has written nothing yet."""
    if any(hasattr(type(returned), name) for name in ("__await__", "__anext__", "gi_frame", "add_done_callback")):
        getattr(returned, "close", lambda: None)()
        raise Error(f"{what} cannot be async or a generator: the data must be safe when it returns")


def secret_headers(given: object) -> tuple[tuple[bytes, bytes, bytes], ...]:
    if not isinstance(given, Mapping) or not all(isinstance(headers, Mapping) for headers in given.values()):
        raise Error('secret_headers must be like {"https://api.example.com/**": {"Authorization": value}}')
    return tuple(
        (
            c_string(url, "a URL in secret_headers"),
            c_string(name, "a header's name"),
            c_string(value, f"the header {name}"),
        )
        for url, headers in given.items()
        for name, value in headers.items()
    )


def figures_of(limits: object) -> tuple[int, ...]:
    if not isinstance(limits, Limits | None):
        raise Error(f"limits must be a hutch.Limits, not {type(limits).__name__}")
    return () if limits is None else limits._figures


def utf8(text: object, what: str) -> bytes:
    if not isinstance(text, str):
        raise Error(f"{what} must be a str, not {type(text).__name__}")
    try:
        return text.encode()
    except UnicodeEncodeError as problem:
        raise Error(f"{what} has a lone surrogate at index {problem.start}") from None


def c_string(text: object, what: str) -> bytes:
    data = utf8(text, what)
    if 0 in data:
        raise Error(f"{what} may not contain a NUL character")
    return data


def input_bytes(stdin: object) -> bytes:
    if isinstance(stdin, bytes | bytearray | memoryview):
        return bytes(stdin)
    if isinstance(stdin, str):
        return utf8(stdin, "stdin")
    raise Error(f"stdin must be str or bytes, not {type(stdin).__name__}")


def _texts(given: object, what: str, item: str) -> tuple[bytes, ...]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise Error(f"{what} must be a list of {item}s, not {type(given).__name__}")
    return tuple(c_string(text, f"a {item} in {what}") for text in given)


def credentials(token: object, trusted_keys: object, audience: object, revoked: object) -> tuple[object, ...]:
    if token is None and trusted_keys is not None:
        raise TokenError("there are trusted keys but no token; give a token, or leave the keys out")
    if token is None:
        raise TokenError("there is an audience or a revoked id, but no token; give a token, or leave those out")
    refuse_iterators(revoked, "revoked")
    return (
        c_string(token, "token"),
        () if trusted_keys is None else _texts(trusted_keys, "trusted_keys", "public key"),
        None if audience is None else c_string(audience, "audience"),
        () if revoked is None else _texts(revoked, "revoked", "block id"),
    )


def _variables(env: object) -> tuple[bytes, ...]:
    if not isinstance(env, Mapping):
        raise Error(f"env must be a dict, not {type(env).__name__}")
    variables = []
    for name, value in env.items():
        key = c_string(name, "a name in env")
        if not key or b"=" in key:
            raise Error(f"{name!r} cannot be the name of an environment variable")
        variables.append(key + b"=" + c_string(value, f"env[{name!r}]"))
    return tuple(variables)
