"""An agent finds duplicate charges among 20,000 orders and refunds them, with one script and under a policy.

The two scripts are of the kind that a model writes. No model, key or network is used.
"""

import random
import sqlite3
import time
from datetime import datetime, timedelta, timezone
from typing import Literal, TypedDict

from hutch import Call, Limits, Result, Sandbox

POLICY = """
allow call orders.list
allow call payments.refund if amount >= 1 and amount <= 10000
limit call payments.refund to 1 calls per order_id
limit call payments.refund to 50000 amount
"""

FIND_AND_REFUND = """
const orders = [];
for (let after = 0; after !== null; ) {
  const page = await tools.orders.list({ after, limit: 2000 });
  orders.push(...page.orders);
  after = page.next;
}

// The same customer, item and amount within a minute is a duplicate charge.
const lastSeen = new Map();
const duplicates = orders.filter(order => {
  const key = `${order.customer}/${order.item}/${order.amount}`;
  const time = Date.parse(order.created);
  const repeated = time - lastSeen.get(key) < 60_000;
  lastSeen.set(key, time);
  return repeated;
});
console.log(`${duplicates.length} duplicate charges in ${orders.length} orders`);

const refunded = [], needsAPerson = [];
for (const { id, amount } of duplicates) {
  try {
    await tools.payments.refund({ order_id: id, amount, reason: "duplicate" });
    refunded.push({ id, amount });
  } catch (error) {
    needsAPerson.push({ id, why: error.message });
  }
}
return { refunded, needsAPerson };
"""

RUNAWAY = """
let left = refunded.length;
while (left > 0) left++;
"""

ORDER_COUNT = 20_000
CHARGED_TWICE = {1_200: 2_499, 5_800: 7_900, 9_100: 48_000, 14_300: 1_250, 19_000: 9_999}  # order: cents


class Order(TypedDict):
    id: int
    customer: str
    item: str
    amount: int
    created: datetime


class Page(TypedDict):
    orders: list[Order]
    next: int | None


class Shop:
    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.row_factory = sqlite3.Row
        self.db.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer, item, amount, created)")
        self.db.execute("CREATE TABLE refunds (key TEXT PRIMARY KEY, order_id, amount, reason)")
        chance, clock = random.Random(7), datetime(2025, 1, 1, tzinfo=timezone.utc)
        insert = "INSERT INTO orders (customer, item, amount, created) VALUES (?, ?, ?, ?)"
        for number in range(ORDER_COUNT):
            clock += timedelta(seconds=chance.randrange(90, 900))
            amount = CHARGED_TWICE.get(number, chance.randrange(500, 20_000))
            charge = (f"cus_{chance.randrange(4000)}", f"sku_{chance.randrange(300)}", amount)
            self.db.execute(insert, (*charge, clock.isoformat()))
            if number in CHARGED_TWICE:
                self.db.execute(insert, (*charge, (clock + timedelta(seconds=4)).isoformat()))

    def list_orders(self, after: int = 0, limit: int = 100) -> Page:
        """Lists orders, oldest first. Amounts are in cents.

        Args:
            after: The `next` of the page before.
        """
        rows = self.db.execute("SELECT * FROM orders WHERE id > ? ORDER BY id LIMIT ?", (after, limit)).fetchall()
        return {"orders": rows, "next": rows[-1]["id"] if len(rows) == limit else None}

    def refund(self, order_id: int, amount: int, reason: Literal["duplicate", "returned"], call: Call) -> None:
        """Refunds `amount` cents of an order."""
        row = (call.idempotency_key, order_id, amount, reason)
        self.db.execute("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?, ?)", row)


def heading(title: str) -> None:
    print(f"\n── {title} ".ljust(100, "─"))


def run_and_show(box: Sandbox, title: str, script: str) -> Result:
    start = time.perf_counter()
    result = box.run(script)
    elapsed = time.perf_counter() - start
    heading(f"{title}: what the model sees")
    print(result)
    heading(f"{title}: {result.status}, with {len(result.calls)} calls, in {elapsed * 1000:.0f} ms")
    for call in result.calls:
        print(f"{call.verdict:5}  {call.tool:15}  {call.args}")
    return result


def main() -> None:
    shop = Shop()
    tools = {"orders.list": shop.list_orders, "payments.refund": shop.refund}
    with Sandbox(tools=tools, policy=POLICY, limits=Limits(cpu_seconds=1)) as box:
        heading("What the model is told")
        print(box.describe())
        run_and_show(box, "Find and refund", FIND_AND_REFUND)
        run_and_show(box, "An endless loop", RUNAWAY)
    count, cents = shop.db.execute("SELECT count(*), sum(amount) FROM refunds").fetchone()
    heading("In the database")
    print(f"{count} refunds, {cents} cents in all")


if __name__ == "__main__":
    main()
