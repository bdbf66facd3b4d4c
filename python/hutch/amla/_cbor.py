"""As much CBOR (RFC 8949) as a token has: definite lengths, and no floats, negative numbers or tags."""

from __future__ import annotations

import io
from typing import Any

_UNSIGNED, _BYTES, _TEXT, _ARRAY, _MAP = 0, 2, 3, 4, 5
_SIMPLE = {0xF4: False, 0xF5: True, 0xF6: None}
_WIDTHS = {24: 1, 25: 2, 26: 4, 27: 8}
_DEEPEST = 32


def encode(value: object) -> bytes:
    """In the shortest form, with a map's keys in their own order."""
    match value:
        case bool() | None:
            return bytes(code for code, simple in _SIMPLE.items() if simple is value)
        case int():
            return _head(_UNSIGNED, value)
        case bytes():
            return _head(_BYTES, len(value)) + value
        case str():
            return _head(_TEXT, len(data := value.encode())) + data
        case list():
            return _head(_ARRAY, len(value)) + b"".join(map(encode, value))
        case dict():
            return _head(_MAP, len(value)) + b"".join(encode(key) + encode(item) for key, item in value.items())
    raise TypeError(f"a token cannot hold a {type(value).__name__}")


def _head(major: int, number: int) -> bytes:
    if number < min(_WIDTHS):
        return bytes([major << 5 | number])
    code, width = next(each for each in _WIDTHS.items() if number < 1 << 8 * each[1])
    return bytes([major << 5 | code]) + number.to_bytes(width, "big")


def decode(data: bytes) -> Any:
    """Raises ValueError unless the data is exactly one item."""
    stream = io.BytesIO(data)
    value = _item(stream, _DEEPEST)
    if stream.read(1):
        raise ValueError("bytes follow its end")
    return value


def _item(stream: io.BytesIO, depth: int) -> Any:
    (first,) = _take(stream, 1)
    if first in _SIMPLE:
        return _SIMPLE[first]
    major, number = divmod(first, 32)
    if major not in (_UNSIGNED, _BYTES, _TEXT, _ARRAY, _MAP) or number > max(_WIDTHS) or not depth:
        raise ValueError("it is not the CBOR of a token")
    if number in _WIDTHS:
        number = int.from_bytes(_take(stream, _WIDTHS[number]), "big")
    if major == _UNSIGNED:
        return number
    if major in (_BYTES, _TEXT):
        data = _take(stream, number)
        return data if major == _BYTES else data.decode()
    if major == _ARRAY:
        return [_item(stream, depth - 1) for _ in range(number)]
    pairs = [(_item(stream, depth - 1), _item(stream, depth - 1)) for _ in range(number)]
    if len({key for key, _ in pairs if isinstance(key, str)}) < number:
        raise ValueError("a key is repeated, or is not text")
    return dict(pairs)


def _take(stream: io.BytesIO, count: int) -> bytes:
    data = stream.read(min(count, 1 << 31))
    if len(data) < count:
        raise ValueError("it is cut short")
    return data
