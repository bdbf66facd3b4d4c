"""Who has which sandbox.

A client is the stdio connection, an HTTP session or, where there is no session, a bearer token. Its sandboxes are
children of one that never runs, and holds its budgets: a model that leaves out its id, or waits for a release, gets a
new sandbox and no new budget.
"""

from __future__ import annotations

import asyncio
import collections
import contextlib
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import Sandbox


class RefusalError(Exception):
    """Why a script was not run, for the model."""


class Caller(NamedTuple):
    bearer: int  # the token's place in its file
    session: str | None


@dataclass
class Question:
    """A prompt that a client of the 2026 protocol has taken away, to answer by repeating its request."""

    state: str
    script: tuple[str, str]
    number: int  # in its run, from 1
    preface: str  # for the run's result
    asked_at: float = field(default_factory=time.monotonic)
    over: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class Seat:
    """A sandbox, and whose turn it is."""

    box: Sandbox
    id: str | None = None  # where the model has to name it
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    question: Question | None = None
    users: int = 0
    used_at: float = field(default_factory=time.monotonic)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self.users += 1
        try:
            yield
        finally:
            self.users -= 1
            self.used_at = time.monotonic()


@dataclass
class _Client:
    budgets: Sandbox
    seats: dict[str | None, Seat] = field(default_factory=dict)
    lost_its_seat: bool = False
    seen_at: float = field(default_factory=time.monotonic)


class Pool:
    """The sandboxes of an HTTP server."""

    def __init__(self, make: Callable[[], Sandbox], policy: str | None, most: int, idle_seconds: float) -> None:
        self.idle_seconds = idle_seconds
        self._make = make
        # A child has the rules again, so that `allow ... after` needs the call to have been its own.
        self._policy = policy or ""
        self._most = most
        self._clients: dict[Caller, _Client] = {}
        self._requests: collections.Counter[Caller] = collections.Counter()

    def seats(self, caller: Caller) -> list[Seat]:
        return list(self._clients[caller].seats.values()) if caller in self._clients else []

    def seat(self, caller: Caller, id: str | None) -> Seat:
        client = self._clients.get(caller)
        if client and id in client.seats:
            return client.seats[id]
        gone = f"Sandboxes are released after {self.idle_seconds:g} s without use, or when the server is full"
        if id is not None:
            raise RefusalError(
                f"There is no sandbox with that id, so the script was not run. {gone}. "
                "Leave `sandbox` out to get a new, empty one."
            )
        if client and client.lost_its_seat:
            client.lost_its_seat = False
            raise RefusalError(
                f"Your sandbox is gone, with its variables and files, so the script was not run. {gone}. "
                "The next call gets a new, empty one."
            )
        self._make_room(client)
        client = self._clients[caller] = client or _Client(self._make())
        seat = Seat(client.budgets.child(self._policy), None if caller.session else secrets.token_hex(16))
        client.seats[seat.id] = seat
        return seat

    def _make_room(self, asking: _Client | None) -> None:
        """Takes from the client that has most, and never another client's only one."""
        clients = self._clients.values()
        if sum(len(client.seats) for client in clients) < self._most:
            return
        spare = [
            (client, seat)
            for client in clients
            for seat in client.seats.values()
            if not seat.users and (len(client.seats) > 1 or client is asking)
        ]
        if not spare:
            raise RefusalError(f"The script was not run: all {self._most} sandboxes are taken. Try again later.")
        self._release(*min(spare, key=lambda it: (-len(it[0].seats), bool(it[1].question), it[1].used_at)))

    def _release(self, client: _Client, seat: Seat) -> None:
        del client.seats[seat.id]
        client.lost_its_seat = seat.id is None
        seat.box.close()

    @contextlib.contextmanager
    def attending(self, caller: Caller) -> Iterator[None]:
        """Around each HTTP request. A session lives, and keeps its budgets, for as long as one is open."""
        self._requests[caller] += 1
        try:
            yield
        finally:
            self._requests[caller] -= 1
            if not self._requests[caller]:
                del self._requests[caller]
            if caller in self._clients:
                self._clients[caller].seen_at = time.monotonic()

    def forget(self, caller: Caller) -> None:
        if client := self._clients.pop(caller, None):
            for seat in client.seats.values():
                seat.box.close()
            client.budgets.close()

    def close(self) -> None:
        for caller in list(self._clients):
            self.forget(caller)

    async def release_idle(self) -> None:
        """Runs until it is cancelled."""
        while True:
            await asyncio.sleep(min(max(self.idle_seconds / 4, 0.01), 10))
            long_ago = time.monotonic() - self.idle_seconds
            for caller, client in list(self._clients.items()):
                for seat in list(client.seats.values()):
                    if not seat.users and seat.used_at < long_ago:
                        self._release(client, seat)
                # The SDK ends a session after the same idle time. The minute makes sure that it has.
                if caller.session and not (client.seats or self._requests[caller]) and client.seen_at < long_ago - 60:
                    self.forget(caller)
