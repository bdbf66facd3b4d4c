"""`Runtime`: shell commands in a hutch sandbox, whose tool calls pass amla's capabilities."""

from __future__ import annotations

import builtins
import itertools
import json
import os
import re
import shlex
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from ... import Error, Limits, Result
from .. import _token
from .._wasm import get_wasm_path
from ..capabilities import CapabilityError, MethodCapability, ToolCallCap
from ..tools import ToolDefinition
from . import _guest
from ._bridge import Bridge
from ._events import Events, short_hash
from ._gate import Gate

if TYPE_CHECKING:
    from ..audit import AuditEntry

SyncToolHandler: TypeAlias = Callable[[str, dict[str, Any]], Any]
AsyncToolHandler: TypeAlias = Callable[[str, dict[str, Any]], Awaitable[Any]]
ToolHandler: TypeAlias = SyncToolHandler | AsyncToolHandler
OnOutput: TypeAlias = Callable[[str], object] | None
Input: TypeAlias = str | bytes | None

OUTPUT_BUFFER_SIZE = 8192
TOOL_RESULT_CHUNK_SIZE = 2048
MAX_TOOL_RESULT_SIZE = 10 * 1024 * 1024

_PREVIEW_CHARS = 256
_FEWEST_STEPS = 3  # to start a command, to run it and to end it


class RuntimeError(builtins.RuntimeError):
    """The runtime could not be made, or could not run a command."""


class RuntimeStatus(Enum):
    RUNNING = "running"
    ALL_BLOCKED = "all_blocked"
    ALL_DONE = "all_done"
    ERROR = "error"
    PANIC = "panic"


class AuditCollectorProtocol(Protocol):
    def drain_from_runtime(self, runtime: Runtime) -> list[AuditEntry]: ...


@dataclass
class RuntimeConfig:
    """`max_steps` bounds the tool calls of one command, unless `limits` is given.

    `wasm_path` must exist, but the guest is always hutch's. `output_buffer_size` and `tool_result_chunk_size` have no
    effect.
    """

    wasm_path: Path | None = None
    pca_bytes: bytes = b""
    trusted_authorities: list[str] = field(default_factory=list)
    capabilities: list[ToolCallCap] = field(default_factory=list)
    tool_handler: ToolHandler | None = None
    tools_json: str = "[]"
    max_steps: int = 10000
    output_buffer_size: int = OUTPUT_BUFFER_SIZE
    tool_result_chunk_size: int = TOOL_RESULT_CHUNK_SIZE
    max_tool_result_size: int = MAX_TOOL_RESULT_SIZE
    limits: Limits | None = field(default=None, kw_only=True, repr=False)


class TokenlessConfig(RuntimeConfig):
    """For an application that decides by its capabilities alone. It saves signing a token only to read it back."""


def default_wasm_path() -> Path:
    return Path(os.environ.get("AMLA_WASM_PATH") or get_wasm_path())


def get_cache_dir() -> Path:
    """hutch keeps nothing there: it never loads code from a cache."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "amla-sandbox")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def get_precompiled_path(wasm_path: Path) -> Path:
    """The file with hutch's compiled guest. Raises FileNotFoundError if `wasm_path` does not exist."""
    Path(wasm_path).stat()
    return get_wasm_path()


def precompile_module(wasm_path: Path | None = None) -> Path:
    """There is nothing to do, as hutch ships compiled."""
    return get_precompiled_path(wasm_path or default_wasm_path())


class Outcome(NamedTuple):
    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0
    error: str | None = None
    elapsed_ns: int | None = None


class _Command(NamedTuple):
    text: str  # for the audit
    script: str
    stdin: Input


