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
    verdict: Literal["allow", "deny", "invalid"]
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


_KINDS: dict[str, type[CallRecord | ScriptRecord]] = {"call": CallRecord, "script": ScriptRecord}


def records(entries: list[dict[str, Any]]) -> list[CallRecord | ScriptRecord]:
    return [_KINDS[entry["kind"]](entry) for entry in entries]
