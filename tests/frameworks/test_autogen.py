import asyncio
import json
import uuid
from contextvars import ContextVar
from typing import Any

import pytest
from autogen_agentchat.agents import ApprovalResponse, AssistantAgent, CodeExecutorAgent
from autogen_agentchat.messages import CodeExecutionEvent, ToolCallExecutionEvent
from autogen_core import CancellationToken, FunctionCall
from autogen_core.code_executor import CodeBlock
from autogen_core.models import CreateResult, RequestUsage
from autogen_core.tools import FunctionTool
from autogen_ext.models.replay import ReplayChatCompletionClient

from contract import ASK, TWO_PAUSES, Bank, Reply, Transcript, Turn, WithoutApprovals, arguments, plain, user_now
from examples import SMALL, run_example
from hutch.integrations.autogen import SandboxExecutor, code_tool

pytestmark = pytest.mark.filterwarnings("ignore:No approval function")
chat_now: ContextVar[str] = ContextVar("chat")


def scripted(*turns: Turn | str) -> ReplayChatCompletionClient:
    def response(turn: Turn) -> CreateResult:
        calls = [FunctionCall(uuid.uuid4().hex, json.dumps(arguments(call)), "run_code") for call in turn]
        return CreateResult(finish_reason="function_calls", content=calls, usage=RequestUsage(0, 0), cached=False)

    info = {
        "function_calling": True,
        "vision": False,
        "json_output": False,
        "structured_output": False,
        "family": "unknown",
    }
    return ReplayChatCompletionClient(
        [*(turn if isinstance(turn, str) else response(turn) for turn in turns), "done"], info
    )


class TestAssistant(WithoutApprovals):
    def tool(self, function: Any) -> Any:
        return FunctionTool(function, function.__doc__)

    def make(self, tools: Any, **options: Any) -> Any:
        return code_tool(tools, conversation=lambda token: chat_now.get(), **options)

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        chat_now.set(conversation)
        user_now.set(user)
        model = scripted(*turns)
        result = asyncio.run(AssistantAgent("a", model, tools=[tool], max_tool_iterations=9).run(task="go"))
        done = [it for event in result.messages if isinstance(event, ToolCallExecutionEvent) for it in event.content]
        return Transcript(
            model.create_calls[0]["tools"][0]["description"], [Reply(it.content, it.is_error) for it in done]
        )


def execute(executor: SandboxExecutor, *blocks: tuple[str, str]) -> tuple[int, str]:
    result = asyncio.run(
        executor.execute_code_blocks([CodeBlock(code, language) for language, code in blocks], CancellationToken())
    )
    return result.exit_code, plain(result.output)


def test_an_agent_runs_its_blocks_in_the_executor() -> None:
    bank = Bank()
    executor = SandboxExecutor([FunctionTool(bank.pay, "Pays.")])
    model = scripted(
        "```typescript\nconst r: any = await pay({amount: 4}); require('fs').writeFileSync('n', `${r.paid}`); 'wrote'\n```\n```bash\ncat n\n```"
    )
    agent = CodeExecutorAgent(
        "a",
        executor,
        model_client=model,
        system_message=executor.system_message,
        supported_languages=executor.languages,
    )

    async def events() -> list[Any]:
        return [it async for it in agent.run_stream(task="go") if isinstance(it, CodeExecutionEvent)]

    (event,) = asyncio.run(events())
    assert (event.result.exit_code, plain(event.result.output).split(), bank.paid) == (0, ["wrote", "4"], [4])
    assert "Pays." in model.create_calls[0]["messages"][0].content


def test_the_executor_stops_at_a_failure_and_refuses_python() -> None:
    bank = Bank()
    executor = SandboxExecutor([bank.pay])
    assert execute(executor, ("sh", "exit 3"), ("js", "await pay({amount: 1})"))[0] == 3
    code, text = execute(executor, ("js", "await pay({amount: 1})"), ("python", "print(1)"))
    assert (code, "no 'python'" in text, bank.paid) == (1, True, [])


def test_each_executor_is_a_sandbox_until_it_restarts() -> None:
    executor = SandboxExecutor()
    execute(executor, ("js", "var x = 1"))
    assert execute(executor, ("JavaScript", "x")) == (0, "1")
    assert execute(SandboxExecutor(), ("js", "typeof x")) == (0, "undefined")
    asyncio.run(executor.restart())
    assert execute(executor, ("js", "typeof x"))[1].endswith("what you need.\nundefined")


@pytest.mark.parametrize("is_async", [False, True])
def test_the_approval_function_is_asked_about_each_call(is_async: bool) -> None:
    bank, shown = Bank(), []

    def approve(request: Any) -> ApprovalResponse:
        shown.append(request.code)
        return ApprovalResponse(approved="200" in request.code, reason="not today")

    async def aapprove(request: Any) -> ApprovalResponse:
        return approve(request)

    executor = SandboxExecutor([bank.pay], policy=ASK, approval_func=aapprove if is_async else approve)
    assert "not today" in execute(executor, ("js", TWO_PAUSES))[1]
    assert (shown[0], bank.paid) == ('pay({"amount": 200, "memo": "none"})', [1, 200, 2])


def test_cancelling_stops_the_script_and_keeps_what_it_spent() -> None:
    token = CancellationToken()

    async def cancel() -> None:
        token.cancel()

    executor = SandboxExecutor([cancel], policy="allow call cancel\nlimit call cancel to 1 calls")
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(executor.execute_code_blocks([CodeBlock("await cancel(); for (;;) {}", "js")], token))
    assert "limit call cancel" in execute(executor, ("js", "await cancel()"))[1]


def test_the_example() -> None:
    names = run_example("AutoGen", model=scripted([SMALL], f"```js\n{SMALL}\n```"))
    assert names["refunds"] == ["ch_1", "ch_1"]