class Runtime:
    def __init__(self, config: RuntimeConfig) -> None:
        if not Path(path := config.wasm_path or default_wasm_path()).exists():
            raise RuntimeError(f"WASM file not found: {path}")
        token = None if isinstance(config, TokenlessConfig) else _read_token(config)
        tools = _read_tools(config.tools_json)
        self._config = config
        self._gate = Gate(config.capabilities, token, (tool.name for tool in tools))
        self._events = Events()
        self._bridge = Bridge(config, tools, self._gate, self._events)
        self._limits = config.limits or Limits(calls=max(config.max_steps, 1))
        self._box = _guest.open_sandbox(self._bridge, tools, self._limits)
        self._audit_collector: AuditCollectorProtocol | None = None
        self._handles = itertools.count(1)
        self._last = Outcome()
        self._this_thread = threading.local()

    @classmethod
    def for_testing(
        cls,
        capabilities: list[str] | None = None,
        tool_handler: ToolHandler | None = None,
        tools_json: str = "[]",
        wasm_path: Path | None = None,
        max_steps: int = 10000,
    ) -> Runtime:
        """A runtime that needs no token. `capabilities` are patterns, with or without `tool_call:`; by default `**`."""
        patterns = ["**"] if capabilities is None else capabilities
        granted: list[ToolCallCap] = [MethodCapability(each.removeprefix(_token.TOOL_CALL)) for each in patterns]
        return cls(TokenlessConfig(wasm_path, b"", [], granted, tool_handler, tools_json, max_steps))

    def execute(self, command: str, on_output: OnOutput = None, stdin: Input = None) -> str:
        """Runs a shell command, and returns its stdout. `on_output` gets that a line at a time.

        Raises RuntimeError if a limit stops the command, as its output would then look whole.
        """
        return self._run(_shell(command, stdin), on_output)

    async def execute_async(self, command: str, on_output: OnOutput = None, stdin: Input = None) -> str:
        """The same. The handler is called on this event loop, and may be async."""
        return await self._run_async(_shell(command, stdin), on_output)

    def _run(self, command: _Command, on_output: OnOutput) -> str:
        with self._running(command, is_async=False) as conclude:
            return conclude(self._box.run(command.script, "sh", command.stdin, _by_line(on_output)))

    async def _run_async(self, command: _Command, on_output: OnOutput) -> str:
        with self._running(command, is_async=True) as conclude:
            return conclude(await self._box.arun(command.script, "sh", command.stdin, _by_line(on_output)))

    @contextmanager
    def _running(self, command: _Command, is_async: bool) -> Iterator[Callable[[Result], str]]:
        """Gives the function to hand the result to. The audit has both ends of a command, however it goes."""
        too_many_steps = f"Execution exceeded maximum steps ({self._config.max_steps})"
        ids = {"runtime_id": self._events.runtime_id, "command_handle": next(self._handles)}
        preview, start = command.text[:_PREVIEW_CHARS], time.monotonic_ns()
        outcome = Outcome(exit_code=1)

        def conclude(result: Result) -> str:
            nonlocal outcome
            outcome = _outcome_of(result)
            if result.status != "limit":
                return outcome.stdout
            is_out_of_steps = not self._config.limits and len(result.calls) >= self._limits.calls
            raise RuntimeError(too_many_steps if is_out_of_steps else f"Runtime error: {result.error}")

        self._events.add("command_create", **ids, command_preview=preview, command_hash=short_hash(command.text))
        try:
            if self._config.max_steps < _FEWEST_STEPS:
                raise RuntimeError(too_many_steps)
            with self._bridge.serving(is_async):
                yield conclude
        except Error as problem:
            raise RuntimeError(f"Runtime error: {problem}") from problem
        finally:
            elapsed = time.monotonic_ns() - start
            self._last = self._this_thread.outcome = outcome._replace(elapsed_ns=elapsed)
            self._events.add("command_exit", **ids, exit_code=outcome.exit_code, duration_nanos=elapsed)
            if self._audit_collector is None:
                self._events.forget_old()
            else:
                self._audit_collector.drain_from_runtime(self)

    def _take_outcome(self) -> Outcome:
        """That of this thread's latest run, which `last_stderr` is not when threads share the runtime."""
        outcome: Outcome = vars(self._this_thread).pop("outcome", Outcome())
        return outcome

    @property
    def last_stderr(self) -> str:
        return self._last.stderr

    @property
    def last_exit_code(self) -> int:
        return self._last.exit_code

    @property
    def last_elapsed_ns(self) -> int | None:
        return self._last.elapsed_ns

    @property
    def last_user_time_ns(self) -> int | None:
        """Not measured."""
        return None

    @property
    def last_sys_time_ns(self) -> int | None:
        """Not measured."""
        return None

    @property
    def _capabilities(self) -> list[ToolCallCap]:
        return self._gate.capabilities

    @_capabilities.setter
    def _capabilities(self, capabilities: list[ToolCallCap]) -> None:
        self._gate.capabilities = capabilities

    def can_call(self, method: str, params: dict[str, Any] | None = None) -> bool:
        """Whether the capabilities, their budgets and the token allow it. `method` needs its `mcp:`. Spends nothing."""
        try:
            self._gate.find(method, params or {})
        except CapabilityError:
            return False
        return True

    def get_capabilities(self) -> list[ToolCallCap]:
        return list(self._capabilities)

    def get_remaining_calls(self, capability_key: str) -> int | None:
        """None for a capability that has no limit, or is unknown."""
        return self.get_call_counts().get(capability_key)

    def get_call_counts(self) -> dict[str, int]:
        """The calls that remain, for each capability that has a limit."""
        return self._gate.counts()

    def register_tools(self, tools: list[dict[str, Any]]) -> None:
        """Does nothing. Tools come from `RuntimeConfig.tools_json`."""

    def set_audit_collector(self, collector: AuditCollectorProtocol | None) -> None:
        """It drains the runtime after each command."""
        self._audit_collector = collector

    def _drain_audit_buffer(self) -> str:
        return self._events.drain_as_lines()


