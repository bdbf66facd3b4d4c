"""Each sandbox keeps a value of its own, and gives it back once all are live."""

import os

from row import Row, peer
from rows.r15_idle_memory import resident_bytes
from session import expect

COUNT = 10_000


def measure(subject: str) -> float:
    product = peer(subject)
    before = resident_bytes(os.getpid())
    sessions = [product.Session({}) for _ in range(COUNT)]
    for number, session in enumerate(sessions):
        expect(session.run(f"globalThis.mine = {number}"), number)
    for number, session in enumerate(sessions):
        expect(session.run("mine"), number)
    return resident_bytes(os.getpid()) - before


ROW = Row("memory of 10,000 live sandboxes", "bytes", measure, against=None, target=2 * 2**30, others=())
