"""A scripted model, and two kinds of graph. As a program, it is one process of test_postgres.py."""

import asyncio
import json
import sys
import uuid
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool as as_tool
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from contract import plain
from hutch.integrations.langchain import SandboxState, code_tool


class ScriptedModel(BaseChatModel):
    """It has no state: the number of its turns since the user spoke says what comes next."""

    turns: Any
    shown: list[Any] = []  # noqa: RUF012

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **kwargs: Any) -> Any:
        self.shown[:] = tools
        return self

    def _generate(self, messages: Any, *args: Any, **kwargs: Any) -> ChatResult:
        done = sum(isinstance(message, AIMessage) for message in since_the_user(messages))
        turn = self.turns[done] if done < len(self.turns) else []
        calls = [
            {"name": "run_code", "args": {"code": it} if isinstance(it, str) else it, "id": uuid.uuid4().hex}
            for it in turn
        ]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "done", tool_calls=calls))])


def since_the_user(messages: list[Any]) -> list[Any]:
    return messages[max(index for index, message in enumerate(messages) if isinstance(message, HumanMessage)) :]


def results(state: dict[str, Any]) -> list[ToolMessage]:
    return [message for message in since_the_user(state["messages"]) if isinstance(message, ToolMessage)]


def agent_graph(model: Any, tool: Any, checkpointer: Any, **options: Any) -> Any:
    """Each tool call is a task of its own."""
    return create_agent(model, [tool], state_schema=SandboxState, checkpointer=checkpointer, **options)


def node_graph(model: Any, tool: Any, checkpointer: Any, **options: Any) -> Any:
    """One node makes all the calls of a turn, and all of them are run again on resuming."""
    builder = StateGraph(SandboxState)
    builder.add_node("model", lambda state: {"messages": [model.bind_tools([tool]).invoke(state["messages"])]})
    builder.add_node("tools", ToolNode([tool]))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder.compile(checkpointer=checkpointer, **options)


def asked(state: dict[str, Any]) -> list[int]:
    return [call["args"]["amount"] for pause in state.get("__interrupt__", ()) for call in pause.value["calls"]]


def decide(graph: Any, config: Any, *rulings: bool | str) -> Command:
    """Rules on the calls that the checkpoint shows."""
    (pause,) = graph.get_state(config).interrupts
    return Command(resume={call["id"]: ruling for call, ruling in zip(pause.value["calls"], rulings, strict=False)})


def one_process(address: str, ledger: str, jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

    def invoke(job: dict[str, Any]) -> dict[str, Any]:
        @as_tool
        def pay(amount: int) -> int:
            """Pays."""
            with Path(ledger, job["thread"]).open("a") as file:
                print(amount, file=file)
            return amount

        tool = code_tool([pay], policy=job["policy"], key=b"0123456789abcdef")
        build, model = globals()[job["graph"]], ScriptedModel(turns=job["turns"])
        config = {"configurable": {"thread_id": job["thread"]}}

        async def on_a_loop() -> Any:
            async with AsyncPostgresSaver.from_conn_string(address) as saver:
                return await build(model, tool, saver).ainvoke(given, config, durability=job["durability"])

        with PostgresSaver.from_conn_string(address) as saver:
            saver.setup()
            graph = build(model, tool, saver)
            given = decide(graph, config, *job["rulings"]) if job["rulings"] else {"messages": [HumanMessage("go")]}
            if job.get("is_edited") and job["rulings"]:
                graph.update_state(config, {"messages": []}, as_node="model")
            state = (
                asyncio.run(on_a_loop()) if job["async"] else graph.invoke(given, config, durability=job["durability"])
            )
        return {"asked": asked(state), "texts": [plain(message.text) for message in results(state)]}

    return [invoke(job) for job in jobs]


if __name__ == "__main__":
    print(json.dumps(one_process(**json.load(sys.stdin))))
