"""Each task twice, both model-written: the turns of a faultless model that calls tools, and the script of one."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeAlias

Calls: TypeAlias = list[tuple[str, dict[str, Any]]]
# It yields one turn's calls, which are all that can be made together, gets their results, and returns the answer.
Turns: TypeAlias = Generator[Calls, list[Any], object]


class Task(NamedTuple):
    title: str
    request: str
    plain: Callable[[], Turns]
    script: str


def _look_up() -> Turns:
    (order,) = yield [("get_order", {"id": "ord_42"})]
    return order["status"]


def _total() -> Turns:
    totals: dict[str, int] = {}
    args: dict[str, Any] = {}
    while True:
        (page,) = yield [("list_orders", args)]
        for order in page["orders"]:
            if order["status"] != "cancelled":
                totals[order["country"]] = totals.get(order["country"], 0) + order["cents"]
        if page["next_cursor"] is None:
            return totals
        args = {"cursor": page["next_cursor"]}


def _refund() -> Turns:
    (charges,) = yield [("list_charges", {})]
    first = {charge["order"]: charge for charge in reversed(charges)}
    return (yield [("refund", {"charge": it["id"]}) for it in charges if it is not first[it["order"]]])


def _remind() -> Turns:
    (invoices,) = yield [("list_invoices", {})]
    late = [invoice for invoice in invoices if invoice["days_overdue"] > 30]
    customers = yield [("get_customer", {"id": invoice["customer"]}) for invoice in late]
    yield [
        (
            "send_mail",
            {
                "to": customer["email"],
                "subject": f"Invoice {invoice['id']}",
                "body": f"Dear {customer['name']}, this invoice is {invoice['days_overdue']} days overdue.",
            },
        )
        for invoice, customer in zip(late, customers, strict=True)
    ]
    return len(late)


def _copy() -> Turns:
    (text,) = yield [("read_document", {"name": "minutes"})]
    yield [("add_note", {"customer": "cus_7", "text": text})]
    return "done"


TASKS = [
    Task(
        "Look up one order",
        "What is the status of order ord_42?",
        _look_up,
        "(await tools.get_order({id: 'ord_42'})).status",
    ),
    Task(
        "Total 500 orders, in 5 pages",
        "Total the orders by country, in cents, without the cancelled ones.",
        _total,
        """const totals = {};
let cursor = null;
do {
  const page = await tools.list_orders({cursor});
  for (const o of page.orders) if (o.status !== 'cancelled') totals[o.country] = (totals[o.country] ?? 0) + o.cents;
  cursor = page.next_cursor;
} while (cursor);
totals""",
    ),
    Task(
        "Refund the duplicates in 104 charges",
        "Some orders were charged twice today. Refund the later charges, and list the refunds.",
        _refund,
        """const seen = new Set(), refunds = [];
for (const charge of await tools.list_charges()) {
  if (seen.has(charge.order)) refunds.push(await tools.refund({charge: charge.id}));
  seen.add(charge.order);
}
refunds""",
    ),
    Task(
        "Mail the late payers among 40",
        "Mail a reminder for each invoice that is over 30 days overdue. How many were there?",
        _remind,
        """const late = (await tools.list_invoices()).filter(invoice => invoice.days_overdue > 30);
await Promise.all(late.map(async invoice => {
  const {name, email} = await tools.get_customer({id: invoice.customer});
  const body = `Dear ${name}, this invoice is ${invoice.days_overdue} days overdue.`;
  await tools.send_mail({to: email, subject: `Invoice ${invoice.id}`, body});
}));
late.length""",
    ),
    Task(
        "Copy a document of 150 lines to a record",
        "Add the document 'minutes' to the record of customer cus_7, as a note.",
        _copy,
        """await tools.add_note({customer: 'cus_7', text: await tools.read_document({name: 'minutes'})});
'done'""",
    ),
]
