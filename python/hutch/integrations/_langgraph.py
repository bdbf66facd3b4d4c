"""One call of the tool in a LangGraph graph, whose checkpoint holds the sandbox.

LangGraph runs an interrupted node again from its start. So each script is a small subgraph, in which running and
asking are separate nodes: only the asking is repeated.
"""

import asyncio
import contextlib
import dataclasses
import hashlib
import json
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Any, cast

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.errors import GraphInterrupt
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command, interrupt
from typing_extensions import TypedDict

from .. import Error
from ._agents import CodeTool
from ._conversations import Kept, uncancellable
from ._step import Answer, Request, refusal

_TAG = "hutch_script"  # in the metadata of a subgraph's checkpoints
# LangGraph's own keys in a config. It has no public way to these.
_SCRATCHPAD, _CHECKPOINTER, _RESUMING = "__pregel_scratchpad", "__pregel_checkpointer", "__pregel_resuming"
_ARRIVAL_SECONDS = 3.0
_BEGUN_BEFORE = (
    "error: This script had begun before the conversation was edited, and was not run again. It may have made some or "
    "all of its calls: check before you repeat any."
)
_OUT_OF_TURN = "error: This script was not run, as it comes after one that was held back or not run. Send it again."


class _Progress(TypedDict, total=False):
    """The state of one script's subgraph."""

    call: str
    key: str
    tag: str
    base: str  # the digest of the sandbox that it began with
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


