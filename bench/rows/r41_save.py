from row import Row
from saving import saver
from timing import seconds_each


def measure(subject: str) -> float:
    save, _ = saver(subject)
    return seconds_each(save)


ROW = Row("save", "seconds", measure, against="quickjs_rs", target=1, others=("quickjs_rs",))
