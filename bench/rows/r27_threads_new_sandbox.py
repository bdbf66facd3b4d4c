"""New sandboxes share the process's mappings, and in Python its global lock."""

from row import OURS, Row, peer
from session import expect
from threads import ONE_THREAD, seconds_a_job


def job() -> None:
    session = peer(OURS).Session({})
    expect(session.run("1+1"), 2)
    session.close()


def measure(subject: str) -> float:
    return seconds_a_job(subject, lambda: job)


ROW = Row(
    "throughput on two threads: a new sandbox", "seconds", measure, against=ONE_THREAD, target=1, others=(ONE_THREAD,)
)
