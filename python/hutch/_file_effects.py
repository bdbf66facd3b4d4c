"""`on_effect` for files. The script is in the middle of the operation, so nothing here can wait."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Coroutine, Iterable

from ._driver import failure_text
from ._effects import ANSWER, CHANGE, DENY, PASS, Effect, OnEffect, ruling_of
from ._files import content_bytes, path_bytes
from ._native import Error

# The verdict, the two paths, and the reason or the answer.
Ruling = tuple[int, bytes, bytes, bytes]


def for_machine(on_effect: OnEffect) -> Callable[[str, bytes, bytes | None], Ruling]:
    def on_file_effect(kind: str, path: bytes, to: bytes | None) -> Ruling:
        try:
            return _consult(on_effect, kind, path, to)
        except Exception as problem:
            return DENY, b"", b"", failure_text(problem, "on_effect").encode()

    return on_file_effect


def _consult(on_effect: OnEffect, kind: str, path: bytes, to: bytes | None) -> Ruling:
    given = {"path": path} if to is None else {"path": path, "to": to}
    effect = Effect(kind, **{name: value.decode(errors="surrogateescape") for name, value in given.items()})
    verdict, value = ruling_of(effect, _at_once(on_effect(effect)))
    if verdict == DENY:
        return DENY, b"", b"", value.encode(errors="backslashreplace")
    if verdict == ANSWER:
        return ANSWER, b"", b"", _answer(effect, value)
    left = {name: posixpath.join(b"/workspace", path_bytes(getattr(effect, name))) for name in given}
    return PASS if left == given else CHANGE, left["path"], left.get("to", b""), b""


def _at_once(returned: object) -> object:
    """An async function serves, as long as it does not wait."""
    if not isinstance(returned, Coroutine):
        return returned
    try:
        returned.send(None)
    except StopIteration as end:
        return end.value
    returned.close()
    raise Error("on_effect cannot wait when it is given a file operation")


def _answer(effect: Effect, value: object) -> bytes:
    if effect.kind == "read":
        return content_bytes(effect.path, value)
    if effect.kind != "list":
        return b""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise Error(f"the answer to a listing must be a list of names, not {type(value).__name__}")
    return b"".join(path_bytes(name) + b"\0" for name in value)
