"""Saves, states and replay."""

from __future__ import annotations

import errno
import functools
import os
import types
import warnings
from collections.abc import Callable
from typing import Any, Protocol

from . import _native
from ._limits import Limits
from ._native import Error, Machine, Result
from ._options import c_string, expect_done, figures_of
from ._sandbox import Sandbox

_WITHOUT_VARIABLES = 1
_IS_FOLDED = 4


class Store(Protocol):
    """The application's own home for a state. It may also have `replace(data)`, which lets hutch keep it small."""

    def read(self) -> bytes | None:
        """All that was appended so far."""

    def append(self, data: bytes, /) -> object:
        """Returns once the data is safe."""


class Replay(list[Result]):
    """One result for each run. `sandbox` is the sandbox as it was afterwards, without its tools."""

    sandbox: Sandbox


def as_bytes(data: object, what: str) -> bytes:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise Error(f"{what} must be bytes, not {type(data).__name__}")
    return bytes(data)


def _key(key: object) -> bytes | None:
    return None if key is None else key.encode() if isinstance(key, str) else as_bytes(key, "key")


def words(id: object, **optional: object) -> list[str | None]:
    rest = (None if text is None else c_string(text, name).decode() for name, text in optional.items())
    return [c_string(id, "a pending call's id").decode(), *rest]


def _write(holder: int, method: Callable[[bytes], object], data: bytes) -> int:
    if os.getpid() != holder:  # a forked process inherits the sandbox, but not the right to write
        return errno.EPERM
    try:
        expect_done(method(data), "a store's method")
    except BaseException as problem:
        import _thread
        import logging

        logging.getLogger("hutch").error("the state's store failed", exc_info=problem)
        if isinstance(problem, KeyboardInterrupt):
            _thread.interrupt_main()
        return (problem.errno if isinstance(problem, OSError) else None) or errno.EIO
    return 0


def _state_settings(state: Any) -> dict[str, Any]:
    if isinstance(state, str | os.PathLike):
        path = os.fsencode(state)
        if 0 in path:
            raise Error("the path of the state may not contain a NUL character")
        return {"state_path": path}
    if not all(callable(getattr(state, name, None)) for name in ("read", "append")):
        raise Error(f"state must be a path, or have read() and append(data); {type(state).__name__} is neither")
    methods = {
        name: functools.partial(_write, os.getpid(), getattr(state, name))
        for name in ("append", "replace")
        if hasattr(state, name)
    }
    return {"store": types.SimpleNamespace(**methods), "content": as_bytes(state.read() or b"", "what a store reads")}


def open_machine(
    settings: dict[str, Any], state: object, key: object, variables: bool, origin: dict[str, Any]
) -> Machine:
    if not isinstance(variables, bool):
        raise Error(f"variables must be True or False, not {type(variables).__name__}")
    if key is not None:
        settings["key"] = _key(key)
    store = {} if state is None else _state_settings(state)
    return Machine(**settings, **origin, **store, flags=0 if variables else _WITHOUT_VARIABLES)


def save(machine: Machine, key: object) -> bytes:
    data = machine.save(_key(key))
    if machine.condition() & _IS_FOLDED:
        warnings.warn(
            "this sandbox's earlier runs are folded into a snapshot (see the limit history_mb): they cannot be "
            "replayed, and their variables will not cross a release of hutch",
            stacklevel=3,
        )
    return data


def replay(data: bytes, *, key: bytes | None = None, until: int | None = None, limits: Limits | None = None) -> Replay:
    """Runs the scripts of a save or a state again, with no effect, and gives the results that they gave.

    Args:
        key: The one that it was saved with.
        until: Stop after this entry of the journal. The entries of `Sandbox.log` have their numbers as `entry`.
        limits: Raise these if the save is larger than the defaults allow.
    """
    if until is not None and (type(until) is not int or not 0 < until < 1 << 63):
        raise Error(f"until must be the number of an entry, from 1, not {until!r}")
    machine, found = _native.replay(as_bytes(data, "a save"), _key(key), figures_of(limits), until or 0)
    if machine.condition() & _IS_FOLDED:
        warnings.warn("the save's earlier runs are folded into a snapshot, so they are not replayed", stacklevel=2)
    results = Replay(found)
    results.sandbox = Sandbox(policy="", key=key)
    results.sandbox._machine = machine
    return results
