"""`Sandbox.arun`. A worker thread drives the run, and only async tools and `on_output` come to the caller's loop."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import inspect
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from . import _turns, _workers
from ._driver import drive
from ._flight import Flight
from ._native import Machine, Result, forks
from ._output import Listener, Output, listener_of
from ._sandbox import Ticket, leave

if TYPE_CHECKING:
    from ._asking import OnAsk
    from ._sandbox import Request
    from ._toolbox import Handler

# From the driver: a stream and its text, any number of times, and then how the run ended.
Message: TypeAlias = tuple[str, str] | Result | BaseException

_RECHECK_SECONDS = 1.0


async def arun(
    machine: Machine,
    handlers: list[Handler],
    queue: list[Ticket],
    request: Request,
    on_output: object,
    on_ask: OnAsk | None,
) -> Result:
    listener = None if on_output is None else listener_of(on_output)
    loop = asyncio.get_running_loop()
    ticket = Ticket()
    ticket.thread, ticket.forks, ticket.loop = threading.get_ident(), forks(), loop
    messages: asyncio.Queue[Message] = asyncio.Queue()
    send = functools.partial(_call_on, loop, messages.put_nowait)
    output = Output(lambda stream, text: send((stream, text))) if listener else None

    def drive_and_report(flight: Flight) -> None:
        ending: Message
        try:
            try:
                ending = drive(machine, handlers, ticket, machine.step(), flight, on_ask, output)
            finally:
                flight.finish()
                machine.stop()
            if output:
                output.flush()
        except BaseException as problem:
            ending = problem
        leave(queue, ticket)
        send(ending)

    try:
        queue.append(ticket)
        if queue[0] is not ticket:
            await _wait_turn(machine, queue, ticket, loop)
        if request:
            machine.start(*request, output)
        else:
            machine.resume(output)
        flight = Flight(machine, ticket, loop)
        _workers.submit(functools.partial(contextvars.copy_context().run, drive_and_report, flight))
    except BaseException:
        leave(queue, ticket)
        raise
    ending = await _follow(messages, listener, flight, ticket)
    if isinstance(ending, BaseException):
        raise ending
    return ending


async def _follow(
    messages: asyncio.Queue[Message], listener: Listener | None, flight: Flight, ticket: Ticket
) -> Result | BaseException:
    try:
        while isinstance(message := await messages.get(), tuple):
            if listener and inspect.isawaitable(returned := listener(*message)):
                await returned
        return message
    except BaseException as reason:
        ticket.thread = 0
        flight.interrupt()
        # See the run out. If this wait is cancelled too, the driver still gives the sandbox back.
        while not isinstance(reason, GeneratorExit) and isinstance(await messages.get(), tuple):
            pass
        raise


async def _wait_turn(machine: Machine, queue: list[Ticket], ticket: Ticket, loop: asyncio.AbstractEventLoop) -> None:
    bell = asyncio.Event()
    ticket.wake = functools.partial(_call_on, loop, bell.set)
    for _ in _turns.waits(machine, queue, ticket):
        timer = loop.call_later(_RECHECK_SECONDS, bell.set)
        try:
            await bell.wait()
        finally:
            timer.cancel()
        bell.clear()


def _call_on(loop: asyncio.AbstractEventLoop, function: Callable[..., object], *args: object) -> None:
    with contextlib.suppress(RuntimeError):  # the loop is closed, so nobody is listening
        loop.call_soon_threadsafe(function, *args)
