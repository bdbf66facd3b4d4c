import shutil

from row import OURS, Row, hutch_command
from timing import seconds_a_process


def measure(subject: str) -> float:
    if subject == OURS:
        return seconds_a_process([hutch_command(), "run", "-e", "1+1"], "2")
    return seconds_a_process([shutil.which("true") or "true"], "")


ROW = Row("`hutch run -e 1+1`", "seconds", measure, against="true", target=5, others=("true",))
