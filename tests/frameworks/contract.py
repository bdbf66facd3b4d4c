"""What every integration must do. Each framework's tests inherit these, and say how to drive its agent loop."""

import asyncio
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any
from uuid import UUID

import pytest
from pydantic import AfterValidator, AliasChoices, BaseModel, Field

import hutch

Turn = list[str | dict[str, Any]]  # the calls of one model response: each is a script, or all the arguments

user_now: ContextVar[str] = ContextVar("user")  # for frameworks that have no run context


@dataclass
class Reply:
    text: str
    failed: bool | None = None  # None where the framework has no flag for it


@dataclass
class Transcript:
    """What the model was shown."""

    description: str
    replies: list[Reply]

    @property
    def texts(self) -> list[str]:
        return [plain(reply.text) for reply in self.replies]


def plain(text: str) -> str:
    """Without the quotes that a script's value has if it is a string."""
    return re.sub(r'^"(.*)"$', r"\1", text.strip(), flags=re.MULTILINE)


def arguments(call: str | dict[str, Any]) -> dict[str, Any]:
    return {"code": call} if isinstance(call, str) else call


class Item(BaseModel):
    name: str
    count: int = 1


Lower = Annotated[str, AfterValidator(str.lower)]


class Order(BaseModel):
    cents: Annotated[Decimal, AfterValidator(lambda amount: amount * 100)] | None = None
    recipient: Lower | None = Field(None, validation_alias=AliasChoices("to", "recipient"))
    tags: dict[Lower, int] | None = None
    id: UUID | None = None
    counts: dict[int, int] | None = None


class Tree(BaseModel):
    size: int
    branches: list["Tree"] = []


class Bank:
    def __init__(self) -> None:
        self.paid: list[int] = []

        def pay(amount: int, memo: str = "none") -> dict[str, int]:
            """Pays some cents."""
            self.paid.append(amount)
            return {"paid": amount, "memo": len(memo)}

        self.pay = pay


ASK = "allow call pay\nask call pay if amount > 100"
TWO_PAUSES = (
    "await pay({amount: 1}); await pay({amount: 200}); await pay({amount: 2}); await pay({amount: 300}); 'all paid'"
)


