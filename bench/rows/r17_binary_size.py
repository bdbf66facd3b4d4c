from pathlib import Path

from row import Row, hutch_command


def measure(subject: str) -> float:
    return Path(hutch_command()).stat().st_size


ROW = Row("size of the `hutch` binary", "bytes", measure, against=None, target=13_000_000, others=())
