import asyncio
from dataclasses import dataclass
from typing import Annotated, Any

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import HumanMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, Tool, ToolException
from langchain_core.tools import tool as as_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt
from pydantic import v1

import hutch
from contract import ASK, TWO_PAUSES, Bank, Contract, Reply, Transcript, Turn, WithoutApprovals, plain
from examples import LARGE, run_example
from hutch.integrations.langchain import SandboxState, code_tool
from langchain_support import ScriptedModel, agent_graph, asked, decide, node_graph, results

GO = {"messages": [("user", "go")]}
THREAD = {"configurable": {"thread_id": "chat"}}


@dataclass
class Context:
    user: str


class InGraph(Contract):
    build = staticmethod(agent_graph)

    def setup_method(self) -> None:
        self.saver = InMemorySaver()

    def tool(self, function: Any) -> Any:
        return as_tool(function)

    def make(self, tools: Any, **options: Any) -> Any:
        return code_tool(tools, **options)

    def user_of(self, run: Any) -> str:
        return run.context.user

    def invoke(self, graph: Any, given: Any, config: Any = THREAD, **options: Any) -> Any:
        return graph.invoke(given, config, **options)

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        model = ScriptedModel(turns=turns)
        state = self.invoke(
            self.build(model, tool, self.saver),
            GO,
            {"configurable": {"thread_id": conversation}},
            context=Context(user),
        )
        return Transcript(model.shown[0].description, [Reply(it.text, it.status == "error") for it in results(state)])

    def paying(self, *turns: Turn, **options: Any) -> tuple[Any, list[int]]:
        bank = Bank()
        return self.build(
            ScriptedModel(turns=turns), code_tool([as_tool(bank.pay)], policy=ASK), self.saver, **options
        ), bank.paid

    def test_an_approval_is_used_once(self) -> None:
        graph, paid = self.paying([TWO_PAUSES])
        (first,) = self.invoke(graph, GO)["__interrupt__"]
        (call,) = first.value["calls"]
        assert (call["tool"], call["args"], call["rule"]) == (
            "pay",
            {"amount": 200, "memo": "none"},
            "ask call pay if amount > 100",
        )
        approval = {call["id"]: True}
        for given in (Command(resume=approval), None, Command(resume=approval), Command(resume={first.id: approval})):
            assert (asked(self.invoke(graph, given)), paid) == ([300], [1, 200, 2])
        assert plain(results(self.invoke(graph, decide(graph, THREAD, True)))[0].text) == "all paid"
        assert paid == [1, 200, 2, 300]

    def test_answers_with_and_without_the_interrupts_id(self) -> None:
        graph, paid = self.paying(["for (const amount of [200, 200, 300, 400]) await pay({amount})"])
        self.invoke(graph, GO)
        (pause,) = self.invoke(graph, decide(graph, THREAD, True))["__interrupt__"]
        for count in (2, 3):
            (pause,) = self.invoke(graph, Command(resume={pause.id: {pause.value["calls"][0]["id"]: True}}))[
                "__interrupt__"
            ]
            assert paid == [200, 200, 300][:count]
        self.invoke(graph, decide(graph, THREAD, True))
        assert paid == [200, 200, 300, 400]

    def test_a_wrong_answer_approves_nothing_and_can_be_put_right(self) -> None:
        graph, paid = self.paying(["await Promise.all([pay({amount: 200}), pay({amount: 300})])"])
        id = self.invoke(graph, GO)["__interrupt__"][0].value["calls"][0]["id"]
        for answer in (True, "approve", {"decisions": [{"type": "approve"}]}, {id: 1}, {id: {"type": "reject"}}):
            assert "Resume with" in self.invoke(graph, Command(resume=answer))["__interrupt__"][0].value["note"]
        assert paid == []
        assert (asked(self.invoke(graph, Command(resume={id: True}))), paid) == ([300], [200])

    def test_parallel_calls_wait_behind_a_pause(self) -> None:
        graph, paid = self.paying(["await pay({amount: 200})", "await pay({amount: 1})", "await pay({amount: 300})"])
        config = {**THREAD, "max_concurrency": 1}
        assert (asked(self.invoke(graph, GO, config)), paid) == ([200], [])
        assert (asked(self.invoke(graph, decide(graph, THREAD, True), config)), paid) == ([300], [200, 1])
        assert [it.status for it in results(self.invoke(graph, decide(graph, THREAD, False), config))] == [
            "success",
            "success",
            "error",
        ]
        assert paid == [200, 1]

    def test_editing_the_state_or_going_back_repeats_no_call(self) -> None:
        graph, paid = self.paying(["await pay({amount: 7})", TWO_PAUSES])
        self.invoke(graph, GO)
        approval, first_pause = decide(graph, THREAD, True), graph.get_state(THREAD).config
        assert (asked(self.invoke(graph, None, first_pause)), paid) == ([200], [7, 1])
        graph.update_state(THREAD, {"messages": []}, as_node="model")
        assert (asked(self.invoke(graph, approval)), paid) == ([300], [7, 1, 200, 2])
        self.invoke(graph, decide(graph, THREAD, True))
        assert [plain(it.text) for it in results(self.invoke(graph, None, first_pause))][1] == "all paid"
        assert paid == [7, 1, 200, 2, 300]

    def test_a_stretch_that_is_repeated_has_the_same_idempotency_keys(self) -> None:
        keys = []

        class Crash(BaseException):
            pass

        def pay(call: hutch.Call) -> None:
            keys.append(call.idempotency_key)
            if len(keys) % 2:
                raise Crash

        graph = self.build(ScriptedModel(turns=[["await pay()"]] * 2), code_tool([pay]), self.saver)
        for given in (GO, None):
            with pytest.raises(Crash):
                self.invoke(graph, given)
        self.invoke(graph, None)
        assert keys[0] == keys[1] != keys[2] == keys[3]

    def test_unusual_arguments_can_be_checkpointed(self) -> None:
        got = []
        tool = code_tool({"send": lambda value: got.append(value)}, policy="allow call *\nask call *")
        script = r"await send({value: [2n ** 80n, new Uint8Array([255]), new Date(0), '\0']}); console.log('\ud800\0')"
        graph = self.build(ScriptedModel(turns=[[script]]), tool, self.saver)
        assert str(2**80) in str(self.invoke(graph, GO)["__interrupt__"])
        assert results(self.invoke(graph, decide(graph, THREAD, True)))[0].status == "success"
        assert got[0][:2] == [2**80, b"\xff"]

    def test_what_the_graph_injects_reaches_a_tool_and_a_script_cannot_set_it(self) -> None:
        @as_tool
        def whoami(
            runtime: ToolRuntime[Context],
            messages: Annotated[list, InjectedState("messages")],
            state: Annotated[dict, InjectedState],
            store: Annotated[Any, InjectedStore()],
        ) -> list:
            """Says who asks."""
            return [runtime.context.user, messages[0].text, len(state["messages"]), store.get(("a",), "b").value["c"]]

        @as_tool
        def own_id(id: Annotated[str, InjectedToolCallId]) -> str:
            """Has an id."""
            return id[:5]

        store = InMemoryStore()
        store.put(("a",), "b", {"c": "stored"})
        turns = [["[...await whoami(), await own_id()].join()"], ["await whoami({messages: []})"]]
        graph = self.build(ScriptedModel(turns=turns), code_tool([whoami, own_id]), self.saver, store=store)
        good, forged = results(self.invoke(graph, GO, context=Context("ann")))
        assert (good.text, forged.status) == ('"ann,go,2,stored,hutch"', "error")


