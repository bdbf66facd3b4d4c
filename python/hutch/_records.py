"""The entries of `Result.calls` and `Sandbox.log`: dicts whose keys are also attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal


class _Record(dict[str, Any]):
    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            try:
                return self[name]
            except KeyError:
                raise AttributeError(f"this entry has no {name!r}; it has {', '.join(self)}") from None


class CallRecord(_Record):
    """A tool call. `time` is in milliseconds since 1970."""

    __slots__ = ()

    kind: Literal["call"]
    id: int
    time: int
    tool: str
    args: dict[str, Any]
    verdict: Literal["allow", "deny", "invalid", "ask"]
    rule: str | None
    outcome: Literal["ok", "error", "timeout", "abandoned", "late"] | None
    error: str | None


class FetchRecord(_Record):
    """An HTTP request. Each redirect that is followed is another one."""

    __slots__ = ()

    kind: Literal["fetch"]
    id: int
    time: int
    method: str
    url: str
    headers: dict[str, str] | None
    body: str | bytes | None
    status: int | None
    verdict: Literal["allow", "deny", "invalid", "ask"]
    rule: str | None
    outcome: Literal["ok", "error", "timeout", "abandoned", "late"] | None
    error: str | None


class ScriptRecord(_Record):
    """A run. `time` is in milliseconds since 1970."""

    __slots__ = ()

    kind: Literal["script"]
    time: int
    lang: str
    code: str
    status: str | None


class FileRecord(_Record):
    """A file operation. A rename or a link also has `to`."""

    __slots__ = ()

    kind: Literal["file"]
    time: int
    op: Literal["read", "write", "list", "stat", "mkdir", "remove", "rename", "link", "chmod", "touch"]
    path: str
    to: str
    verdict: Literal["allow", "deny"]
    rule: str | None
    outcome: Literal["ok", "error"] | None
    error: str | None


class Change(_Record):
    """One way in which an overlay differs from its host folder."""

    __slots__ = ()

    path: str
    change: Literal["added", "modified", "removed"]
    type: Literal["file", "folder", "other"]


class Gap(_Record):
    """Stands for the oldest entries, which the limit on history has dropped."""

    __slots__ = ()

    kind: Literal["gap"]
    dropped: int


class Pending(_Record):
    """A call that waits for the application. One that is `in_doubt` was in flight at a crash."""

    __slots__ = ()

    id: str
    tool: str
    args: dict[str, Any]
    rule: str | None
    in_doubt: bool


_KINDS: dict[str | None, type[_Record]] = {
    "call": CallRecord,
    "fetch": FetchRecord,
    "script": ScriptRecord,
    "file": FileRecord,
    "gap": Gap,
    None: Pending,
}


def records(entries: list[dict[str, Any]]) -> list[Any]:
    return [_KINDS.get(entry.get("kind"), _Record)(entry) for entry in entries]
