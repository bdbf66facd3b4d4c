"""A sandbox that has run a few lines, for the rows about saves."""

from collections.abc import Callable
from typing import Any, TypeAlias

from row import OURS

LINES = """
var rows = [1, 2, 3].map(id => ({id, name: `row ${id}`}));
var byName = new Map(rows.map(row => [row.name, row]));
function total() { return rows.reduce((sum, row) => sum + row.id, 0) }
total()
"""

Saver: TypeAlias = tuple[Callable[[], bytes], Callable[[bytes, str], Any]]


def saver(subject: str) -> Saver:
    """One function saves it. The other loads a save, and gives the value of a script there."""
    return _ours() if subject == OURS else _quickjs_rs()


def _ours() -> Saver:
    from hutch import Sandbox

    def load_and_run(data: bytes, code: str) -> Any:
        with Sandbox.load(data) as loaded:
            return loaded.run(code).value

    box = Sandbox()
    box.run(LINES)
    return box.save, load_and_run


def _quickjs_rs() -> Saver:
    from quickjs_rs import Runtime, Snapshot

    def load_and_run(data: bytes, code: str) -> Any:
        with runtime.new_context() as loaded:
            runtime.restore_snapshot(Snapshot.from_bytes(data), loaded)
            return loaded.eval(code)

    runtime = Runtime()
    context = runtime.new_context()
    context.eval(LINES)
    return lambda: context.create_snapshot().to_bytes(), load_and_run
