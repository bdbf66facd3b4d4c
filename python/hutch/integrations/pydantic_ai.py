"""A toolset whose one tool runs code, for Pydantic AI. docs/frameworks.md is the manual."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

from .. import Error
from .. import Tool as HutchTool

try:
    from pydantic_ai import (
        ApprovalRequired,
        CallDeferred,
        DeferredToolRequests,
        RunContext,
        Tool,
        ToolApproved,
        ToolDefinition,
        ToolDenied,
        ToolReturn,
    )
    from pydantic_ai.exceptions import ToolFailed
    from pydantic_ai.messages import ToolCallPart, ToolReturnPart
    from pydantic_ai.tool_manager import ToolManager
    from pydantic_ai.toolsets import AbstractToolset, CombinedToolset, FunctionToolset, ToolsetTool, WrapperToolset
    from pydantic_core import SchemaValidator, core_schema
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[pydantic-ai]", name=missing.name) from missing

from ._adapting import ToolError, Toolkit, Tools, foreign_tool, named, script_name, toolkit
from ._agents import CodeTool
from ._conversations import Pause
from ._step import Answer, Request, Rulings, current, script_schema
from ._validators import refuse_changes

__all__ = ["code_toolset"]

_ANYTHING = SchemaValidator(core_schema.any_schema())  # wrong arguments get an answer, and use up no retry


def code_toolset(tools: Tools | AbstractToolset[Any], **options: Any) -> AbstractToolset[Any]:
    """One tool that runs scripts, which call `tools`. An option that is a function is given the `RunContext`.

    `tools` may hold whole toolsets.
    """
    functions: FunctionToolset[Any] = FunctionToolset()
    toolsets: list[AbstractToolset[Any]] = [functions]
    native = []
    known = []  # a `prepare` may hide a tool from some runs, and the policy still name it
    for name, tool in named([tools] if isinstance(tools, AbstractToolset) else tools):
        if isinstance(tool, AbstractToolset):
            toolsets.append(tool.prefixed(name) if name else tool)
        elif isinstance(tool, HutchTool):
            native.append(HutchTool(**{**vars(tool), "name": name}) if name else tool)
        elif isinstance(tool, Tool):
            toolsets.append(FunctionToolset([tool]).renamed({name or tool.name: tool.name}))
            known.append(script_name(name or tool.name))
        elif callable(tool):
            functions.add_function(tool, name=name)
        else:
            raise Error(f"a tool must be a function, a Tool or a toolset, not {type(tool).__name__}")
    if not callable(given := options.get("known_tools") or ()):
        options["known_tools"] = [*given, *known]
    return _CodeToolset(CombinedToolset(toolsets), CodeTool(toolkit(native, lambda tool: tool), **options))


@dataclasses.dataclass(kw_only=True)
class _CodeToolsetTool(ToolsetTool[Any]):
    inner: dict[str, ToolsetTool[Any]]


@dataclasses.dataclass
class _CodeToolset(WrapperToolset[Any]):
    core: CodeTool

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        inner = await self.wrapped.get_tools(ctx)
        request = self._request(ctx, inner)
        await self._report_denials(request)
        definition = ToolDefinition(
            name=self.core.name,
            description=self.core.describe(request),
            parameters_json_schema=script_schema(),
            sequential=True,
        )
        tool = _CodeToolsetTool(
            toolset=self, tool_def=definition, max_retries=ctx.max_retries, args_validator=_ANYTHING, inner=inner
        )
        return {self.core.name: tool}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> str:
        inner = tool.inner if isinstance(tool, _CodeToolsetTool) else await self.wrapped.get_tools(ctx)
        request = dataclasses.replace(self._request(ctx, inner), arguments=tool_args)
        rulings = functools.partial(_rulings, ctx, request.turn) if ctx.tool_call_approved else None
        answer = await self.core.aanswer(dataclasses.replace(request, rulings=rulings))
        # The framework asks its handler about a tool call only once.
        while answer.pending and rulings and (approved := await self._ask_handler(request, tool_args, answer)):
            answer = await self.core.aanswer(dataclasses.replace(request, rulings=approved))
        if answer.pending:
            raise ApprovalRequired({"calls": answer.pending})
        if answer.failed:
            raise ToolFailed(answer.text)
        return answer.text

    async def _ask_handler(self, request: Request, args: dict[str, Any], answer: Answer) -> Rulings | None:
        """None if no handler rules on the calls that wait."""
        ctx: RunContext[Any] = request.run
        call = ToolCallPart(ctx.tool_name or self.core.name, args, ctx.tool_call_id or "")
        question = DeferredToolRequests(approvals=[call], metadata={call.tool_call_id: {"calls": answer.pending}})
        results = await ctx.tool_manager.resolve_deferred_tool_calls(question) if ctx.tool_manager else None
        ruling = results.to_tool_call_results().get(call.tool_call_id) if results else None
        if isinstance(ruling, ToolDenied):
            raise ToolFailed(f"{ruling.message}\n{await self.core.give_up(request)}")
        shown = {pending["id"]: True for pending in answer.pending}
        return (lambda pause: shown) if isinstance(ruling, ToolApproved) else None

    def _request(self, ctx: RunContext[Any], inner: dict[str, ToolsetTool[Any]]) -> Request:
        manager = ToolManager(toolset=self.wrapped, root_capability=ctx.root_capability, ctx=ctx, tools=inner)
        adapt = functools.partial(_adapt, manager, asyncio.Lock())
        kit = toolkit([*inner.values()], adapt, lambda tool: tool.tool_def.kind == "unapproved")
        if both := kit.tools.keys() & self.core.toolkit.tools.keys():
            raise Error(f"two tools are named {min(both)}")
        users = () if ctx.user_id is None else (ctx.user_id,)
        return Request(
            ctx,
            conversation=ctx.conversation_id and (ctx.conversation_id, *users),
            call=ctx.tool_call_id or "",
            turn=f"{ctx.run_id}/{ctx.run_step}",
            has_history=any(part.outcome == "success" for part in self._results(ctx.messages)),
            toolkit=Toolkit({**kit.tools, **self.core.toolkit.tools}, kit.held),
        )

    def _results(self, messages: list[Any]) -> list[ToolReturnPart]:
        parts = (part for message in messages for part in message.parts)
        return [part for part in parts if isinstance(part, ToolReturnPart) and part.tool_name == self.core.name]

    async def _report_denials(self, request: Request) -> None:
        """A tool is not told of a denial, and the model would think that the script had done nothing."""
        for part in self._results(request.run.messages[-1:]):
            denied = dataclasses.replace(request, call=part.tool_call_id)
            if part.outcome == "denied" and (report := await self.core.give_up(denied)):
                part.content = f"{part.content}\n{report}"


def _rulings(ctx: RunContext[Any], turn: str, pause: Pause) -> Mapping[str, bool | str]:
    """An approval names only the tool call, and that is the same at each of a script's pauses."""
    if isinstance(ctx.tool_call_metadata, Mapping) and "calls" in ctx.tool_call_metadata:
        return {call["id"]: True for call in ctx.tool_call_metadata["calls"]}
    if pause.number > 1 and pause.turn != turn:
        raise Error(
            "this script has paused more than once, and the approval does not say which pause it is for; "
            "give DeferredToolResults the metadata of the DeferredToolRequests"
        )
    return dict.fromkeys(pause.ids, True)


