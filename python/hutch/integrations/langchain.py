"""A tool that runs code, for LangChain and LangGraph. docs/frameworks.md is the manual.

LangGraph runs an interrupted node again from its start. So each script is a small subgraph, in which running and
asking are separate nodes: only the asking is repeated.
"""

import asyncio
import contextlib
import dataclasses
import inspect
import operator
import threading
import typing
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Annotated, Any

from .. import Error

try:
    from langchain.agents import AgentState
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.runnables import RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool, ToolException
    from langchain_core.utils.function_calling import convert_to_openai_function
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.graph import END, START, StateGraph
    from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
    from langgraph.types import Command, interrupt
    from pydantic import BaseModel
    from typing_extensions import NotRequired, TypedDict
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[langchain]", name=missing.name) from missing

from ._adapting import ToolError, Tools, foreign_tool, refuse_changes, return_type, toolkit
from ._agents import Answer, CodeTool, Request, current, refusal, script_schema
from ._conversations import Kept, uncancellable

__all__ = ["SandboxState", "code_tool"]

_Runtime = ToolRuntime[Any, Any]
_ARRIVAL_SECONDS = 3.0
_OUT_OF_TURN = "error: This script was not run, as it comes after one that was held back or not run. Send it again."


class SandboxState(AgentState[Any]):
    """The state of a graph that has a `code_tool`. Subclass it to add fields."""

    hutch: NotRequired[Annotated[dict[str, bytes], PrivateStateAttr, operator.or_]]


def code_tool(tools: Tools, **options: Any) -> BaseTool:
    """One tool that runs scripts, which call `tools`. An option that is a function is given the `ToolRuntime`."""
    core = CodeTool(toolkit(tools, _adapt), **options)

    def run(config: RunnableConfig, runtime: Annotated[Any, InjectedToolArg] = None, **arguments: Any) -> Any:
        if not isinstance(runtime, ToolRuntime):
            return _text(core.answer(_outside_a_graph(config, arguments)))
        with _GraphCall(core, runtime, arguments).in_line() as call:
            if call.ahead and wait([call.ahead.arrived], _ARRIVAL_SECONDS).done:
                call.follow(call.ahead.left.result())
            return call.update(call.graph().invoke(call.start, config, durability=call.durability))

    async def arun(config: RunnableConfig, runtime: Annotated[Any, InjectedToolArg] = None, **arguments: Any) -> Any:
        if not isinstance(runtime, ToolRuntime):
            return _text(await core.aanswer(_outside_a_graph(config, arguments)))
        with _GraphCall(core, runtime, arguments).in_line() as call:
            if (
                call.ahead
                and (await asyncio.wait([asyncio.wrap_future(call.ahead.arrived)], timeout=_ARRIVAL_SECONDS))[0]
            ):
                call.follow(await asyncio.wrap_future(call.ahead.left))
            return call.update(await call.graph().ainvoke(call.start, config, durability=call.durability))

    return StructuredTool(
        name=core.name,
        description=core.describe(),
        args_schema=script_schema(),
        func=run,
        coroutine=arun,
        handle_tool_error=True,
    )


def _outside_a_graph(config: RunnableConfig, arguments: dict[str, Any]) -> Request:
    runtime: _Runtime = ToolRuntime({}, None, config, lambda chunk: None, None, None)
    return Request(runtime, arguments, conversation=config.get("configurable", {}).get("thread_id"))


def _text(answer: Answer) -> str:
    if answer.failed:
        raise ToolException(answer.text)
    return answer.text


class _Progress(TypedDict, total=False):
    """The state of one script's subgraph."""

    call: str
    key: str
    kept: bytes
    answer: dict[str, Any]
    rulings: dict[str, bool | str]


@dataclasses.dataclass(frozen=True)
class _Handover:
    """What a tool call leaves to the next of its turn: the sandbox, or the interrupt that holds it, or neither."""

    task: str | None
    goes_on: bool = False
    kept: bytes | None = None
    interrupt: GraphInterrupt | None = None


class _Place:
    def __init__(self) -> None:
        self.arrived: Future[None] = uncancellable()
        self.left: Future[_Handover] = uncancellable()


# By the stream writer, which is the one thing that all tasks of an invocation share, and that ends with it.
_places: weakref.WeakKeyDictionary[object, dict[tuple[object, ...], _Place]] = weakref.WeakKeyDictionary()
_places_lock = threading.Lock()


