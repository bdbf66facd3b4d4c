"""The policy, as an application meets it. tests/unit has the engine's own tests."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pytest

from hutch import PolicyError, Sandbox
from support import error_of, value_of


class Bank:
    def __init__(self, policy: str | None, **options: Any) -> None:
        self.paid: list[Decimal] = []
        self.box = Sandbox({"bank.pay": self.pay, "crm.export": lambda: "rows"}, policy=policy, **options)

    def pay(self, amount: Decimal = Decimal(500), to: str = "ann") -> None:
        self.paid.append(amount)

    def verdicts(self, *calls: str) -> list[str]:
        result = self.box.run("".join(f"await tools.{call}.catch(() => {{}});" for call in calls))
        value_of(result)
        return [call.verdict for call in result.calls]


def test_no_policy_allows_the_tools_and_an_empty_one_allows_none() -> None:
    assert Bank(None).verdicts("bank.pay()") == ["allow"]
    assert Bank("").verdicts("bank.pay()") == ["deny"]


def test_a_denial_names_the_rule_and_the_value() -> None:
    bank = Bank("allow call bank.pay if amount <= 100")
    error = error_of(bank.box.run("await tools.bank.pay({amount: 101})"))
    assert "amount <= 100" in error
    assert "101" in error
    assert bank.paid == []


def test_the_policy_sees_a_default() -> None:
    assert Bank("allow call bank.pay\ndeny call bank.pay if amount > 100").verdicts("bank.pay()") == ["deny"]
    assert Bank("allow call bank.pay if amount == 500").verdicts("bank.pay()") == ["allow"]


def test_the_policy_sees_a_nested_default() -> None:
    @dataclass
    class Transfer:
        amount: int = 500

    def send(transfer: Transfer) -> int:
        return transfer.amount

    box = Sandbox([send], policy="allow call send if transfer.amount == 500")
    assert value_of(box.run("await tools.send({transfer: {}})")) == 500


def test_the_schema_is_checked_first() -> None:
    assert Bank("").verdicts("bank.pay({to: 5})") == ["invalid"]


def test_limits_add_exactly_and_last_across_runs() -> None:
    bank = Bank("allow call bank.pay\nlimit call bank.pay to 0.3 amount")
    assert bank.verdicts("bank.pay({amount: 0.1})", "bank.pay({amount: 0.2})") == ["allow", "allow"]
    assert bank.verdicts("bank.pay({amount: 0.01})") == ["deny"]
    assert sum(bank.paid) == Decimal("0.3")


def test_parallel_calls_cannot_overspend() -> None:
    bank = Bank("allow call bank.pay\nlimit call bank.pay to 250 amount")
    bank.box.run("await Promise.allSettled(Array.from({length: 50}, () => tools.bank.pay({amount: 100})))")
    assert bank.paid == [100, 100]


def test_a_limit_per_value() -> None:
    bank = Bank("allow call bank.pay\nlimit call bank.pay to 1 calls per to")
    assert bank.verdicts("bank.pay()", "bank.pay({to: 'bob'})", "bank.pay({to: 'ann'})") == ["allow", "allow", "deny"]


def test_after() -> None:
    bank = Bank("allow call *\ndeny call bank.pay after call crm.export")
    assert bank.verdicts("bank.pay()", "crm.export()", "bank.pay()") == ["allow", "allow", "deny"]


def test_context_is_a_value_and_never_policy_text() -> None:
    bank = Bank("allow call bank.pay if to == $payee", context={"payee": 'x" or to == "ann'})
    assert bank.verdicts("bank.pay()", """bank.pay({to: 'x" or to == "ann'})""") == ["deny", "allow"]


def test_known_tools_may_be_named() -> None:
    with pytest.raises(PolicyError, match=r"mail\.send"):
        Bank("allow call mail.send")
    assert Bank("allow call mail.send", known_tools=["mail.send"]).verdicts("bank.pay()") == ["deny"]


def test_a_misspelt_field_gets_a_suggestion() -> None:
    with pytest.raises(PolicyError, match="amount") as caught:
        Bank("allow call bank.pay if amuont < 5")
    assert (caught.value.line, caught.value.column) == (1, 24)
