"""The files in which a script can read about its sandbox and its tools."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .. import _prompts
from .._names import call_id, js_name
from ..tools import ToolDefinition
from ._tool_command import help_text

_LONGEST_NAME = 200
_FINDING_TOOLS = "Each tool is described in /tools/PROVIDER/NAME.md. `listTools()` and `tool --list` name them."
_FIXED = {
    "/ENVIRONMENT.md": (
        f"# Sandbox Environment\n\n## JavaScript\n{_prompts.JAVASCRIPT}\n\n## Shell\n{_prompts.SHELL}\n\n"
        f"## Tools\n{_FINDING_TOOLS}\n"
    ),
    "/workspace/README.md": "# Workspace\n\nFiles here last between calls. /ENVIRONMENT.md describes the sandbox.\n",
    # With any file there, hutch leaves out its own /tools, which would declare only the bridge.
    "/tools/README.md": f"{_FINDING_TOOLS}\n",
}


def guides(tools: Sequence[ToolDefinition]) -> dict[str, str]:
    return _FIXED | {_path(tool): _page(tool) for tool in tools}


def _path(tool: ToolDefinition) -> str:
    provider, _, action = call_id(tool.name).partition(":")
    folder, name = re.sub(r"[^A-Za-z0-9_-]", "_", provider), re.sub(r"[^A-Za-z0-9_.-]", "_", action)
    return f"/tools/{folder[:_LONGEST_NAME] or '_'}/{name[:_LONGEST_NAME]}.md"


def _page(tool: ToolDefinition) -> str:
    page = f"# {call_id(tool.name)}\n\n{help_text(tool)}  await {js_name(tool.name)}({{...}})\n"
    return page.encode(errors="backslashreplace").decode()
