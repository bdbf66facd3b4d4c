"""An `ask` rule pauses a call until the application rules on it."""

import asyncio
import time

import pytest

from hutch import Error, Limits, Sandbox
from support import error_of, value_of

POLICY = "allow call *\nask call pay if amount > 10\nlimit call pay to 100 amount"


class Bank:
    def __init__(self):
        self.paid = []
        self.tools = {"pay": self.pay, "note": lambda: "noted"}

    def pay(self, amount: int) -> int:
        self.paid.append(amount)
        return amount

    def open(self, **options):
        return Sandbox(self.tools, policy=POLICY, **options)


@pytest.fixture
def bank():
    return Bank()


def test_a_pause_and_an_approval(bank):
    box = bank.open()
    result = box.run("console.log('before'); const n = await pay({amount: 50}); console.log('after'); n")
    assert (result.status, result.stdout, result.error, bank.paid) == ("paused", "before\n", None, [])
    (call,) = result.pending
    assert (call.tool, call.args, call.rule, call.in_doubt) == (
        "pay",
        {"amount": 50},
        "ask call pay if amount > 10",
        False,
    )
    assert box.pending == result.pending
    assert "needs approval (not made)" in str(result)
    with pytest.raises(Error, match=call.id):
        box.run("1")
    assert box.resume().status == "paused"
    box.approve(call.id, by="ann")
    assert (bank.paid, box.pending) == ([], [])
    result = box.resume()
    assert (value_of(result), result.stdout, bank.paid) == (50, "before\nafter\n", [50])
    assert [(c.verdict, c.outcome, c.ruling, c.by) for c in result.calls] == [("allow", "ok", "approved", "ann")]


def test_a_rejection_is_an_error_in_the_script(bank):
    box = bank.open()
    box.reject(box.run("await pay({amount: 50}).catch(e => [e.code, e.message])").pending[0].id, "too much")
    result = box.resume()
    assert value_of(result)[0] == "REJECTED"
    assert value_of(result)[1].endswith(": too much")
    assert (bank.paid, result.calls[0].verdict) == ([], "deny")


def test_other_tasks_go_on_and_the_pause_cannot_be_skipped(bank):
    box = bank.open()
    result = box.run("""
        const late = new Promise(r => setTimeout(r, 300, 'skipped'));
        const work = pay({amount: 50}).catch(() => 'caught');
        console.log(await note(), await pay({amount: 1}));
        await Promise.race([work, late])
    """)
    assert (result.status, result.stdout) == ("paused", "noted 1\n")
    time.sleep(0.35)
    box.approve(box.pending[0].id)
    assert value_of(box.resume()) == 50


def test_waiting_counts_against_no_limit_and_the_date_moves_on(bank):
    box = bank.open(limits=Limits(wall_seconds=1, tool_seconds=1))
    box.run("const t = Date.now(); await pay({amount: 50}); Date.now() - t")
    time.sleep(1.1)
    box.approve(box.pending[0].id)
    assert value_of(box.resume()) >= 1090


def test_budgets_are_checked_again(bank):
    box = bank.open()
    box.run("await Promise.allSettled([60, 60, 200].map(amount => pay({amount})))")
    assert len(box.pending) == 2
    for call in box.pending:
        box.approve(call.id)
    assert [call.verdict for call in box.resume().calls] == ["allow", "deny", "deny"]
    assert bank.paid == [60]


def test_an_approval_is_for_one_call(bank):
    box = bank.open()
    first = box.run("await pay({amount: 20}); await pay({amount: 20})").pending[0].id
    box.approve(first)
    assert box.resume().pending[0].id != first
    with pytest.raises(Error, match="no pending call"):
        box.approve(first)
    assert "interrupted" in error_of(box.cancel())
    assert (bank.paid, value_of(box.run("1"))) == ([20], 1)
    for misuse in (box.resume, box.cancel, lambda: box.approve(first)):
        with pytest.raises(Error, match="not paused"):
            misuse()


def test_a_pause_in_mid_pipeline(bank):
    box = bank.open()
    result = box.run("seq 9 12 | while read n; do tool pay --amount $n; done | tee /tmp/x | sed 's/^/paid /'", "sh")
    while result.status == "paused":
        box = Sandbox.load(box.save(), bank.tools, policy=POLICY)
        box.approve(box.pending[0].id)
        result = box.resume()
    assert (result.stdout, bank.paid) == ("paid 9\npaid 10\npaid 11\npaid 12\n", [9, 10, 11, 12])
    assert box.files.read("/tmp/x") == b"9\n10\n11\n12\n"


@pytest.mark.parametrize("under_arun", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
def test_on_ask(bank, under_arun, is_async):
    def on_ask(call):
        return {11: True, 12: False, 13: "why", 14: None}[call.args["amount"]]

    async def later(call):
        await asyncio.sleep(0.01)
        return on_ask(call)

    box = bank.open(on_ask=later if is_async else on_ask)
    code = "for (const amount of [11, 12, 13, 14]) console.log(await pay({amount}).catch(e => e.message.slice(-3)))"
    result = asyncio.run(box.arun(code)) if under_arun else box.run(code)
    assert (result.status, result.stdout.split(), bank.paid) == ("paused", ["11", "it.", "why"], [11])
    box.settle(box.pending[0].id, "settled")
    assert asyncio.run(box.aresume()).stdout.endswith("settled\n")


@pytest.mark.parametrize(("on_ask", "raised"), [(lambda call: 1, Error), (lambda call: 1 / 0, ZeroDivisionError)])
def test_a_faulty_on_ask_approves_nothing(bank, on_ask, raised):
    box = bank.open(on_ask=on_ask)
    with pytest.raises(raised):
        box.run("await pay({amount: 50})")
    assert (bank.paid, value_of(box.run("1"))) == ([], 1)


def test_cancelling_arun_while_a_person_thinks(bank):
    async def main():
        asked = asyncio.Event()

        async def think(call):
            asked.set()
            await asyncio.sleep(60)

        box = bank.open(on_ask=think)
        run = asyncio.create_task(box.arun("await pay({amount: 50})"))
        await asked.wait()
        run.cancel()
        with pytest.raises(asyncio.CancelledError):
            await run
        assert value_of(await box.arun("1")) == 1

    asyncio.run(main())
