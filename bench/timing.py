"""Timing for the rows."""

import statistics
import subprocess
import time
from collections.abc import Callable

SECONDS_A_FIGURE = 1.0
_SECONDS_A_BATCH = 0.01
_FEWEST_BATCHES = 5


def seconds_each(work: Callable[[], object]) -> float:
    """The median over batches, after warming up."""
    work()
    size = max(1, int(_SECONDS_A_BATCH / _batch(work, 1)))
    batches: list[float] = []
    end = time.perf_counter() + SECONDS_A_FIGURE
    while len(batches) < _FEWEST_BATCHES or time.perf_counter() < end:
        batches.append(_batch(work, size))
    return statistics.median(batches)


def seconds_a_process(command: list[str], prints: str) -> float:
    def work() -> None:
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.decode().strip()
        if printed != prints:
            raise AssertionError(f"expected {prints!r}, got {printed!r}")

    return seconds_each(work)


def _batch(work: Callable[[], object], size: int) -> float:
    start = time.perf_counter()
    for _ in range(size):
        work()
    return (time.perf_counter() - start) / size
