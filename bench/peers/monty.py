"""Monty, which runs Python in worker processes. Sandboxes come from one warm pool."""

import atexit
from typing import Any

from pydantic_monty import Monty

from session import Tools

LANGUAGE = "python"
FIRST_RUN = """from pydantic_monty import Monty
with Monty() as pool, pool.checkout() as session: print(session.feed_run('1+1'))"""

_pool = Monty(max_processes=1000).__enter__()
atexit.register(_pool.__exit__, None, None, None)


class Session:
    def __init__(self, tools: Tools) -> None:
        self._tools = dict(tools) or None
        self._checkout = _pool.checkout(limits={"max_suspensions": 10**9} if tools else None)
        self._session = self._checkout.__enter__()

    def run(self, code: str) -> Any:
        return self._session.feed_run(code, external_lookup=self._tools)

    def close(self) -> None:
        self._checkout.__exit__(None, None, None)


def call(tool: str, argument: str) -> str:
    return f"{tool}({argument})"


def script(statements: str, value: str) -> str:
    return statements + value
