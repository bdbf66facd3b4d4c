"""The Limits class."""

from __future__ import annotations

from ._native import Error, resolve_limits

SECOND = 1000
_MB = 1 << 20
_LARGEST = 1 << 62

# Each field and the size of its unit, in the order of hutch_limits.
_UNITS = {
    "cpu_seconds": SECOND,
    "wall_seconds": SECOND,
    "tool_seconds": SECOND,
    "memory_mb": _MB,
    "output_mb": _MB,
    "calls": 1,
    "concurrent_calls": 1,
    "value_mb": _MB,
    "value_depth": 1,
    "script_mb": _MB,
    "result_chars": 1,
    "files_mb": _MB,
    "file_count": 1,
    "history_mb": _MB,
}


def figure(name: str, amount: object, unit: int) -> int:
    """`amount` in the library's units, where 0 asks for the default."""
    if amount is None:
        return 0
    if isinstance(amount, bool) or not isinstance(amount, int if unit == 1 else int | float):
        raise Error(f"{name} must be a {'whole ' if unit == 1 else ''}number, not {amount!r}")
    scaled: float = amount * unit
    if not scaled > 0:
        raise Error(f"{name} must be above 0, not {amount!r}")
    if scaled > _LARGEST:
        raise Error(f"{name} is too large at {amount!r}; a limit can be raised, but not turned off")
    return max(1, round(scaled))


class Limits:
    """What a run may use. Every limit is always on, and one that is left out has its default. An MB is 2**20 bytes.

    Attributes:
        cpu_seconds: A run's computing, without the time that tools take.
        memory_mb: The script's memory.
        wall_seconds: A run, from start to end.
        tool_seconds: One call of an async or threaded tool.
        output_mb: A run's stdout and stderr together.
        calls: Tool calls in a run, denied ones included.
        concurrent_calls: Calls in flight at once. The rest queue.
        value_mb: One argument object, tool result or script value, as JSON.
        value_depth: The nesting of such a value.
        script_mb: A script's text.
        result_chars: `str(result)`.
        files_mb: All the files in the sandbox.
        file_count: The files, folders and links in the sandbox.
        history_mb: The journal. Past it, earlier runs are folded into a snapshot.
    """

    __module__ = "hutch"

    cpu_seconds: float
    memory_mb: float
    wall_seconds: float
    tool_seconds: float
    output_mb: float
    calls: int
    concurrent_calls: int
    value_mb: float
    value_depth: int
    script_mb: float
    result_chars: int
    files_mb: float
    file_count: int
    history_mb: float
    _figures: tuple[int, ...]

    def __init__(
        self,
        *,
        cpu_seconds: float | None = None,
        memory_mb: float | None = None,
        wall_seconds: float | None = None,
        tool_seconds: float | None = None,
        output_mb: float | None = None,
        calls: int | None = None,
        concurrent_calls: int | None = None,
        value_mb: float | None = None,
        value_depth: int | None = None,
        script_mb: float | None = None,
        result_chars: int | None = None,
        files_mb: float | None = None,
        file_count: int | None = None,
        history_mb: float | None = None,
    ) -> None:
        given = dict(locals())
        figures = resolve_limits(tuple(figure(name, given[name], unit) for name, unit in _UNITS.items()))
        fields = vars(self)
        for (name, unit), resolved in zip(_UNITS.items(), figures, strict=False):
            default = resolved / unit if resolved % unit else resolved // unit
            fields[name] = default if given[name] is None else given[name]
        fields["_figures"] = figures

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Limits cannot be changed; make a new one with Limits({name}=...)")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Limits) and self._figures == other._figures

    def __hash__(self) -> int:
        return hash(self._figures)

    def __repr__(self) -> str:
        return f"Limits({', '.join(f'{name}={getattr(self, name)!r}' for name in _UNITS)})"
