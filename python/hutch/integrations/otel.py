"""An audit stream as OpenTelemetry spans. It needs `pip install 'hutch[otel]'`."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from .._native import version

try:
    from opentelemetry import trace
except ImportError as missing:
    raise ImportError("hutch.integrations.otel needs OpenTelemetry: pip install 'hutch[otel]'") from missing

__all__ = ["Spans"]

Line = dict[str, Any]

_NS_PER_MS = 1_000_000
_EFFECT_NAMES = {"call": "tool", "fetch": "method", "file": "op"}
_UNLISTED = frozenset({"kind", "time"})


@dataclass
class _Run:
    span: trace.Span
    effects: dict[int | None, trace.Span] = field(default_factory=dict)  # by id, which a file operation lacks


class Spans:
    """A destination for `Audit`: one span for each run, under the caller's current span, and a child for each effect.

    Args:
        tracer_provider: In place of the global one.
    """

    def __init__(self, tracer_provider: trace.TracerProvider | None = None) -> None:
        self._tracer = trace.get_tracer("hutch", version, tracer_provider)
        self._runs: dict[str, _Run] = {}

    def __call__(self, text: str) -> None:
        line: Line = json.loads(text, parse_float=_Digits, parse_int=_whole)
        kind, sandbox, key = line["kind"], line["sandbox"], line.get("id")
        run = self._runs.get(sandbox)
        if kind in ("script", "resume"):
            if run:  # two loads of one save have one name
                _finish(run, {"kind": "drop", "time": line["time"]})
            self._runs[sandbox] = _Run(self._start("hutch.run", line, None))
        elif run and kind in ("end", "pause", "drop"):
            _finish(self._runs.pop(sandbox), line)
        elif run and kind in _EFFECT_NAMES:
            name = f"hutch.{kind} {line.get(_EFFECT_NAMES[kind]) or ''}".rstrip()
            if earlier := run.effects.get(key):
                _end(earlier, {"time": line["time"]})
            run.effects[key] = self._start(name, line, run)
        elif run and kind == "outcome" and key in run.effects:
            _end(run.effects.pop(key), line)
        elif run and kind == "review" and key in run.effects:
            run.effects[key].add_event("review", _attributes(line), line["time"] * _NS_PER_MS)
        else:  # it belongs to no open span, as with a ruling or a late reply
            _end(self._start(f"hutch.{kind}", line, run), line)

    def _start(self, name: str, line: Line, run: _Run | None) -> trace.Span:
        context = trace.set_span_in_context(run.span) if run else None
        return self._tracer.start_span(
            name, context, attributes=_attributes(line), start_time=line["time"] * _NS_PER_MS
        )


class _Digits(str):
    """A number that an attribute cannot hold exactly."""


def _whole(digits: str) -> int | _Digits:
    return int(digits) if len(digits) < 19 else _Digits(digits)


def _as_json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join([f"{_as_json(key)}:{_as_json(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ",".join([_as_json(item) for item in value]) + "]"
    return value if isinstance(value, _Digits) else json.dumps(value, ensure_ascii=False)


def _attributes(line: Line) -> dict[str, str | int]:
    return {
        f"hutch.{name}": value if type(value) in (str, int, bool) else _as_json(value)
        for name, value in line.items()
        if value is not None and name not in _UNLISTED
    }


def _end(span: trace.Span, line: Line) -> None:
    span.set_attributes(_attributes(line))
    result = line.get("outcome") or line.get("status")
    if result not in (None, "ok", "paused"):
        span.set_status(trace.Status(trace.StatusCode.ERROR, line.get("error") or result))
    span.end(line["time"] * _NS_PER_MS)


def _finish(run: _Run, line: Line) -> None:
    for span in run.effects.values():
        _end(span, {"time": line["time"]})
    _end(run.span, {"status": "paused" if line["kind"] == "pause" else "dropped", **line})
