"""Writes capabilities in hutch's own policy language."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ._names import MCP, call_id
from .capabilities import Constraint, ToolCallCap, method_matches_pattern
from .capabilities._values import kind, kinds
from .capabilities.constraints import SIGNS, list_index, operand_of, path_segments

_EVERY_TOOL = "*"
_TOOL_NAME = re.compile(r"(?=.{1,200}$)\w[\w-]*(\.\w[\w-]*)*", re.ASCII)
_PLAIN_FIELD = re.compile(
    r"(?!(and|or|not|in|exists|matches|under|at|if|after|true|false|null)$)[a-zA-Z_]\w*", re.ASCII
)
_GLOBS = {"starts_with": "{}*", "ends_with": "*{}", "contains": "*{}*"}
# From here on a script's number arrives as a float, which the policy reads by its digits and Python by its bits.
_LARGEST_NUMBER = 1e21


class _UnfitError(Exception):
    """Why the capability in hand has no equivalent."""


class _Grant(NamedTuple):
    capability: ToolCallCap
    tool: str
    condition: str | bool

    def covers(self, other: _Grant) -> bool:
        return self.tool in (_EVERY_TOOL, other.tool)


def to_policy(capabilities: Iterable[ToolCallCap], names: Mapping[str, str] | None = None) -> str:
    """The same rules, for `hutch.Sandbox(policy=...)`. Raises ValueError for a capability that has no equivalent.

    Args:
        capabilities: Without `names`, each pattern must be `mcp:` and a tool's name, or `**`.
        names: The name in hutch of each registered tool, such as `{"notion:search": "notion.search"}`. With it, any
            pattern will do.
    """
    if names is not None:
        _check_names(names)
    grants: list[_Grant] = []
    for capability in capabilities:
        try:
            grants += _grants(capability, names)
        except _UnfitError as why:
            raise _no_equivalent(capability, str(why)) from None
    grants = _without_void(grants)
    rules = [rule for grant in grants for rule in _rules(grant, grants)]
    # A token's block or a child's policy with no rule at all would restrict nothing.
    return "".join(f"{rule}\n" for rule in dict.fromkeys(rules or [f"deny call {_EVERY_TOOL}"]))


def _no_equivalent(capability: ToolCallCap, why: str) -> ValueError:
    return ValueError(f"The capability {capability.method_pattern!r} has no equivalent in a hutch policy: {why}")


def _check_names(names: Mapping[str, str]) -> None:
    for name in names.values():
        if not _TOOL_NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot be a tool's name in hutch; use letters, digits, _ and -, joined by dots")
    if len(set(names.values())) < len(names):
        raise ValueError("Two tools in `names` have one name in hutch, so each would get the other's rights")


def _grants(capability: ToolCallCap, names: Mapping[str, str] | None) -> list[_Grant]:
    condition = _condition(Constraint.and_(capability.constraints.constraints))
    if condition is False or (capability.max_calls is not None and capability.max_calls < 1):
        return []
    tools = _tools(capability.method_pattern, names)
    if capability.max_calls is not None and len(tools) > 1:
        raise _UnfitError(
            f"{', '.join(tools)} share its max_calls; give them a common prefix, and limit that by a glob"
        )
    return [_Grant(capability, tool, condition) for tool in tools]


def _tools(pattern: str, names: Mapping[str, str] | None) -> list[str]:
    if names is not None:
        return [ours for theirs, ours in names.items() if method_matches_pattern(call_id(theirs), pattern)]
    if pattern == "**":  # but not `*`, which leaves out the names that have a slash
        return [_EVERY_TOOL]
    if pattern.startswith(MCP) and _TOOL_NAME.fullmatch(name := pattern.removeprefix(MCP)):
        return [name]
    raise _UnfitError(
        "its pattern is not `mcp:` and a name that hutch allows; pass `names`, to say which tools there are"
    )


def _without_void(grants: list[_Grant]) -> list[_Grant]:
    """Beside a grant with no condition and no budget, those that it covers add nothing, and hutch refuses them."""
    whole = [grant for grant in grants if grant.condition is True and grant.capability.max_calls is None]
    whole = [grant for grant in whole if grant.tool == _EVERY_TOOL] or whole
    return whole + [grant for grant in grants if not any(other.covers(grant) for other in whole)]


def _rules(grant: _Grant, grants: list[_Grant]) -> list[str]:
    allow = f"allow call {grant.tool}" + ("" if grant.condition is True else f" if {grant.condition}")
    if (most := grant.capability.max_calls) is None:
        return [allow]
    for other in grants:
        if other is not grant and (other.covers(grant) or grant.covers(other)):
            raise _no_equivalent(
                grant.capability,
                f"its max_calls would also count the calls that {other.capability.method_pattern!r} allows",
            )
    return [allow, f"limit call {grant.tool} to {int(most)} calls"]


def _condition(constraint: Constraint, nested: bool = False) -> str | bool:
    """A bool where the outcome does not depend on the call."""
    if constraint.type not in ("and", "or"):
        return _comparison(constraint)
    decisive = constraint.type == "or"
    parts = [_condition(part, nested or len(constraint.constraints) > 1) for part in constraint.constraints]
    if decisive in parts:
        return decisive
    texts = [part for part in parts if isinstance(part, str)]
    joined = f" {constraint.type} ".join(texts)
    return f"({joined})" if nested and len(texts) > 1 else joined or not decisive


def _comparison(constraint: Constraint) -> str | bool:
    field = _field(constraint.param)
    match constraint.type:
        case "exists":
            return f"{field} exists"
        case "not_exists":
            return f"not {field} exists"
        case "ne" if constraint.value is None:
            return f"{field} exists"
        case "eq" | "ne":
            return constraint.value is not None and f"{field} {SIGNS[constraint.type]} {_literal(constraint.value)}"
        case "lt" | "le" | "gt" | "ge":
            if kind(constraint.value) not in (float, str):
                raise _UnfitError(f"only numbers and strings have an order, and not {constraint.value!r}")
            return f"{field} {SIGNS[constraint.type]} {_literal(constraint.value)}"
        case "in" | "not_in":
            return _membership(field, constraint)
        case "starts_with" | "ends_with" | "contains" if isinstance(text := operand_of(constraint), str):
            literal = re.sub(r"[*?\[@]", r"[\g<0>]", text).replace("\\", "\\\\")
            return f"{field} matches {_literal(_GLOBS[constraint.type].format(literal))}"
    raise _UnfitError(f"there is no such comparison as {constraint!r}")


def _membership(field: str, constraint: Constraint) -> str | bool:
    items = ", ".join(_literal(value) for value in constraint.values if value is not None)
    if constraint.type == "in":
        return f"{field} in [{items}]" if items else False
    if {bool, float} <= kinds(constraint.values):
        raise _UnfitError(f"{constraint.values!r} mixes numbers with booleans, which Python takes for 0 and 1")
    return f"{field} not in [{items}]" if items else f"{field} exists"


def _field(path: str) -> str:
    segments = path_segments(path)
    if any(list_index(segment) is not None for segment in segments[1:]):
        raise _UnfitError(f"{path!r} may pick one item of a list, and a policy can test only all of them, with [*]")
    steps = (f".{each}" if _PLAIN_FIELD.fullmatch(each) else f"[{_literal(each)}]" for each in segments)
    return "".join(steps).removeprefix(".")


def _literal(value: object) -> str:
    if isinstance(value, str):
        if re.search(r"[\ud800-\udfff]", value):
            raise _UnfitError(f"{value!r} has a lone surrogate")
        return json.dumps(value, ensure_ascii=not value.isprintable())
    if not isinstance(value, int | float):
        raise _UnfitError(f"a policy compares with numbers, strings and booleans, and not with {value!r}")
    if not abs(value) < _LARGEST_NUMBER:
        raise _UnfitError(f"{value!r} is too large to compare exactly with a script's numbers")
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
