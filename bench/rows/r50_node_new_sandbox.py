from in_node import PEER, seconds
from row import Row


def measure(subject: str) -> float:
    return seconds("sandbox", subject)


ROW = Row("Node: new sandbox, `1+1`, close", "seconds", measure, against=PEER, target=0.5, others=(PEER,))
