import asyncio
import json
import uuid
from typing import Any

import pytest
from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunState,
    SQLiteSession,
    ToolGuardrailFunctionOutput,
    function_tool,
    tool_input_guardrail,
    tool_output_guardrail,
)
from agents.testing import ScriptedModel, assistant_message, function_call

from contract import ASK, TWO_PAUSES, Bank, InMemory, Reply, Transcript, Turn, arguments, plain
from examples import LARGE, run_example
from hutch.integrations.openai_agents import code_tool


def scripted(*turns: Turn) -> ScriptedModel:
    steps = [[function_call("run_code", arguments(call), call_id=uuid.uuid4().hex) for call in turn] for turn in turns]
    return ScriptedModel([*steps, [assistant_message("done")]])


def shown(model: ScriptedModel) -> list[str]:
    return [plain(item["output"]) for item in model.last_call.input if item.get("type") == "function_call_output"]


def run(agent: Agent, given: Any = "go", **options: Any) -> Any:
    return asyncio.run(Runner.run(agent, given, **options))


def asked(result: Any) -> list[tuple[str, int]]:
    return [(item.name, json.loads(item.arguments)["amount"]) for item in result.interruptions]


class TestAgents(InMemory):
    def tool(self, function: Any) -> Any:
        return function_tool(function)

    def lax_tool(self, function: Any) -> Any:
        return function_tool(function, strict_mode=False)

    def make(self, tools: Any, **options: Any) -> Any:
        return code_tool(tools, conversation=lambda run: run.context["chat"], **options)

    def user_of(self, run: Any) -> str:
        return run.context["user"]

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        model = scripted(*turns)
        run(Agent("a", tools=[tool]), context={"chat": conversation, "user": user}, run_config=RunConfig(model=model))
        return Transcript(model.first_call.tools[0].description, [Reply(text) for text in shown(model)])


def test_by_default_a_run_is_a_conversation() -> None:
    tool, session = code_tool([]), SQLiteSession("chat")
    first, second = scripted(["var x = 1; x"], ["x + 1"]), scripted(["typeof x"])
    run(Agent("a", model=first, tools=[tool]), session=session)
    run(Agent("a", model=second, tools=[tool]), session=session)
    assert shown(first) == ["1", "2"]
    assert "are gone" in shown(second)[-1]
    assert shown(second)[-1].endswith("undefined")


@pytest.mark.parametrize("elsewhere", [False, True])
def test_each_pause_is_an_interruption(elsewhere: bool) -> None:
    bank, store = Bank(), {}
    model = scripted(["var x = 7; " + TWO_PAUSES], ["x"])

    def new_agent() -> Agent:
        return Agent("a", model=model, tools=[code_tool([function_tool(bank.pay)], policy=ASK, store=store)])

    agent = new_agent()
    result = run(agent)
    for amount, paid in ((200, [1]), (300, [1, 200, 2])):
        assert (asked(result), bank.paid) == ([("pay", amount)], paid)
        state = result.to_state()
        if elsewhere:
            agent = new_agent()
            state = asyncio.run(RunState.from_string(agent, state.to_string()))
        state.approve(state.get_interruptions()[0])
        result = run(agent, state)
    assert (shown(model), bank.paid) == (["all paid", "7"], [1, 200, 2, 300])


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_run_keeps_its_sandbox_through_the_approval_of_another_tool(elsewhere: bool) -> None:
    calls = [("run_code", {"code": "var x = 7"}), ("other", {}), ("run_code", {"code": "x"})]
    steps = [[function_call(name, args, call_id=f"call_{index}")] for index, (name, args) in enumerate(calls)]
    model = ScriptedModel([*steps, [assistant_message("done")]])
    other = function_tool(lambda: "called", name_override="other", needs_approval=True)
    agent = Agent("a", model=model, tools=[other, code_tool([])])
    state = run(agent).to_state()
    if elsewhere:
        state = asyncio.run(RunState.from_string(agent, state.to_string()))
    state.approve(state.get_interruptions()[0])
    run(agent, state)
    assert shown(model)[1:] == ["called", "7"]


def test_calls_are_ruled_on_one_by_one_and_a_parallel_script_waits() -> None:
    bank = Bank()
    both = "(await Promise.allSettled([pay({amount: 200}), pay({amount: 300})])).map(it => it.value?.paid ?? it.reason.message).join()"
    model = scripted([both, "await pay({amount: 5})"])
    agent = Agent("a", model=model, tools=[code_tool([bank.pay], policy=ASK)])
    result = run(agent)
    assert asked(result) == [("pay", 200), ("pay", 300)]
    state = result.to_state()
    state.approve(result.interruptions[0])
    result = run(agent, state)
    assert (asked(result), bank.paid) == ([("pay", 300)], [])
    state = result.to_state()
    state.reject(result.interruptions[0], rejection_message="not today")
    run(agent, state)
    assert bank.paid == [200]
    assert sorted(
        (text.startswith("200,") and "not today" in text, "was not run" in text) for text in shown(model)
    ) == [(False, True), (True, False)]


