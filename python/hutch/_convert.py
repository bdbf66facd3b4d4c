"""Gives checked arguments their annotated types.

The core has already checked each value, and the policy has decided on it. So a converter gives that same value as
another type, or raises `MismatchError`: it never rounds, trims or guesses. Each also checks the type again, which is
how a union finds its branch.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NoReturn, TypeAlias

from ._native import Error, encode

Converter: TypeAlias = Callable[[Any], Any]

DECIMAL_PATTERN = r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,4})?$"
_FRACTION = re.compile(r"\.([0-9]+)")
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"([01][0-9]|2[0-3]):[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?([Zz]|[-+][0-9]{2}:?[0-9]{2})?"
_MOST_DIGITS = 4000


class MismatchError(Exception):
    """An argument cannot become its type. Each container adds its step to `path` on the way out."""

    def __init__(self, problem: str, path: Sequence[str | int] = ()) -> None:
        super().__init__(problem)
        self.path = list(path)


def brief(value: object) -> str:
    try:
        text = encode(value, "").decode()
    except Error:
        text = repr(value)
    return text if len(text) <= 80 else text[:80] + "..."


def expected(what: str, value: object) -> NoReturn:
    raise MismatchError(f"must be {what}, not {brief(value)}")


def fingerprint(value: object) -> bytes:
    """Equal for values that cross as the same thing. Unlike `==`, it tells True from 1."""
    return encode(int(value) if isinstance(value, float) and value.is_integer() else value, "the value")


def inside(step: str | int, convert: Converter, value: object) -> Any:
    try:
        return convert(value)
    except MismatchError as problem:
        problem.path.insert(0, step)
        raise


def as_is(value: Any) -> Any:
    return value


def only(kind: type, what: str) -> Converter:
    return lambda value: value if type(value) is kind else expected(what, value)


def to_int(value: object) -> int:
    if type(value) is int:
        return value
    if type(value) in (float, Decimal):
        exact = to_decimal(value)
        if exact.adjusted() < _MOST_DIGITS and exact == exact.to_integral_value():
            return int(exact)
    expected("an integer", value)


def to_float(value: object) -> float:
    if type(value) is float:
        return value
    if type(value) is int and abs(value) <= 2**53:
        return float(value)
    if not isinstance(value, int | Decimal) or isinstance(value, bool):
        expected("a number", value)
    nearest = float(Decimal(value))
    if value not in (nearest, Decimal(repr(nearest))):
        raise MismatchError(f"is a float, which cannot hold {brief(value)} exactly")
    return nearest


def to_decimal(value: object) -> Decimal:
    if type(value) is float:
        return Decimal(repr(value))
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return Decimal(value)
    if isinstance(value, str) and re.fullmatch(DECIMAL_PATTERN, value):
        return Decimal(value)
    expected("a number", value)


def _read_iso(read: Callable[[str], Any], value: object, form: str, example: str) -> Any:
    """A rule compares the text, so only a form that sorts by time will do: not "20300131" or "2030-W05-4".

    Python 3.10 reads neither "Z" nor most lengths of fraction, and later ones drop digits past the sixth.
    """
    if isinstance(value, str) and re.fullmatch(form, value):
        fraction = _FRACTION.search(value)
        if fraction and fraction[1][6:].strip("0"):
            raise MismatchError(f"can have at most six digits after the seconds, unlike {brief(value)}")
        text = _FRACTION.sub(lambda digits: "." + digits[1][:6].ljust(6, "0"), value)
        try:
            return read(re.sub("[Zz]$", "+00:00", text))
        except ValueError:
            pass
    expected(f'written like "{example}"', value)


def to_datetime(value: object) -> Any:
    if isinstance(value, datetime.datetime):
        return value
    return _read_iso(datetime.datetime.fromisoformat, value, f"{_DAY}(T{_CLOCK})?", "2030-01-31T09:30:00Z")


def to_date(value: object) -> Any:
    """`new Date("2030-01-31")` is midnight UTC. Any other time of day would be lost."""
    day = value.removesuffix("T00:00:00.000Z") if isinstance(value, str) else value
    return _read_iso(datetime.date.fromisoformat, day, _DAY, "2030-01-31")


def to_time(value: object) -> Any:
    return _read_iso(datetime.time.fromisoformat, value, _CLOCK, "09:30:00")


def to_uuid(value: object) -> object:
    """One spelling only: a rule about an id must not be dodged by writing it in capitals."""
    from uuid import UUID

    if isinstance(value, str) and re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", value):
        return UUID(value)
    expected("a UUID in lower case, with hyphens", value)


def path_of(kind: Callable[[str], Any]) -> Converter:
    """One spelling only: pathlib drops "./" and spare slashes, by which a rule about a path could be dodged."""

    def convert(value: object) -> object:
        path = kind(value) if type(value) is str else expected("a string", value)
        return path if path.as_posix() == value else expected(f"written as {brief(path.as_posix())}", value)

    return convert


def built_from(kind: Callable[[Any], Any], convert: Converter) -> Converter:
    return lambda value: kind(convert(value))


def one_of(choices: Iterable[object]) -> Converter:
    known = {fingerprint(choice): choice for choice in choices}
    what = "one of " + ", ".join(key.decode() for key in known)

    def convert(value: object) -> object:
        key = fingerprint(value)
        return known[key] if key in known else expected(what, value)

    return convert


def first_of(branches: Sequence[Converter]) -> Converter:
    def convert(value: object) -> object:
        nearest = None
        for branch in branches:
            try:
                return branch(value)
            except MismatchError as problem:
                if nearest is None or len(problem.path) >= len(nearest.path):
                    nearest = problem
        assert nearest is not None
        raise nearest

    return convert


def or_none(convert: Converter) -> Converter:
    return lambda value: None if value is None else convert(value)


def array_of(kind: Callable[[Any], Any], convert_item: Converter) -> Converter:
    def convert(value: object) -> object:
        if type(value) is not list:
            expected("an array", value)
        items = kind([inside(index, convert_item, item) for index, item in enumerate(value)])
        return items if len(items) == len(value) else expected("an array of distinct items", value)

    return convert


def tuple_of(converters: Sequence[Converter]) -> Converter:
    def convert(value: object) -> object:
        if type(value) is not list or len(value) != len(converters):
            expected(f"an array of {len(converters)} items", value)
        return tuple(inside(index, converters[index], item) for index, item in enumerate(value))

    return convert


def key_of(convert_key: Converter) -> Converter:
    """A key is always text. One that stands for an integer must be written as that integer would be."""

    def convert(key: str) -> object:
        try:
            return convert_key(key)
        except MismatchError:
            if re.fullmatch(r"0|-?[1-9][0-9]{0,600}", key):
                return convert_key(int(key))
            raise

    return convert


def mapping_of(convert_key: Converter, convert_item: Converter) -> Converter:
    def convert(value: object) -> object:
        if type(value) is not dict:
            expected("an object", value)
        items = {inside(key, convert_key, key): inside(key, convert_item, item) for key, item in value.items()}
        return items if len(items) == len(value) else expected("an object whose keys are distinct", value)

    return convert


def fields_of(converters: Mapping[str, Converter], required: set[str]) -> Converter:
    def convert(value: object) -> dict[str, object]:
        if type(value) is not dict or not required <= value.keys() <= converters.keys():
            expected(f"an object with the keys {', '.join(converters)}", value)
        # The plain fields go first, so that the wrong branch of a recursive union fails before it costs much.
        plain = {key: inside(key, converters[key], item) for key, item in value.items() if not _is_container(item)}
        return {key: plain[key] if key in plain else inside(key, converters[key], item) for key, item in value.items()}

    return convert


def _is_container(value: object) -> bool:
    return type(value) is dict or type(value) is list
