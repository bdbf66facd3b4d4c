"""What `on_effect` is given, and how its ruling is read. Calls, requests and files all use this one class."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from ._native import Error

OnEffect: TypeAlias = Callable[["Effect"], bool | Awaitable[bool | None] | None]

# As HUTCH_EFFECT_ in hutch.h.
PASS, DENY, CHANGE, ANSWER = range(4)


class Response(NamedTuple):
    """The answer to a request. A body that is neither text nor bytes is sent as JSON."""

    body: Any = b""
    status: int = 200
    headers: Mapping[str, str] | None = None


Response.__module__ = "hutch"


class Effect:
    """Something that the policy allows and that has not happened yet.

    Leave it alone to let it pass, set its fields to change it, or call `deny` or `answer`. It has only the fields of
    its kind:

        call: tool (fixed), args
        fetch: method, url, headers, body
        read, write, list, remove: path
        rename: path, to
    """

    __module__ = "hutch"
    __slots__ = ("_fields", "_ruling", "args", "body", "headers", "kind", "method", "path", "to", "tool", "url")

    kind: Literal["call", "fetch", "read", "write", "list", "rename", "remove"]
    tool: str
    args: dict[str, Any]
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | str | None
    path: str
    to: str
    _fields: tuple[str, ...]
    _ruling: tuple[int, Any]

    def __init__(self, kind: str, **fields: object) -> None:
        for name, value in dict(fields, kind=kind, _fields=tuple(fields), _ruling=(PASS, None)).items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "tool" or name not in self._fields:
            changeable = ", ".join(field for field in self._fields if field != "tool")
            raise AttributeError(f"{name!r} cannot be changed in a {self.kind}; only {changeable}")
        object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"Effect({self.kind!r}{''.join(f', {name}={getattr(self, name)!r}' for name in self._fields)})"

    def deny(self, reason: str = "") -> None:
        """It does not happen, and the script is told `reason`. Nothing undoes this."""
        object.__setattr__(self, "_ruling", (DENY, str(reason)))

    def answer(self, value: object = None) -> None:
        """It does not happen, and the script gets `value`: a call's result, a `Response`, or a file's content."""
        if self._ruling[0] != DENY:
            object.__setattr__(self, "_ruling", (ANSWER, value))


def ruling_of(effect: Effect, returned: object) -> tuple[int, Any]:
    """PASS, DENY and the reason, or ANSWER and the value. After PASS, the caller looks for fields that changed."""
    if returned is False and effect._ruling[0] != DENY:
        return DENY, ""
    if returned is None or isinstance(returned, bool):
        return effect._ruling
    raise Error(f"on_effect returned a {type(returned).__name__}; use effect.deny(), effect.answer() or set a field")
