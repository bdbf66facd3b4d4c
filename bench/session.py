"""What a row needs of a sandbox. Each module in peers/ gives it for one product."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

# A tool takes one integer, `n`, and returns anything that JSON can hold.
Tools: TypeAlias = Mapping[str, Callable[[int], Any]]


class Session(Protocol):
    def run(self, code: str) -> Any:
        """The script's value. For a shell, what it printed."""

    def close(self) -> None: ...


class Peer(Protocol):
    LANGUAGE: str  # "js", "python" or "sh"
    FIRST_RUN: str  # a whole Python program that prints the result of 1+1

    def Session(self, tools: Tools) -> Session: ...  # noqa: N802

    def call(self, tool: str, argument: str) -> str:
        """The quickest way for a script to call a tool."""

    def script(self, statements: str, value: str) -> str:
        """A script that runs those statements and gives that expression."""


def expect(got: object, wanted: int | str) -> None:
    if str(got).strip() != str(wanted):
        raise AssertionError(f"expected {wanted}, got {got!r}"[:300])
