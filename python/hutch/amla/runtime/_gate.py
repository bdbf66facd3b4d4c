"""Decides calls, and keeps the budgets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._names import call_id, shell_id
from .._token import Token
from ..capabilities import (
    METHOD_CAPABILITY_TYPE,
    TOOL_CALL_CAP_TYPE,
    CallLimitExceededError,
    CapabilityError,
    ToolCallCap,
    method_matches_pattern,
)

_PREFIXES = (f"cap:{METHOD_CAPABILITY_TYPE}:", f"cap:{TOOL_CALL_CAP_TYPE}:")


def _spellings(key: object) -> list[Any]:
    for prefix in _PREFIXES:
        if isinstance(key, str) and key.startswith(prefix):
            return [each + key.removeprefix(prefix) for each in _PREFIXES]
    return [key]


class CallCounts(dict[str, int]):
    """Remaining calls by capability key. A key may be looked up, or compared, with either version's prefix."""

    def own_key(self, key: Any) -> Any:
        return next(filter(super().__contains__, _spellings(key)), key)

    def __getitem__(self, key: str) -> int:
        return super().__getitem__(self.own_key(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self.own_key(key))

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(self.own_key(key), default)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and dict(self) == {self.own_key(key): left for key, left in other.items()}

    def __ne__(self, other: object) -> bool:
        return not self == other


class Gate:
    def __init__(self, capabilities: Iterable[ToolCallCap], token: Token | None, tool_names: Iterable[str]) -> None:
        self.capabilities = list(capabilities)
        self._token = token
        self._registered = {each for name in tool_names for each in (name, call_id(name), shell_id(name))}
        # By identity. Holding the capability keeps its id from being used again.
        self._spent: dict[int, tuple[ToolCallCap, int]] = {}

    def counts(self) -> CallCounts:
        """Capabilities with one pattern have one key, which gives their total."""
        counts = CallCounts()
        for capability in {id(each): each for each in self.capabilities}.values():
            if capability.max_calls is not None:
                key = counts.own_key(capability.key())
                counts[key] = counts.get(key, 0) + max(0, capability.max_calls - self._calls_by(capability))
        return counts

    def find(self, method: str, params: Any) -> ToolCallCap:
        """The capability that would pay for the call. A failed constraint is the cause of the CapabilityError."""
        exhausted, failures = [], []
        for capability in self.capabilities:
            if not method_matches_pattern(method, capability.method_pattern):
                continue
            try:
                capability.validate_call(method, params)
            except CapabilityError as problem:
                failures.append((capability.method_pattern, problem))
                continue
            if capability.max_calls is None or self._calls_by(capability) < capability.max_calls:
                if self._token:
                    self._token.check(method)
                return capability
            exhausted.append(CallLimitExceededError(capability.key(), capability.max_calls))
        raise exhausted[0] if exhausted else self._denial(method, failures)

    def charge(self, method: str, params: Any) -> None:
        capability = self.find(method, params)
        if self._registered and method not in self._registered:
            raise CapabilityError(f"No tool is registered as '{method}'; listTools() or `tool --list` names them")
        self._spent[id(capability)] = (capability, self._calls_by(capability) + 1)

    def _calls_by(self, capability: ToolCallCap) -> int:
        return self._spent.get(id(capability), (capability, 0))[1]

    def _denial(self, method: str, failures: list[tuple[str, CapabilityError]]) -> CapabilityError:
        if not failures:
            patterns = [each.method_pattern for each in self.capabilities]
            return CapabilityError(f"No capability authorizes method '{method}'. Available patterns: {patterns}")
        pattern, first = failures[0]
        text = f"pattern '{pattern}' but failed constraint check: {first}"
        if len(failures) > 1:
            text = "patterns but failed constraint checks: " + "; ".join(f"'{each}': {why}" for each, why in failures)
        denial = CapabilityError(f"Method '{method}' matched {text}")
        denial.__cause__ = first.__cause__
        return denial
