"""Threads and event loops for tools. All are daemons, so that a hung tool never keeps the interpreter from exiting."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_IDLE_SECONDS = 10.0


class _Worker:
    def __init__(self, work: Callable[[], object]) -> None:
        self.work: Callable[[], object] | None = work
        self.bell = threading.Lock()
        self.bell.acquire()

    def serve(self) -> None:
        while self.work:
            self.work()
            self.work = None
            _idle.append(self)
            if not self.bell.acquire(timeout=_IDLE_SECONDS):
                try:
                    _idle.remove(self)
                except ValueError:  # picked at the last moment
                    self.bell.acquire()


_idle: list[_Worker] = []
_loops: list[tuple[AbstractEventLoop, threading.Thread]] = []
_inherited_loops: list[object] = []


def submit(work: Callable[[], object]) -> None:
    """Starts `work` at once. A hung tool keeps its thread, so there is no fixed number of them."""
    try:
        worker = _idle.pop()
    except IndexError:
        threading.Thread(target=_Worker(work).serve, name="hutch worker", daemon=True).start()
    else:
        worker.work = work
        worker.bell.release()


def free_loop(blocked_threads: set[int]) -> AbstractEventLoop:
    """The loop for async tools under `run`.

    It is always the same one, so that a tool can keep a client that is bound to its loop. Only when a tool on it is
    itself blocked in `run` is another needed.
    """
    import asyncio

    while True:
        for loop, thread in _loops:
            if thread.ident not in blocked_threads:
                return loop
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=_serve_loop, args=(loop,), name="hutch loop", daemon=True)
        thread.start()
        _loops.append((loop, thread))


def _serve_loop(loop: AbstractEventLoop) -> None:
    while True:
        try:
            loop.run_forever()
        except (SystemExit, KeyboardInterrupt):  # from a task that some tool started; other tools still need the loop
            continue


def _forget_threads() -> None:
    _idle.clear()
    # The parent still uses these loops' descriptors. Closing them here would unregister those for it too.
    _inherited_loops.extend(_loops)
    _loops.clear()


os.register_at_fork(after_in_child=_forget_threads)
