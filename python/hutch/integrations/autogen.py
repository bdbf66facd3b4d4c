"""A tool that runs code, and a code executor, for AutoGen. docs/frameworks.md is the manual."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from .. import Error

try:
    from autogen_agentchat.agents import ApprovalRequest
    from autogen_core import CancellationToken
    from autogen_core.code_executor import CodeBlock, CodeExecutor, CodeResult
    from autogen_core.tools import BaseTool, Tool
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; install hutch[autogen]", name=missing.name) from missing

from ._adapting import ToolError, Tools, foreign_tool, toolkit
from ._agents import CodeTool
from ._step import Answer, Request, Script, call_text, current
from ._validators import refuse_changes

__all__ = ["SandboxExecutor", "code_tool"]

_LANGUAGES = dict.fromkeys(("js", "javascript", "ts", "typescript"), "js") | dict.fromkeys(
    ("sh", "bash", "shell"), "sh"
)


def code_tool(tools: Tools, *, conversation: object, **options: Any) -> BaseTool[Any, Any]:
    """One tool that runs scripts, which call `tools`. An option that is a function is given the `CancellationToken`.

    AutoGen does not tell a tool who calls it, so `conversation` is required.
    """
    return _CodeTool(_core(tools, conversation=conversation, **options))


class _CodeTool(BaseTool[Script, Any]):
    def __init__(self, core: CodeTool) -> None:
        super().__init__(Script, str, core.name, core.describe())
        self._core = core

    async def run(self, args: Script, cancellation_token: CancellationToken) -> str:
        answer = await _answer(self._core, Request(cancellation_token, args))
        if answer.failed:
            raise ToolError(answer.text)
        return answer.text


class SandboxExecutor(CodeExecutor):
    """Runs blocks of JavaScript, TypeScript and bash. Unless `conversation` says otherwise, it is one sandbox.

    Attributes:
        languages: For the agent's `supported_languages`.
        system_message: For the agent's `system_message`.
    """

    def __init__(self, tools: Tools = (), **options: Any) -> None:
        self._core = _core(tools, **options)
        self._has_run = False
        self.languages = list(_LANGUAGES)
        self.system_message = f"To run a script, put it in a ```js or a ```sh block.\n{self._core.describe()}"

    async def execute_code_blocks(
        self, code_blocks: list[CodeBlock], cancellation_token: CancellationToken
    ) -> CodeResult:
        """Stops at the first block that fails. If any is in another language, none is run."""
        for block in code_blocks:
            if block.language.lower() not in _LANGUAGES:
                return CodeResult(1, f"error: Nothing was run, as there is no {block.language!r} here. Use js or sh.")
        texts = []
        for block in code_blocks:
            self._has_run = True
            arguments = {"code": block.code, "lang": _LANGUAGES[block.language.lower()]}
            answer = await _answer(self._core, Request(cancellation_token, arguments, conversation="executor"))
            texts.append(answer.text)
            if answer.failed:
                return CodeResult(answer.exit_code or 1, "\n".join(texts))
        return CodeResult(0, "\n".join(texts))

    async def start(self) -> None:
        """The sandbox is made for the first block."""

    async def stop(self) -> None:
        """Releases the sandbox."""
        if self._has_run:
            await self._core.forget(Request(CancellationToken(), conversation="executor"))

    async def restart(self) -> None:
        await self.stop()


def _core(tools: Tools, approval_func: Callable[[ApprovalRequest], Any] | None = None, **options: Any) -> CodeTool:
    if approval_func is not None:
        if options.get("on_ask") is not None:
            raise Error("give approval_func or on_ask, not both")

        async def on_ask(call: Any) -> bool | str:
            # One that is not async may wait for a person, so it must not hold up the event loop.
            response = await asyncio.to_thread(approval_func, ApprovalRequest(code=call_text(call), context=[]))
            response = await response if inspect.isawaitable(response) else response
            return response.approved is True or str(response.reason)

        options["on_ask"] = on_ask
    if options.get("conversation", "") is None:
        raise Error("conversation may not be None; give the conversation's id, or a function that returns it")
    return CodeTool(toolkit(tools, _adapt), **options)


async def _answer(core: CodeTool, request: Request) -> Answer:
    task = asyncio.ensure_future(core.aanswer(request))
    request.run.link_future(task)
    return await task


def _adapt(tool: Any) -> Any:
    if not isinstance(tool, BaseTool | Tool):  # the test for the protocol would make the tool's schema
        return tool

    async def call(**args: Any) -> Any:
        refuse_changes(args, tool.args_type().model_validate)
        return await tool.run_json(args, current.get().run)

    # BaseTool's own schema has each reference replaced by its target, which makes a cycle of a recursive type.
    has_own_schema = inspect.getattr_static(tool, "schema") is not inspect.getattr_static(BaseTool, "schema")
    schema = (lambda: tool.schema.get("parameters", {})) if has_own_schema else tool.args_type().model_json_schema
    return foreign_tool(call, tool.name, tool.description, schema, tool.return_type())
