"""What each tool that no script uses adds to a new sandbox. The functions are new each time, so that no cache helps."""

import importlib
import statistics
import time
from collections.abc import Callable

from row import Row
from session import expect

FEW, MANY, ROUNDS = 200, 2200, 100


def new_tool() -> Callable[..., object]:
    def refund(charge: str, amount: int, reason: str | None = None) -> dict[str, int]:
        """Refunds `amount` cents of a charge."""
        return {charge: amount}

    return refund


def seconds_with(count: int) -> float:
    sandbox = importlib.import_module("hutch").Sandbox
    tools = {f"service{i % 20}.operation_number_{i}": new_tool() for i in range(count)}
    start = time.perf_counter()
    with sandbox(tools) as box:
        expect(box.run("1+1").value, 2)
    return time.perf_counter() - start


def measure(subject: str) -> float:
    return statistics.median(seconds_with(MANY) - seconds_with(FEW) for _ in range(ROUNDS)) / (MANY - FEW)


ROW = Row("each unused tool, in a new sandbox", "seconds", measure, against=None, target=1e-6, others=())
