import asyncio
import json
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
from crewai import Agent, BaseLLM, Crew, Task
from crewai.execution import clear_execution_uuid, set_execution_uuid
from crewai.hooks import clear_all_tool_call_hooks, register_after_tool_call_hook, register_before_tool_call_hook
from crewai.tools import BaseTool
from crewai.tools import tool as as_tool

from contract import ASK, TWO_PAUSES, Bank, Reply, Transcript, Turn, WithoutApprovals, arguments, user_now
from examples import SMALL, run_example
from hutch.integrations.crewai import code_tool


class Scripted(BaseLLM):
    turns: list[Any]
    native: bool = True
    seen: Any = None

    def supports_function_calling(self) -> bool:
        return self.native

    def call(self, messages: Any, tools: Any = None, *args: Any, **kwargs: Any) -> Any:
        turn = self.turns.pop(0) if self.turns else []
        if not self.native:
            self.seen = "\n".join(message["content"] for message in messages)
            return (
                f"Thought: go\nAction: run_code\nAction Input: {json.dumps(arguments(turn[0]))}"
                if turn
                else "Final Answer: done"
            )
        replies = [Reply(message["content"]) for message in messages if message["role"] == "tool"]
        self.seen = Transcript(tools[0]["function"]["description"], replies)
        calls = [
            {"id": uuid.uuid4().hex, "function": {"name": "run_code", "arguments": json.dumps(arguments(it))}}
            for it in turn
        ]
        return calls or "done"

    async def acall(self, *args: Any, **kwargs: Any) -> Any:
        return self.call(*args, **kwargs)


def scripted(*turns: Turn, native: bool = True) -> Scripted:
    return Scripted(model="scripted", turns=list(turns), native=native)


def crew_of(model: Scripted, tool: Any, **options: Any) -> Crew:
    agent = Agent(role="clerk", goal="help", backstory="none", llm=model, tools=[tool])
    return Crew(agents=[agent], tasks=[Task(description="go", expected_output="done", agent=agent)], **options)


class TestCrew(WithoutApprovals):
    def tool(self, function: Any) -> Any:
        return as_tool(function)

    def make(self, tools: Any, **options: Any) -> Any:
        return code_tool(tools, **options)

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        model, token = scripted(*turns), set_execution_uuid(conversation)
        user_now.set(user)
        try:
            crew_of(model, tool).kickoff()
        finally:
            clear_execution_uuid(token)
        return model.seen


@pytest.mark.parametrize("kickoff", [Crew.kickoff, lambda crew: asyncio.run(crew.akickoff())])
def test_a_kickoff_is_a_conversation_and_no_result_is_cached(kickoff: Any) -> None:
    count, model = ["globalThis.n = (globalThis.n ?? 0) + 1"], scripted()
    crew = crew_of(model, code_tool([]), cache=True)
    for _ in range(2):
        model.turns = [count, count]
        kickoff(crew)
        assert model.seen.texts[-2:] == ["1", "2"]


def test_a_model_without_function_calling() -> None:
    bank, model = Bank(), scripted(["(await pay({amount: 6})).paid * 7"], native=False)
    crew_of(model, code_tool([as_tool(bank.pay)])).kickoff(inputs={"amount": "unused"})
    assert "Pays some cents." in model.seen
    assert "Observation: 42" in model.seen


def test_classes_keep_their_async_forms_and_their_limits() -> None:
    class Both(BaseTool):
        name: str = "Look Up"
        description: str = "Looks up."

        def _run(self, key: str) -> str:
            return f"sync {key}"

        async def _arun(self, key: str) -> str:
            return f"async {key}"

    class AsyncRun(BaseTool):
        name: str = "later"
        description: str = "Waits."

        async def _run(self) -> int:
            return 3

    tool = code_tool([Both(max_usage_count=2), AsyncRun()])
    assert tool.run(code="await look_up({key: 'a'}) + await later()") == '"sync a3"'
    assert asyncio.run(tool.arun(code="await look_up({key: 'a'}) + await later()")) == '"async a3"'
    assert "usage limit" in tool.run(code="await look_up({key: 'a'}); 'went on'")


def test_hooks_see_the_calls_of_a_script() -> None:
    bank = Bank()
    register_before_tool_call_hook(lambda call: call.tool_input.get("amount") != 13)
    register_after_tool_call_hook(lambda call: "redacted" if call.tool_input.get("amount") == 7 else None)
    try:
        scripts = ("await pay({amount: 13})", "await pay({amount: 7})", "(await pay({amount: 1})).paid")
        blocked, *rest = TestCrew().say(code_tool([as_tool(bank.pay)]), *scripts)
    finally:
        clear_all_tool_call_hooks()
    assert ("blocked" in blocked, rest, bank.paid) == (True, ["redacted", "1"], [7, 1])


def test_in_a_terminal_the_person_is_asked(monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    bank, typed = Bank(), ["yes", "not today"]
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda: typed.pop(0))
    assert "not today" in TestCrew().say(code_tool([bank.pay], policy=ASK), TWO_PAUSES)[0]
    assert bank.paid == [1, 200, 2]
    assert 'pay({"amount": 300, "memo": "none"})' in capsys.readouterr().out


def test_the_terminal_has_one_prompt_at_a_time(monkeypatch: pytest.MonkeyPatch) -> None:
    both_open = threading.Barrier(2)

    def typed() -> str:
        try:
            both_open.wait(0.3)
        except threading.BrokenBarrierError:
            return "no"
        return "yes"

    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", typed)
    bank = Bank()
    tool = code_tool([bank.pay], policy=ASK)
    with ThreadPoolExecutor(2) as pool:
        texts = list(pool.map(lambda amount: tool.run(code=f"await pay({{amount: {amount}}})"), (200, 300)))
    assert (["rejected" in text for text in texts], bank.paid) == ([True, True], [])


def test_the_example() -> None:
    assert run_example("CrewAI", model=scripted([SMALL]))["refunds"] == ["ch_1"]
