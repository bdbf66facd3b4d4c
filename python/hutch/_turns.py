"""Overlapping runs of one sandbox wait their turn here, unless that turn could never come."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from ._flight import LONGEST_BLOCK, blocked_threads, enclosing
from ._native import Error, Machine

if TYPE_CHECKING:
    from ._sandbox import Ticket

# How long after its wall limit a run may take to wind up.
_GRACE_SECONDS = 1.0


def wait(machine: Machine, queue: list[Ticket], ticket: Ticket) -> None:
    """Blocks until `ticket` is at the front."""
    bell: SimpleQueue[None] = SimpleQueue()
    ticket.wake = functools.partial(bell.put, None)
    for _ in waits(machine, queue, ticket):
        with contextlib.suppress(Empty):
            bell.get(timeout=LONGEST_BLOCK)


def waits(machine: Machine, queue: list[Ticket], ticket: Ticket) -> Iterator[None]:
    """Yields for as long as `ticket` must wait. Set `ticket.wake` first."""
    _drop_forked_away(queue, ticket)
    _refuse_deadlock(queue, ticket)
    watched, deadline = ticket, 0.0
    while (front := queue[0]) is not ticket:
        if front is not watched:
            watched, deadline = front, time.monotonic() + machine.wall_ms / 1000 + _GRACE_SECONDS
        elif time.monotonic() > deadline:
            raise Error(
                "the run ahead of this one is stuck in a tool, past wall_seconds; "
                "a tool cannot wait for another run of its own sandbox"
            )
        yield


def _drop_forked_away(queue: list[Ticket], ticket: Ticket) -> None:
    """Only the thread that forked lives on in the child, so the runs of other threads will never leave the queue."""
    for other in queue[:]:
        if other.forks != ticket.forks and (other.thread != ticket.thread or other.loop is not None):
            with contextlib.suppress(ValueError):
                queue.remove(other)


def _refuse_deadlock(queue: list[Ticket], ticket: Ticket) -> None:
    jobs = tuple(job for job in enclosing.get() if job.awaited)
    blocked = blocked_threads(jobs)
    for other in queue[:]:
        if other is ticket:
            return
        same_thread = other.thread == ticket.thread
        in_its_tool = any(job.ticket is other for job in jobs)
        if in_its_tool or other.thread in blocked or (same_thread and other.loop is None):
            raise Error("a tool cannot run a script in the sandbox that called it; use another Sandbox")
        if same_thread and ticket.loop is None:
            raise Error("run() would block the event loop that this sandbox is busy on; use `await box.arun(...)`")
