"""The eight kinds of work in compute.js."""

import statistics
from functools import partial

from row import BENCH, Row, peer
from session import expect
from timing import seconds_each

ANSWERS = {
    "parse": 20_000,
    "stringify": 2_966_018,
    "group": 5_000,
    "sort": 1_454,
    "regex": 20_000,
    "string": 20_001,
    "fib": 514_229,
    "loop": 999_718,
}


def measure(subject: str) -> float:
    session = peer(subject).Session({})
    session.run((BENCH / "compute.js").read_text() + "0")

    def work(kind: str) -> None:
        expect(session.run(f"work.{kind}()"), ANSWERS[kind])

    return statistics.geometric_mean(seconds_each(partial(work, kind)) for kind in ANSWERS)


ROW = Row(
    "eight kinds of data work, geometric mean",
    "seconds",
    measure,
    against="quickjs_rs",
    target=0.6,
    others=("pydeno", "quickjs_rs"),
)
