"""A small shop's tools, over made-up data that is the same every time."""

import random
from collections.abc import Callable
from typing import Any, Literal, TypedDict

PAGE = 100
_NAMES = ("Ada", "Bao", "Carlos", "Dana", "Emeka", "Farah", "Goran", "Hana")
_FAMILIES = ("Okafor", "Lindqvist", "Tanaka", "Moreau", "Silva")
_OPENINGS = ("I think", "As I see it,", "From our side,", "Last week we agreed that", "The customer asked whether")
_SUBJECTS = ("the renewal", "the second warehouse", "the price list", "the pilot", "the delivery schedule")
_ENDINGS = ("should wait until spring", "needs another review", "can go ahead as planned", "is over its budget")


class Order(TypedDict):
    id: str
    customer: str
    country: str
    cents: int
    status: Literal["paid", "shipped", "cancelled"]


class Orders(TypedDict):
    orders: list[Order]
    next_cursor: str | None


class Charge(TypedDict):
    id: str
    order: str
    cents: int


class Invoice(TypedDict):
    id: str
    customer: str
    cents: int
    days_overdue: int


class Customer(TypedDict):
    id: str
    name: str
    email: str


class Shop:
    """`effects` has each call that changed something."""

    def __init__(self) -> None:
        dice = random.Random(1)
        statuses: tuple[Any, ...] = ("paid", "shipped", "shipped", "cancelled")
        names = [f"{name} {family}" for name in _NAMES for family in _FAMILIES]
        self.effects: list[tuple[str, ...]] = []
        self._customers = {
            f"cus_{n}": Customer(id=f"cus_{n}", name=name, email=f"{name.lower().replace(' ', '.')}@example.com")
            for n, name in enumerate(names)
        }
        self._orders = [
            Order(
                id=f"ord_{n}",
                customer=dice.choice(list(self._customers)),
                country=dice.choice(("DE", "FR", "JP", "US")),
                cents=dice.randrange(500, 40_000),
                status=dice.choice(statuses),
            )
            for n in range(5 * PAGE)
        ]
        charged = self._orders[:PAGE] + dice.sample(self._orders[:PAGE], 4)
        self._charges = [Charge(id=f"ch_{n}", order=it["id"], cents=it["cents"]) for n, it in enumerate(charged)]
        self._invoices = [
            Invoice(
                id=f"inv_{n}", customer=customer, cents=dice.randrange(500, 40_000), days_overdue=dice.randrange(45)
            )
            for n, customer in enumerate(self._customers)
        ]
        parts = (_OPENINGS, _SUBJECTS, _ENDINGS)
        self._minutes = "\n".join(f"{dice.choice(_NAMES)}: {' '.join(map(dice.choice, parts))}." for _ in range(150))

    def tools(self) -> dict[str, Callable[..., Any]]:
        return {name: getattr(self, name) for name in vars(Shop) if name != "tools" and not name.startswith("_")}

    def get_order(self, id: str) -> Order:
        """Returns one order."""
        return next(order for order in self._orders if order["id"] == id)

    def list_orders(self, cursor: str | None = None) -> Orders:
        """Returns up to 100 orders, and the cursor of the next page."""
        end = int(cursor or 0) + PAGE
        return Orders(orders=self._orders[end - PAGE : end], next_cursor=str(end) if end < len(self._orders) else None)

    def list_charges(self) -> list[Charge]:
        """Returns today's charges, oldest first."""
        return self._charges

    def refund(self, charge: str) -> str:
        """Refunds a charge in full, and returns the refund's id."""
        self.effects.append(("refund", charge))
        return f"re_{charge}"

    def list_invoices(self) -> list[Invoice]:
        """Returns the unpaid invoices."""
        return self._invoices

    def get_customer(self, id: str) -> Customer:
        """Returns one customer."""
        return self._customers[id]

    def send_mail(self, to: str, subject: str, body: str) -> None:
        """Sends a mail."""
        self.effects.append(("mail", to, subject, body))

    def read_document(self, name: str) -> str:
        """Returns a document's text."""
        return {"minutes": self._minutes}[name]

    def add_note(self, customer: str, text: str) -> None:
        """Adds a note to a customer's record."""
        self.effects.append(("note", customer, text))
