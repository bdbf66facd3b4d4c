"""What a sandbox knows of a tool."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class ToolDefinition:
    """`parameters` is a JSON Schema. It types the flags of the `tool` command, and is not enforced."""

    name: str
    description: str
    parameters: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """In the form of MCP."""
        return {"name": self.name, "description": self.description, "inputSchema": self.parameters}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> ToolDefinition:
        return cls(data["name"], data["description"], data.get("inputSchema") or data.get("parameters", {}))
