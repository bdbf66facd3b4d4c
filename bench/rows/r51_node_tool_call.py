from in_node import PEER, seconds
from row import Row


def measure(subject: str) -> float:
    return seconds("calls", subject)


ROW = Row("Node: one tool round trip", "seconds", measure, against=PEER, target=0.5, others=(PEER,))
