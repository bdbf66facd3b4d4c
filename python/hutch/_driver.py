"""The loop that answers a run's events. A tool that runs on this thread needs nothing more than this module."""

from __future__ import annotations

import sys

from ._native import Machine, Result
from ._tool import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._asking import OnAsk
    from ._flight import Flight
    from ._sandbox import Ticket
    from ._toolbox import Handler

_NEVER_AWAITABLE = frozenset({dict, list, str, int, float, bool, type(None)})


def drive(
    machine: Machine,
    handlers: list[Handler],
    ticket: Ticket,
    event: Any,
    flight: Flight | None,
    on_ask: OnAsk | None,
    output: Any,
) -> Result:
    """Answers `event` and all that follow it. If this raises, the caller must stop the run."""
    inline_allowed = ticket.loop is None
    try:
        while type(event) is not Result or (on_ask is not None and event.status == "paused"):
            made = None
            if inline_allowed and flight is None and type(event) is tuple:
                event, made = machine.serve(handlers, event)
                if type(event) is Result:
                    continue
            if type(event) is tuple:
                call_id, index, args = event
                handler = handlers[index]
                context = handler.context
                call = None if context is None else Call(dict(context), machine.idempotency_key(call_id))
                if handler.inline and inline_allowed:
                    try:
                        value = handler.invoke(handler.fn, args, call) if made is None else made
                        finished = type(value) in _NEVER_AWAITABLE or not needs_loop(value)
                        answer: bytes | str = machine.encode(value) if finished else b""
                    except Exception as problem:
                        finished, answer = True, failure_text(problem)
                    if finished:
                        machine.reply(call_id, answer)
                    else:
                        flight = flight or _take_off(machine, ticket)
                        flight.adopt(call_id, value)
                else:
                    flight = flight or _take_off(machine, ticket)
                    flight.launch(call_id, handler, args, call)
            elif type(event) is list:
                flight = flight or _take_off(machine, ticket)
                flight.fetch(event)
            elif type(event) is Result:
                from ._asking import ask_and_resume

                flight = flight or _take_off(machine, ticket)
                if on_ask is None or not ask_and_resume(machine, flight, ticket, on_ask, output):
                    break
            elif flight is None:
                # Step once more before waiting: an interrupt may have come before there was anything to wake.
                flight = _take_off(machine, ticket)
            elif type(event) is float:
                flight.wait(event)
            else:
                flight.abandon(event)
            if flight:
                flight.deliver()
            event = machine.step()
        result: Result = event
        return result
    finally:
        if flight:
            flight.finish()


def _take_off(machine: Machine, ticket: Ticket) -> Flight:
    from ._flight import Flight

    return Flight(machine, ticket)


def needs_loop(value: object) -> bool:
    kind = type(value)
    return hasattr(kind, "__await__") or hasattr(kind, "__anext__")


def failure_text(problem: BaseException, whose: str = "a tool") -> str:
    """What the script is told. The traceback is for the application alone, in its debug log."""
    if logging := sys.modules.get("logging"):
        logging.getLogger("hutch").debug("%s failed", whose, exc_info=problem)
    try:
        message = str(problem)
    except Exception:
        message = ""
    text = f"{type(problem).__name__}: {message}" if message else type(problem).__name__
    return text.encode("utf-8", "backslashreplace").decode()
