"""What 100 rules add to a call, against a peer's whole round trip.

One decision is lost in the noise of a round trip, so each call passes the same policy in many generations of children.
All 100 rules name the tool, and only the last `allow` holds, so each of them is tried.
"""

import importlib
from typing import Any

from row import OURS, Row
from rows import r13_tool_call
from rows.r13_tool_call import CALLS, increment
from session import expect
from timing import seconds_each

GENERATIONS = 20
POLICY = "\n".join(
    [
        *(f"deny call increment if n == -{i + 1}" for i in range(20)),
        *(f"allow call increment if n >= {1000 * (i + 1)} and n < {1000 * (i + 2)}" for i in range(78)),
        "allow call increment if n >= 0 and n < 1000",
        "limit call increment to 1000000000 calls",
    ]
)
LOOP = f"var n = 0; for (let i = 0; i < {CALLS}; i++) n = await increment({{n}}); n"


def seconds_a_call(box: Any) -> float:
    return seconds_each(lambda: expect(box.run(LOOP).value, CALLS)) / CALLS


def measure(subject: str) -> float:
    if subject != OURS:
        return r13_tool_call.measure(subject)
    unguarded = box = importlib.import_module("hutch").Sandbox({"increment": increment})
    for _ in range(GENERATIONS):
        box = box.child(POLICY)
    return (seconds_a_call(box) - seconds_a_call(unguarded)) / GENERATIONS


ROW = Row("a decision among 100 rules", "seconds", measure, against="bashkit", target=0.1, others=("bashkit",))
