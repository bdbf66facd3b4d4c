"""The OpenAI and Anthropic SDKs, each against a server on loopback that plays the model."""

import asyncio
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Annotated, Any

import anthropic
import openai
import pytest
from pydantic import BaseModel, Field

import hutch
from contract import Bank, Reply, Transcript, Turn, WithoutApprovals, arguments, plain
from examples import SMALL, run_example
from hutch.integrations import _conversations
from hutch.integrations.anthropic import code_tool as anthropic_tool
from hutch.integrations.openai import code_tool as openai_tool


def response_to(path: str, turn: Turn) -> dict[str, Any]:
    calls = [(f"call_{index}", arguments(call)) for index, call in enumerate(turn)]
    if path.endswith("/messages"):
        blocks = [{"type": "tool_use", "id": id, "name": "run_code", "input": args} for id, args in calls]
        return {"role": "assistant", "content": blocks, "stop_reason": "tool_use" if calls else "end_turn"}
    functions = {id: {"name": "run_code", "arguments": json.dumps(args)} for id, args in calls}
    if path.endswith("/responses"):
        return {"output": [{"type": "function_call", "call_id": id, **function} for id, function in functions.items()]}
    tool_calls = [{"type": "function", "id": id, "function": function} for id, function in functions.items()]
    return {"choices": [{"message": {"role": "assistant", "tool_calls": tool_calls}}]}


