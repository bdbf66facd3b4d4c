"""Makes sure that a framework's pydantic types give a tool the values that the policy saw."""

from __future__ import annotations

import dataclasses
import datetime
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, RootModel, ValidationError
from pydantic_core import PydanticSerializationError, to_jsonable_python

from .._convert import MismatchError
from .._encoding import path_text
from .._unchanged import guarded

_KNOWN = (str, bytes, int, float, Decimal, datetime.date, datetime.time, type(None))


def refuse_changes(args: dict[str, Any], validate: Callable[[Any], object]) -> None:
    """Raises if `validate` turns any of the arguments into another value, by the rules of hutch's own tools."""
    try:
        guarded(lambda copy: _comparable(args, validate(copy)))(args)
    except ValidationError as failure:
        raise ValueError(problems(failure)) from None
    except MismatchError as problem:
        raise ValueError(f"{path_text('', problem.path)} {problem}") from None


def problems(failure: ValidationError) -> str:
    found = [(".".join(map(str, error["loc"])) or "the arguments", error["msg"]) for error in failure.errors()]
    return "; ".join(f"{where}: {what}" for where, what in found)


def _comparable(seen: Any, made: Any) -> Any:
    """`made` as plain data, without the fields that the script left out."""
    if isinstance(made, RootModel):
        return _comparable(seen, made.root)
    if type(seen) is dict and (fields := _fields(made)) is not None:
        return {key: _comparable(item, fields[key]) for key, item in seen.items() if key in fields}
    if type(seen) is list and isinstance(made, list | tuple) and len(seen) == len(made):
        return [_comparable(*pair) for pair in zip(seen, made, strict=True)]
    if hasattr(made, "get_secret_value"):
        made = made.get_secret_value()
    if isinstance(seen, str) and made == seen.encode():
        return seen
    if made is seen or isinstance(made, (*_KNOWN, set, frozenset)) or hasattr(made, "unicode_string"):
        return made
    try:
        return to_jsonable_python(made)
    except PydanticSerializationError:
        return seen  # the application's own object, such as a row that was looked up by this id


def _fields(made: Any) -> dict[str, Any] | None:
    """By each key that could have set them. None if it is no kind of object."""
    if isinstance(made, Mapping):
        return {_key_text(key): item for key, item in made.items()}
    declared = getattr(type(made), "__pydantic_fields__", {})
    if isinstance(made, BaseModel):
        found = {**(made.model_extra or {}), **{name: getattr(made, name) for name in declared}}
    elif dataclasses.is_dataclass(made):
        found = {field.name: getattr(made, field.name) for field in dataclasses.fields(made)}
    else:
        return None
    for name, field in declared.items():
        aliases = getattr(field.validation_alias, "choices", [field.validation_alias])
        found.update((alias, getattr(made, name)) for alias in aliases if isinstance(alias, str))
    return found


def _key_text(key: object) -> str:
    return key if type(key) is str else str(next(iter(to_jsonable_python({key: None}, serialize_unknown=True))))
