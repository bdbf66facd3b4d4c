"""Puts a pending call to the client's user, as an elicitation."""

from __future__ import annotations

import unicodedata
from typing import Any

from mcp import types

from .. import Sandbox
from .._native import encode
from .._records import Pending

_HIDES_TEXT = ("Cc", "Cf", "Zl", "Zp")


def can_ask(capabilities: types.ClientCapabilities | None) -> bool:
    """A client that names no mode has forms."""
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def prompt_for(call: Pending) -> types.ElicitRequestFormParams:
    """The form has no fields: accepting it is the approval."""
    what = "this request" if call.tool == "@fetch" else f"a call to {call.tool}"
    args, rule = _visible(encode(call.args, "args").decode()), _visible(call.rule or "")
    schema: dict[str, Any] = {"type": "object", "properties": {}}
    return types.ElicitRequestFormParams(message=f"Allow {what}?\n\n{args}\n\nRule: {rule}", requested_schema=schema)


def _visible(text: str) -> str:
    """The script chose the arguments, so nothing in them may hide or reorder what the person reads."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _HIDES_TEXT else c for c in text)


def rule_on(box: Sandbox, call: Pending, answer: object) -> None:
    action = answer.action if isinstance(answer, types.ElicitResult) else None
    if action == "accept":
        box.approve(call.id, by="the MCP client's user")
    else:
        reasons = {"decline": "the user declined it", "cancel": "the user dismissed the prompt"}
        box.reject(call.id, reasons.get(action or "", "the client gave no answer to the prompt"))
