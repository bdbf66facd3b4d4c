"""A sandbox as an agent's tool."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import Limits
from . import _prompts
from ._names import MCP
from .capabilities import MethodCapability, ToolCallCap
from .runtime._bridge import AnyLoop
from .runtime.wasm import Input, Outcome, Runtime
from .sandbox import Sandbox
from .tools import capability_from_function, tool_from_function

__all__ = ["ExecutionResult", "SandboxTool"]


@dataclass
class ExecutionResult:
    """`success` is false, and `error` says why, after an exception, a non-zero exit or a limit.

    `return_value` is never filled: what a script returns is printed.
    """

    stdout: str = ""
    stderr: str = ""
    return_value: Any = None
    error: str | None = None
    success: bool = True

    def __str__(self) -> str:
        return f"Error: {self.error}\n{self.stderr}" if self.error else self.stdout

    def to_tool_message(self) -> str:
        parts = (("", self.stdout), ("[stderr]: ", self.stderr), ("[error]: ", self.error))
        return "\n".join(label + text for label, text in parts if text) or "(no output)"


@dataclass
class SandboxTool:
    sandbox: Sandbox
    tools: list[Callable[..., Any]] = field(default_factory=list)
    _tool_map: dict[str, Callable[..., Any]] = field(default_factory=dict, repr=False)
    name: str = "sandbox"
    description: str = _prompts.BOTH

    @classmethod
    def from_functions(
        cls,
        tools: Sequence[Callable[..., Any]],
        *,
        capabilities: Sequence[ToolCallCap] | None = None,
        limits: Limits | None = None,
    ) -> SandboxTool:
        """The functions may be async. By default each may be called without limit."""
        by_name = {func.__name__: func for func in tools}

        def handler(method: str, params: dict[str, Any]) -> Any:
            if (name := method.removeprefix(MCP)) not in by_name:
                raise ValueError(f"Unknown tool: {name!r}")
            result = by_name[name](**params)
            return AnyLoop(result) if inspect.isawaitable(result) else result

        if capabilities is None:
            capabilities = [capability_from_function(func) for func in by_name.values()] or [MethodCapability("**")]
        sandbox = Sandbox(
            tools=[tool_from_function(func) for func in by_name.values()],
            capabilities=list(capabilities),
            tool_handler=handler if by_name else None,
            limits=limits,
        )
        return cls(sandbox, list(tools), by_name)

    def execute(self, code: str, *, stdin: Input = None) -> ExecutionResult:
        """Runs JavaScript, and never raises. If there is `stdin`, that is the program."""
        return self._result_of(self.sandbox.execute, code, stdin)

    def shell(self, command: str, *, stdin: Input = None) -> ExecutionResult:
        """Runs a shell command on that input, and never raises."""
        return self._result_of(self.sandbox.shell, command, stdin)

    def run(self, code: str, language: str, *, stdin: Input = None) -> str:
        """What to show the model. Any language but "shell" is JavaScript."""
        return (self.shell if language == "shell" else self.execute)(code, stdin=stdin).to_tool_message()

    def _result_of(self, run: Callable[..., str], code: str, stdin: Input) -> ExecutionResult:
        self._take_outcome()  # one that is left from a direct use of the sandbox
        try:
            stdout = run(code, stdin=stdin)
        except Exception as problem:
            outcome = self._take_outcome()
            return ExecutionResult(outcome.stdout, outcome.stderr, error=str(problem) or repr(problem), success=False)
        outcome = self._take_outcome()
        return ExecutionResult(stdout, outcome.stderr, error=outcome.error, success=outcome.error is None)

    def _take_outcome(self) -> Outcome:
        """The sandbox may be closed, or be a stand-in that has only the public members."""
        if isinstance(runtime := getattr(self.sandbox, "_runtime", None), Runtime):
            return runtime._take_outcome()
        return Outcome(stderr=self.sandbox.last_stderr)

    def as_langchain_tool(self) -> Any:
        """One StructuredTool, which takes `code` and `language`."""

        def run(code: str, language: str) -> str:
            return self.run(code, language)

        arguments = {"code": "The code to run", "language": "'javascript' or 'shell'"}
        return _structured(self.name, self._describe(self.description), run, "CodeInput", arguments)

    def as_langchain_tools(self) -> list[Any]:
        """Two StructuredTools: `sandbox_js(code)` and `sandbox_shell(command)`."""

        def javascript(code: str) -> str:
            return self.run(code, "javascript")

        def shell(command: str) -> str:
            return self.run(command, "shell")

        about_js = self._describe(f"Execute JavaScript code in a secure sandbox. {_prompts.JAVASCRIPT}")
        about_shell = f"Execute shell commands in a secure sandbox. {_prompts.SHELL}"
        return [
            _structured("sandbox_js", about_js, javascript, "JSInput", {"code": "The JavaScript to run"}),
            _structured("sandbox_shell", about_shell, shell, "ShellInput", {"command": "The command to run"}),
        ]

    def get_tool_descriptions(self) -> str:
        return _prompts.descriptions(self.tools)

    def get_system_prompt(self, *, include_tools: bool = True) -> str:
        """To go with `as_langchain_tool`."""
        return self._describe(_prompts.ONE_TOOL, "### Available Functions", "### Limits", include_tools)

    def get_system_prompt_for_separate_tools(self, *, include_tools: bool = True) -> str:
        """To go with `as_langchain_tools`."""
        return self._describe(
            _prompts.TWO_TOOLS, "### Available Functions (in sandbox_js)", "### Limits", include_tools
        )

    def _describe(
        self, text: str, functions: str = "Available functions:", limits: str = "LIMITS:", include_tools: bool = True
    ) -> str:
        sections = {
            functions: _prompts.function_lines(self.tools if include_tools else []),
            limits: _prompts.limit_lines(self.sandbox.get_capabilities()),
        }
        return _prompts.with_sections(text, sections)


def _structured(name: str, description: str, func: Callable[..., str], title: str, arguments: dict[str, str]) -> Any:
    try:
        from langchain_core.tools import StructuredTool
        from pydantic import Field, create_model
    except ImportError as problem:
        raise ImportError(
            "langchain_core is required for as_langchain_tool() and as_langchain_tools(). "
            "Install with: pip install langchain-core"
        ) from problem
    fields: dict[str, Any] = {key: (str, Field(description=text)) for key, text in arguments.items()}
    model = create_model(title, **fields)
    return StructuredTool.from_function(func=func, name=name, description=description, args_schema=model)
