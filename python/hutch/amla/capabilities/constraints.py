"""Conditions on a call's parameters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ._values import among, kinds, ordered, same, unlike

ConstraintType: TypeAlias = Literal[
    "lt",
    "le",
    "gt",
    "ge",
    "eq",
    "ne",
    "in",
    "not_in",
    "starts_with",
    "ends_with",
    "contains",
    "exists",
    "not_exists",
    "and",
    "or",
]

SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_TEXT_TESTS = {"starts_with": str.startswith, "ends_with": str.endswith, "contains": str.__contains__}
_COMPOSITES = ("and", "or")

# The field that each type compares with.
OPERANDS: dict[str, str | None] = {
    **dict.fromkeys(SIGNS, "value"),
    **dict.fromkeys(("in", "not_in"), "values"),
    **dict.fromkeys(("exists", "not_exists")),
    **dict.fromkeys(_COMPOSITES, "constraints"),
    "starts_with": "prefix",
    "ends_with": "suffix",
    "contains": "substring",
}


class ConstraintError(Exception):
    """The parameters fail a constraint."""


class MissingParamError(ConstraintError):
    def __init__(self, param: str) -> None:
        super().__init__(f"Missing parameter: {param}")
        self.param = param


class TypeMismatchError(ConstraintError):
    def __init__(self, param: str, expected: str, actual: str) -> None:
        super().__init__(f"Type mismatch for {param}: expected {expected}, got {actual}")
        self.param, self.expected, self.actual = param, expected, actual


class ViolationError(ConstraintError):
    def __init__(self, param: str, rule: str, actual: str) -> None:
        super().__init__(f"Constraint violation: {param} {rule}, actual: {actual}")
        self.param, self.rule, self.actual = param, rule, actual


@dataclass
class Constraint:
    """One condition. `param` is a path such as `items/0/price`, and a null there counts as absent."""

    type: ConstraintType
    param: str = ""
    value: Any = None
    values: list[Any] = field(default_factory=list)
    prefix: str = ""
    suffix: str = ""
    substring: str = ""
    constraints: list[Constraint] = field(default_factory=list)

    @classmethod
    def lt(cls, param: str, value: Any) -> Constraint:
        return cls("lt", param, value)

    @classmethod
    def le(cls, param: str, value: Any) -> Constraint:
        return cls("le", param, value)

    @classmethod
    def gt(cls, param: str, value: Any) -> Constraint:
        return cls("gt", param, value)

    @classmethod
    def ge(cls, param: str, value: Any) -> Constraint:
        return cls("ge", param, value)

    @classmethod
    def eq(cls, param: str, value: Any) -> Constraint:
        return cls("eq", param, value)

    @classmethod
    def ne(cls, param: str, value: Any) -> Constraint:
        return cls("ne", param, value)

    @classmethod
    def is_in(cls, param: str, values: Iterable[Any]) -> Constraint:
        return cls("in", param, values=listed(values))

    @classmethod
    def not_in(cls, param: str, values: Iterable[Any]) -> Constraint:
        return cls("not_in", param, values=listed(values))

    @classmethod
    def starts_with(cls, param: str, prefix: str) -> Constraint:
        return cls("starts_with", param, prefix=prefix)

    @classmethod
    def ends_with(cls, param: str, suffix: str) -> Constraint:
        return cls("ends_with", param, suffix=suffix)

    @classmethod
    def contains(cls, param: str, substring: str) -> Constraint:
        return cls("contains", param, substring=substring)

    @classmethod
    def exists(cls, param: str) -> Constraint:
        return cls("exists", param)

    @classmethod
    def not_exists(cls, param: str) -> Constraint:
        return cls("not_exists", param)

    @classmethod
    def and_(cls, constraints: Iterable[Constraint]) -> Constraint:
        return cls("and", constraints=list(constraints))

    @classmethod
    def or_(cls, constraints: Iterable[Constraint]) -> Constraint:
        return cls("or", constraints=list(constraints))

    def __bool__(self) -> bool:
        raise TypeError(
            "a Constraint is neither true nor false: `a < Param(x) < b`, `and`, `or` and `not` would drop a part. "
            "List the constraints, or use Constraint.and_ or Constraint.or_"
        )

    @property
    def param_name(self) -> str | None:
        return None if self.type in _COMPOSITES else self.param

    def referenced_params(self) -> list[str]:
        if self.type in _COMPOSITES:
            return [name for part in self.constraints for name in part.referenced_params()]
        return [self.param]

    def evaluate(self, params: dict[str, Any]) -> None:
        """Raises a ConstraintError unless the parameters pass."""
        if self.type not in OPERANDS:
            raise ValueError(f"Unknown constraint type: {self.type}")
        if self.type == "and":
            ConstraintSet(self.constraints).evaluate(params)
        elif self.type == "or":
            self._evaluate_branches(params)
        elif (actual := _look_up(params, self.param)) is not None:
            self._evaluate_value(actual)
        elif self.type != "not_exists":
            raise MissingParamError(self.param)

    def _evaluate_branches(self, params: dict[str, Any]) -> None:
        failure: ConstraintError = ViolationError("(or)", "at least one constraint must match", "empty Or")
        for branch in self.constraints:
            try:
                return branch.evaluate(params)
            except ConstraintError as problem:
                failure = problem
        raise failure

    def _evaluate_value(self, actual: object) -> None:
        if self.type == "not_exists":
            raise ViolationError(self.param, "must not exist", repr(actual))
        if self.type == "exists":
            return
        rule, operand = SIGNS.get(self.type, self.type.replace("_", " ")), operand_of(self)
        if self.type not in _TEXT_TESTS:
            if not self._passes(actual):
                raise ViolationError(self.param, f"{rule} {operand!r}", repr(actual))
        elif not isinstance(actual, str):
            raise TypeMismatchError(self.param, "string", type(actual).__name__)
        elif not _TEXT_TESTS[self.type](actual, operand):
            raise ViolationError(self.param, f'{rule} "{operand}"', actual)

    def _passes(self, actual: object) -> bool:
        match self.type:
            case "eq":
                return same(actual, self.value)
            case "ne":
                return unlike(actual, [self.value])
            case "in":
                return among(actual, self.values)
            case "not_in":
                return unlike(actual, self.values)
        return ordered(actual, self.type, self.value)

    def subsumes(self, other: Constraint) -> bool:
        """True only if this passes whatever `other` passes."""
        mine, theirs = self.constraints, other.constraints
        if self.type == other.type == "and":
            return all(any(clause.subsumes(each) for each in theirs) for clause in mine)
        if self.type == other.type == "or":
            return all(any(branch.subsumes(each) for branch in mine) for each in theirs)
        if self.type in _COMPOSITES:
            return False
        if other.type in _COMPOSITES:
            return (any if other.type == "and" else all)(map(self.subsumes, theirs))
        return self.param == other.param and self._subsumes_leaf(other)

    def _subsumes_leaf(self, other: Constraint) -> bool:
        if self.type != other.type and (self.type, other.type) not in (("le", "eq"), ("ge", "eq")):
            return False
        match self.type:
            case "lt" | "le":
                return ordered(other.value, "le", self.value)
            case "gt" | "ge":
                return ordered(other.value, "ge", self.value)
            case "eq" | "ne":
                return same(other.value, self.value)
            case "in":
                return all(among(value, self.values) for value in other.values)
            case "not_in":
                # An item of a further type lets the other values of that type through.
                expected = kinds(self.values)
                is_superset = all(among(value, other.values) for value in self.values)
                return is_superset and (not expected or kinds(other.values) <= expected)
            case "starts_with" | "ends_with" | "contains":
                return _TEXT_TESTS[self.type](operand_of(other), operand_of(self))
        return self.type in ("exists", "not_exists")


def listed(values: Iterable[Any]) -> list[Any]:
    """`not_in("admin")` would refuse five letters, and pass "admin"."""
    if isinstance(values, str | bytes):
        raise TypeError(f"Give a list of values, such as [{values!r}]")
    return list(values)


def operand_of(constraint: Constraint) -> Any:
    name = OPERANDS[constraint.type]
    return getattr(constraint, name) if name else None


def path_segments(path: str) -> list[str]:
    return path.removeprefix("/").split("/")


def list_index(segment: str) -> int | None:
    try:
        index = int(segment)
    except ValueError:
        return None
    return index if index >= 0 else None


def _look_up(value: object, path: str) -> object:
    for segment in path_segments(path):
        if isinstance(value, dict):
            value = value.get(segment)
        elif isinstance(value, list) and (index := list_index(segment)) is not None and index < len(value):
            value = value[index]
        else:
            return None
    return value


@dataclass(init=False)
class ConstraintSet:
    """Constraints that must all pass."""

    constraints: list[Constraint]

    def __init__(self, constraints: Iterable[Constraint] | None = None) -> None:
        self.constraints = [] if constraints is None else list(constraints)

    def __len__(self) -> int:
        return len(self.constraints)

    def is_empty(self) -> bool:
        return not self.constraints

    def evaluate(self, params: dict[str, Any]) -> None:
        """Raises the error of the first constraint that fails."""
        for constraint in self.constraints:
            constraint.evaluate(params)

    def subsumes(self, child: ConstraintSet) -> bool:
        """Whether the child implies every one of these constraints."""
        facts = list(_clauses(child.constraints))
        return all(_follows(constraint, facts) for constraint in self.constraints)

    def extend(self, other: ConstraintSet) -> None:
        self.constraints.extend(other.constraints)

    def merge(self, other: ConstraintSet) -> ConstraintSet:
        return ConstraintSet(self.constraints + other.constraints)


def _clauses(constraints: list[Constraint]) -> Iterator[Constraint]:
    for constraint in constraints:
        yield from _clauses(constraint.constraints) if constraint.type == "and" else [constraint]


def _follows(goal: Constraint, facts: list[Constraint]) -> bool:
    if any(map(goal.subsumes, facts)):
        return True
    parts = (_follows(part, facts) for part in goal.constraints)
    return goal.type in _COMPOSITES and (all(parts) if goal.type == "and" else any(parts))


class Param:
    """Builds constraints: `Param("amount") <= 100`, `Param("currency").is_in(["USD"])`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __lt__(self, value: object) -> Constraint:
        return Constraint.lt(self.name, value)

    def __le__(self, value: object) -> Constraint:
        return Constraint.le(self.name, value)

    def __gt__(self, value: object) -> Constraint:
        return Constraint.gt(self.name, value)

    def __ge__(self, value: object) -> Constraint:
        return Constraint.ge(self.name, value)

    def __eq__(self, value: object) -> Constraint:  # type: ignore[override]
        return Constraint.eq(self.name, value)

    def __ne__(self, value: object) -> Constraint:  # type: ignore[override]
        return Constraint.ne(self.name, value)

    def is_in(self, values: Iterable[Any]) -> Constraint:
        return Constraint.is_in(self.name, values)

    def not_in(self, values: Iterable[Any]) -> Constraint:
        return Constraint.not_in(self.name, values)

    def starts_with(self, prefix: str) -> Constraint:
        return Constraint.starts_with(self.name, prefix)

    def ends_with(self, suffix: str) -> Constraint:
        return Constraint.ends_with(self.name, suffix)

    def contains(self, substring: str) -> Constraint:
        return Constraint.contains(self.name, substring)

    def exists(self) -> Constraint:
        return Constraint.exists(self.name)

    def not_exists(self) -> Constraint:
        return Constraint.not_exists(self.name)
