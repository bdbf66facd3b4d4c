"""Hands a run's output to `on_output` as text."""

from __future__ import annotations

import codecs
import inspect
from collections.abc import Callable
from typing import TypeAlias

from ._native import Error

Listener: TypeAlias = Callable[[str, str], object]
_STREAMS = {1: "stdout", 2: "stderr"}


class Output:
    """Takes the bytes of both streams, and holds back a split character until the rest of it comes."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._held = dict.fromkeys(_STREAMS, b"")

    def __call__(self, stream: int, data: bytes, final: bool = False) -> None:
        data = self._held[stream] + data
        text, used = codecs.utf_8_decode(data, "replace", final)
        self._held[stream] = data[used:]
        if text:
            self._listener(_STREAMS[stream], text)

    def flush(self) -> None:
        for stream in _STREAMS:
            self(stream, b"", final=True)


def listener_of(on_output: object) -> Listener:
    """`on_output` takes the text, or the name of the stream and the text."""
    if not callable(on_output):
        raise Error(f"on_output must be a function, not {type(on_output).__name__}")
    try:
        parameters = inspect.signature(on_output).parameters.values() if not inspect.isbuiltin(on_output) else ()
    except (TypeError, ValueError):
        parameters = {}.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    if len(needed) < 2:
        return lambda stream, text: on_output(text)
    if needed[1] == "stream":
        return lambda stream, text: on_output(text, stream)
    return on_output


def for_run(on_output: object) -> Output:
    if inspect.iscoroutinefunction(on_output):
        raise Error("an async on_output needs `await box.arun(...)`")
    return Output(listener_of(on_output))
