"""`create_sandbox_tool`, and its shorthand for constraints."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .. import Limits
from ._prompts import DEFAULT_MAX_CALLS
from .capabilities import Constraint, ConstraintSet
from .langgraph import SandboxTool
from .tools import capability_from_function

__all__ = ["DEFAULT_MAX_CALLS", "create_sandbox_tool"]

# A sign comes before any that it starts with.
_COMPARISONS = {
    "<=": Constraint.le,
    ">=": Constraint.ge,
    "==": Constraint.eq,
    "!=": Constraint.ne,
    "<": Constraint.lt,
    ">": Constraint.gt,
}
_STARTS_WITH = "startswith:"
# Taken as text, `!='USD'`, `!=USD,EUR`, `!=adm*` and `!=null` would pass what they were meant to stop.
_WORD = re.compile(r"(?!(true|false|null|none)$)[\w./@:+-]+", re.IGNORECASE)


def create_sandbox_tool(
    tools: Sequence[Callable[..., Any]] | None = None,
    *,
    constraints: Mapping[str, Any] | None = None,
    max_calls: int | Mapping[str, int] | None = None,
    limits: Limits | None = None,
) -> SandboxTool:
    """A sandbox in which each function, sync or async, is a tool. A restriction that cannot be read raises ValueError.

    Args:
        tools: The functions.
        constraints: By tool and then by parameter: `"<=100"`, `"!=5"`, `"==USD"`, `"startswith:/tmp/"`, a list of the
            values allowed, a number or a boolean to equal, or a `Constraint`.
        max_calls: For each tool, or by tool, over the sandbox's life. The default is 100.
        limits: What a run may use, in place of hutch's defaults.
    """
    functions = list(tools or ())
    by_name = {func.__name__: func for func in functions}
    constraints = constraints or {}
    budgets = max_calls if isinstance(max_calls, Mapping) else dict.fromkeys(by_name, max_calls)
    _refuse_unknown_tools("constraints", constraints, by_name)
    _refuse_unknown_tools("max_calls", budgets, by_name)
    capabilities = [
        capability_from_function(func, _parse_constraints(constraints.get(name, {})), _budget(budgets.get(name)))
        for name, func in by_name.items()
    ]
    return SandboxTool.from_functions(functions, capabilities=capabilities or None, limits=limits)


def _refuse_unknown_tools(argument: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{argument} names {name!r}, which is not a tool. The tools are {list(known)}")


def _budget(given: object) -> int:
    if given is None:
        return DEFAULT_MAX_CALLS
    if isinstance(given, bool) or not isinstance(given, int) or given < 0:
        raise ValueError(f"max_calls must be a whole number that is not negative, and not {given!r}")
    return given


def _parse_constraints(spec_dict: object) -> ConstraintSet:
    if (given := _constraint_objects(spec_dict)) is not None:
        return ConstraintSet(given)
    if not isinstance(spec_dict, Mapping):
        raise ValueError(f'A tool\'s constraints must be like {{"amount": "<=100"}}, and not {spec_dict!r}')
    return ConstraintSet(each for param, spec in spec_dict.items() for each in _parse_spec(param, spec))


def _constraint_objects(spec: object) -> list[Constraint] | None:
    if isinstance(spec, ConstraintSet):
        return spec.constraints
    items: list[Any] = spec if isinstance(spec, list) else [spec]
    return items if items and all(isinstance(each, Constraint) for each in items) else None


def _parse_spec(param: str, spec: object) -> list[Constraint]:
    if (given := _constraint_objects(spec)) is not None:
        return given
    if isinstance(spec, list) and not any(isinstance(each, Constraint) for each in spec):
        return [Constraint.is_in(param, spec)]
    if isinstance(spec, int | float):
        return [Constraint.eq(param, spec)]
    if isinstance(spec, str) and (parsed := _parse_string_constraint(param, spec)) is not None:
        return [parsed]
    raise ValueError(
        f'Cannot read the constraint {spec!r} on {param!r}. Write "<=100", "!=5", "==USD", "startswith:/tmp/", '
        "a list of the values allowed, a number, a boolean or a Constraint"
    )


def _parse_string_constraint(param: str, text: str) -> Constraint | None:
    """None if the text is not shorthand."""
    if text.startswith(_STARTS_WITH):
        return Constraint.starts_with(param, text.removeprefix(_STARTS_WITH))
    sign = next(filter(text.startswith, _COMPARISONS), None)
    if sign is None:
        return None
    operand = text.removeprefix(sign).strip()
    if (number := _number(operand)) is not None:
        return _COMPARISONS[sign](param, number)
    return _COMPARISONS[sign](param, operand) if sign in ("==", "!=") and _WORD.fullmatch(operand) else None


def _number(text: str) -> float | None:
    with contextlib.suppress(ValueError):
        return int(text)
    with contextlib.suppress(ValueError):
        return float(text) if math.isfinite(float(text)) else None
    return None
