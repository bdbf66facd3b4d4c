"""A tool that runs code, for CrewAI. docs/frameworks.md is the manual."""

import inspect
import sys
import threading
from typing import Any

try:
    from crewai.context import capture_execution_context
    from crewai.execution import get_execution_uuid
    from crewai.hooks.tool_hooks import ToolCallHookContext, run_after_tool_call_hooks, run_before_tool_call_hooks
    from crewai.tools import BaseTool
    from crewai.tools.tool_failure import ToolFailure
    from crewai.utilities.string_utils import sanitize_tool_name
    from pydantic import PrivateAttr
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[crewai]", name=missing.name) from missing

from ._adapting import ToolError, Tools, foreign_tool, return_type, toolkit
from ._agents import CodeTool
from ._step import Request, Script, call_text, current
from ._validators import refuse_changes

__all__ = ["code_tool"]

_terminal = threading.Lock()  # with two prompts open, a yes could go to the wrong one


def code_tool(tools: Tools, **options: Any) -> BaseTool:
    """One tool that runs scripts, which call `tools`. An option that is a function is given the `ExecutionContext`."""
    if options.get("on_ask") is None and sys.stdin is not None and sys.stdin.isatty():
        options["on_ask"] = lambda call: _ask_at_the_terminal(tool, call)
    core = CodeTool(toolkit(tools, _adapt), **options)
    tool: _CodeTool = _CodeTool(name=core.name, description=core.describe(), args_schema=Script, cache_function=_never)
    tool._core = core
    return tool


class _CodeTool(BaseTool):
    _core: CodeTool = PrivateAttr()

    def _run(self, **arguments: Any) -> str:
        return self._core.answer(_request(arguments)).text

    async def _arun(self, **arguments: Any) -> str:
        return (await self._core.aanswer(_request(arguments))).text


def _request(arguments: dict[str, Any]) -> Request:
    return Request(capture_execution_context(), arguments, conversation=get_execution_uuid())


def _never(arguments: object = None, result: object = None) -> bool:
    """The same script may do something else the second time."""
    return False


def _ask_at_the_terminal(tool: BaseTool, call: Any) -> bool | str:
    context = ToolCallHookContext(call.tool, call.args, tool.to_structured_tool())
    with _terminal:
        reply = context.request_human_input(f"A script wants to call {call_text(call)}", "Type yes, or why not:")
    return reply.lower() in ("y", "yes") or reply


def _adapt(tool: Any) -> Any:
    if not isinstance(tool, BaseTool):
        return tool
    name, structured = sanitize_tool_name(tool.name), tool.to_structured_tool()
    function = getattr(tool, "func", tool._run)

    def admit(args: dict[str, Any]) -> ToolCallHookContext:
        refuse_changes(args, tool.args_schema.model_validate)
        context = ToolCallHookContext(name, args, structured)
        if run_before_tool_call_hooks(context):
            raise ToolError("a hook of the application blocked the call")
        return context

    def deliver(context: ToolCallHookContext, result: object) -> object:
        """A hook sees the result as text. If it changes that, as to redact it, the script gets the text."""
        text = result.as_agent_message() if isinstance(result, ToolFailure) else tool.format_output_for_agent(result)
        context.tool_result, context.raw_tool_result = text, result
        shown = run_after_tool_call_hooks(context)
        if isinstance(result, ToolFailure):
            raise ToolError(shown)
        return result if shown == text else shown

    def call(**args: Any) -> object:
        context = admit(args)
        return deliver(context, tool.run(**context.tool_input))

    async def acall(**args: Any) -> object:
        context = admit(args)
        return deliver(context, await tool.arun(**context.tool_input))

    def either(**args: Any) -> object:
        return acall(**args) if current.get().is_async else call(**args)

    is_coroutine = inspect.iscoroutinefunction(function)
    if hasattr(tool, "func"):
        chosen = acall if is_coroutine else call
    else:
        chosen = call if type(tool)._arun is BaseTool._arun else either
    schema = tool.args_schema.model_json_schema
    # `run` starts an event loop for an async `_run`, so it needs a thread that has none.
    threaded = is_coroutine and chosen is not acall
    return foreign_tool(chosen, name, tool.description, schema, return_type(function), threaded=threaded)
