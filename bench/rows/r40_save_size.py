from row import Row
from saving import saver


def measure(subject: str) -> float:
    save, _ = saver(subject)
    return len(save())


ROW = Row("size of a save after a few lines", "bytes", measure, against=None, target=16_000, others=("quickjs_rs",))
