"""A script that computes for about a millisecond, in a sandbox for each thread."""

from collections.abc import Callable

from row import OURS, Row, peer
from session import expect
from threads import ONE_THREAD, seconds_a_job

SCRIPT = "Array.from({length: 5000}, (_, i) => i).filter(n => n % 2).reduce((a, b) => a + b)"


def make_job() -> Callable[[], object]:
    session = peer(OURS).Session({})
    return lambda: expect(session.run(SCRIPT), 2500**2)


def measure(subject: str) -> float:
    return seconds_a_job(subject, make_job)


ROW = Row(
    "throughput on two threads: a computing run",
    "seconds",
    measure,
    against=ONE_THREAD,
    target=0.6,
    others=(ONE_THREAD,),
)
