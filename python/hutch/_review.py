"""Puts calls and requests to `on_effect`, and gives its ruling in the form that the library takes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from ._effects import ANSWER, DENY, Effect, OnEffect, Response, ruling_of
from ._native import Error, encode

_REQUEST = "@fetch"


class Reviewer:
    """Stands last among a sandbox's handlers, so that the driver runs it as it does a plain tool."""

    __slots__ = ("fn",)

    context = direct = None
    inline = True
    is_async = False

    def __init__(self, on_effect: OnEffect) -> None:
        if not callable(on_effect):
            raise Error(f"on_effect must be a function, not {type(on_effect).__name__}")
        self.fn = on_effect

    @staticmethod
    def invoke(on_effect: OnEffect, subject: tuple[str, dict[str, Any]], _: None) -> object:
        effect, conclude = _of_request(subject[1]) if subject[0] == _REQUEST else _of_call(*subject)
        returned = on_effect(effect)
        return _later(returned, conclude) if isinstance(returned, Awaitable) else conclude(returned)


async def _later(returned: Awaitable[object], conclude: Callable[[object], object]) -> object:
    return conclude(await returned)


def _of_call(tool: str, args: dict[str, Any]) -> tuple[Effect, Callable[[object], object]]:
    effect = Effect("call", tool=tool, args=args)
    before = repr(args)  # == would miss a change from 1 to True

    def conclude(returned: object) -> object:
        action, value = ruling_of(effect, returned)
        if action in (DENY, ANSWER):
            return {"deny" if action == DENY else "answer": value}
        return None if repr(effect.args) == before else {"change": effect.args}

    return effect, conclude


def _of_request(request: dict[str, Any]) -> tuple[Effect, Callable[[object], object]]:
    body = request["body"]
    before = {name: request[name] for name in ("method", "url", "headers")}
    before["body"] = body.encode() if isinstance(body, str) else body
    effect = Effect("fetch", **before | {"headers": dict(request["headers"])})

    def conclude(returned: object) -> object:
        action, value = ruling_of(effect, returned)
        if action in (DENY, ANSWER):
            return {"deny": value} if action == DENY else {"answer": response_fields(value)}
        after = {name: getattr(effect, name) for name in before}
        return None if after == before else {"change": request | after}

    return effect, conclude


def settlement(value: object) -> object:
    return response_fields(value) if isinstance(value, Response) else value


def response_fields(answer: object) -> dict[str, object]:
    """`answer` is a Response, or the body of one."""
    body, status, given = answer if isinstance(answer, Response) else Response(answer)
    headers = dict(given or ())
    if not isinstance(body, str | bytes | bytearray | None):
        body = encode(body, "body")
        if not any(name.lower() == "content-type" for name in headers):
            headers["content-type"] = "application/json"
    return {"status": status, "headers": headers, "body": body or b""}