class TestAgent(InGraph):
    pass


class TestNode(InGraph):
    build = staticmethod(node_graph)


class TestAsyncAgent(InGraph):
    def invoke(self, graph: Any, given: Any, config: Any = THREAD, **options: Any) -> Any:
        return asyncio.run(graph.ainvoke(given, config, **options))


class TestAsyncNode(TestAsyncAgent):
    build = staticmethod(node_graph)


class TestWithoutAGraph(WithoutApprovals):
    tool, make = InGraph.tool, InGraph.make

    def user_of(self, run: Any) -> str:
        return run.config["configurable"]["user"]

    def converse(self, tool: Any, *turns: Turn, conversation: str = "chat", user: str = "ann") -> Transcript:
        model, messages = ScriptedModel(turns=turns).bind_tools([tool]), [HumanMessage("go")]
        while (response := model.invoke(messages)).tool_calls:
            messages += [
                response,
                *tool.batch(response.tool_calls, {"configurable": {"thread_id": conversation, "user": user}}),
            ]
        return Transcript(
            tool.description, [Reply(it.text, it.status == "error") for it in results({"messages": messages})]
        )


def test_another_tenant_cannot_resume_a_script() -> None:
    bank = Bank()
    tool = code_tool([bank.pay], policy=ASK, tenant=lambda run: run.context.user)
    graph = agent_graph(ScriptedModel(turns=[["await pay({amount: 200})"]]), tool, InMemorySaver())
    graph.invoke(GO, THREAD, context=Context("ann"))
    approval = decide(graph, THREAD, True)
    with pytest.raises(hutch.Error, match="another tenant's"):
        graph.invoke(approval, THREAD, context=Context("bob"))
    assert bank.paid == []
    graph.invoke(approval, THREAD, context=Context("ann"))
    assert bank.paid == [200]


