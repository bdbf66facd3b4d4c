"""Throughput, as the time that passes for each finished job while some threads all work."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from row import OURS
from timing import SECONDS_A_FIGURE

ONE_THREAD = "one_thread"


def seconds_a_job(subject: str, make_job: Callable[[], Callable[[], object]]) -> float:
    """Our figure is that of two threads. Each thread makes a job of its own."""
    jobs = [make_job() for _ in range(2 if subject == OURS else 1)]
    for job in jobs:
        job()
    start = time.perf_counter()

    def count(job: Callable[[], object]) -> int:
        done = 0
        while time.perf_counter() < start + SECONDS_A_FIGURE:
            job()
            done += 1
        return done

    with ThreadPoolExecutor(len(jobs)) as pool:
        total = sum(pool.map(count, jobs))
    return (time.perf_counter() - start) / total
