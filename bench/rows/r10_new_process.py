import sys

from row import PEERS, Row, peer
from timing import seconds_a_process


def measure(subject: str) -> float:
    if subject == "python":
        return seconds_a_process([sys.executable, "-c", "print(1+1)"], "2")
    return seconds_a_process([sys.executable, "-c", peer(subject).FIRST_RUN], "2")


ROW = Row("new Python process, `1+1`", "seconds", measure, against="bashkit", target=0.5, others=(*PEERS, "python"))
