import subprocess
from pathlib import Path

from row import OURS, Row, hutch_command, load


def measure(subject: str) -> float:
    if subject != OURS:
        return load("r13_tool_call").measure(OURS)
    program = Path(hutch_command()).with_name("journal-cost")
    return float(subprocess.run([program], stdout=subprocess.PIPE, check=True).stdout)


ROW = Row(
    "the journal's part of a tool call", "seconds", measure, against="round_trip", target=0.1, others=("round_trip",)
)
