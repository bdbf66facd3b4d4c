from row import Row, peer
from session import expect
from timing import seconds_each


def measure(subject: str) -> float:
    product = peer(subject)
    code = product.script("", "1+1")

    def work() -> None:
        session = product.Session({})
        expect(session.run(code), 2)
        session.close()

    return seconds_each(work)


ROW = Row("new sandbox, `1+1`, close", "seconds", measure, against="monty", target=0.5)
