"""A tool that runs code, for the Anthropic SDK's own calls. docs/frameworks.md is the manual."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any

try:
    from anthropic.lib.tools import BetaAsyncFunctionTool, BetaFunctionTool
    from anthropic.types import ToolParam, ToolResultBlockParam
    from pydantic import validate_call
    from pydantic.fields import FieldInfo
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[anthropic]", name=missing.name) from missing

from ._adapting import Tools, fields_of, foreign_tool, return_type, toolkit
from ._agents import CodeTool as _Core
from ._step import Answer, Request, script_schema
from ._validators import refuse_changes

__all__ = ["CodeTool", "code_tool"]


def code_tool(tools: Tools, **options: Any) -> CodeTool:
    """One tool that runs scripts, which call `tools`. An option that is a function is given `answer`'s `run`."""
    return CodeTool(_Core(toolkit(tools, _adapt), **options))


class CodeTool:
    """Made by `code_tool`.

    Attributes:
        name: The name by which the model calls it.
        definition: For the `tools` of the Messages API.
    """

    def __init__(self, core: _Core) -> None:
        self._core = core
        self.name = core.name
        self.definition: ToolParam = {
            "name": core.name,
            "description": core.describe(),
            "input_schema": script_schema(),
        }

    def answer(self, call: Any, run: object) -> ToolResultBlockParam:
        """Runs a `tool_use` block, and returns the `tool_result` block to send back.

        `run` is the conversation's id, unless the option `conversation` finds that in it.
        """
        fields = fields_of(call)
        return _reply(fields, self._core.answer(self._request(fields, run)))

    async def aanswer(self, call: Any, run: object) -> ToolResultBlockParam:
        """Like `answer`, without blocking the event loop."""
        fields = fields_of(call)
        return _reply(fields, await self._core.aanswer(self._request(fields, run)))

    def _request(self, call: dict[str, Any], run: object) -> Request:
        return self._core.plain_request(call.get("name"), call.get("input"), run)


def _reply(call: dict[str, Any], answer: Answer) -> ToolResultBlockParam:
    return {"type": "tool_result", "tool_use_id": call["id"], "content": answer.text, "is_error": answer.failed}


def _adapt(tool: Any) -> Any:
    if not isinstance(tool, BetaFunctionTool | BetaAsyncFunctionTool):
        return tool
    validator = functools.cache(lambda: _validator(tool.func))

    def call(**args: Any) -> Any:
        refuse_changes(args, validator())
        return tool.call(args)

    async def acall(**args: Any) -> Any:
        return await call(**args)

    chosen = acall if isinstance(tool, BetaAsyncFunctionTool) else call
    return foreign_tool(chosen, tool.name, tool.description, lambda: tool.input_schema, return_type(tool.func))


def _validator(function: Callable[..., Any]) -> Callable[[dict[str, Any]], object]:
    """Gives what the function would be called with, by the keys that the model uses."""
    validate = validate_call(functools.wraps(function)(lambda **made: made))
    hints, keys = typing.get_type_hints(function, include_extras=True), {}
    for name, parameter in inspect.signature(function).parameters.items():
        for info in (*typing.get_args(hints.get(name)), parameter.default):
            if isinstance(info, FieldInfo) and isinstance(info.validation_alias, str):
                keys[name] = info.validation_alias
    return lambda args: {keys.get(name, name): value for name, value in validate(**args).items()}