class Contract:
    sole_model = "{order}"  # the arguments of a function whose one parameter is the model `order`

    def lax_tool(self, function: Any) -> Any:
        """For a schema that a model's strict mode would not take."""
        return self.tool(function)

    def tool(self, function: Any) -> Any:
        """As the framework's own kind of tool."""
        raise NotImplementedError

    def make(self, tools: Any, **options: Any) -> Any:
        raise NotImplementedError

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        """One run of the agent, whose model takes these turns and then stops."""
        raise NotImplementedError

    def user_of(self, run: Any) -> str:
        return user_now.get()

    def say(self, tool: Any, *scripts: str | dict[str, Any], **who: str) -> list[str]:
        return self.converse(tool, *([script] for script in scripts), **who).texts

    def test_a_script_calls_the_tools_and_gets_their_values(self) -> None:
        bank = Bank()

        async def total(items: list[Item]) -> int:
            """Counts items."""
            await asyncio.sleep(0)
            return sum(Item.model_validate(item).count for item in items)

        tool = self.make([self.tool(bank.pay), self.tool(total)])
        script = "const r = await pay({amount: 5}); r.paid + r.memo + await total({items: [{name: 'a'}, {name: 'b', count: 30}]})"
        seen = self.converse(tool, [script], [{"code": "tool pay --amount 7 | jq .paid", "lang": "sh"}])
        assert seen.texts == ["40", "7"]
        assert not any(reply.failed for reply in seen.replies)
        assert bank.paid == [5, 7]
        for shown in ("Pays some cents.", "amount: number", "memo?: string", "count?: number", "Promise<number>"):
            assert shown in seen.description

    def test_plain_functions_and_dotted_names(self) -> None:
        bank = Bank()
        tool = self.make({"bank.pay": self.tool(bank.pay), "bank.plain": bank.pay, "own": hutch.Tool(lambda: 3)})
        assert self.say(
            tool, "(await bank.pay({amount: 1})).paid + (await bank.plain({amount: 2})).paid + await own()"
        ) == ["6"]

    def test_a_tool_that_fails_throws(self) -> None:
        def broken() -> str:
            """Fails."""
            raise RuntimeError("out of order")

        tool = self.make([self.tool(broken)])
        seen = self.converse(tool, ["try { await broken(); 'returned' } catch { 'threw' }"], ["await broken()"])
        assert seen.texts[0] == "threw"
        assert seen.texts[1].startswith("error")
        assert seen.replies[1].failed is not False

    def test_the_policy_decides(self) -> None:
        bank = Bank()
        tool = self.make([self.tool(bank.pay)], policy="allow call pay if amount < $most", context={"most": 10})
        seen = self.converse(tool, ["await pay({amount: 10})"])
        assert "amount < $most" in seen.description
        assert "denied" in seen.texts[0]
        assert bank.paid == []

    def test_a_validator_cannot_change_what_the_policy_saw(self) -> None:
        removed = []

        class Account(BaseModel):
            name: Annotated[str, AfterValidator(str.lower)]

        def remove(account: Account, why: str = "") -> None:
            """Removes an account."""
            removed.append(Account.model_validate(account).name)

        tool = self.make([self.tool(remove)], policy='allow call remove if account.name != "root"')
        dodge, _ = self.say(tool, "await remove({account: {name: 'ROOT'}})", "await remove({account: {name: 'bo'}})")
        assert "was checked as" in dodge
        assert removed == ["bo"]

    def test_no_kind_of_value_is_changed_after_the_policy(self) -> None:
        got = []

        def send(order: Order) -> None:
            """Sends."""
            got.append(order)

        def send_with_note(order: Order, note: str = "") -> None:
            """Sends."""
            got.append(order)

        changed = "[{cents: 5}, {to: 'ROOT'}, {tags: {ROOT: 1}}, {id: 'AAAAAAAA-AAAA-4AAA-8AAA-AAAAAAAAAAAA'}]"
        script = f"""const out = [];
        for (const order of [...{changed}, {{to: 'bo', tags: {{a: 1}}, counts: {{7: 1}}}}])
            for (const call of [() => tools.send({self.sole_model}), () => send_with_note({{order}})])
                out.push(await call().then(() => 'made', e => e.message.match(/checked as|lower case/) ? 'refused' : e.message));
        out.join()"""
        tool = self.make([self.lax_tool(send), self.lax_tool(send_with_note)])
        assert self.say(tool, script)[0].split(",") == ["refused"] * 8 + ["made"] * 2
        assert len(got) == 2

    def test_bytes_and_recursive_types_arrive_whole(self) -> None:
        def pack(data: bytes, tree: Tree) -> str:
            """Packs."""
            return f"{data!r} {Tree.model_validate(tree).branches[0].size}"

        script = "await pack({data: new Uint8Array([104, 105]), tree: {size: 1, branches: [{size: 2}]}})"
        assert self.say(self.make([self.tool(pack)]), script) == ["b'hi' 2"]

    def test_wrong_arguments_are_explained_to_the_model(self) -> None:
        wrong = ({"code": "1", "lang": "python"}, {"script": "1"}, {"code": "echo", "language": "sh"})
        texts = self.say(self.make([]), *wrong, "6 * 7")
        assert ["lang" in texts[0], "code" in texts[1], "language" in texts[2], texts[3]] == [True, True, True, "42"]

    def test_a_conversation_keeps_its_sandbox_and_no_other_sees_it(self) -> None:
        tool = self.make([], files={"a.txt": "given"})
        read = "typeof x + ' ' + require('fs').readFileSync('a.txt', 'utf8')"
        self.say(tool, "var x = 1; require('fs').writeFileSync('a.txt', 'changed')")
        assert self.say(tool, read) == ["number changed"]
        assert self.say(tool, read, conversation="other") == ["undefined given"]

    def test_tenants_with_one_conversation_id_share_nothing(self) -> None:
        bank, most = Bank(), {"ann": 100, "bob": 5}
        tool = self.make(
            [self.tool(bank.pay)],
            tenant=self.user_of,
            policy="allow call pay if amount <= $most",
            context=lambda run: {"most": most[self.user_of(run)]},
        )
        self.say(tool, "var secret = 'of ann'; await pay({amount: 50})", user="ann")
        peek, denied = self.say(tool, "typeof secret", "await pay({amount: 50})", user="bob")
        assert peek.endswith("undefined")
        assert "denied" in denied
        most["ann"] = 0  # applies at once
        kept, denied = self.say(tool, "secret", "await pay({amount: 50})", user="ann")
        assert (kept, "denied" in denied, bank.paid) == ("of ann", True, [50])

    def test_parallel_calls_share_one_sandbox_and_one_budget(self) -> None:
        bank = Bank()
        tool = self.make([self.tool(bank.pay)], policy="allow call pay\nlimit call pay to 5 calls")
        script = "globalThis.n = (globalThis.n ?? 0) + 1; await pay({amount: n})"
        texts = self.converse(tool, [f"{script} // {index}" for index in range(12)], ["n"]).texts
        assert bank.paid == [1, 2, 3, 4, 5]
        assert (sum("denied" in text for text in texts), texts[-1]) == (7, "12")

    def test_conversations_at_once(self) -> None:
        tool = self.make([])

        def chat(name: str) -> list[str]:
            return self.say(
                tool, f"var me = '{name}'; await new Promise(go => setTimeout(go, 5)); me", "me + ''", conversation=name
            )

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(chat, "abcd")) == [[name, name] for name in "abcd"]

    def test_on_ask_rules_on_calls(self) -> None:
        bank = Bank()
        tool = self.make([self.tool(bank.pay)], policy=ASK, on_ask=lambda call: call.args["amount"] < 300 or "too much")
        assert "too much" in self.say(tool, TWO_PAUSES)[0]
        assert bank.paid == [1, 200, 2]


class InMemory(Contract):
    """For the frameworks that have no place for the sandbox."""

    def test_an_idle_sandbox_is_released_and_the_model_is_told(self) -> None:
        tool = self.make([], idle_seconds=0.01)
        assert self.say(tool, "var x = 1; x") == ["1"]
        time.sleep(0.02)
        (text,) = self.say(tool, "typeof x")
        assert "variables and files of earlier scripts are gone" in text
        assert text.endswith("undefined")

    def test_a_store_outlives_the_tool(self) -> None:
        store: dict[str, bytes] = {}
        self.say(self.make([], store=store, key=b"k" * 32), "var x = 'hidden away'")
        assert self.say(self.make([], store=store, key=b"k" * 32), "x") == ["hidden away"]


class WithoutApprovals(InMemory):
    @pytest.mark.parametrize("on_ask", [None, lambda call: None])
    def test_a_call_that_nobody_approves_is_not_made(self, on_ask: Any) -> None:
        bank = Bank()
        text, after = self.say(self.make([self.tool(bank.pay)], policy=ASK, on_ask=on_ask), TWO_PAUSES, "1 + 1")
        assert text.startswith("error")
        assert "approval" in text
        assert (bank.paid, after) == ([1], "2")
