"""Puts the calls of a paused run to the application's `on_ask`."""

from __future__ import annotations

import concurrent.futures
import contextvars
import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _workers
from ._flight import LONGEST_BLOCK, Flight, blocked_threads, enclosing
from ._native import Error, Machine
from ._records import Pending, records

if TYPE_CHECKING:
    from ._sandbox import Ticket

Answer: TypeAlias = bool | str | None
OnAsk: TypeAlias = Callable[[Pending], Answer | Awaitable[Answer]]


def ask_and_resume(machine: Machine, flight: Flight, ticket: Ticket, on_ask: OnAsk, output: Any) -> bool:
    """Returns whether the run goes on. If this raises, the caller must stop the run, as for any run in progress."""
    try:
        before = records(machine.pending())
        for call in before:
            if not call.in_doubt and not flight.interrupted:
                shown = repr(call)
                answer = _answer(on_ask, call, flight, ticket)
                if answer is True and repr(call) != shown:
                    raise Error("on_ask edited the call, but it can only approve it as it was; change it in on_effect")
                _rule(machine, call, answer)
        goes_on = flight.interrupted or len(machine.pending()) < len(before)
    except BaseException:
        machine.resume(None)
        raise
    if goes_on:
        machine.resume(output)
    if flight.interrupted:
        machine.interrupt()
    return goes_on


def _rule(machine: Machine, call: Pending, answer: object) -> None:
    if answer is True:
        machine.approve(call.id, None)
    elif answer is False or isinstance(answer, str):
        machine.reject(call.id, answer or None, None)
    elif answer is not None:
        raise Error(f"on_ask must return True, False, a reason to reject, or None; not {type(answer).__name__}")


def _answer(on_ask: OnAsk, call: Pending, flight: Flight, ticket: Ticket) -> object:
    if ticket.loop is None:
        answer = on_ask(call)
    else:  # arun may be cancelled while a person thinks
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()
        _workers.submit(functools.partial(contextvars.copy_context().run, _fill, future, on_ask, call))
        answer = _wait(future, flight)
    if not inspect.isawaitable(answer):
        return answer
    import asyncio

    async def awaited() -> object:
        return await answer

    loop: Any = ticket.loop or _workers.free_loop(blocked_threads(enclosing.get()) | {ticket.thread})
    return _wait(asyncio.run_coroutine_threadsafe(awaited(), loop), flight)


def _fill(future: concurrent.futures.Future[Any], on_ask: OnAsk, call: Pending) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(on_ask(call))
        except BaseException as problem:
            future.set_exception(problem)


def _wait(future: concurrent.futures.Future[Any], flight: Flight) -> Any:
    try:
        while not flight.interrupted:
            if concurrent.futures.wait([future], LONGEST_BLOCK).done:
                return future.result()
        return None
    finally:
        future.cancel()
