"""A tool that runs code, for the OpenAI Agents SDK. docs/frameworks.md is the manual.

The SDK asks for approval only before a tool starts, except that an agent used as a tool may pause any number of times.
So the tool is such an agent, with the script in place of a model: a call that waits is one of its tool calls.
"""

from __future__ import annotations

import base64
import copy
import datetime
import functools
import inspect
import json
import uuid
import weakref
from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any, cast

try:
    from agents import (
        Agent,
        FunctionTool,
        ModelResponse,
        RunConfig,
        ToolApprovalItem,
        ToolGuardrailFunctionOutput,
        Usage,
    )
    from agents.function_schema import function_schema
    from agents.models.interface import Model
    from agents.tool import (
        get_function_tool_origin,
        resolve_function_tool_failure_error_function,
        set_function_tool_failure_error_function,
    )
    from agents.tool_context import ToolContext
    from agents.tool_guardrails import ToolInputGuardrailData, ToolOutputGuardrailData
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[openai-agents]", name=missing.name) from missing

from ._adapting import ToolError, Tools, foreign_tool, return_type, toolkit
from ._agents import CodeTool
from ._step import Answer, Request, current, script_schema
from ._validators import refuse_changes

__all__ = ["code_tool"]

_MOST_PAUSES = 100_000
_MARK = "hutch-sandbox"  # the name of no tool
_outer: ContextVar[ToolContext[Any]] = ContextVar("hutch.outer")

# A run has no id, but it has a Usage of its own. These are by the identity of that.
_run_ids: dict[int, str] = {}
_conversation_ids: dict[int, str] = {}


def code_tool(tools: Tools, **options: Any) -> FunctionTool:
    """One tool that runs scripts, which call `tools`. An option that is a function is given the `ToolContext`."""
    core = CodeTool(toolkit(tools, _adapt, lambda tool: bool(getattr(tool, "needs_approval", False))), **options)
    approvals: list[Any] = [
        FunctionTool(name, "", {"type": "object"}, _approve, strict_json_schema=False, needs_approval=True)
        for name in (*core.toolkit.tools, "@fetch")
    ]
    tool = Agent[Any](name=core.name, model=_ScriptAsModel(core), tools=approvals).as_tool(
        core.name,
        core.describe(),
        run_config=RunConfig(tracing_disabled=True),  # the outer run's might name a model
        max_turns=_MOST_PAUSES,
        failure_error_function=None,
    )
    run_agent = tool.on_invoke_tool

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        token = _outer.set(context)
        try:
            return await run_agent(context, json.dumps({"input": "Run the script."}))
        finally:
            _outer.reset(token)

    tool.on_invoke_tool, tool.params_json_schema, tool.strict_json_schema = invoke, script_schema(), False
    return tool


async def _approve(context: ToolContext[Any], arguments: str) -> str:
    """A call that is rejected has the reason for its output instead."""
    return context.tool_call_id


class _ScriptAsModel(Model):
    def __init__(self, core: CodeTool) -> None:
        self._core = core

    async def get_response(self, system_instructions: Any, input: Any, *args: Any, **kwargs: Any) -> ModelResponse:
        outer = _outer.get()
        rulings: dict[str, bool | str] = {}
        conversation = outer.get_rejection_message(_MARK, _MARK) or _id_of(outer.usage, _conversation_ids)
        for item in input:
            if item.get("type") == "function_call_output":
                # A resumed run has a new Usage, and learns here which one it continues.
                conversation, pending_id = item["call_id"].split("_")
                rulings[pending_id] = item["output"] == item["call_id"] or str(item["output"])
        _conversation_ids[id(outer.usage)] = conversation
        _mark(outer, conversation)
        request = Request(
            outer,
            outer.tool_arguments,
            rulings=(lambda pause: rulings) if rulings else None,
            conversation=conversation,
            call=outer.tool_call_id,
            turn=_id_of(outer.usage, _run_ids),  # a run ends with the turn in which a script waits
            has_history=_has_history(outer),
        )
        answer = await self._core.aanswer(request)
        return ModelResponse(_output(answer, conversation), Usage(), None)

    def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        raise NotImplementedError


def _mark(context: ToolContext[Any], conversation: str) -> None:
    """Keeps the id through a pause for another tool. Rulings are all that a tool can put in a saved run."""
    call = ResponseFunctionToolCall(type="function_call", call_id=_MARK, name=_MARK, arguments="{}")
    item = ToolApprovalItem(cast(Any, context.agent), call)
    context.reject_tool(item, always_reject=True, rejection_message=conversation)


