from row import Row, peer
from session import expect
from timing import seconds_each


def measure(subject: str) -> float:
    product = peer(subject)
    session, code = product.Session({}), product.script("", "1+1")
    return seconds_each(lambda: expect(session.run(code), 2))


ROW = Row("warm `1+1`", "seconds", measure, against="bashkit", target=0.5)
