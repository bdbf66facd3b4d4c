"""The host's end of a tool call.

Scripts reach every tool through one hutch tool, since amla's names need not be names in hutch. `on_effect` decides each
request, in order. Under `execute` it calls the handler too, and answers at once if it can. Otherwise it leaves the
hutch tool to await the result, so that such calls overlap. That tool can await only what `on_effect` has left for it.

A request is `{"id", "params"}`, with the parameters as JSON text, or the `{"argv"}` of the `tool` command. A reply is
`{"text"}` or `{"error"}`.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import json
from collections.abc import Awaitable, Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ... import Effect
from ..capabilities import CapabilityError, ConstraintError, ViolationError
from ..tools import ToolDefinition
from . import _tool_command
from ._events import Events, short_hash
from ._gate import Gate

if TYPE_CHECKING:
    from .wasm import RuntimeConfig, ToolHandler

Reply: TypeAlias = dict[str, str]

_SHOWN_PARAMS = 200


class AnyLoop:
    """A handler's result that may be awaited on hutch's own event loop, so under a blocking `execute` too."""

    def __init__(self, awaitable: Awaitable[Any]) -> None:
        self.awaitable = awaitable

    def __await__(self) -> Generator[Any, None, Any]:
        return self.awaitable.__await__()


class _Call(NamedTuple):
    method: str
    params: Any
    params_hash: str
    typed_name: str | None  # if it comes from the shell


@dataclass
class _Run:
    is_async: bool
    waiting: dict[int, tuple[_Call, Awaitable[Any]]] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=itertools.count)


# Runs of one sandbox may be queued from several tasks and threads. hutch gives each callback its caller's context.
_run: ContextVar[_Run] = ContextVar("hutch.amla.run")


class Bridge:
    def __init__(self, config: RuntimeConfig, tools: Sequence[ToolDefinition], gate: Gate, events: Events) -> None:
        self._config, self._tools, self._gate, self._events = config, tools, gate, events

    @contextmanager
    def serving(self, is_async: bool) -> Iterator[None]:
        """Goes around a run."""
        run = _Run(is_async)
        outer = _run.set(run)
        try:
            yield
        finally:
            _run.reset(outer)
            while run.waiting:
                call, awaitable = run.waiting.popitem()[1]
                _discard(awaitable)
                self._conclude(call, error="internal: The run ended before the tool did")

    def on_call(self, effect: Effect) -> None:
        """The part of `on_effect` that is for calls."""
        outcome = self._begin(effect.args)
        if isinstance(outcome, dict):
            effect.answer(outcome)
        else:
            run = _run.get()
            effect.args = {"number": next(run.numbers)}
            run.waiting[effect.args["number"]] = outcome

    async def finish(self, request: dict[str, Any]) -> Reply:
        """The hutch tool."""
        waiting = _run.get().waiting
        call, awaitable = waiting[request["number"]]
        try:
            conclude = functools.partial(self._succeed, call, await awaitable)
        except Exception as problem:
            conclude = functools.partial(self._fail, call, problem)
        return conclude() if waiting.pop(request["number"], None) else {}

    def _begin(self, request: dict[str, Any]) -> Reply | tuple[_Call, Awaitable[Any]]:
        try:
            call = self._read(request)
        except _tool_command.UsageError as problem:
            return {"error": str(problem)}
        if isinstance(call, str):
            return {"text": call}
        try:
            self._gate.charge(call.method, call.params)
        except CapabilityError as denial:
            return self._deny(call, denial)
        if (handler := self._config.tool_handler) is None:
            return self._conclude(call, error="unsupported: No tool handler configured")
        if _run.get().is_async:
            return call, _on_the_callers_loop(handler, call)
        try:
            result = handler(call.method, call.params)
        except Exception as problem:
            return self._fail(call, problem)
        if not inspect.isawaitable(result):
            return self._succeed(call, result)
        if isinstance(result, AnyLoop):
            return call, result
        _discard(result)
        remedy = "Use execute_async() instead of execute() for async handlers."
        return self._fail(call, f"Tool handler returned a coroutine for '{call.method}'. {remedy}")

    def _read(self, request: dict[str, Any]) -> _Call | str:
        match request:
            case {"id": str(method), "params": str(text)}:
                params, typed_name = _tool_command.read_json(text), None
            case {"argv": list(words)}:
                parsed = _tool_command.parse(words, self._tools)
                if isinstance(parsed, str):
                    return parsed
                (method, params), typed_name = parsed, words[0]
            case _:
                raise _tool_command.UsageError("this is not a tool call; listTools() names the tools")
        text = json.dumps(params, sort_keys=True)
        return _Call(method, json.loads(text), short_hash(text), typed_name)

    def _deny(self, call: _Call, denial: CapabilityError) -> Reply:
        if isinstance(cause := denial.__cause__, ConstraintError):
            rule = f"{cause.param} {cause.rule}" if isinstance(cause, ViolationError) else str(cause)
            actual = getattr(cause, "actual", None)
            self._events.add("constraint_violation", operation=call.method, constraint=rule, actual=actual)
        return self._conclude(call, error=f"permission_denied: {denial}")

    def _fail(self, call: _Call, problem: object) -> Reply:
        shown = str(call.params)
        shown = shown if len(shown) <= _SHOWN_PARAMS else shown[:_SHOWN_PARAMS] + "..."
        return self._conclude(call, error=f"internal: Tool '{call.method}' failed: {problem}\nParameters: {shown}")

    def _succeed(self, call: _Call, result: object) -> Reply:
        try:
            text = json.dumps(result, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as problem:
            return self._conclude(call, error=f"internal: Tool result not JSON-serializable: {problem}")
        if len(text) > (most := self._config.max_tool_result_size):
            return self._conclude(
                call, error=f"Tool call failed: Tool result too large: {len(text)} bytes (max {most})"
            )
        # Scripts get an object's keys in order. Read back, they are all strings.
        write: Callable[..., str] = functools.partial(json.dumps, json.loads(text), sort_keys=True, ensure_ascii=False)
        return self._conclude(call, text=write() if call.typed_name is None else write(indent=2) + "\n")

    def _conclude(self, call: _Call, text: str = "", error: str | None = None) -> Reply:
        self._events.add("tool_call", tool=call.method, params_hash=call.params_hash, success=not error, error=error)
        if error is None:
            return {"text": _well_formed(text)}
        subject = f"tool call '{call.method}'" if call.typed_name is None else call.typed_name
        return {"error": _well_formed(f"{subject} failed: {error}")}


async def _on_the_callers_loop(handler: ToolHandler, call: _Call) -> Any:
    """Not in `on_effect`: hutch reports a slow ruling as a denial, and a script may repeat a call that was denied."""
    result = handler(call.method, call.params)
    return await result if inspect.isawaitable(result) else result


def _well_formed(text: str) -> str:
    """A lone surrogate cannot cross. In JSON, its escape means the same."""
    return text.encode(errors="backslashreplace").decode()


def _discard(awaitable: object) -> None:
    """Spares a coroutine that nobody began the warning that it was never awaited."""
    inner = awaitable.awaitable if isinstance(awaitable, AnyLoop) else awaitable
    if inspect.iscoroutine(inner) and inspect.getcoroutinestate(inner) == inspect.CORO_CREATED:
        inner.close()
