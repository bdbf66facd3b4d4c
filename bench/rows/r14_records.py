import random
from typing import Any

from row import Row, peer
from session import expect
from timing import seconds_each

COUNT = 20_000


def make_orders() -> list[dict[str, Any]]:
    chance = random.Random(1)
    return [
        {
            "id": number,
            "customer": f"cus_{chance.randrange(5000):05}",
            "amount": chance.randrange(100, 50_000),
            "rate": round(chance.uniform(0.5, 1.5), 4),
            "status": chance.choice(["paid", "pending", "refunded"]),
            "gift": chance.random() < 0.1,
        }
        for number in range(COUNT)
    ]


def measure(subject: str) -> float:
    product, table = peer(subject), make_orders()

    def orders(n: int) -> Any:
        return table[:n]

    call = product.call("orders", str(COUNT))
    add_up = {
        "js": f"var total = {call}.reduce((sum, order) => sum + order.amount, 0);",
        "python": f"total = sum([order['amount'] for order in {call}])\n",
        "sh": f"total=$({call} | jq 'map(.amount) | add'); ",
    }[product.LANGUAGE]
    session, code = product.Session({"orders": orders}), product.script(add_up, "total")
    total = sum(order["amount"] for order in table)
    return seconds_each(lambda: expect(session.run(code), total))


ROW = Row("a tool returns 20,000 records, summed", "seconds", measure, against="quickjs_rs", target=0.2)
