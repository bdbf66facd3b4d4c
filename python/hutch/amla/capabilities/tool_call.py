"""The capability to call tools, under its name in amla-sandbox 0.2."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from .constraints import OPERANDS, Constraint, ConstraintError, ConstraintSet, listed
from .patterns import method_matches_pattern, pattern_is_subset

TOOL_CALL_CAP_TYPE = "tool-call"

_Capability = TypeVar("_Capability", bound="ToolCallCap")


class CapabilityError(Exception):
    """A call is not authorised."""


class CallLimitExceededError(CapabilityError):
    def __init__(self, capability_key: str, max_calls: int) -> None:
        super().__init__(f"Call limit exceeded for '{capability_key}': max {max_calls} calls allowed")
        self.capability_key, self.max_calls = capability_key, max_calls


@dataclass(eq=False)
class ToolCallCap:
    """Allows the calls that match the pattern and pass the constraints, at most `max_calls` times in a sandbox's life.

    `input_schema` is kept, and not checked.
    """

    _TYPE: ClassVar[str] = TOOL_CALL_CAP_TYPE

    method_pattern: str
    constraints: ConstraintSet = field(default_factory=ConstraintSet)
    max_calls: int | None = None
    input_schema: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.constraints, ConstraintSet):
            self.constraints = ConstraintSet(self.constraints)

    def __eq__(self, other: object) -> bool:
        """A MethodCapability is the same thing by another name."""
        if not isinstance(other, ToolCallCap):
            return NotImplemented
        return all(getattr(self, each.name) == getattr(other, each.name) for each in fields(ToolCallCap))

    def key(self) -> str:
        return f"cap:{self._TYPE}:{self.method_pattern}"

    def validate_call(self, method: str, params: dict[str, Any]) -> None:
        """Raises CapabilityError unless the pattern and the constraints pass. Budgets are the sandbox's concern."""
        if not method_matches_pattern(method, self.method_pattern):
            raise CapabilityError(f"method '{method}' does not match pattern '{self.method_pattern}'")
        try:
            self.constraints.evaluate(params)
        except ConstraintError as problem:
            raise CapabilityError(str(problem)) from problem

    def is_subset_of(self, parent: ToolCallCap) -> bool:
        """True only if this allows nothing that the parent does not."""
        return (
            pattern_is_subset(self.method_pattern, parent.method_pattern)
            and parent.constraints.subsumes(self.constraints)
            and (parent.max_calls is None or (self.max_calls is not None and self.max_calls <= parent.max_calls))
        )

    def to_dict(self) -> dict[str, Any]:
        data = {
            "method_pattern": self.method_pattern,
            "constraints": [_write(each) for each in self.constraints.constraints] or None,
            "max_calls": self.max_calls,
            "input_schema": self.input_schema,
        }
        return {key: value for key, value in data.items() if value is not None}

    @classmethod
    def from_dict(cls: type[_Capability], data: dict[str, Any]) -> _Capability:
        """An unknown key raises ValueError, since it may be a misspelt restriction."""
        _refuse_unknown(data, [each.name for each in fields(ToolCallCap)], "a capability")
        constraints = ConstraintSet(map(_read, data.get("constraints") or ()))
        return cls(data["method_pattern"], constraints, data.get("max_calls"), data.get("input_schema"))


def _write(constraint: Constraint) -> dict[str, Any]:
    data = {**vars(constraint), "values": list(constraint.values)}
    data["constraints"] = [_write(each) for each in constraint.constraints]
    return {key: value for key, value in data.items() if (value is not None if key == "value" else value)}


def _read(data: dict[str, Any]) -> Constraint:
    known = [each.name for each in fields(Constraint)]
    _refuse_unknown(data, known, "a constraint")
    kind = data["type"]
    parts = [_read(each) for each in data.get("constraints") or ()]
    made = Constraint(**{**data, "values": listed(data.get("values", ())), "constraints": parts})
    if kind in OPERANDS:
        # `{"type": "starts_with", "value": "/a"}` would otherwise pass every string.
        used = [key for key in known if key in ("type", "param", OPERANDS[kind])]
        _refuse_unknown(_write(made), used, f"a {kind!r} constraint")
    return made


def _refuse_unknown(data: dict[str, Any], known: Collection[str], what: str) -> None:
    for key in data:
        if key not in known:
            raise ValueError(f"Unknown key {key!r} in {what}; it takes {', '.join(known)}")
