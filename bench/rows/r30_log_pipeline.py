from log_pipeline import seconds_for
from row import Row


def measure(subject: str) -> float:
    return seconds_for(subject, 5_000_000)


ROW = Row("grep, sort and uniq on a 5 MB log", "seconds", measure, against="bash", target=0.8, others=("bash",))
