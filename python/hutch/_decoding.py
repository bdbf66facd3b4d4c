"""Reads the tags and the unusual numbers in JSON from the sandbox, for the decoder in C."""

from __future__ import annotations

import binascii
import contextlib
from datetime import datetime, timezone
from decimal import Decimal, InvalidOperation

# int() refuses more digits than a limit that can be set as low as 640.
_DIGITS_AT_ONCE = 600
# Past this, a conversion that a script asks for would cost the host seconds. Such a number stays a Decimal.
_MOST_INTEGER_DIGITS = 1_000_000
_LARGEST_PLAIN_NUMBER = 1e21
_NOT_FINITE = ("NaN", "Infinity", "-Infinity")


def number(text: str, huge_as_float: bool) -> int | float | Decimal:
    digits = text.removeprefix("-")
    if digits.isdigit() and len(digits) <= _MOST_INTEGER_DIGITS:
        return _integer(digits) if digits == text else -_integer(digits)
    nearest = float(text)
    try:
        exact = Decimal(text)
    except InvalidOperation:  # an exponent of twenty digits
        return nearest
    if Decimal(repr(nearest)) != exact:
        return exact
    if not nearest.is_integer():
        return nearest
    if abs(nearest) < _LARGEST_PLAIN_NUMBER:
        return int(exact)
    return nearest if huge_as_float else int(nearest)


def _integer(digits: str) -> int:
    if len(digits) <= _DIGITS_AT_ONCE:
        return int(digits)
    low = len(digits) // 2
    scale: int = 10**low
    return _integer(digits[:-low]) * scale + _integer(digits[-low:])


def untag(tagged: dict[str, object]) -> object:
    """The value that a tag stands for. A malformed tag is only a dict."""
    ((tag, text),) = tagged.items()
    if not isinstance(text, str):
        return tagged
    if tag == "$hutch:date":
        return _date(text)
    if tag == "$hutch:decimal":
        with contextlib.suppress(InvalidOperation):
            return Decimal(text)
    if tag == "$hutch:number" and text in _NOT_FINITE:
        return float(text)
    if tag == "$hutch:bytes":
        with contextlib.suppress(ValueError):
            return binascii.a2b_base64(text)
    return tagged


def _date(text: str) -> datetime | str:
    """JavaScript has years that datetime lacks. Those stay text."""
    try:
        return datetime.fromisoformat(text.removesuffix("Z")).replace(tzinfo=timezone.utc)
    except ValueError:
        return text
