"""Makes sure that the application's own constructors and validators left a checked value as it was."""

from __future__ import annotations

import dataclasses
import datetime
import enum
from collections.abc import Collection, Mapping, Set
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from . import _convert
from ._convert import Converter, MismatchError, brief
from ._native import Error
from ._pydantic import is_model, model_contents

_MISSING = object()

# What reads the checked text as the type that the tool holds. datetime is a kind of date, so it goes first.
_READERS: tuple[tuple[type, Converter], ...] = (
    (datetime.datetime, _convert.to_datetime),
    (datetime.date, _convert.to_date),
    (datetime.time, _convert.to_time),
    (Decimal, _convert.to_decimal),
    (float, _convert.to_float),
    (int, _convert.to_int),
)


def guarded(convert: Converter) -> Converter:
    def convert_and_compare(checked: object) -> object:
        made = convert(_copy(checked))
        _compare(checked, made, [])
        return made

    return convert_and_compare


def _copy(value: object) -> object:
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if type(value) is list else value


def _compare(checked: Any, made: Any, path: list[str | int]) -> None:
    if isinstance(made, enum.Enum):
        made = made.value
    if getattr(made, "__pydantic_root_model__", False):
        _compare(checked, made.root, path)
    elif type(checked) is dict and (fields := _fields(checked, made)) is not None:
        for key, item in fields.items():
            _compare(checked.get(key, _MISSING), item, [*path, key])
    elif type(checked) is list and (pairs := _pairs(checked, made)) is not None:
        for index, (before, after) in enumerate(pairs):
            _compare(before, after, [*path, index])
    elif not _same(checked, made):
        before, after = ("nothing" if value is _MISSING else brief(value) for value in (checked, made))
        raise MismatchError(
            f"was checked as {before}, but the tool's type turns that into {after}, so the tool was not called", path
        )


def _fields(checked: dict[str, Any], made: Any) -> dict[str, Any] | None:
    """What `made` holds under each key that matters, or None if it is no kind of object."""
    if is_model(type(made)):
        contents = model_contents(made)
        return {key: contents.get(key, _MISSING) for key in checked}
    if dataclasses.is_dataclass(made):
        return {field.name: getattr(made, field.name) for field in dataclasses.fields(made) if field.name in checked}
    if not isinstance(made, Mapping):
        return None
    if len(made) == len(checked) and all(map(_same_key, checked, made)):
        return dict(zip(checked, made.values(), strict=True))
    return dict.fromkeys(checked, _MISSING) | {str(key): item for key, item in made.items()}


def _same_key(checked: str, made: object) -> bool:
    plain = made.value if isinstance(made, enum.Enum) else made
    return _same(checked, plain) or (type(plain) is int and str(plain) == checked)


def _pairs(checked: list[Any], made: Any) -> list[tuple[Any, Any]] | None:
    if not isinstance(made, Collection) or isinstance(made, str | bytes | Mapping) or len(made) != len(checked):
        return None
    if not isinstance(made, Set):
        return list(zip(checked, made, strict=True))
    # A set has no order. Most items match by their text, and the rest are searched for.
    left = {_convert.fingerprint(item): item for item in made}
    unmatched = [item for item in checked if left.pop(_convert.fingerprint(item), _MISSING) is _MISSING]
    for item in unmatched:
        match = next((key for key, candidate in left.items() if _matches(item, candidate)), None)
        if match is None:
            return None
        del left[match]
    return []


def _matches(checked: object, made: object) -> bool:
    try:
        _compare(checked, made, [])
    except MismatchError:
        return False
    return True


def _same(checked: Any, made: Any) -> bool:
    if checked is _MISSING or made is _MISSING:
        return False
    if checked is None or isinstance(checked, bool) or isinstance(made, bool):
        return checked is made
    if hasattr(made, "get_secret_value"):
        made = made.get_secret_value()
    try:
        for kind, read in _READERS:
            if isinstance(made, kind):
                return bool(read(checked) == made)
        if isinstance(made, PurePath):
            return bool(checked == made.as_posix())
        if hasattr(made, "unicode_string") and made.path == "/" and f"{checked}/" == str(made):
            return True  # a URL with an empty path
        return _convert.fingerprint(checked) == _convert.fingerprint(made)
    except (MismatchError, Error):
        return False