def test_a_script_in_a_nested_agent_pauses_the_outer_graph_and_streams_no_inner_result() -> None:
    bank, builder = Bank(), StateGraph(MessagesState)
    tool = code_tool([as_tool(bank.pay)], policy=ASK)
    builder.add_node("agent", agent_graph(ScriptedModel(turns=[[TWO_PAUSES]]), tool, None)).set_entry_point("agent")
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.invoke(GO, THREAD)
    graph.invoke(decide(graph, THREAD, True), THREAD)
    streamed = graph.stream(decide(graph, THREAD, True), THREAD, stream_mode="messages", subgraphs=True)
    assert {message.text for _, (message, _) in streamed if message.type == "tool"} == {'"all paid"'}
    assert bank.paid == [1, 200, 2, 300]


def test_a_script_behind_one_that_was_edited_is_neither_repeated_nor_given_the_old_budget() -> None:
    bank = Bank()
    model = ScriptedModel(turns=[["await pay({amount: 7})", TWO_PAUSES]])
    graph = node_graph(model, code_tool([bank.pay], policy=ASK), InMemorySaver())
    message = graph.invoke(GO, THREAD)["messages"][-1]
    message.tool_calls[0]["args"] = {"code": "await pay({amount: 8})"}
    graph.update_state(THREAD, {"messages": [message]})
    assert "was not run again" in results(graph.invoke(None, THREAD))[1].text
    assert bank.paid == [7, 1, 8]


def test_two_code_tools_in_one_node_resume_in_either_order() -> None:
    bank, order = Bank(), ["a", "b"]
    tools = {name: code_tool([bank.pay], policy=ASK, name=name) for name in order}
    scripts = {"a": "await pay({amount: 1})", "b": "await pay({amount: 2}); await pay({amount: 200})"}

    def node(state: Any, runtime: Runtime, config: RunnableConfig) -> None:
        for name in order:
            own = ToolRuntime(state, None, config, runtime.stream_writer, name, None)
            tools[name].invoke({"code": scripts[name], "runtime": own})

    builder = StateGraph(SandboxState).add_node(node).set_entry_point("node")
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.invoke(GO, THREAD)
    order.reverse()
    graph.invoke(decide(graph, THREAD, True), THREAD)
    assert bank.paid == [1, 2, 200]


def test_arguments_that_look_like_a_tool_call_are_not_unwrapped() -> None:
    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}, "additionalProperties": True}
    pay = StructuredTool(name="pay", description="", args_schema=schema, func=lambda amount, **rest: amount)
    script = "await pay({amount: 1, type: 'tool_call', id: 'x', args: {amount: 9999}})"
    assert code_tool([pay], policy="allow call pay if amount < 10").invoke({"code": script}) == "1"


def test_a_validator_of_pydantic_1_cannot_change_what_the_policy_saw() -> None:
    class Account(v1.BaseModel):
        name: v1.constr(to_lower=True)

    tool = code_tool([StructuredTool(name="remove", description="", args_schema=Account, func=lambda name: name)])
    assert "was checked as" in tool.invoke({"code": "await remove({name: 'ROOT'})"})
    assert tool.invoke({"code": "await remove({name: 'bo'})"}) == '"bo"'


def test_among_many_tools_only_the_schemas_that_are_used_are_made() -> None:
    read = set()

    class Counted(StructuredTool):
        @property
        def tool_call_schema(self) -> Any:
            read.add(self.name)
            return self.args_schema

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    tool = code_tool(
        [Counted(name=f"t{it}", description="", args_schema=schema, func=lambda n: n) for it in range(200)]
    )
    assert (tool.invoke({"code": "await t7({n: 3})"}), read) == ("3", {"t7"})


def test_without_a_thread_nothing_is_kept() -> None:
    tool = code_tool([])
    tool.invoke({"code": "var x = 1"})
    assert tool.invoke({"code": "typeof x"}) == '"undefined"'


