import asyncio
from typing import Any

import pytest
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    FunctionToolset,
    ModelMessagesTypeAdapter,
    ModelRetry,
    RunContext,
    Tool,
    ToolApproved,
    ToolDenied,
    ToolReturn,
)
from pydantic_ai.capabilities import AbstractCapability, HandleDeferredToolCalls
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

import hutch
from contract import ASK, TWO_PAUSES, Bank, InMemory, Reply, Transcript, Turn, arguments
from examples import LARGE, run_example
from hutch.integrations.pydantic_ai import code_toolset


class Scripted(FunctionModel):
    def __init__(self, *turns: Turn) -> None:
        left = list(turns)

        def respond(messages: list[Any], info: Any) -> ModelResponse:
            parts = [part for message in messages for part in message.parts if isinstance(part, ToolReturnPart)]
            self.seen = Transcript(
                info.function_tools[0].description, [Reply(it.content, it.outcome != "success") for it in parts]
            )
            return ModelResponse(
                [ToolCallPart("run_code", arguments(it)) for it in left.pop(0)] if left else [TextPart("done")]
            )

        super().__init__(respond)


def agent_of(model: Scripted, toolset: Any, **options: Any) -> Agent:
    return Agent(model, toolsets=[toolset], output_type=[str, DeferredToolRequests], **options)


def run(agent: Agent, *prompt: str, **options: Any) -> Any:
    return asyncio.run(agent.run(*prompt, **options))


def asked(result: Any) -> list[int]:
    return [call["args"]["amount"] for it in result.output.metadata.values() for call in it["calls"]]


def resume(agent: Agent, result: Any, **answers: Any) -> Any:
    history = ModelMessagesTypeAdapter.validate_json(result.all_messages_json())
    answers = answers or {"approve_all": True, "metadata": result.output.metadata}
    return run(agent, message_history=history, deferred_tool_results=result.output.build_results(**answers))


class TestAgent(InMemory):
    sole_model = "order"

    def tool(self, function: Any) -> Any:
        return Tool(function)

    def make(self, tools: Any, **options: Any) -> Any:
        return code_toolset(tools, **options)

    def user_of(self, run: Any) -> str:
        return run.deps

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        model = Scripted(*turns)
        run(agent_of(model, tool), "go", conversation_id=conversation, deps=user)
        return model.seen


def test_the_history_is_the_conversation_of_one_user() -> None:
    model = Scripted(["var x = 1"])
    toolset = code_toolset([])
    history = run(agent_of(model, toolset), "go", user_id="ann").all_messages()
    for options, expected in (
        ({"message_history": history, "user_id": "ann"}, "number"),
        ({"message_history": history, "user_id": "bob"}, "what you need.\nundefined"),
        ({"user_id": "ann"}, "undefined"),
    ):
        model = Scripted(["typeof x"])
        run(agent_of(model, toolset), "go", **options)
        assert model.seen.texts[-1].endswith(expected)


def test_each_tenant_is_shown_its_own_rules_and_tools() -> None:
    bank = Bank()
    only_ann = Tool(bank.pay, prepare=lambda run, definition: definition if run.deps == "ann" else None)
    toolset = code_toolset(
        [only_ann], tenant=lambda run: run.deps, policy=lambda run: f"allow call pay if amount < {len(run.deps)}"
    )
    ann, robert = (
        TestAgent().converse(toolset, ["await tools.pay({amount: 1})"], user=user) for user in ("ann", "robert")
    )
    assert "amount < 3" in ann.description
    assert "Pays some cents" not in robert.description
    assert (robert.replies[0].failed, bank.paid) == (True, [1])


def test_each_pause_is_a_deferred_request_even_in_another_process() -> None:
    bank, store, model = Bank(), {}, Scripted([TWO_PAUSES, "await pay({amount: 5})"])

    def new_agent() -> Agent:
        return agent_of(model, code_toolset([bank.pay], policy=ASK, store=store))

    first = run(new_agent(), "go")
    assert (asked(first), bank.paid) == ([200], [1])
    second = resume(new_agent(), first)
    assert (asked(second), bank.paid) == ([300], [1, 200, 2])
    assert asked(resume(new_agent(), first)) == [300]  # the first approval, sent twice
    with pytest.raises(hutch.Error, match="which pause"):
        resume(new_agent(), first, approve_all=True)
    assert resume(new_agent(), second).output == "done"
    assert bank.paid == [1, 200, 2, 300]
    assert sorted(text[:30] for text in model.seen.texts) == ["all paid", "error: This script was not run"]


