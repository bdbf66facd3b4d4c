"""JavaScript for langgraph-codeact, in place of its Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from . import _prompts
from .capabilities import ToolCallCap
from .langgraph import SandboxTool
from .tools import format_tool_descriptions_js

__all__ = [
    "JS_CODEACT_PROMPT",
    "SandboxFn",
    "create_amla_codeact",
    "create_amla_sandbox",
    "format_tool_descriptions_js",
]

SandboxFn: TypeAlias = Callable[[str, dict[str, Any]], tuple[str, dict[str, Any]]]

JS_CODEACT_PROMPT = _prompts.CODEACT


def create_amla_sandbox(
    tools: Sequence[Callable[..., Any]], *, capabilities: Sequence[ToolCallCap] | None = None
) -> SandboxFn:
    """An `eval_fn`. Its calls share files and budgets, and no variables."""
    tool = SandboxTool.from_functions(tools, capabilities=capabilities)

    def evaluate(code: str, _locals: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        return tool.execute(code).to_tool_message(), {}

    return evaluate


def create_amla_codeact(
    model: Any,
    tools: Sequence[Callable[..., Any]],
    *,
    capabilities: Sequence[ToolCallCap] | None = None,
    prompt: str | None = None,
) -> Any:
    """The graph, not yet compiled. `model` is a chat model, or its name for `init_chat_model`."""
    try:
        from langgraph_codeact import create_codeact

        if isinstance(model, str):
            from langchain.chat_models import init_chat_model
    except ImportError as problem:
        raise ImportError(
            "langgraph-codeact is required for create_amla_codeact(). "
            "Install with: pip install langgraph-codeact langchain"
        ) from problem
    if prompt is None:
        prompt = JS_CODEACT_PROMPT.format(tool_descriptions=format_tool_descriptions_js(tools))
    return create_codeact(
        init_chat_model(model) if isinstance(model, str) else model,
        tools=list(tools),
        eval_fn=create_amla_sandbox(tools, capabilities=capabilities),
        prompt=prompt,
    )
