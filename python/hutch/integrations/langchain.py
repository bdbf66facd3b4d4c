"""A tool that runs code, for LangChain and LangGraph. docs/frameworks.md is the manual."""

import contextlib
import dataclasses
import inspect
import operator
import typing
import uuid
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

try:
    from langchain.agents import AgentState
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.messages import ToolMessage
    from langchain_core.runnables import RunnableConfig
    from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool, ToolException
    from langchain_core.utils.function_calling import convert_to_openai_function
    from langgraph.errors import GraphBubbleUp
    from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
    from langgraph.types import Command
    from pydantic import BaseModel
    from typing_extensions import NotRequired
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[langchain]", name=missing.name) from missing

from ._adapting import ToolError, Tools, foreign_tool, return_type, toolkit
from ._agents import CodeTool
from ._langgraph import GraphCall, field_of
from ._step import Answer, Request, current, script_schema
from ._validators import refuse_changes

__all__ = ["SandboxState", "code_tool"]


class SandboxState(AgentState[Any]):
    """The state of a graph that has a `code_tool`. Subclass it to add fields."""

    hutch: NotRequired[Annotated[dict[str, bytes], PrivateStateAttr, operator.or_]]


def code_tool(tools: Tools, **options: Any) -> BaseTool:
    """One tool that runs scripts, which call `tools`. An option that is a function is given the `ToolRuntime`."""
    core = CodeTool(toolkit(tools, _adapt), **options)

    def run(config: RunnableConfig, runtime: Annotated[Any, InjectedToolArg] = None, **arguments: Any) -> Any:
        if not isinstance(runtime, ToolRuntime):
            return _text(core.answer(_outside_a_graph(config, arguments)))
        return GraphCall(core, runtime, arguments).run(config)

    async def arun(config: RunnableConfig, runtime: Annotated[Any, InjectedToolArg] = None, **arguments: Any) -> Any:
        if not isinstance(runtime, ToolRuntime):
            return _text(await core.aanswer(_outside_a_graph(config, arguments)))
        return await GraphCall(core, runtime, arguments).arun(config)

    return StructuredTool(
        name=core.name,
        description=core.describe(),
        args_schema=script_schema(),
        func=run,
        coroutine=arun,
        handle_tool_error=True,
    )


def _outside_a_graph(config: RunnableConfig, arguments: dict[str, Any]) -> Request:
    runtime: ToolRuntime[Any, Any] = ToolRuntime({}, None, config, lambda chunk: None, None, None)
    return Request(runtime, arguments, conversation=config.get("configurable", {}).get("thread_id"))


def _text(answer: Answer) -> str:
    if answer.failed:
        raise ToolException(answer.text)
    return answer.text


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
    return foreign_tool(either if has_async else call, tool.name, tool.description, lambda: _schema(tool), returns)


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
        elif (value := field_of(runtime.state, field)) is not None:
            whole[name] = value
        else:
            whole.pop(name, None)
    model = tool.args_schema
    if isinstance(model, type) and issubclass(model, BaseModel):
        refuse_changes(args, lambda given: model.model_validate({**whole, **given}))
    elif parse := getattr(model, "parse_obj", None):  # pydantic 1
        refuse_changes(args, lambda given: parse({**whole, **given}).dict(by_alias=True))
    # Always wrapped, or arguments that look like a tool call would be unwrapped, past the policy. With no id, the
    # result is the function's own value, and not a message.
    wants_id = InjectedToolCallId in injected.values()
    return {"type": "tool_call", "id": call_id if wants_id else None, "name": tool.name, "args": whole}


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
