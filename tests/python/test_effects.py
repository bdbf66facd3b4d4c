"""on_effect, for calls and for requests that it answers itself."""

import asyncio
from typing import Any

import pytest

from hutch import Effect, Error, Limits, Response, Sandbox, replay
from support import error_of, value_of

POLICY = "allow call pay if amount <= 100\nlimit call pay to 100 amount"


def paying(on_effect: Any, policy: str = POLICY, **options: Any) -> tuple[Sandbox, list[int]]:
    paid = []

    def pay(amount: int, note: str = "none") -> int:
        paid.append(amount)
        return amount

    return Sandbox([pay], policy=policy, on_effect=on_effect, **options), paid


def halve(effect: Effect) -> None:
    effect.args["amount"] //= 2


def test_it_sees_only_what_is_allowed_with_its_defaults() -> None:
    seen: list[Effect] = []
    box, paid = paying(seen.append)
    box.run("for (const amount of [60, 500, 'x', 60, 40]) await pay({amount}).catch(() => {})")
    assert [(effect.kind, effect.tool, effect.args["amount"], effect.args["note"]) for effect in seen] == [
        ("call", "pay", 60, "none"),
        ("call", "pay", 40, "none"),
    ]
    assert paid == [60, 40]
    assert not any("intercepted" in entry for entry in box.log)


def raises(effect: Effect) -> None:
    raise ValueError("over budget")


def denies_then_answers(effect: Effect) -> None:
    effect.deny("over budget")
    effect.answer(1)


@pytest.mark.parametrize(
    ("on_effect", "words"),
    [
        (lambda effect: effect.deny("over budget"), "denied by the application: over budget"),
        (denies_then_answers, "over budget"),
        (raises, "ValueError: over budget"),
        (lambda effect: False, "denied by the application."),
        (lambda effect: "no", "returned a str"),
        (lambda effect: setattr(effect, "tool", "other"), "cannot be changed"),
        (lambda effect: effect.answer(object()), "denied by the application"),
    ],
)
def test_a_denial_costs_nothing(on_effect: Any, words: str) -> None:
    rulings = [lambda effect: None, on_effect]
    box, paid = paying(lambda effect: rulings.pop()(effect))
    result = box.run("await pay({amount: 100})")
    assert words in error_of(result)
    assert (result.calls[0].verdict, result.calls[0]["intercepted"], paid) == ("deny", "denied", [])
    assert value_of(box.run("await pay({amount: 100})")) == 100


def test_a_change_is_charged_as_changed_and_once() -> None:
    box, paid = paying(halve)
    result = box.run("[await pay({amount: 100}), await pay({amount: 50}), await pay({amount: 24})]")
    assert value_of(result) == paid == [50, 25, 12]
    entry = result.calls[0]
    assert (entry.args["amount"], entry["original"], entry["intercepted"]) == (50, {"amount": 100}, "changed")
    assert replay(box.save())[0].value == paid


@pytest.mark.parametrize(("amount", "verdict"), [(101, "deny"), ("1", "invalid"), (True, "invalid")])
def test_a_change_is_checked_again(amount: object, verdict: str) -> None:
    box, paid = paying(lambda effect: effect.args.update(amount=amount))
    result = box.run("await pay({amount: 1})")
    assert "as the application changed it" in error_of(result)
    assert (result.calls[0].verdict, paid) == (verdict, [])


def test_an_answer_takes_the_place_of_the_call_and_counts() -> None:
    box, paid = paying(lambda effect: effect.answer({"cached": b"\xff"}))
    result = box.run("await pay({amount: 60})")
    assert (value_of(result), paid, result.calls[0]["intercepted"]) == ({"cached": b"\xff"}, [], "answered")
    assert "limit" in error_of(box.run("await pay({amount: 60})"))
    assert replay(box.save())[0].value == result.value


def test_it_sees_an_asked_call_once_it_is_approved() -> None:
    box, paid = paying(halve, POLICY + "\nask call pay", on_ask=lambda call: call.args["amount"] == 80)
    result = box.run("await pay({amount: 80})")
    assert (value_of(result), paid, result.calls[0].args["amount"]) == (40, [40], 40)
    assert replay(box.save())[0].value == 40


def test_a_change_that_needs_approval_is_not_made_twice() -> None:
    policy = POLICY + "\nask call pay if amount < 50"
    box, _ = paying(halve, policy)
    (pending,) = box.run("await pay({amount: 80})").pending
    loaded, paid = paying(halve, policy, _origin={"saved": box.save()})
    loaded.approve(pending.id)
    assert (value_of(loaded.resume()), paid) == (40, [40])


@pytest.mark.parametrize("under_arun", [False, True])
def test_an_async_one_keeps_calls_in_order(under_arun: bool) -> None:
    order = []

    async def on_effect(effect: Effect) -> None:
        await asyncio.sleep(effect.args["amount"] / 2000)
        order.append(effect.args["amount"])

    box, _ = paying(on_effect)
    code = "await Promise.all([50, 40, 20, 1].map((amount) => pay({amount}).catch(() => 0)))"
    assert value_of(asyncio.run(box.arun(code)) if under_arun else box.run(code)) == [50, 40, 0, 1]
    assert order == [50, 40, 1]


def test_one_that_never_decides_denies() -> None:
    box, paid = paying(lambda effect: asyncio.sleep(60), limits=Limits(tool_seconds=0.05))
    assert "did not decide in time" in error_of(box.run("await pay({amount: 1})"))
    assert "dropped" in error_of(
        box.run("pay({amount: 1}); await new Promise((go) => setTimeout(go, 5)); throw 'dropped'")
    )
    assert paid == []


def test_a_fork_keeps_it() -> None:
    box, _ = paying(halve)
    assert value_of(box.fork().run("await pay({amount: 8})")) == 4


def test_it_answers_requests() -> None:
    def on_effect(effect: Effect) -> None:
        moved = effect.url.endswith("/old")
        effect.answer(Response(status=308, headers={"Location": "new"}) if moved else {"url": effect.url, "n": 1})

    box = Sandbox(policy="allow fetch GET https://api.test/**", on_effect=on_effect)
    assert value_of(box.run("(await fetch('https://API.test:443/old')).json()")) == {
        "url": "https://api.test/new",
        "n": 1,
    }
    assert box.run("curl -sL https://api.test/old | jq .n", "sh").stdout == "1\n"


def test_only_a_rule_makes_describe_mention_the_network() -> None:
    assert "curl" not in Sandbox().describe() + Sandbox(policy="").describe()
    assert "`fetch` and `curl`" in Sandbox(policy="allow fetch GET https://api.test/**").describe()


@pytest.mark.parametrize(
    "options",
    [
        {"on_effect": 5},
        {"secret_headers": {"https://api.test/**": "hush"}},
        {"secret_headers": {"api.test": {"X-Key": "hush"}}},
        {"secret_headers": {"https://*/**": {"X-Key": "hush"}}},
        {"secret_headers": {"https://api.test/**": {"X-Key": "hush\n"}}},
        {"secret_headers": {"https://api.test/**": {"Host": "hush"}}},
    ],
)
def test_mistakes(options: dict[str, Any]) -> None:
    with pytest.raises(Error) as raised:
        Sandbox(**options)
    assert "hush" not in str(raised.value)
