"""A handler that calls functions by name."""

from collections.abc import Callable, Sequence
from typing import Any

from .._names import MCP


def create_tool_handler(tools: Sequence[Callable[..., Any]]) -> Callable[[str, dict[str, Any]], Any]:
    by_name = {func.__name__: func for func in tools}

    def handler(method: str, params: dict[str, Any]) -> Any:
        if (name := method.removeprefix(MCP)) not in by_name:
            raise ValueError(f"Unknown tool: {method}")
        return by_name[name](**params)

    return handler