def _adapt(manager: ToolManager[Any], alone: asyncio.Lock, tool: ToolsetTool[Any]) -> HutchTool:
    definition = tool.tool_def

    async def call(**args: Any) -> Any:
        request = current.get()
        refuse_changes(args, functools.partial(_validated, tool, request.run.validation_context))
        approved = definition.kind == "unapproved"  # so it has an `ask` rule, which it has passed
        if (this := (script_name(definition.name), args)) in request.approved:
            request.approved.remove(this)
            approved = True
        try:
            async with alone if definition.sequential else contextlib.nullcontext():
                part = ToolCallPart(definition.name, args)
                result = await manager.handle_call(part, approved=approved, wrap_validation_errors=False)
        except ApprovalRequired:
            raise ToolError("the call needs approval, and the policy has no `ask` rule for it") from None
        except CallDeferred:
            raise ToolError("the tool's result comes later, which a script cannot wait for") from None
        if isinstance(result, ToolDenied):
            raise ToolError(result.message)
        return result.return_value if isinstance(result, ToolReturn) else result

    schema, returns = definition.parameters_json_schema, definition.return_schema
    return foreign_tool(call, definition.name, definition.description, lambda: schema, returns)


def _validated(tool: ToolsetTool[Any], context: object, args: dict[str, Any]) -> object:
    """A function whose one parameter is a model takes that model's fields as its arguments."""
    given = copy.copy(args)
    made = tool.args_validator.validate_python(args, context=context)
    if not isinstance(made, dict) or len(made) != 1:
        return made
    ((name, only),) = made.items()
    # A field of the model may have the parameter's name.
    is_own_field = _has_field(only, name) and not isinstance(given.get(name), dict)
    return only if given.keys() != {name} or is_own_field else made


def _has_field(value: object, name: str) -> bool:
    return name in (value if isinstance(value, dict) else getattr(value, "__dict__", ()))
