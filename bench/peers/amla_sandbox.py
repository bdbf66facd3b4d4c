"""amla-sandbox. A script's value comes back only by being printed."""

from typing import Any

from amla_sandbox import create_sandbox_tool

from session import Tools

LANGUAGE = "js"
FIRST_RUN = (
    "from amla_sandbox import create_sandbox_tool as new; print(new().run('console.log(1+1)', language='javascript'))"
)


class Session:
    def __init__(self, tools: Tools) -> None:
        self._box = create_sandbox_tool(tools=list(tools.values()), max_calls=10**9)

    def run(self, code: str) -> Any:
        return self._box.run(code, language="javascript")

    def close(self) -> None:
        del self._box


def call(tool: str, argument: str) -> str:
    return f"(await {tool}({{n: {argument}}}))"


def script(statements: str, value: str) -> str:
    return f"{statements}console.log({value})"
