"""Reduces the values that JSON lacks to ones that it has, for the encoder in C.

Types are recognised by name, so that nothing is imported for the sake of a type that the application never uses.
"""

from __future__ import annotations

import binascii
import math
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence, Set
from typing import Any, NoReturn, TypeAlias

from ._native import Error

Reducer: TypeAlias = Callable[[Any], object]

_MOST_KEPT_TYPES = 1024
_MOST_PATH_STEPS = 12
_MOST_KEY_CHARS = 60


class Raw(str):
    """JSON text, to be written as it is."""

    __slots__ = ()


class UnfitError(Exception):
    """Why a value cannot cross. The encoder adds where it is."""


def path_text(root: str, path: Sequence[str | int]) -> str:
    """As a script would write it: result.rows[3]["unit price"]."""
    steps = [_step_text(step) for step in path]
    if len(steps) > _MOST_PATH_STEPS:
        steps[_MOST_PATH_STEPS - 2 : -2] = [".."]
    return root + "".join(steps) if root else "".join(steps).removeprefix(".")


def _step_text(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    key = step if len(step) <= _MOST_KEY_CHARS else step[:_MOST_KEY_CHARS] + "..."
    return f".{key}" if key.isidentifier() else f"[{key!r}]"


def refuse(root: str, path: list[str | int], problem: str) -> NoReturn:
    raise Error(f"{path_text(root, path)} cannot cross into the sandbox: {problem}")


def key_text(key: object, mapping: dict[object, object], taken: set[str]) -> str:
    """The name for a key that is not a plain string. `taken` starts empty for each mapping."""
    if not taken:
        taken.update(other for other in mapping if type(other) is str)
    text = _scalar_text(key)
    if text in taken:
        raise UnfitError(f"two of its keys collide as {text!r}")
    taken.add(text)
    return text


def _scalar_text(key: object) -> str:
    if key is None or isinstance(key, bool):
        return "null" if key is None else str(key).lower()
    simple = key
    for _ in range(4):
        if type(simple) in (str, Raw) and not (type(simple) is Raw and simple.startswith("{")):
            return str(simple)
        if type(simple) is float and math.isfinite(simple):
            return repr(simple)
        try:
            simple = reduce(simple)
        except UnfitError:
            break
    raise UnfitError(f"it has a key of type {type(key).__name__}; use strings")


def _integer(value: int) -> object:
    if type(value) is not int:
        return int.__int__(value)
    try:
        return Raw(value)
    except ValueError:  # past sys.get_int_max_str_digits()
        from decimal import Decimal

        return Raw(Decimal(value))


def _float(value: float) -> object:
    if math.isfinite(value):
        return float.__float__(value)
    return Raw('{"$hutch:number":"%s"}' % ("NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"))


def _decimal(value: Any) -> object:
    if value.is_finite():
        return Raw(value)
    return math.nan if value.is_nan() else float(value)


def _bytes(value: bytes) -> object:
    return Raw(f'{{"$hutch:bytes":"{binascii.b2a_base64(bytes(value), newline=False).decode()}"}}')


def _dict_of(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    plain = dict(pairs)
    if len(plain) < len(pairs):
        keys = [key for key, _ in pairs]
        raise UnfitError(f"two of its keys collide as {next(key for key in keys if keys.count(key) > 1)!r}")
    return plain


def _row(row: Any) -> object:
    return _dict_of(list(zip(row.keys(), row, strict=True)))


def _set(value: Set[Any]) -> object:
    """Sorted where that is possible, so that a script sees the same order each time."""
    try:
        return sorted(value)
    except TypeError:
        return list(value)


def _numpy(value: Any) -> object:
    if value.dtype.kind == "m":
        _unknown(value)
    return (value.astype(str) if value.dtype.kind == "M" else value).tolist()


def _model(value: Any) -> object:
    return value.model_dump(by_alias=True)


def _isoformat(value: Any) -> object:
    return value.isoformat()


def _unknown(value: object) -> NoReturn:
    raise UnfitError(f"it is of type {type(value).__name__}; convert it to a dict, list, string or number")


# By top-level module and class name. The first match among a type's bases wins.
_BY_NAME: dict[str, Reducer] = {
    "builtins.bytearray": _bytes,
    "builtins.bytes": _bytes,
    "builtins.float": _float,
    "builtins.int": _integer,
    "builtins.memoryview": _bytes,
    "builtins.str": str.__str__,
    "datetime.date": _isoformat,
    "datetime.time": _isoformat,
    "decimal.Decimal": _decimal,
    "_io._IOBase": _unknown,
    "ipaddress._IPAddressBase": str,
    "numpy.generic": _numpy,
    "numpy.ndarray": _numpy,
    "pathlib.PurePath": str,
    "pydantic.BaseModel": _model,
    "pydantic.SecretStr": str,
    "pydantic._BaseUrl": str,
    "pydantic_core.Url": str,
    "sqlite3.Row": _row,
    "types.SimpleNamespace": vars,
    "uuid.UUID": str,
}

_BY_PROTOCOL: tuple[tuple[type, Reducer], ...] = (
    (Mapping, lambda value: _dict_of(list(value.items()))),
    (MappingView, iter),
    (Set, _set),
    (Sequence, iter),
    (Iterator, iter),
)


def _choose(kind: type) -> Reducer:
    if kind is Raw:
        return lambda text: text
    names = [f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in kind.__mro__]
    if "enum.Enum" in names:
        return lambda member: member.value
    for name in names:
        if name in _BY_NAME:
            return _BY_NAME[name]
    if hasattr(kind, "__dataclass_fields__"):
        import dataclasses

        fields = [field.name for field in dataclasses.fields(kind)]
        return lambda value: {name: getattr(value, name) for name in fields}
    return next((reducer for protocol, reducer in _BY_PROTOCOL if issubclass(kind, protocol)), _unknown)


_chosen: dict[type, Reducer] = {}


def reduce(value: object) -> object:
    """Something nearer to JSON: a plain value, an iterator over items, or `Raw` text."""
    kind = type(value)
    reducer = _chosen.get(kind)
    if reducer is None:
        if len(_chosen) >= _MOST_KEPT_TYPES:
            _chosen.clear()
        reducer = _chosen[kind] = _choose(kind)
    return reducer(value)
