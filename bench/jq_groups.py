"""What the rows for jq's group_by share."""

import importlib
import json
import random
from typing import Any

from row import OURS
from session import expect
from timing import seconds_each

SCRIPT = (
    "jq 'group_by(.customer) | map({customer: .[0].customer, total: (map(.amount) | add)})"
    " | max_by(.total).total' /tmp/orders.json"
)
RECORDS_IN_2_7_MB = 25_500


def make_orders(count: int) -> list[dict[str, Any]]:
    chance = random.Random(1)
    return [
        {
            "id": number,
            "customer": f"cus_{chance.randrange(5000):05}",
            "amount": chance.randrange(100, 50_000),
            "rate": round(chance.uniform(0.5, 1.5), 4),
            "status": chance.choice(["paid", "pending", "refunded"]),
            "tags": chance.sample(["a", "b", "c"], chance.randrange(2)),
        }
        for number in range(count)
    ]


def measure(subject: str, count: int) -> float:
    orders = make_orders(count)
    totals: dict[str, int] = {}
    for order in orders:
        totals[order["customer"]] = totals.get(order["customer"], 0) + order["amount"]
    files, most = {"/tmp/orders.json": json.dumps(orders)}, max(totals.values())
    if subject == OURS:
        box = importlib.import_module("hutch").Sandbox(files=files)
        return seconds_each(lambda: expect(box.run(SCRIPT, lang="sh").stdout, most))
    bash = importlib.import_module("bashkit").Bash(files=files)
    return seconds_each(lambda: expect(bash.execute_sync(SCRIPT).stdout, most))
