"""pydeno's V8, in this process. That is its quickest form, though not the one that it advises for untrusted code."""

from typing import Any

from pydeno import Runtime

from session import Tools

LANGUAGE = "js"
FIRST_RUN = "from pydeno import Runtime\nwith Runtime() as runtime: print(runtime.eval('1+1'))"


class Session:
    def __init__(self, tools: Tools) -> None:
        self._runtime = Runtime()
        for name, tool in tools.items():
            self._runtime.bind_function(name, tool)

    def run(self, code: str) -> Any:
        return self._runtime.eval(code)

    def close(self) -> None:
        self._runtime.close()


def call(tool: str, argument: str) -> str:
    return f"{tool}({argument})"


def script(statements: str, value: str) -> str:
    return statements + value