def test_an_approval_for_a_sandbox_that_is_gone_runs_nothing() -> None:
    bank, model = Bank(), Scripted([TWO_PAUSES])
    resume(
        agent_of(model, code_toolset([bank.pay], policy=ASK)),
        run(agent_of(model, code_toolset([bank.pay], policy=ASK)), "go"),
    )
    assert "no longer waiting" in model.seen.texts[0]
    assert bank.paid == [1]


def test_an_approval_of_an_edited_script_does_not_approve_the_original() -> None:
    bank, model = Bank(), Scripted(["await pay({amount: 9000})"])
    agent = agent_of(model, code_toolset([bank.pay], policy=ASK))
    result = run(agent, "go")
    edited = ToolApproved(override_args={"code": "await pay({amount: 5})"})
    resume(agent, result, approvals={result.output.approvals[0].tool_call_id: edited})
    assert (model.seen.replies[0].failed, bank.paid) == (True, [])


def test_an_old_approval_does_not_fit_a_new_script_with_the_same_id() -> None:
    bank, scripts = Bank(), ["await pay({amount: 200})", None, "await pay({amount: 9000})", None]

    def respond(messages: list[Any], info: Any) -> ModelResponse:
        code = scripts.pop(0)
        return ModelResponse([ToolCallPart("run_code", {"code": code}, "call_0") if code else TextPart("done")])

    agent = agent_of(FunctionModel(respond), code_toolset([bank.pay], policy=ASK))
    first = run(agent, "go", conversation_id="chat")
    resume(agent, first, approve_all=True)
    assert asked(run(agent, "go", conversation_id="chat")) == [9000]
    resume(agent, first, approve_all=True)
    assert bank.paid == [200]


def test_an_approval_is_spent_though_the_store_then_fails() -> None:
    bank, model, outages = Bank(), Scripted(["await pay({amount: 200})"], ["1"], ["2"]), [OSError("down")]

    class Store(dict):
        def __setitem__(self, key: str, data: bytes) -> None:
            if bank.paid and outages:
                raise outages.pop()
            super().__setitem__(key, data)

    agent = agent_of(model, code_toolset([bank.pay], policy=ASK, store=Store()))
    result = run(agent, "go")
    with pytest.raises(OSError, match="down"):
        resume(agent, result)
    resume(agent, result)
    again, warned, after = model.seen.texts
    assert ("no longer waiting" in again, "cut off" in warned, after, bank.paid) == (True, True, "2", [200])


def test_a_run_that_is_cancelled_as_it_is_approved_leaves_the_sandbox_usable() -> None:
    bank, model, on_read = Bank(), Scripted(["var x = 7; await pay({amount: 200})"], ["x"], ["x"]), []

    class Store(dict):
        def get(self, key: str) -> Any:
            while on_read:
                on_read.pop()()
            return super().get(key)

    agent = agent_of(model, code_toolset([bank.pay], policy=ASK, store=Store()))
    result = run(agent, "go", conversation_id="chat")

    async def cancelled() -> None:
        answers = result.output.build_results(approve_all=True)
        task = asyncio.create_task(agent.run(message_history=result.all_messages(), deferred_tool_results=answers))
        loop = asyncio.get_running_loop()

        async def cancel() -> None:
            task.cancel()
            for _ in range(100):  # it takes some turns of the loop to reach the tool
                await asyncio.sleep(0)

        on_read.append(lambda: asyncio.run_coroutine_threadsafe(cancel(), loop).result())
        await asyncio.wait([task])

    asyncio.run(cancelled())
    run(agent, "again", conversation_id="chat")
    assert model.seen.texts[-1] == "7"


@pytest.mark.parametrize("is_async", [False, True])
def test_on_ask_satisfies_a_toolset_that_requires_approval(is_async: bool) -> None:
    bank, on_ask = Bank(), lambda call: asyncio.sleep(0, True) if is_async else True
    toolset = code_toolset(FunctionToolset([bank.pay]).approval_required(), policy=ASK, on_ask=on_ask)
    TestAgent().say(toolset, "await pay({amount: 200})")
    assert bank.paid == [200]


