"""Where each conversation's sandbox rests between scripts, and whose turn it is to use it."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import json
import threading
import time
import weakref
from collections.abc import AsyncIterator, Iterator, MutableMapping
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from .. import Error

_PAUSED_SECONDS = 7 * 24 * 3600  # a person may take days to answer
_SWEEP_SECONDS = 10.0
_MOST_REMEMBERED = 100_000


@dataclass(frozen=True)
class Pause:
    """The `number`th time that the script of the tool call `call` waits. It began to wait in the model's `turn`."""

    call: str
    script: str  # its digest
    turn: str
    number: int
    ids: list[str]


@dataclass(frozen=True)
class Kept:
    """A sandbox at rest. `saved` is empty once it has been released. `note` is what the model has yet to be told."""

    saved: bytes = b""
    pause: Pause | None = None
    note: str = ""

    def __bytes__(self) -> bytes:
        header = {
            "pause": self.pause and dataclasses.asdict(self.pause),
            "note": self.note,
            "is_released": not self.saved,
        }
        return json.dumps(header).encode() + b"\n" + self.saved

    @classmethod
    def read(cls, data: bytes) -> Kept:
        try:
            line, saved = bytes(data).split(b"\n", 1)
            header = json.loads(line)
            if header["is_released"] != (not saved):
                raise ValueError
            return cls(saved, header["pause"] and Pause(**header["pause"]), header["note"])
        except (ValueError, TypeError, KeyError):
            raise Error("what is stored for this conversation is not a sandbox, or is damaged") from None


# The conversations whose scripts the current code is a tool of.
_entered: ContextVar[frozenset[tuple[int, str]]] = ContextVar("hutch.entered", default=frozenset())


class Conversations:
    """Sandboxes by key: in the application's store, or else in memory until they have been idle for too long."""

    def __init__(self, idle_seconds: float | None, store: MutableMapping[str, bytes] | None) -> None:
        if idle_seconds is not None and not (isinstance(idle_seconds, int | float) and idle_seconds > 0):
            raise Error(f"idle_seconds must be a number above 0, or None to keep every sandbox; not {idle_seconds!r}")
        self._idle_seconds = idle_seconds or float("inf")
        self._store = store
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[float, Kept]] = {}
        self._released: dict[str, None] = {}  # oldest first
        self._last_in_line: dict[str, Future[None]] = {}

    def get(self, key: str) -> Kept | None:
        if self._store is not None:
            data = self._store.get(key)
            return None if data is None else Kept.read(data)
        with self._lock:
            self._release_if_idle(key)
            return self._kept[key][1] if key in self._kept else Kept() if key in self._released else None

    def put(self, key: str, kept: Kept) -> None:
        if self._store is not None:
            self._store[key] = bytes(kept)
            return
        seconds = max(self._idle_seconds, _PAUSED_SECONDS if kept.pause else 0)
        with self._lock:
            self._kept[key] = (time.monotonic() + seconds, kept)
            self._released.pop(key, None)
        _sweeper.watch(self)

    def sweep(self) -> None:
        with self._lock:
            for key in list(self._kept):
                self._release_if_idle(key)

    def _release_if_idle(self, key: str) -> None:
        if key in self._kept and self._kept[key][0] <= time.monotonic():
            del self._kept[key]
            self._released[key] = None
            if len(self._released) > _MOST_REMEMBERED:
                del self._released[next(iter(self._released))]

    @contextlib.contextmanager
    def turn(self, key: str) -> Iterator[None]:
        """Has the conversation to itself. Threads and tasks get it in the order in which they asked."""
        with self._in_line(key) as ahead:
            ahead.result()
            yield

    @contextlib.asynccontextmanager
    async def aturn(self, key: str) -> AsyncIterator[None]:
        with self._in_line(key) as ahead:
            if not ahead.done():
                await asyncio.wrap_future(ahead)
            yield

    @contextlib.contextmanager
    def _in_line(self, key: str) -> Iterator[Future[None]]:
        if (id(self), key) in _entered.get():
            raise Error("a tool cannot run a script in the sandbox that called it; give the inner agent its own tool")
        mine: Future[None] = uncancellable()
        with self._lock:
            ahead = self._last_in_line.get(key, _NOBODY)
            self._last_in_line[key] = mine

        def leave(_: object) -> None:
            with self._lock:
                if self._last_in_line[key] is mine:
                    del self._last_in_line[key]
            mine.set_result(None)

        token = _entered.set(_entered.get() | {(id(self), key)})
        try:
            yield ahead
        finally:
            _entered.reset(token)
            if ahead.done():
                leave(ahead)
            else:  # one who gives up waiting must not let the next overtake
                ahead.add_done_callback(leave)


def uncancellable() -> Future[Any]:
    """A future that stays as it is when a task that awaits it is cancelled."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


class _Sweeper:
    """One thread for all tables, which an application may make by the thousand. It ends with the last of them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tables: weakref.WeakSet[Conversations] = weakref.WeakSet()
        self._thread: threading.Thread | None = None

    def watch(self, table: Conversations) -> None:
        with self._lock:
            self._tables.add(table)
            if self._thread is None or not self._thread.is_alive():  # no thread survives a fork
                self._thread = threading.Thread(target=self._serve, name="hutch sweeper", daemon=True)
                self._thread.start()

    def _serve(self) -> None:
        while self._sweep():
            time.sleep(_SWEEP_SECONDS)

    def _sweep(self) -> bool:
        with self._lock:
            tables = list(self._tables)
            if not tables:
                self._thread = None
        for table in tables:
            table.sweep()
        return bool(tables)


_NOBODY: Future[None] = Future()
_NOBODY.set_result(None)
_sweeper = _Sweeper()
