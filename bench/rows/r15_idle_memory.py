"""Proportional set size, which counts shared pages once, of this process and any workers that it has started."""

import gc
import os
import re
from pathlib import Path

from row import Row, peer
from session import Session, expect

COUNT = 100


def resident_bytes(process: int) -> int:
    folder = Path(f"/proc/{process}")
    own = sum(map(int, re.findall(r"^Pss: +(\d+)", (folder / "smaps_rollup").read_text(), re.MULTILINE))) * 1024
    children = [child for task in folder.glob("task/*/children") for child in task.read_text().split()]
    return own + sum(resident_bytes(int(child)) for child in children)


def measure(subject: str) -> float:
    product = peer(subject)

    def used_once() -> Session:
        session = product.Session({})
        expect(session.run(product.script("", "1+1")), 2)
        return session

    sessions = [used_once() for _ in range(5)]
    gc.collect()
    before = resident_bytes(os.getpid())
    sessions += [used_once() for _ in range(COUNT)]
    gc.collect()
    grown = resident_bytes(os.getpid()) - before
    for session in sessions:
        session.close()
    return grown / COUNT


ROW = Row("memory of an idle sandbox", "bytes", measure, against="quickjs_rs", target=1)
