"""A tool that runs code, for the OpenAI SDK's own calls. docs/frameworks.md is the manual."""

from __future__ import annotations

from typing import Any, cast

try:
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[openai]", name=missing.name) from missing

from ._adapting import Tools, fields_of, toolkit
from ._agents import CodeTool as _Core
from ._step import Request, script_schema

__all__ = ["CodeTool", "code_tool"]


def code_tool(tools: Tools, **options: Any) -> CodeTool:
    """One tool that runs scripts, which call `tools`. An option that is a function is given `answer`'s `run`."""
    return CodeTool(_Core(toolkit(tools, lambda tool: tool), **options))


class CodeTool:
    """Made by `code_tool`.

    Attributes:
        name: The name by which the model calls it.
        definition: For the `tools` of the Responses API.
        chat_definition: For the `tools` of Chat Completions.
    """

    def __init__(self, core: _Core) -> None:
        self._core = core
        self.name = core.name
        function: Any = {
            "name": core.name,
            "description": core.describe(),
            "parameters": script_schema(),
            "strict": False,
        }
        self.definition = cast(FunctionToolParam, {"type": "function", **function})
        self.chat_definition: ChatCompletionFunctionToolParam = {"type": "function", "function": function}

    def answer(self, call: Any, run: object) -> Any:
        """Runs a tool call of either API, and returns the item or message to send back.

        `run` is the conversation's id, unless the option `conversation` finds that in it.
        """
        fields = fields_of(call)
        return _reply(fields, self._core.answer(self._request(fields, run)).text)

    async def aanswer(self, call: Any, run: object) -> Any:
        """Like `answer`, without blocking the event loop."""
        fields = fields_of(call)
        return _reply(fields, (await self._core.aanswer(self._request(fields, run))).text)

    def _request(self, call: dict[str, Any], run: object) -> Request:
        function = call.get("function", call)
        return self._core.plain_request(function.get("name"), function.get("arguments"), run)


def _reply(call: dict[str, Any], text: str) -> dict[str, str]:
    if "function" in call:
        return {"role": "tool", "tool_call_id": call["id"], "content": text}
    return {"type": "function_call_output", "call_id": call["call_id"], "output": text}
