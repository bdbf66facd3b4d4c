"""`Sandbox`: JavaScript and shell, with tools behind capabilities."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from .. import Limits
from ._names import MCP
from .audit import AuditCollector, AuditConfig, AuditEntry
from .capabilities import MethodCapability, ToolCallCap
from .runtime.wasm import Input, OnOutput, Runtime, RuntimeConfig, TokenlessConfig, ToolHandler, javascript
from .tools import ToolDefinition

__all__ = ["Sandbox", "ToolDefinition", "ToolHandler"]


class _LeftOut(list[ToolCallCap]):
    """The default for `capabilities`, which an empty list must not be taken for."""


@dataclass
class Sandbox:
    """Files and budgets last as long as the sandbox. Variables last for one call.

    Attributes:
        pca: A token that every call must pass too. It needs `trusted_authorities`, and they need it.
        tools: Each becomes a global in JavaScript, and a name for the `tool` command.
        capabilities: An empty list allows nothing. Left out, they allow the registered tools, but beside a token none.
        trusted_authorities: The public keys of those who may issue the token.
        tool_handler: Called with a tool's name, without `mcp:`, and its parameters.
        wasm_path: Must exist, but the guest is always hutch's.
        audit_config: Turns the audit on.
        limits: What a run may use, in place of hutch's defaults.
    """

    pca: bytes = b""
    tools: list[ToolDefinition] = field(default_factory=list)
    capabilities: list[ToolCallCap] = field(default_factory=_LeftOut)
    trusted_authorities: list[str] = field(default_factory=list)
    tool_handler: ToolHandler | None = None
    wasm_path: Path | None = None
    audit_config: AuditConfig | None = None
    _runtime: Runtime | None = field(default=None, repr=False)
    _prelude: str | None = field(default=None, repr=False)
    _audit_collector: AuditCollector | None = field(default=None, repr=False)
    limits: Limits | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        has_token = bool(self.pca or self.trusted_authorities)
        if isinstance(self.capabilities, _LeftOut | None):
            self.capabilities = [] if has_token else [MethodCapability("**")]
        config = (RuntimeConfig if has_token else TokenlessConfig)(
            wasm_path=self.wasm_path,
            pca_bytes=self.pca,
            trusted_authorities=self.trusted_authorities,
            capabilities=self.capabilities,
            tool_handler=self._handle,
            tools_json=json.dumps([tool.to_dict() for tool in self.tools or ()]),
            limits=self.limits,
        )
        self._runtime = Runtime(config)
        if self.audit_config is not None:
            self._audit_collector = AuditCollector(self.audit_config)
            self._runtime.set_audit_collector(self._audit_collector)

    def _handle(self, method: str, params: dict[str, Any]) -> Any:
        if self.tool_handler is None:
            raise RuntimeError(f"No handler for tool call: {method}")
        return self.tool_handler(method.removeprefix(MCP), params)

    def _open_runtime(self) -> Runtime:
        if self._runtime is None:
            raise RuntimeError("Sandbox not initialized")
        return self._runtime

    def execute(self, code: str, on_output: OnOutput = None, stdin: Input = None) -> str:
        """Runs the body of an async function, and returns its stdout. If there is `stdin`, that is the program.

        What the script does wrong is in `last_stderr`, and raises nothing. A limit raises RuntimeError.
        """
        return self._open_runtime()._run(javascript(code, stdin), on_output)

    async def execute_async(self, code: str, on_output: OnOutput = None, stdin: Input = None) -> str:
        """The same. The handler is called on this event loop, and may be async."""
        return await self._open_runtime()._run_async(javascript(code, stdin), on_output)

    def shell(self, command: str, stdin: Input = None) -> str:
        """Runs a shell command on that input, and returns its stdout."""
        return self._open_runtime().execute(command, stdin=stdin)

    @property
    def last_stderr(self) -> str:
        return self._runtime.last_stderr if self._runtime else ""

    def can_call(self, method: str, params: dict[str, Any] | None = None) -> bool:
        """Whether the capabilities, their budgets and the token allow it. `method` needs its `mcp:`. Spends nothing."""
        return self._runtime is not None and self._runtime.can_call(method, params)

    def get_capabilities(self) -> list[ToolCallCap]:
        return list(self.capabilities)

    def get_remaining_calls(self, capability_key: str) -> int | None:
        """None for a capability that has no limit, or is unknown."""
        return self.get_call_counts().get(capability_key)

    def get_call_counts(self) -> dict[str, int]:
        """The calls that remain, for each capability that has a limit."""
        return self._runtime.get_call_counts() if self._runtime else {}

    @property
    def audit_collector(self) -> AuditCollector | None:
        return self._audit_collector

    def get_audit_entries(self, entry_type: str | None = None, since: datetime | None = None) -> Iterator[AuditEntry]:
        if self._audit_collector is not None:
            yield from self._audit_collector.get_entries(entry_type, since)

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._audit_collector is not None:
            self._audit_collector.close()
        self._audit_collector = self._runtime = None
