"""How constraints compare values. Unlike Python, they never take one type for another."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def kind(value: object) -> type | None:
    """The value's type in JSON, with `float` for every number. Null and NaN have none."""
    if isinstance(value, bool):
        return bool
    if isinstance(value, int | float):
        return float if value == value else None
    if value is None:
        return None
    return next((base for base in (str, list, dict) if isinstance(value, base)), type(value))


def kinds(values: Iterable[object]) -> set[type]:
    return {found for found in map(kind, values) if found}


def same(one: Any, other: Any) -> bool:
    if kind(one) is not kind(other) or one != other:
        return False
    if isinstance(one, dict):
        return all(same(one[key], other[key]) for key in one)
    return not isinstance(one, list) or all(map(same, one, other))


def among(value: object, values: Iterable[object]) -> bool:
    return any(same(value, each) for each in values)


def unlike(value: object, values: list[Any]) -> bool:
    """Whether the value is of a type that `values` has, and yet is none of them."""
    expected = kinds(values)
    return (not expected or kind(value) in expected) and value not in values


def ordered(value: object, order: str, bound: object) -> bool:
    """`order` is lt, le, gt or ge. Only numbers and strings have one."""
    if kind(value) is kind(bound) and kind(value) in (float, str):
        return _ORDERS[order](value, bound)
    return order in ("le", "ge") and same(value, bound)