@contextmanager
def client_of(sdk: Any, *turns: Turn) -> Iterator[tuple[Any, list[Any]]]:
    """A client, and the requests that the server has had from it."""
    requests: list[Any] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            turn = turns[len(requests)] if len(requests) < len(turns) else []
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(response_to(self.path, turn)).encode())

        def log_message(self, *args: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with sdk(api_key="none", base_url=f"http://127.0.0.1:{server.server_port}") as client:
                yield client, requests
        finally:
            server.shutdown()


class TestResponses(WithoutApprovals):
    def tool(self, function: Any) -> Any:
        return function

    def make(self, tools: Any, **options: Any) -> Any:
        return openai_tool(tools, conversation=lambda run: run["chat"], **options)

    def user_of(self, run: Any) -> str:
        return run["user"]

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        items: list[Any] = []
        with client_of(openai.OpenAI, *turns) as (client, requests):
            while calls := client.responses.create(model="m", input=items, tools=[tool.definition]).output:
                items += [tool.answer(call, {"chat": conversation, "user": user}) for call in calls]
        assert requests[-1]["input"][0]["call_id"] == "call_0"
        return Transcript(requests[0]["tools"][0]["description"], [Reply(it["output"]) for it in requests[-1]["input"]])


class TestAsyncChat(TestResponses):
    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        async def answer(calls: list[Any]) -> list[Any]:
            return await asyncio.gather(*(tool.aanswer(call, {"chat": conversation, "user": user}) for call in calls))

        messages: list[Any] = []
        with client_of(openai.OpenAI, *turns) as (client, requests):
            while (
                calls := client.chat.completions.create(model="m", messages=messages, tools=[tool.chat_definition])
                .choices[0]
                .message.tool_calls
            ):
                messages += asyncio.run(answer(calls))
        sent = requests[-1]["messages"]
        assert (sent[0]["role"], sent[0]["tool_call_id"]) == ("tool", "call_0")
        return Transcript(requests[0]["tools"][0]["function"]["description"], [Reply(it["content"]) for it in sent])


class TestAnthropic(TestResponses):
    def tool(self, function: Any) -> Any:
        return (anthropic.beta_async_tool if asyncio.iscoroutinefunction(function) else anthropic.beta_tool)(function)

    def make(self, tools: Any, **options: Any) -> Any:
        return anthropic_tool(tools, conversation=lambda run: run["chat"], **options)

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        messages: list[Any] = []
        with client_of(anthropic.Anthropic, *turns) as (client, requests):
            while calls := client.messages.create(
                model="m", max_tokens=9, messages=messages, tools=[tool.definition]
            ).content:
                messages.append(
                    {
                        "role": "user",
                        "content": [tool.answer(call, {"chat": conversation, "user": user}) for call in calls],
                    }
                )
        sent = [block for message in requests[-1]["messages"] for block in message["content"]]
        assert sent[0]["tool_use_id"] == "call_0"
        return Transcript(requests[0]["tools"][0]["description"], [Reply(it["content"], it["is_error"]) for it in sent])


@pytest.mark.parametrize(
    ("heading", "sdk"), [("The OpenAI SDK", openai.OpenAI), ("The Anthropic SDK", anthropic.Anthropic)]
)
def test_the_example(heading: str, sdk: Any) -> None:
    with client_of(sdk, [SMALL]) as (client, requests):
        assert run_example(heading, client=client, model="m")["refunds"] == ["ch_1"]
    assert "re_ch_1" in json.dumps(requests[-1])


def test_a_beta_tool_gets_its_arguments_as_the_sdk_would_give_them() -> None:
    class Trip(BaseModel):
        wait: timedelta

    class Desk:
        def book(self, trip: Trip, start: Annotated[str, Field(alias="from", pattern="^[A-Z]+$")]) -> str:
            return f"{start} {trip.wait.total_seconds():g}"

    tool = anthropic_tool([anthropic.beta_tool(Desk().book)])
    assert say(tool, "await book({trip: {wait: 'PT1H'}, from: 'OSL'})") == "OSL 3600"
    assert "should match pattern" in say(tool, "await book({trip: {wait: 'PT1H'}, from: 'osl'})")


# What all the integrations share, through the thinnest of them.


def call_of(code: str, lang: str = "js") -> dict[str, Any]:
    return {"type": "tool_use", "id": "1", "name": "run_code", "input": {"code": code, "lang": lang}}


def say(tool: Any, code: str, run: Any = "chat", lang: str = "js") -> str:
    return plain(tool.answer(call_of(code, lang), run)["content"])


@pytest.mark.parametrize(
    ("tools", "options", "message"),
    [
        ([], {"policy": lambda run: ""}, "say whose run it is"),
        ([], {"polcy": ""}, "polcy is not an option"),
        ([], {"state": "file"}, "state is not an option"),
        ([], {"idle_seconds": 0}, "above 0"),
        ([], {"policy": "allow call missing"}, "missing"),
        ([lambda: 1], {}, "has no name"),
        ([len, len], {}, "two tools are named len"),
        ([{"name": "definition"}], {}, "not dict"),
        (len, {}, "must be a list"),
    ],
)
def test_a_mistake_is_found_when_the_tool_is_made(tools: Any, options: dict[str, Any], message: str) -> None:
    with pytest.raises(hutch.Error, match=message):
        anthropic_tool(tools, **options)


@pytest.mark.parametrize("nobody", [None, "", (), ("a", None), object()])
def test_a_missing_identity_is_never_a_shared_one(nobody: Any) -> None:
    for options, run in (
        ({"tenant": lambda run: nobody}, "chat"),
        ({"conversation": lambda run: nobody}, "chat"),
        ({}, nobody),
    ):
        with pytest.raises(hutch.Error, match="must be a non-empty str"):
            say(anthropic_tool([], **options), "1", run)


def test_identities_that_look_alike_differ() -> None:
    tool = anthropic_tool([], tenant=lambda run: run[0], conversation=lambda run: run[1])
    for run in (("a:b", "c"), ("a", "b:c"), ("a", ("b", "c")), (("a", "b"), "c"), (1, "c"), ("1", "c")):
        assert say(tool, "var was = typeof x; var x = 1; was", run) == "undefined"


def test_a_policy_function_that_finds_nothing_allows_nothing() -> None:
    bank = Bank()
    with pytest.raises(hutch.Error, match="returned None"):
        say(anthropic_tool([bank.pay], tenant="t", policy={}.get), "await pay({amount: 1})")
    assert bank.paid == []


def test_an_option_that_is_an_iterator_holds_for_every_script() -> None:
    tool = anthropic_tool([], policy="allow call absent", known_tools=iter(["absent"]))
    assert [say(tool, "1"), say(tool, "2")] == ["1", "2"]


def test_absent_tools_may_depend_on_the_run() -> None:
    assert (
        say(anthropic_tool([], tenant="t", policy="allow call absent", known_tools=lambda run: ["absent"]), "1") == "1"
    )


@pytest.mark.parametrize(("given", "made"), [("-x", "_x"), ("a..b", "a._.b"), ("2 fa", "2_fa"), ("a/b-c", "a_b-c")])
def test_any_name_can_be_called(given: str, made: str) -> None:
    tool = anthropic_tool([anthropic.beta_tool(Bank().pay, name=given)])
    assert say(tool, f"tool {made} --amount 7 | jq .paid", lang="sh") == "7"


def test_a_call_of_another_tool_is_refused() -> None:
    with pytest.raises(hutch.Error, match="not of 'shell'"):
        say(anthropic_tool([], name="shell"), "1")


def test_arguments_that_are_not_json() -> None:
    call = {"type": "function_call", "call_id": "1", "name": "run_code", "arguments": '{"code": "1'}
    assert "Invalid JSON" in openai_tool([]).answer(call, "chat")["output"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: b"", lambda data: data.split(b"\n")[0] + b"\n"]
)
def test_a_damaged_store_does_not_start_the_budgets_again(damage: Any) -> None:
    store: dict[str, bytes] = {}
    tool = anthropic_tool([], store=store)
    say(tool, "1")
    store.update({key: damage(data) for key, data in store.items()})
    with pytest.raises(hutch.Error):
        say(tool, "1")