class GraphCall:
    """One tool call in a graph.

    The calls of one turn start together, and see the same state. If each took the sandbox from there, they would each
    have the whole budget. So only the first does, and each later one must be handed it by the one before.
    """

    def __init__(self, core: CodeTool, runtime: ToolRuntime[Any, Any], arguments: dict[str, Any]) -> None:
        self._core, self._runtime = core, runtime
        self._id = runtime.tool_call_id or ""
        sandboxes = field_of(runtime.state, "hutch")
        if not isinstance(sandboxes, Mapping):
            raise Error(
                "the graph's state has no place for the sandbox; give create_agent state_schema=SandboxState, or "
                "derive the graph's state from hutch.integrations.langchain.SandboxState"
            )
        messages = field_of(runtime.state, "messages") or []
        self._turn, message, has_history = _read_messages(messages, core.name, self._id)
        # The checkpoint is the conversation.
        self._request = Request(runtime, arguments, conversation="thread", call=self._id, has_history=has_history)
        self._key = core.key(self._request) or ""
        self._tag = _digest(json.dumps([message, self._id, arguments], sort_keys=True, default=repr).encode())
        self._start: _Progress = {"call": self._id, "key": self._key, "tag": self._tag}
        self._task = runtime.execution_info.task_id if runtime.execution_info else None
        # Under "exit" a subgraph that has finished is not stored, and would run again with the node that called it.
        self._durability = "async" if runtime.config.get("configurable", {}).get("thread_id") is not None else None
        self._received = _Handover(None, goes_on=self._turn[0] == self._id, kept=sandboxes.get(self._key))
        self._leaves = _Handover(self._task)
        self._ahead: _Place | None = None

    def run(self, config: RunnableConfig) -> Command[Any]:
        with self._in_line():
            if self._ahead and wait([self._ahead.arrived], _ARRIVAL_SECONDS).done:
                self._follow(self._ahead.left.result())
            return self._update(self._graph().invoke(self._start, self._own(config), durability=self._durability))

    async def arun(self, config: RunnableConfig) -> Command[Any]:
        with self._in_line():
            if self._ahead:
                arrived, _ = await asyncio.wait([asyncio.wrap_future(self._ahead.arrived)], timeout=_ARRIVAL_SECONDS)
                if arrived:
                    self._follow(await asyncio.wrap_future(self._ahead.left))
            state = await self._graph().ainvoke(self._start, self._own(config), durability=self._durability)
            return self._update(state)

    def _own(self, config: RunnableConfig) -> RunnableConfig:
        """LangGraph would tell the subgraphs of one node apart by the order in which they start, which is a race."""
        settings = dict(config.get("configurable", {}))
        if hasattr(scratchpad := settings.get(_SCRATCHPAD), "subgraph_counter"):
            settings[_SCRATCHPAD] = dataclasses.replace(cast(Any, scratchpad), subgraph_counter=lambda: 0)
            settings["checkpoint_ns"] += f"|hutch:{_digest(self._id.encode())}"
        return {**config, "configurable": settings, "metadata": {**config.get("metadata", {}), _TAG: self._tag}}

    @contextlib.contextmanager
    def _in_line(self) -> Iterator[None]:
        index, info = self._turn.index(self._id), self._runtime.execution_info
        ahead, mine = ((info and info.checkpoint_id, self._key, place) for place in (index - 1, index))
        with _places_lock:
            places = _places.setdefault(self._runtime.stream_writer, {})
            self._ahead = places.setdefault(ahead, _Place()) if index else None
            place = places.get(mine)
            if place is None or place.arrived.done():  # the latter when a node is tried again
                place = _Place()
            if index + 1 < len(self._turn):
                places[mine] = place
            place.arrived.set_result(None)
        try:
            yield
        except GraphInterrupt as pause:
            self._leaves = _Handover(self._task, interrupt=pause)
            raise
        finally:
            with _places_lock:
                if places.get(ahead) is self._ahead:
                    places.pop(ahead, None)
            place.left.set_result(self._leaves)

    def _follow(self, handover: _Handover) -> None:
        if handover.interrupt:
            # A node reports the first exception of its calls. Another node just stops, and is run again on resuming.
            raise GraphInterrupt(handover.interrupt.args[0] if handover.task == self._task else ())
        self._received = handover

    def _graph(self) -> Any:
        builder = StateGraph(_Progress)
        builder.add_node("open", RunnableLambda(self._open, self._aopen, "open"))
        builder.add_node("script", RunnableLambda(self._step, self._astep, "script"))
        builder.add_node("approval", lambda state: _ask(self._check(state)))
        builder.add_edge(START, "open")
        builder.add_conditional_edges("open", _next_node)
        builder.add_conditional_edges("script", _next_node)
        builder.add_edge("approval", "script")
        return builder.compile(name="hutch")

    def _open(self, state: _Progress) -> _Progress:
        found: list[CheckpointTuple] = []
        if search := self._search():
            with contextlib.suppress(NotImplementedError):
                found = list(search[0].list(search[1], filter={_TAG: self._tag}))
        return self._opening(state, found)

    async def _aopen(self, state: _Progress) -> _Progress:
        found: list[CheckpointTuple] = []
        if search := self._search():
            with contextlib.suppress(NotImplementedError):
                found = [saved async for saved in search[0].alist(search[1], filter={_TAG: self._tag})]
        return await asyncio.to_thread(self._opening, state, found)

    def _search(self) -> tuple[BaseCheckpointSaver[Any], RunnableConfig] | None:
        """Where this call may have run before. After `update_state` or time travel, its subgraph starts afresh."""
        settings = self._runtime.config.get("configurable", {})
        saver = settings.get(_CHECKPOINTER)
        if not isinstance(saver, BaseCheckpointSaver) or not settings.get(_RESUMING):
            return None
        return saver, {"configurable": {"thread_id": str(settings["thread_id"])}}

    def _opening(self, state: _Progress, found: Iterable[CheckpointTuple]) -> _Progress:
        """Where an earlier run of this call stood, or else the sandbox, unless the graph's state has that."""
        self._check(state)
        kept = self._received.kept
        base = _digest(kept or b"")
        for saved in sorted(found, key=lambda saved: saved.checkpoint["id"], reverse=True):
            earlier = cast(_Progress, saved.checkpoint["channel_values"])
            if earlier.get("tag") == self._tag and "answer" in earlier and "base" in earlier:
                if self._check(earlier)["base"] != base:  # going on from it would undo what has been spent since
                    return {"answer": _storable(refusal(_BEGUN_BEFORE))}
                return {"base": base, "kept": earlier["kept"], "answer": earlier["answer"]}
        if not self._received.goes_on:
            return {"answer": _storable(refusal(_OUT_OF_TURN))}
        if kept and not self._ahead:
            return {"base": base}
        return {"base": base, "kept": kept or bytes(self._core.blank(self._request))}

    def _step(self, state: _Progress) -> _Progress:
        update: _Progress = {}
        update["answer"] = _storable(self._core.step(*self._work(state, update)))
        return update

    async def _astep(self, state: _Progress) -> _Progress:
        update: _Progress = {}
        update["answer"] = _storable(await self._core.astep(*self._work(state, update)))
        return update

    def _work(self, state: _Progress, update: _Progress) -> tuple[Request, Callable[[], Kept], Callable[[Kept], None]]:
        self._check(state)
        request = self._request
        if "rulings" in state:
            request = dataclasses.replace(request, rulings=lambda pause: state["rulings"])
        kept = update["kept"] = state.get("kept") or self._received.kept or b""
        return request, lambda: Kept.read(kept), lambda new: update.update({"kept": bytes(new)})

    def _check(self, state: _Progress) -> _Progress:
        if state["call"] != self._id:
            raise Error("this node's tool calls were resumed in another order; run each in its own node, with Send")
        if state["key"] != self._key:
            raise Error(
                "the script that waits is another tenant's or conversation's; resume it as the one who began it"
            )
        return state

    def _update(self, state: _Progress) -> Command[Any]:
        self._check(state)
        answer, kept = Answer(**state["answer"]), state.get("kept")
        self._leaves = _Handover(self._task, goes_on=kept is not None, kept=kept)
        status = "error" if answer.failed else "success"
        message = ToolMessage(answer.text, tool_call_id=self._id, name=self._core.name, status=status)
        return Command(update={"messages": [message], **({"hutch": {self._key: kept}} if kept else {})})


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _next_node(state: _Progress) -> str:
    if "answer" not in state:
        return "script"
    return "approval" if state["answer"]["pending"] else END


def _storable(value: Any) -> Any:
    """A checkpoint holds no integer beyond 64 bits, so a person is shown its digits."""
    if isinstance(value, Answer):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return str(value) if isinstance(value, int) and value.bit_length() > 63 else value


def field_of(state: object, name: str) -> Any:
    return state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)


def _read_messages(messages: list[Any], name: str, call_id: str) -> tuple[list[str], str | None, bool]:
    """The ids of this turn's unanswered calls of the tool, their message's id, and whether a script has run before."""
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
            return turn if call_id in turn else [call_id], message.id, has_history
    return [call_id], None, has_history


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
