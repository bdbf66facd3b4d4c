"""bashkit, a shell. A tool is a custom builtin that prints JSON."""

import json
from collections.abc import Callable
from typing import Any

from bashkit import Bash, ExecutionProfile

from session import Tools

LANGUAGE = "sh"
FIRST_RUN = "from bashkit import Bash; print(Bash().execute_sync('echo $((1+1))').stdout)"
_NO_CAP_ON_RUNS = ExecutionProfile.Interactive


def _builtin(tool: Callable[[int], Any]) -> Callable[[Any], str]:
    def builtin(context: Any) -> str:
        value = tool(int(context.argv[0]))
        return str(value) if type(value) is int else json.dumps(value)

    return builtin


class Session:
    def __init__(self, tools: Tools) -> None:
        builtins = {name: _builtin(tool) for name, tool in tools.items()}
        self._bash = (
            Bash(custom_builtins=builtins, max_commands=10**9, max_loop_iterations=10**9, profile=_NO_CAP_ON_RUNS)
            if tools
            else Bash(profile=_NO_CAP_ON_RUNS)
        )

    def run(self, code: str) -> Any:
        result = self._bash.execute_sync(code)
        return result.stdout or result.stderr

    def close(self) -> None:
        del self._bash


def call(tool: str, argument: str) -> str:
    return f"{tool} {argument}"


def script(statements: str, value: str) -> str:
    return f"{statements}echo $(({value}))"
