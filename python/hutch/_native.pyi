from collections.abc import Callable
from typing import Any, Literal, final

from ._records import CallRecord

version: str

class Error(Exception):
    """The application used hutch wrongly."""

class PolicyError(Error):
    """The policy has a mistake at `line` and `column`. Each counts from 1, or is 0 for no place."""

    line: int
    column: int

@final
class Result:
    """What a run gave. `str(result)` is what to show the model."""

    @property
    def status(self) -> Literal["ok", "error", "limit"]: ...
    @property
    def value(self) -> Any: ...
    @property
    def stdout(self) -> str: ...
    @property
    def stderr(self) -> str: ...
    @property
    def exit_code(self) -> int: ...
    @property
    def error(self) -> str | None: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def calls(self) -> list[CallRecord]: ...

@final
class Machine:
    value_bytes: int
    wall_ms: int

    def __init__(
        self,
        tools: tuple[tuple[bytes, bytes | None, bytes | None, bytes | None, int], ...],
        policy: bytes | None,
        context: bytes | None,
        known_tools: tuple[bytes, ...],
        env: tuple[bytes, ...],
        timezone: bytes | None,
        limits: tuple[int, ...],
        /,
    ) -> None: ...
    def start(
        self, code: bytes, lang: int, stdin: bytes, on_output: Callable[[int, bytes], None] | None, /
    ) -> None: ...
    def step(self) -> Result | tuple[int, int, dict[str, Any]] | float | int:
        """The result; a call's id, tool and arguments; the seconds to wait; or the id of an abandoned call."""

    def stop(self) -> None:
        """Ends the run in progress, if any, and drops its result."""

    def interrupt(self) -> None: ...
    def close(self) -> None: ...
    def encode(self, value: object, /) -> bytes: ...
    def reply(self, call: int, answer: bytes | str, /) -> None:
        """The answer is JSON, or the message of a failure."""

    def idempotency_key(self, call: int, /) -> str: ...
    def describe(self) -> str: ...
    def log(self) -> list[dict[str, Any]]: ...
    def read_file(self, path: bytes, /) -> bytes: ...
    def list_files(self, path: bytes, /) -> bytes:
        """Each name, with a NUL after it."""

    def write_file(self, path: bytes, data: bytes, /) -> None: ...
    def remove_file(self, path: bytes, /) -> None: ...

def resolve_limits(figures: tuple[int, ...], /) -> tuple[int, ...]: ...
def encode(value: object, root: str, /) -> bytes: ...
def forks() -> int: ...
