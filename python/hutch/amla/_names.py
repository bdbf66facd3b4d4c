"""The several names of one tool."""

import re

MCP = "mcp:"


def call_id(name: str) -> str:
    """What capabilities match when JavaScript makes the call."""
    return name if ":" in name else MCP + name


def shell_id(name: str) -> str:
    """What capabilities match when the `tool` command makes it."""
    return call_id(name.replace(".", ":"))


def shell_name(name: str) -> str:
    return name.replace(":", ".")


def js_name(name: str) -> str:
    action = re.sub(r"[^A-Za-z0-9_$]", "_", call_id(name).partition(":")[2])
    return f"_{action}" if action[:1].isdigit() else action or "_tool"
