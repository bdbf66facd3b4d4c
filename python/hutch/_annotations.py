"""Reads annotations: resolves those written as strings, and lists the fields of the standard kinds of record."""

from __future__ import annotations

import dataclasses
import inspect
import sys
import types
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

from ._native import Error

ABSENT: Any = inspect.Parameter.empty


class Field(NamedTuple):
    """A parameter, or a field of a record."""

    name: str
    annotation: Any
    default: object  # ABSENT if there is none, or if it is not known until the call
    required: bool


def default_of_factory(factory: Any) -> object:
    """Only a builtin container is sure to be the same each time. The policy sees any other such field as missing."""
    return factory() if factory in (list, dict, set, frozenset, tuple) else ABSENT


def _enclosing_names(owner: object) -> dict[str, Any]:
    """The locals of the functions, still running, inside which `owner` was defined."""
    scopes = getattr(owner, "__qualname__", "").split(".")
    names: dict[str, Any] = {}
    frame = inspect.currentframe() if "<locals>" in scopes else None
    while frame:
        if frame.f_code.co_name in scopes[:-1] and frame.f_globals.get("__name__") == owner.__module__:
            names = {**frame.f_locals, **names}
        frame = frame.f_back
    return names


def _hints(holder: object, global_names: dict[str, Any] | None, owner: object) -> dict[str, Any]:
    names = _enclosing_names(owner) | {kind.__name__: kind for kind in getattr(owner, "__type_params__", ())}
    if isinstance(owner, type):
        names |= {name: inner for name, inner in vars(owner).items() if isinstance(inner, type)}
        names[owner.__name__] = owner
    try:
        return typing.get_type_hints(holder, global_names, names, include_extras=True)
    except (NameError, AttributeError, SyntaxError, TypeError) as problem:
        raise Error(
            f"its annotation cannot be resolved ({problem}); import the type at run time, at the top of its module"
        ) from None


def resolve(annotation: object, function: object) -> Any:
    if annotation is ABSENT:
        return Any
    if annotation is None or type(annotation) is type:  # nothing to look up, so leave the callers' frames alone
        return annotation or types.NoneType
    module = sys.modules.get(getattr(function, "__module__", ""))
    global_names = getattr(function, "__globals__", vars(module) if module else {})
    return _hints(types.SimpleNamespace(__annotations__={"it": annotation}), global_names, function)["it"]


def special_name(annotation: object) -> str:
    """The name of a form such as Required or Unpack, whether it came from typing or typing_extensions."""
    return getattr(typing.get_origin(annotation), "_name", None) or ""


def is_typed_dict(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, dict) and hasattr(kind, "__required_keys__")


def is_named_tuple(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def typed_dict_fields(kind: Any) -> Iterator[Field]:
    # __required_keys__ cannot see a Required or NotRequired that was written in a string.
    for name, annotation in _hints(kind, None, kind).items():
        marks, inner = set(), annotation
        while special_name(inner) in ("Required", "NotRequired", "ReadOnly") or hasattr(inner, "__metadata__"):
            marks.add(special_name(inner))
            inner = typing.get_args(inner)[0]
        required = "Required" in marks or (name in kind.__required_keys__ and "NotRequired" not in marks)
        yield Field(name, annotation, ABSENT, required)


def named_tuple_types(kind: Any) -> list[object]:
    hints = _hints(kind, None, kind)
    return [hints.get(name, Any) for name in kind._fields]


def dataclass_fields(kind: Any, output: bool) -> Iterator[Field]:
    hints = _hints(kind, None, kind)
    stored = dataclasses.fields(kind)
    for name, field in kind.__dataclass_fields__.items():
        annotation = hints[name]
        init_only = isinstance(annotation, dataclasses.InitVar)
        if (field in stored) if output else (field.init and (init_only or field in stored)):
            has_default, has_factory = (it is not dataclasses.MISSING for it in (field.default, field.default_factory))
            default = field.default if has_default else default_of_factory(field.default_factory)
            yield Field(name, annotation.type if init_only else annotation, default, not (has_default or has_factory))
