"""A loop of calls, each given the result of the one before."""

from row import Row, peer
from session import expect
from timing import seconds_each

CALLS = 500


def increment(n: int) -> int:
    return n + 1


def measure(subject: str) -> float:
    product = peer(subject)
    call = product.call("increment", "$n" if product.LANGUAGE == "sh" else "n")
    loop = {
        "js": f"var n = 0; for (let i = 0; i < {CALLS}; i++) n = {call};",
        "python": f"n = 0\nfor i in range({CALLS}):\n    n = {call}\n",
        "sh": f"n=0; for i in {{1..{CALLS}}}; do n=$({call}); done; ",
    }[product.LANGUAGE]
    session, code = product.Session({"increment": increment}), product.script(loop, "n")
    return seconds_each(lambda: expect(session.run(code), CALLS)) / CALLS


ROW = Row("one tool round trip", "seconds", measure, against="bashkit", target=0.25)