@pytest.mark.parametrize("same_tool", [True, False])
def test_an_approval_that_is_sent_again_makes_no_call(same_tool: bool) -> None:
    bank = Bank()
    tool = code_tool([bank.pay], policy=ASK)
    agent = Agent("a", model=scripted([TWO_PAUSES]), tools=[tool])
    result = run(agent)
    state = result.to_state()
    state.approve(result.interruptions[0])
    text = state.to_string()
    assert asked(run(agent, state)) == [("pay", 300)]
    model = scripted()
    again = Agent("a", model=model, tools=[tool if same_tool else code_tool([bank.pay], policy=ASK)])
    result = run(again, asyncio.run(RunState.from_string(again, text)))
    assert asked(result) == [("pay", 300)] if same_tool else "no longer waiting" in shown(model)[0]
    assert bank.paid == [1, 200, 2]


def test_a_request_is_asked_about_too() -> None:
    tool = code_tool([], policy="allow fetch GET https://example.invalid/**\nask fetch https://example.invalid/**")
    model = scripted(["await fetch('https://example.invalid/a')"])
    agent = Agent("a", model=model, tools=[tool])
    result = run(agent)
    assert json.loads(result.interruptions[0].arguments)["url"] == "https://example.invalid/a"
    state = result.to_state()
    state.reject(result.interruptions[0], rejection_message="stay home")
    run(agent, state)
    assert "stay home" in shown(model)[0]


@pytest.mark.parametrize("policy", [None, "allow call *"])
def test_a_tool_that_needs_approval_still_does_when_streaming(policy: str | None) -> None:
    bank = Bank()
    tool = code_tool({"bank.pay": function_tool(bank.pay, needs_approval=True)}, policy=policy)
    agent = Agent("a", model=scripted(["await bank.pay({amount: 1})"]), tools=[tool])

    async def stream(given: Any) -> Any:
        result = Runner.run_streamed(agent, given)
        async for _ in result.stream_events():
            pass
        return result

    result = asyncio.run(stream("go"))
    assert (asked(result), bank.paid) == ([("bank.pay", 1)], [])
    state = result.to_state()
    state.approve(result.interruptions[0])
    assert (asyncio.run(stream(state)).final_output, bank.paid) == ("done", [1])


def test_a_tool_keeps_its_context_switch_guardrails_and_error_text() -> None:
    allow, reject = ToolGuardrailFunctionOutput.allow, ToolGuardrailFunctionOutput.reject_content
    before = tool_input_guardrail(lambda data: reject("rude") if "rude" in data.context.tool_arguments else allow())
    after = tool_output_guardrail(lambda data: reject("leak") if "secret" in data.output else allow())

    @function_tool(
        tool_input_guardrails=[before], tool_output_guardrails=[after], failure_error_function=lambda *_: "oops"
    )
    def echo(run: RunContextWrapper[str], text: str) -> str:
        if not text:
            raise ValueError("private detail")
        return f"{run.context}:{text}"

    off = function_tool(lambda: "called", name_override="off", is_enabled=lambda run, agent: run.context == "root")
    calls = ("echo({text: 'a'})", "echo({text: 'rude'})", "echo({text: 'secret'})", "echo({text: ''})", "off()")
    model = scripted(*([f"await {call}.catch(e => 'threw ' + e.message.split(': ').pop())"] for call in calls))
    run(Agent("a", model=model, tools=[code_tool([echo, off])]), context="ann")
    assert shown(model) == [
        "ann:a",
        "threw rude",
        "threw leak",
        "threw oops",
        "threw the tool is not enabled in this run",
    ]


def test_bytes_are_base64_for_a_written_schema_and_text_for_a_function() -> None:
    async def echo(context: Any, arguments: str) -> str:
        return json.loads(arguments)["data"]

    def size(data: bytes) -> int:
        return len(data)

    schema = {"type": "object", "properties": {"data": {"type": "string", "contentEncoding": "base64"}}}
    model = scripted(*([f"await {name}({{data: new Uint8Array([255, 254])}})"] for name in ("echo", "size")))
    run(Agent("a", model=model, tools=[code_tool([FunctionTool("echo", "", schema, echo), function_tool(size)])]))
    assert shown(model)[0] == "//4="
    assert "must be UTF-8" in shown(model)[1]


def test_an_agent_as_a_tool() -> None:
    inner = Agent("inner", model=scripted()).as_tool("helper", "Helps.")
    model = scripted(["await helper({input: 'hi'})"])
    run(Agent("a", model=model, tools=[code_tool([inner])]))
    assert shown(model) == ["done"]


def test_an_agent_as_a_tool_that_pauses_is_an_error() -> None:
    bank = Bank()
    steps = [[function_call("pay", {"amount": 1, "memo": ""}, call_id="1")]]
    inner = Agent("inner", model=ScriptedModel(steps), tools=[function_tool(bank.pay, needs_approval=True)])
    model = scripted(["await helper({input: 'hi'})"])
    run(Agent("a", model=model, tools=[code_tool([inner.as_tool("helper", "Helps.")])]))
    assert shown(model)[0].startswith("error")
    assert bank.paid == []


def test_the_example() -> None:
    assert run_example("OpenAI Agents", model=scripted([LARGE]))["refunds"] == ["ch_2"]