def _read_token(config: RuntimeConfig) -> _token.Token:
    if not config.trusted_authorities:
        raise RuntimeError(
            "No trusted authorities configured. Give the issuer's public key in trusted_authorities, "
            "or use Runtime.for_testing()."
        )
    try:
        trusted = [_token.key_bytes(key) for key in config.trusted_authorities]
    except ValueError as problem:
        raise RuntimeError(f"Failed to set trusted authorities. Check public key format: {problem}") from None
    if not config.pca_bytes:
        raise RuntimeError("No PCA provided. Give a token from a trusted authority, or use Runtime.for_testing().")
    try:
        return _token.read(config.pca_bytes, trusted)
    except ValueError as problem:
        raise RuntimeError(
            f"Failed to create runtime from PCA. It must be signed by a trusted authority and in force, but {problem}."
        ) from None


def _read_tools(tools_json: str) -> list[ToolDefinition]:
    try:
        listed = json.loads(tools_json or "[]")
        tools = [ToolDefinition.from_dict({**each, "description": each.get("description") or ""}) for each in listed]
    except (ValueError, TypeError, KeyError, AttributeError):
        listed = None
    if isinstance(listed, list) and all(isinstance(t.name, str) and isinstance(t.parameters, dict) for t in tools):
        return tools
    raise RuntimeError("Failed to create runtime: the tools must be a JSON list of {name, description, inputSchema}")


def _shell(command: str, stdin: Input) -> _Command:
    if not command.strip() or "\0" in command:
        raise RuntimeError(f"Failed to create command: {command}")
    return _Command(command, _guest.in_fresh_shell(command), stdin)


def javascript(code: str, stdin: Input) -> _Command:
    """If there is `stdin`, that is the program."""
    program = code if stdin is None else stdin if isinstance(stdin, str) else stdin.decode(errors="replace")
    return _Command(f"node -e {shlex.quote(program)}", _guest.RUN_JAVASCRIPT, program.encode(errors="backslashreplace"))


def _by_line(on_output: OnOutput) -> Callable[[str, str], None] | None:
    if on_output is None:
        return None

    def listen(stream: str, text: str) -> None:
        if stream == "stdout":
            for line in re.findall(r"[^\n]*\n|[^\n]+", text):
                on_output(line)

    return listen


def _outcome_of(result: Result) -> Outcome:
    """There is only stderr to tell a script's author of a limit, and to give hutch's notes on a failure."""
    if result.status == "ok":
        return Outcome(result.stdout, result.stderr)
    remarks = [result.error or "", *result.notes] if result.status == "limit" else result.notes
    stderr = result.stderr + ("\n" if remarks and result.stderr[-1:] not in "\n" else "")
    return Outcome(
        result.stdout, stderr + "".join(f"{each}\n" for each in remarks), result.exit_code or 1, result.error
    )