def test_variables_that_cannot_be_rebuilt_are_dropped_and_the_rest_is_kept(monkeypatch: pytest.MonkeyPatch) -> None:
    tool = anthropic_tool([Bank().pay], policy="allow call pay\nlimit call pay to 1 calls")
    say(tool, "var x = await pay({amount: 1}); require('fs').writeFileSync('a', 'kept')")
    load = hutch.Sandbox.load

    def as_another_release(data: bytes, variables: bool = True, **options: Any) -> hutch.Sandbox:
        if variables:
            raise hutch.Error("the replay diverged")
        return load(data, variables=False, **options)

    monkeypatch.setattr(hutch.Sandbox, "load", as_another_release)
    text = say(tool, "console.log(typeof x, require('fs').readFileSync('a', 'utf8')); await pay({amount: 1})")
    for part in ("The variables of earlier scripts are gone", "undefined kept", "limit call pay to 1 calls"):
        assert part in text


def test_a_tool_that_uses_its_own_sandbox_gets_an_error_and_no_deadlock() -> None:
    tool = anthropic_tool({"inner": lambda chat: say(tool, "6 * 7", chat)})
    assert say(tool, "await inner({chat: 'other'})") == "42"
    assert "the sandbox that called it" in say(tool, "await inner({chat: 'chat'})")


def test_one_who_stops_waiting_lets_nobody_overtake() -> None:
    async def main() -> str:
        started, go = asyncio.Event(), asyncio.Event()

        async def hold() -> None:
            started.set()
            await go.wait()

        tool = anthropic_tool([hold])
        tasks = [
            asyncio.ensure_future(tool.aanswer(call_of(code), "chat"))
            for code in ("await hold(); var x = 1", "x = 2", "x")
        ]
        await started.wait()
        tasks[1].cancel()
        await asyncio.wait([tasks[1]])
        go.set()
        return (await tasks[2])["content"]

    assert asyncio.run(main()) == "1"


def test_memory_is_released_though_nobody_comes_back(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_conversations, "_SWEEP_SECONDS", 0.01)
    monkeypatch.setattr(_conversations, "_sweeper", _conversations._Sweeper())
    tool = anthropic_tool([], idle_seconds=0.05)
    say(tool, "1")
    deadline = time.monotonic() + 60
    while tool._core._conversations._kept:
        assert time.monotonic() < deadline
        time.sleep(0.01)
