"""hutch, with its default limits."""

from typing import Any

from hutch import Sandbox
from session import Tools

LANGUAGE = "js"
FIRST_RUN = "from hutch import Sandbox; print(Sandbox().run('1+1').value)"


class Session:
    def __init__(self, tools: Tools) -> None:
        self._box = Sandbox(tools or None)

    def run(self, code: str) -> Any:
        return self._box.run(code).value

    def close(self) -> None:
        self._box.close()


def call(tool: str, argument: str) -> str:
    return f"(await tools.{tool}({{n: {argument}}}))"


def script(statements: str, value: str) -> str:
    return statements + value