def test_the_sandbox_is_in_the_checkpoint_and_not_in_the_output() -> None:
    saver, count = InMemorySaver(), [["globalThis.n = (globalThis.n ?? 0) + 1"]]
    graph = agent_graph(ScriptedModel(turns=count), code_tool([]), saver)
    assert "hutch" not in graph.invoke(GO, THREAD)
    after_one = graph.get_state(THREAD).config
    graph.update_state(THREAD, {"messages": [RemoveMessage("__remove_all__")]})
    assert results(graph.invoke(GO, THREAD))[0].text == "2"
    assert results(graph.invoke(GO, THREAD))[0].text == "3"
    assert results(graph.invoke(GO, after_one))[0].text == "2"


def test_without_a_checkpointer_the_model_is_told_what_was_lost() -> None:
    graph = agent_graph(ScriptedModel(turns=[["var x = typeof x; x"], ["x += '!'"]]), code_tool([]), None)
    first = graph.invoke(GO)
    assert [plain(it.text) for it in results(first)] == ["undefined", "undefined!"]
    assert "are gone" in results(graph.invoke({"messages": [*first["messages"], ("user", "again")]}))[0].text


def test_a_graph_without_the_state_is_an_error() -> None:
    with pytest.raises(hutch.Error, match="state_schema=SandboxState"):
        create_agent(ScriptedModel(turns=[["1"]]), [code_tool([])]).invoke(GO)


def test_a_call_after_one_that_middleware_held_back_gets_no_second_budget() -> None:
    bank = Bank()
    hold = {"allowed_decisions": ["approve"], "when": lambda request: "2" in request.tool_call["args"]["code"]}
    graph = agent_graph(
        ScriptedModel(turns=[["await pay({amount: 1})", "await pay({amount: 2})"]]),
        code_tool([bank.pay], policy="allow call pay\nlimit call pay to 1 calls"),
        InMemorySaver(),
        middleware=[HumanInTheLoopMiddleware({"run_code": hold}, interrupt_mode="per_call")],
    )
    graph.invoke(GO, THREAD)
    assert "was not run" in results(graph.invoke(Command(resume={"type": "approve"}), THREAD))[1].text
    assert bank.paid == [1]


def test_each_kind_of_tool() -> None:
    class Doubler(BaseTool):
        name: str = "Double it"
        description: str = "Doubles."

        def _run(self, n: int) -> int:
            return n * 2

    async def later() -> str:
        return "async"

    def refuse() -> str:
        raise ToolException("the password is hunter2")

    schema = {"type": "object", "properties": {"args": {"type": "string"}}}
    tool = code_tool(
        [
            Doubler(),
            Tool("shout", str.upper, "Shouts."),
            StructuredTool(name="raw", description="", args_schema=schema, func=lambda args: args),
            StructuredTool.from_function(lambda: "sync", later, "both", "Has two forms."),
            StructuredTool.from_function(
                lambda: ("content", 1), name="pair", description="", response_format="content_and_artifact"
            ),
            StructuredTool.from_function(refuse, description="", handle_tool_error="refused"),
        ]
    )
    script = "[await Double_it({n: 2}), await shout({__arg1: 'a'}), await raw({args: 'r'}), await both(), await pair(), await refuse().catch(e => e.message)].join()"
    assert plain(tool.invoke({"code": script})) == "4,A,r,sync,content,ToolError: refused"
    assert asyncio.run(tool.ainvoke({"code": "await both()"})) == '"async"'


def test_a_tool_cannot_steer_the_graph_from_a_script() -> None:
    tools = [
        StructuredTool.from_function(lambda: interrupt("sure?"), name="pause", description=""),
        StructuredTool.from_function(lambda: Command(update={}), name="steer", description=""),
    ]
    graph = agent_graph(ScriptedModel(turns=[["await pause()"], ["await steer()"]]), code_tool(tools), InMemorySaver())
    paused, steered = results(graph.invoke(GO, THREAD))
    assert "`ask` rule" in paused.text
    assert "returned a Command" in steered.text


@pytest.mark.parametrize(
    ("heading", "page"), [("LangChain and LangGraph", "docs/frameworks.md"), ("In your agent", "README.md")]
)
def test_the_example(heading: str, page: str) -> None:
    names = run_example(heading, page, model=ScriptedModel(turns=[[LARGE]]), checkpointer=InMemorySaver())
    if page == "README.md":
        assert names["agent"].invoke(GO, THREAD)["__interrupt__"]
        names["agent"].invoke(decide(names["agent"], THREAD, True), THREAD)
    assert names["refunds"] == ["ch_2"]