class _GraphCall:
    """One tool call in a graph.

    The calls of one turn start together, and see the same state. If each took the sandbox from there, they would each
    have the whole budget. So only the first does, and each later one must be handed it by the one before.
    """

    def __init__(self, core: CodeTool, runtime: _Runtime, arguments: dict[str, Any]) -> None:
        self._core, self._runtime = core, runtime
        self._id = runtime.tool_call_id or ""
        sandboxes = _field(runtime.state, "hutch")
        if not isinstance(sandboxes, Mapping):
            raise Error(
                "the graph's state has no place for the sandbox; give create_agent state_schema=SandboxState, or "
                "derive the graph's state from hutch.integrations.langchain.SandboxState"
            )
        self._turn, has_history = _read_messages(_field(runtime.state, "messages") or [], core.name, self._id)
        # The checkpoint is the conversation.
        self._request = Request(runtime, arguments, conversation="thread", call=self._id, has_history=has_history)
        self._key = core.key(self._request) or ""
        self.start: _Progress = {"call": self._id, "key": self._key}
        self._task = runtime.execution_info.task_id if runtime.execution_info else None
        # Under "exit" a subgraph that has finished is not stored, and would run again with the node that called it.
        self.durability = "async" if runtime.config.get("configurable", {}).get("thread_id") is not None else None
        self._received = _Handover(None, goes_on=self._turn[0] == self._id, kept=sandboxes.get(self._key))
        self._leaves = _Handover(self._task)
        self.ahead: _Place | None = None

    @contextlib.contextmanager
    def in_line(self) -> Iterator["_GraphCall"]:
        index, info = self._turn.index(self._id), self._runtime.execution_info
        ahead, mine = ((info and info.checkpoint_id, self._key, place) for place in (index - 1, index))
        with _places_lock:
            places = _places.setdefault(self._runtime.stream_writer, {})
            self.ahead = places.setdefault(ahead, _Place()) if index else None
            place = places.get(mine)
            if place is None or place.arrived.done():  # the latter when a node is tried again
                place = _Place()
            if index + 1 < len(self._turn):
                places[mine] = place
            place.arrived.set_result(None)
        try:
            yield self
        except GraphInterrupt as pause:
            self._leaves = _Handover(self._task, interrupt=pause)
            raise
        finally:
            with _places_lock:
                if places.get(ahead) is self.ahead:
                    places.pop(ahead, None)
            place.left.set_result(self._leaves)

    def follow(self, handover: _Handover) -> None:
        if handover.interrupt:
            # A node reports the first exception of its calls. Another node just stops, and is run again on resuming.
            raise GraphInterrupt(handover.interrupt.args[0] if handover.task == self._task else ())
        self._received = handover

    def graph(self) -> Any:
        builder = StateGraph(_Progress)
        builder.add_node("script", RunnableLambda(self._step, self._astep, "script"))
        builder.add_node("approval", lambda state: _ask(self._check(state)))
        builder.add_edge(START, "script")
        builder.add_conditional_edges("script", lambda state: "approval" if state["answer"]["pending"] else END)
        builder.add_edge("approval", "script")
        return builder.compile(name="hutch")

    def _step(self, state: _Progress) -> _Progress:
        update: _Progress = {}
        work = self._work(state, update)
        update["answer"] = _storable(self._core.step(*work) if work else refusal(_OUT_OF_TURN))
        return update

    async def _astep(self, state: _Progress) -> _Progress:
        update: _Progress = {}
        work = self._work(state, update)
        update["answer"] = _storable(await self._core.astep(*work) if work else refusal(_OUT_OF_TURN))
        return update

    def _work(
        self, state: _Progress, update: _Progress
    ) -> tuple[Request, Callable[[], Kept | None], Callable[[Kept], None]] | None:
        self._check(state)
        request, kept = self._request, self._received.kept
        if "rulings" in state:
            request, kept = dataclasses.replace(request, rulings=lambda pause: state["rulings"]), state["kept"]
        elif not self._received.goes_on:
            return None
        update["kept"] = kept or b""
        return request, lambda: Kept.read(kept) if kept else None, lambda new: update.update({"kept": bytes(new)})

    def _check(self, state: _Progress) -> _Progress:
        if state["call"] != self._id:
            raise Error("this node's tool calls were resumed in another order; run each in its own node, with Send")
        if state["key"] != self._key:
            raise Error(
                "the script that waits is another tenant's or conversation's; resume it as the one who began it"
            )
        return state

    def update(self, state: _Progress) -> Command[Any]:
        self._check(state)
        answer, kept = Answer(**state["answer"]), state.get("kept")
        self._leaves = _Handover(self._task, goes_on=kept is not None, kept=kept)
        status = "error" if answer.failed else "success"
        message = ToolMessage(answer.text, tool_call_id=self._id, name=self._core.name, status=status)
        return Command(update={"messages": [message], **({"hutch": {self._key: kept}} if kept else {})})


def _storable(value: Any) -> Any:
    """A checkpoint holds no integer beyond 64 bits, so a person is shown its digits."""
    if isinstance(value, Answer):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return str(value) if isinstance(value, int) and value.bit_length() > 63 else value


def _field(state: object, name: str) -> Any:
    return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)


def _read_messages(messages: list[Any], name: str, call_id: str) -> tuple[list[str], bool]:
    """The ids of this turn's unanswered calls of the tool, and whether it has run a script before."""
    results = [message for message in messages if isinstance(message, ToolMessage)]
    has_history = any(result.name == name and result.status == "success" for result in results)
    answered = set()
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
        elif isinstance(message, AIMessage):
            ids = [call["id"] or "" for call in message.tool_calls if call["name"] == name]
            turn = [id for id in ids if id == call_id or id not in answered]
            if len(set(turn)) < len(turn):
                raise Error(f"the model gave two calls of {name} the same id")
            return turn if call_id in turn else [call_id], has_history
    return [call_id], has_history


