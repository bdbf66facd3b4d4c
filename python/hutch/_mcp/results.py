"""Values on their way to an MCP server's tool, and back."""

from __future__ import annotations

import base64
import datetime
import json
from typing import Any

from mcp import types

from .connection import ServerError
from .text import not_json


def arguments_of(args: dict[str, Any]) -> dict[str, Any]:
    """Bytes, dates and long decimals go as the strings that a schema takes them for."""

    def as_text(value: object) -> str:
        if isinstance(value, bytes):
            return base64.b64encode(value).decode()
        return value.isoformat() if isinstance(value, datetime.datetime) else str(value)

    plain: dict[str, Any] = json.loads(json.dumps(args, default=as_text))
    return plain


def value_of(result: types.CallToolResult) -> object:
    if result.is_error:
        said = "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))
        details = None if result.structured_content is None else json.dumps(result.structured_content)
        raise ServerError(said or details or "the tool failed, and gave no reason")
    if result.structured_content is not None:
        return result.structured_content
    values = [_block_value(block) for block in result.content]
    return values if len(values) > 1 else next(iter(values), None)


def _block_value(block: types.ContentBlock) -> object:
    if isinstance(block, types.TextContent):
        return _json_or_text(block.text)
    fields = block.model_dump(mode="json", by_alias=True, exclude_none=True)
    for holder, key in ((fields, "data"), (fields.get("resource", {}), "blob")):
        if key in holder:
            holder[key] = base64.b64decode(holder[key].replace("-", "+").replace("_", "/") + "==")
    return fields


def _json_or_text(text: str) -> object:
    """A lone number counts only if it reads back the same: the version 1.10 and the commit 12e4567 are text."""
    try:
        value = json.loads(text, parse_constant=not_json)
    except (ValueError, RecursionError):
        return text
    return text if type(value) in (int, float) and repr(value) != text.strip() else value