def _id_of(usage: Usage, ids: dict[int, str]) -> str:
    if id(usage) not in ids:
        ids[id(usage)] = uuid.uuid4().hex
        weakref.finalize(usage, ids.pop, id(usage), None)
    return ids[id(usage)]


def _has_history(context: ToolContext[Any]) -> bool:
    items: list[Any] = context.turn_input
    return any(item.get("type") == "function_call" and item.get("name") == context.tool_name for item in items)


def _output(answer: Answer, conversation: str) -> list[Any]:
    if not answer.pending:
        text = ResponseOutputText(type="output_text", text=answer.text or "(no output)", annotations=[])
        return [
            ResponseOutputMessage(id="result", type="message", role="assistant", status="completed", content=[text])
        ]
    return [
        ResponseFunctionToolCall(
            type="function_call",
            call_id=f"{conversation}_{call['id']}",
            name=call["tool"],
            arguments=_json(call["args"]),
        )
        for call in answer.pending
    ]


def _json(args: object, bytes_as_text: bool = False) -> str:
    """pydantic reads a string as the bytes of its UTF-8. A schema written by hand means base64."""

    def as_text(value: object) -> str:
        if not isinstance(value, bytes):
            return value.isoformat() if isinstance(value, datetime.datetime) else str(value)
        try:
            return (value if bytes_as_text else base64.b64encode(value)).decode()
        except UnicodeDecodeError:
            raise ToolError("the tool takes its arguments as JSON, so its bytes must be UTF-8 text") from None

    return json.dumps(args, default=as_text, ensure_ascii=False, separators=(",", ":"))


def _adapt(tool: Any) -> Any:
    if not isinstance(tool, FunctionTool):
        return tool
    raising = _raising(tool)
    is_agent = (origin := get_function_tool_origin(tool)) is not None and origin.agent_name is not None
    function = getattr(tool, "__wrapped__", None)

    @functools.cache
    def parameters() -> Any:
        return function and function_schema(function, strict_json_schema=False).params_pydantic_model

    def schema() -> dict[str, Any]:
        strict, model = tool.params_json_schema, parameters()
        return _with_optional_keys(strict, model.model_json_schema()) if model else strict

    async def call(**args: Any) -> Any:
        outer: ToolContext[Any] = current.get().run
        agent: Any = outer.agent
        if not await _settled(tool.is_enabled(outer, agent) if callable(tool.is_enabled) else tool.is_enabled):
            raise ToolError("the tool is not enabled in this run")
        model = parameters()
        arguments = _json(args, bytes_as_text=bool(model))
        if model:
            refuse_changes(json.loads(arguments), model.model_validate)
        context = ToolContext.from_agent_context(
            outer, f"hutch_{uuid.uuid4().hex}", tool_name=tool.name, tool_arguments=arguments
        )
        for before in tool.tool_input_guardrails or ():
            _enforce(await before.run(ToolInputGuardrailData(context, agent)), before.get_name())
        result = await raising.on_invoke_tool(context, arguments)
        if result is None and is_agent:
            raise ToolError("the agent stopped to ask for approval, which it cannot do from a script")
        for after in tool.tool_output_guardrails or ():
            _enforce(await after.run(ToolOutputGuardrailData(context, agent, result)), after.get_name())
        return result

    return foreign_tool(
        call, tool.qualified_name, tool.description, schema, return_type(function), tool.timeout_seconds
    )


def _raising(tool: FunctionTool) -> FunctionTool:
    """A copy that raises the text which the tool would return for a failure. A script would take that for a result."""
    explain = resolve_function_tool_failure_error_function(tool)

    async def fail(context: Any, problem: Exception) -> str:
        raise ToolError(await _settled(explain(context, problem))) if explain else problem

    return set_function_tool_failure_error_function(copy.copy(tool), fail)


def _with_optional_keys(strict: dict[str, Any], lax: dict[str, Any]) -> dict[str, Any]:
    """A strict schema requires every key, even one with a default. `lax` lacks only the docstring's descriptions."""
    described = strict.get("properties", {})
    for name, schema in lax.get("properties", {}).items():
        if description := described.get(name, {}).get("description"):
            schema["description"] = description
    return lax


def _enforce(verdict: ToolGuardrailFunctionOutput, name: str) -> None:
    if verdict.behavior["type"] != "allow":
        raise ToolError(verdict.behavior.get("message", f"the guardrail {name} refused it"))


async def _settled(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
