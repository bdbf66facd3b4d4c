"""The calls of one run that are under way elsewhere: in worker threads, or on an event loop."""

from __future__ import annotations

import contextlib
import functools
import queue
import threading
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any

from . import _workers
from ._driver import failure_text, needs_loop
from ._encoding import Raw
from ._native import Error, Machine

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Task

    from ._http import Exchange, Reply
    from ._sandbox import Ticket
    from ._tool import Call
    from ._toolbox import Handler

# Python notices some signals only between waits.
LONGEST_BLOCK = 0.1

# The calls that the current code is serving, outermost first.
enclosing: ContextVar[tuple[Job, ...]] = ContextVar("hutch.enclosing", default=())

# A loop keeps only weak references to its tasks, and an abandoned one has no other owner.
_tasks: set[Task[None]] = set()


class Job:
    """One call under way."""

    def __init__(self, call_id: int, ticket: Ticket) -> None:
        self.id = call_id
        self.ticket = ticket
        self.awaited = True  # by the script, still
        self.loop: AbstractEventLoop | None = None
        self.task: Task[None] | None = None
        self.exchange: Exchange | None = None
        self.outcome: bytes | str | Reply | BaseException = ""

    def cancel(self) -> None:
        self.awaited = False
        if self.exchange:
            self.exchange.cancel()
        if self.loop:
            with contextlib.suppress(RuntimeError):  # the loop is closed, and its tasks with it
                self.loop.call_soon_threadsafe(lambda: self.task and self.task.cancel())


class Flight:
    """Only the run's driver uses this, apart from `interrupt` and the jobs' reports."""

    def __init__(self, machine: Machine, ticket: Ticket, loop: AbstractEventLoop | None = None) -> None:
        self._machine = machine
        self._ticket = ticket
        self._loop = loop
        self._jobs: dict[int, Job] = {}
        self._inbox: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._over = False
        self.interrupted = False
        ticket.wake = functools.partial(self._inbox.put, None)

    def launch(self, call_id: int, handler: Handler, args: dict[str, Any], call: Call | None) -> None:
        work = functools.partial(handler.invoke, handler.fn, args, call)
        self._begin(call_id, self._on_loop if handler.is_async else self._on_worker, work)

    def adopt(self, call_id: int, awaitable: object) -> None:
        """Takes over from a plain function that turned out to return something to await."""
        self._begin(call_id, self._on_loop, lambda: awaitable)

    def fetch(self, request: list[Any]) -> None:
        from ._http import BROKE, Exchange, Reply

        job = self._jobs[request[0]] = Job(request[0], self._ticket)
        exchange = job.exchange = Exchange(self._machine, request)

        def perform() -> None:
            reply = exchange.perform()
            if job.awaited or not reply.failure:  # a failure that cancelling caused is not worth logging
                self._report(job, reply)

        try:
            _workers.submit(perform)
        except RuntimeError:
            self._report(job, Reply(BROKE, reason=b"no thread could be started"))

    def abandon(self, call_id: int) -> None:
        if job := self._jobs.pop(call_id, None):
            job.cancel()

    def wait(self, seconds: float) -> None:
        if self._ticket.loop is None:
            seconds = min(seconds, LONGEST_BLOCK)
        try:
            job = self._inbox.get(timeout=min(seconds, threading.TIMEOUT_MAX))
        except queue.Empty:
            return
        self._reply(job)

    def deliver(self) -> None:
        while not self._inbox.empty():
            self._reply(self._inbox.get())

    def interrupt(self) -> None:
        """Any thread. It cannot hit a later run."""
        with self._lock:
            if not self._over:
                self.interrupted = True
                self._machine.interrupt()
                self._inbox.put(None)

    def finish(self) -> None:
        with self._lock:
            self._over = True
        for job in self._jobs.values():
            job.cancel()
        while not self._inbox.empty():
            if late := self._inbox.get():
                self._log_late(late)

    def _reply(self, job: Job | None) -> None:
        if job:
            self._jobs.pop(job.id, None)
            if isinstance(job.outcome, BaseException):
                raise job.outcome
            self._hand_in(job.id, job.outcome)

    def _hand_in(self, call_id: int, outcome: bytes | str | Reply) -> None:
        if isinstance(outcome, tuple):
            self._machine.reply_fetch(call_id, *outcome)
        else:
            self._machine.reply(call_id, outcome)

    def _log_late(self, job: Job) -> None:
        if not isinstance(job.outcome, BaseException):
            with contextlib.suppress(Error):  # the sandbox is closed, and its log gone
                self._hand_in(job.id, job.outcome)

    def _begin(self, call_id: int, place: Callable[[Job, Callable[[], Any]], None], work: Callable[[], Any]) -> None:
        job = self._jobs[call_id] = Job(call_id, self._ticket)
        context = copy_context()
        context.run(enclosing.set, (*enclosing.get(), job))
        try:
            context.run(place, job, work)
        except RuntimeError as problem:  # no thread could be started, or the loop is closed
            self._report(job, failure_text(problem))

    def _report(self, job: Job, outcome: bytes | str | Reply | BaseException) -> None:
        """Any thread."""
        job.outcome = outcome
        job.awaited = False
        with self._lock:
            if not self._over:
                self._inbox.put(job)
                return
        # The sandbox may be busy with its next run, and an event loop must not wait for that.
        with contextlib.suppress(RuntimeError):  # the interpreter is exiting
            _workers.submit(functools.partial(self._log_late, job))

    def _on_worker(self, job: Job, work: Callable[[], Any]) -> None:
        _workers.submit(functools.partial(copy_context().run, self._work, job, work))

    def _work(self, job: Job, work: Callable[[], Any]) -> None:
        try:
            value = work()
            if needs_loop(value):
                self._on_loop(job, lambda: value)
            else:
                self._report(job, self._machine.encode(value))
        except BaseException as problem:
            self._report(job, failure_text(problem) if isinstance(problem, Exception) else problem)

    def _on_loop(self, job: Job, work: Callable[[], Any]) -> None:
        loop = job.loop = self._loop or _workers.free_loop(blocked_threads(enclosing.get()))

        def start() -> None:
            task = job.task = loop.create_task(self._await(job, work))
            _tasks.add(task)
            task.add_done_callback(_tasks.discard)
            if not job.awaited:
                task.cancel()

        loop.call_soon_threadsafe(start)

    async def _await(self, job: Job, work: Callable[[], Any]) -> None:
        from asyncio import CancelledError

        try:
            value = work()
            while needs_loop(value):
                value = await value if hasattr(value, "__await__") else await self._collect(value)
            self._report(job, self._machine.encode(value))
        except CancelledError as problem:
            if job.awaited:  # the cancellation is not ours, and the script still needs an answer
                self._report(job, failure_text(problem))
            raise
        except GeneratorExit:
            raise
        except BaseException as problem:
            self._report(job, failure_text(problem) if isinstance(problem, Exception) else problem)

    async def _collect(self, stream: Any) -> Raw:
        """The items of an async generator, which may be endless."""
        pieces, size = [], 2
        async for item in stream:
            pieces.append(self._machine.encode(item))
            size += len(pieces[-1]) + 1
            if size > self._machine.value_bytes + 1:
                break  # encoding the whole will name the limit
        return Raw(b"[%b]" % b",".join(pieces), "utf-8")


def blocked_threads(jobs: tuple[Job, ...]) -> set[int]:
    """The threads that can do nothing else until those calls are answered."""
    return {job.ticket.thread for job in jobs if job.ticket.loop is None}