def _ask(state: _Progress) -> _Progress:
    """An answer must name its calls: LangGraph offers one that it has stored to later interrupts of the same step."""
    pending = state["answer"]["pending"]
    ids = [call["id"] for call in pending]
    schema = {"type": "object", "properties": {id: {"type": ["boolean", "string"]} for id in ids}}
    question: dict[str, Any] = {"calls": pending}
    while True:
        answer = interrupt(question, response_schema=schema)
        given = answer.items() if isinstance(answer, Mapping) else ()
        if rulings := {id: ruling for id, ruling in given if id in ids and isinstance(ruling, bool | str)}:
            return {"rulings": rulings}
        question = {"calls": pending, "note": "Resume with a dict that has True, False or a reason for a call's id."}


def _adapt(tool: Any) -> Any:
    if not isinstance(tool, BaseTool):
        return tool
    # A handled error would come back as text, which a script would take for the result.
    raising = tool.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
    function = getattr(tool, "coroutine", None) or getattr(tool, "func", None) or tool._run
    injected = _injected(tool, function)

    def call(**args: Any) -> Any:
        with _as_script_errors(tool):
            return _result(raising.invoke(_input(tool, args, injected)))

    async def acall(**args: Any) -> Any:
        with _as_script_errors(tool):
            return _result(await raising.ainvoke(_input(tool, args, injected)))

    def either(**args: Any) -> Any:
        return acall(**args) if current.get().is_async or getattr(tool, "func", call) is None else call(**args)

    has_async = tool.coroutine if hasattr(tool, "coroutine") else type(tool)._arun is not BaseTool._arun
    returns = return_type(function) if tool.response_format == "content" else None
    return foreign_tool(either if has_async else call, tool.name, tool.description, _schema(tool), returns)


def _schema(tool: BaseTool) -> Mapping[str, Any]:
    schema: Any = tool.tool_call_schema
    if isinstance(schema, dict):
        return schema
    if issubclass(schema, BaseModel) and tool.args_schema is not None:
        return schema.model_json_schema()  # type: ignore[no-any-return]
    return {"type": "object", "properties": tool.args, **convert_to_openai_function(tool)["parameters"]}


def _injected(tool: BaseTool, function: Any) -> dict[str, Any]:
    """The parameters that the graph supplies, each with the marker that says what it wants."""
    hints: dict[str, Any] = {}
    for source in (inspect.unwrap(function), tool.args_schema):
        with contextlib.suppress(NameError, TypeError):
            hints.update(typing.get_type_hints(source, include_extras=True))
    found = {}
    for name, hint in hints.items():
        for marker in (hint, typing.get_origin(hint), *typing.get_args(hint)):
            kind = marker if isinstance(marker, type) else typing.get_origin(marker) or type(marker)
            if kind in (ToolRuntime, InjectedState, InjectedStore, InjectedToolCallId):
                found[name] = marker if isinstance(marker, InjectedState) else kind
    return found


def _input(tool: BaseTool, args: dict[str, Any], injected: dict[str, Any]) -> Any:
    call_id = f"hutch-{uuid.uuid4().hex}"
    runtime = dataclasses.replace(current.get().run, tool_call_id=call_id)
    supplied = {ToolRuntime: runtime, InjectedStore: runtime.store, InjectedToolCallId: call_id}
    whole = dict(args)
    for name, marker in injected.items():
        if marker in supplied:
            whole[name] = supplied[marker]
        elif not (field := getattr(marker, "field", None)):
            whole[name] = runtime.state
        elif (value := _field(runtime.state, field)) is not None:
            whole[name] = value
        else:
            whole.pop(name, None)
    model = tool.args_schema
    if isinstance(model, type) and issubclass(model, BaseModel):
        refuse_changes(args, lambda given: model.model_validate({**whole, **given}))
    if InjectedToolCallId in injected.values():
        return {"type": "tool_call", "id": call_id, "name": tool.name, "args": whole}
    return whole  # for which the result is the function's own value, and not a message


def _result(value: object) -> object:
    if isinstance(value, Command):
        raise ToolError("the tool returned a Command, which a script cannot apply; give it to the agent directly")
    if isinstance(value, ToolMessage):
        if value.status == "error":
            raise ToolError(value.text)
        return value.content
    return value


@contextlib.contextmanager
def _as_script_errors(tool: BaseTool) -> Iterator[None]:
    try:
        yield
    except GraphBubbleUp:
        raise ToolError("a tool cannot interrupt the graph from a script; hold it back with an `ask` rule") from None
    except ToolException as problem:
        if isinstance(handler := tool.handle_tool_error, bool | None):
            raise
        raise ToolError(handler(problem) if callable(handler) else handler) from problem
