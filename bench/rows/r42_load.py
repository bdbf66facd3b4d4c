from row import Row
from saving import saver
from session import expect
from timing import seconds_each


def measure(subject: str) -> float:
    save, load_and_run = saver(subject)
    data = save()
    return seconds_each(lambda: expect(load_and_run(data, "total()"), 6))


ROW = Row("load, and call a saved function", "seconds", measure, against="quickjs_rs", target=1, others=("quickjs_rs",))