def test_a_denial_stops_the_script_and_says_what_it_had_done() -> None:
    bank, model = Bank(), Scripted(["var x = 7; " + TWO_PAUSES], ["x"])
    agent = agent_of(model, code_toolset([bank.pay], policy=ASK))
    result = run(agent, "go")
    resume(agent, result, approvals={result.output.approvals[0].tool_call_id: ToolDenied("not today")})
    denial, after = model.seen.texts
    assert denial.startswith("not today")
    assert 'pay({"amount":1,' in denial
    assert (after, bank.paid) == ("7", [1])


def test_a_script_that_was_left_waiting_is_reported_before_another_runs() -> None:
    bank, model = Bank(), Scripted([TWO_PAUSES], ["await pay({amount: 1})"], ["1 + 1"])
    agent = agent_of(model, code_toolset([bank.pay], policy=ASK))
    run(agent, "go", conversation_id="chat")
    run(agent, "never mind", conversation_id="chat")
    assert 'pay({"amount":1,' in model.seen.texts[0]
    assert (model.seen.texts[1], bank.paid) == ("2", [1])


def test_a_handler_approves_within_the_run() -> None:
    bank, model = Bank(), Scripted([TWO_PAUSES])
    handler = HandleDeferredToolCalls(lambda run, requests: requests.build_results(approve_all=True))
    result = run(agent_of(model, code_toolset([bank.pay], policy=ASK), capabilities=[handler]), "go")
    assert (result.output, bank.paid) == ("done", [1, 200, 2, 300])


def test_a_handler_denies_a_later_pause() -> None:
    bank, model, rulings = Bank(), Scripted([TWO_PAUSES]), [True, ToolDenied("not today")]
    handler = HandleDeferredToolCalls(
        lambda run, asked: asked.build_results(approvals={asked.approvals[0].tool_call_id: rulings.pop(0)})
    )
    run(agent_of(model, code_toolset([bank.pay], policy=ASK), capabilities=[handler]), "go")
    assert model.seen.texts[0].startswith("not today\nThe script was stopped")
    assert bank.paid == [1, 200, 2]


def test_a_hook_of_the_agent_sees_the_calls_of_a_script() -> None:
    seen = []

    class Watch(AbstractCapability):
        async def before_tool_execute(self, ctx: Any, *, call: Any, tool_def: Any, args: Any) -> Any:
            seen.append(call.tool_name)
            return args

    run(agent_of(Scripted(["await pay({amount: 1})"]), code_toolset([Bank().pay]), capabilities=[Watch()]), "go")
    assert seen == ["run_code", "pay"]


def test_a_tool_that_requires_approval_still_does() -> None:
    bank = Bank()
    agent = agent_of(Scripted(["await pay({amount: 1})"]), code_toolset([Tool(bank.pay, requires_approval=True)]))
    result = run(agent, "go")
    assert (asked(result), bank.paid) == ([1], [])
    resume(agent, result, approve_all=True)
    assert bank.paid == [1]


def test_a_toolset_that_requires_approval_needs_an_ask_rule() -> None:
    bank, model = Bank(), Scripted(["await pay({amount: 1})"], ["await pay({amount: 200})"])
    agent = agent_of(model, code_toolset(FunctionToolset([bank.pay]).approval_required(), policy=ASK))
    resume(agent, run(agent, "go"))
    assert "no `ask` rule" in model.seen.texts[0]
    assert bank.paid == [200]


def test_the_run_context_retries_and_rich_returns() -> None:
    def greet(run: RunContext[str], name: str) -> ToolReturn:
        if not name:
            raise ModelRetry("give a name")
        return ToolReturn(f"{run.deps} greets {name}")

    toolset = code_toolset({"crm": FunctionToolset([greet])})
    retry, _, greeting = TestAgent().say(
        toolset, "await crm_greet({name: ''})", "await crm_greet({name: ''})", "await crm_greet({name: 'bo'})"
    )
    assert ("give a name" in retry, greeting) == (True, "ann greets bo")


def test_the_example() -> None:
    assert run_example("Pydantic AI", model=Scripted([LARGE]))["refunds"] == ["ch_2"]
