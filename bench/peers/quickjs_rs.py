"""quickjs-rs. Sandboxes share one Runtime, and tools are synchronous functions, which are its quickest."""

from typing import Any

from quickjs_rs import Runtime

from session import Tools

LANGUAGE = "js"
FIRST_RUN = "from quickjs_rs import Runtime; print(Runtime().new_context().eval('1+1'))"

_runtime = Runtime()


class Session:
    def __init__(self, tools: Tools) -> None:
        self._context = _runtime.new_context()
        for tool in tools.values():
            self._context.function(tool)

    def run(self, code: str) -> Any:
        return self._context.eval(code)

    def close(self) -> None:
        self._context.close()


def call(tool: str, argument: str) -> str:
    return f"{tool}({argument})"


def script(statements: str, value: str) -> str:
    return statements + value
