"""Values cross exactly, in both directions."""

import collections
import enum
import itertools
import math
import random
import sqlite3
import struct
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy
import pydantic
import pytest

from hutch import Limits, Sandbox
from support import call, error_of, value_of

UTC = timezone.utc


class Color(enum.Enum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


@dataclass
class Point:
    x: int
    when: date


class User(pydantic.BaseModel):
    user_id: int = pydantic.Field(alias="userId")
    photo: bytes


def rows(query: str) -> sqlite3.Cursor:
    db = sqlite3.connect(":memory:")
    db.row_factory = sqlite3.Row
    return db.execute(query)


def seen_by_script(value: object, expression: str = "v") -> Any:
    return value_of(Sandbox({"get": lambda: value}).run(f"const v = await tools.get(); {expression}"))


def round_trip(value: object) -> list[Any]:
    """As a tool gets it back, and as the result does."""
    got: list[object] = []
    box = Sandbox({"get": lambda: value, "put": lambda v: got.append(v)})
    returned = value_of(box.run("const v = await tools.get(); await tools.put({v}); v"))
    return [*got, returned]


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, False, 0, -1, 2**31, 2**53 - 1, 2**53, 2**53 + 1, -(2**63), 2**64, 10**30, -(10**400)),
        *(0.1, -2.5, 1e-7, 5e-324, 0.30000000000000004, 1234567.891),
        *("", 'q"\\/\n\t\0\x1f\x7f', "é€😀\u2028\ufeff\uffff", "$hutch:bytes"),
        *(b"", b"\0\xff\xfe", bytes(range(256))),
        *(Decimal("0.1234567890123456789012345"), Decimal("-12345678901234567890.01")),
        *([], {}, [[{"": {"é\0": [None]}}]], {"__proto__": {"x": 1}, "constructor": 2, "toJSON": 3, "then": 4}),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_value_comes_back_as_it_went(value: object) -> None:
    for back in round_trip(value):
        assert (type(back), back) == (type(value), value)


def test_random_doubles_come_back_exactly() -> None:
    chance = random.Random(3)
    doubles = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(3000)]
    doubles += [round(chance.uniform(-1e6, 1e6), chance.randrange(12)) for _ in range(3000)]
    doubles = [number for number in doubles if math.isfinite(number)]
    for back in round_trip(doubles):
        assert [float(number) for number in back] == doubles
        assert not any(isinstance(number, Decimal) for number in back)


def test_large_values() -> None:
    assert all(back == "é😀x" * 1_600_000 for back in round_trip("é😀x" * 1_600_000))
    assert all(back == 7**20000 for back in round_trip(7**20000))


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        ((1, (2,)), [1, [2]]),
        ({3, 1, 2}, [1, 2, 3]),
        (range(3), [0, 1, 2]),
        ((n * n for n in range(3)), [0, 1, 4]),
        ({"a": 1}.items(), [["a", 1]]),
        (collections.deque([1]), [1]),
        (collections.OrderedDict(a=1), {"a": 1}),
        (MappingProxyType({"a": 1}), {"a": 1}),
        (
            {1: "a", Color.RED: "b", date(2030, 1, 2): "c", None: "d"},
            {"1": "a", "red": "b", "2030-01-02": "c", "null": "d"},
        ),
        (bytearray(b"ab"), b"ab"),
        (memoryview(b"ab"), b"ab"),
        ([Color.RED, Level.HIGH], ["red", 3]),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (Path("/a/b"), "/a/b"),
        (datetime(2030, 1, 2, 3, 4, 5, 678901, timezone(timedelta(hours=2))), "2030-01-02T03:04:05.678901+02:00"),
        (time(9, 30), "09:30:00"),
        ([Decimal("19.99"), Decimal("5.00"), Decimal("1E+3"), 2.0], [19.99, 5, 1000, 2]),
        (Point(1, date(2030, 1, 2)), {"x": 1, "when": "2030-01-02"}),
        (User(userId=1, photo=b"\xff"), {"userId": 1, "photo": b"\xff"}),
        (rows("SELECT 1 AS a, x'ff' AS b"), [{"a": 1, "b": b"\xff"}]),
        ([numpy.int64(2**60), numpy.float32(0.5), numpy.float64(0.1), numpy.bool_(True)], [2**60, 0.5, 0.1, True]),
        (numpy.arange(4).reshape(2, 2), [[0, 1], [2, 3]]),
        (numpy.datetime64("2030-01-02T03:04:05.000000006"), "2030-01-02T03:04:05.000000006"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_types_become_plain(value: object, plain: object) -> None:
    assert repr(seen_by_script(value)) == repr(plain)


def test_what_the_script_holds() -> None:
    values = [2**53 - 1, 2**53 + 1, 1e20, b"a", math.inf, Decimal("0.12345678901234567890123")]
    kinds = seen_by_script(values, "v.map(x => typeof x + ' ' + x.constructor.name)")
    assert kinds == [
        "number Number",
        "bigint BigInt",
        "number Number",
        "object Uint8Array",
        "number Number",
        "object Number",
    ]
    assert seen_by_script({"id": 2**64}, "JSON.stringify(v)") == '{"id":18446744073709551616}'


def test_numbers_that_are_not_finite() -> None:
    assert repr(seen_by_script([math.nan, math.inf, Decimal("-Infinity")])) == "[nan, inf, -inf]"
    assert "n" in error_of(call(lambda n: n, "{n: NaN}"))


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("[6 / 2, 1e21, -0, 10n]", [3, 10**21, 0, 10]),
        ("1e300", int(1e300)),
        ("[2 ** 60, -(2 ** 64), 2 ** 69 + 2 ** 17, 2 ** 70]", [2**60, -(2**64), 2**69 + 2**17, 2**70]),
        ("new Date(Date.UTC(2030, 0, 2, 3, 4, 5, 6))", datetime(2030, 1, 2, 3, 4, 5, 6000, UTC)),
        ("new Date(8.64e15)", "+275760-09-13T00:00:00.000Z"),
        ("new Uint8Array([1, 2, 3]).subarray(1)", b"\2\3"),
        ("new Map([['a', new Set([1])]])", {"a": [1]}),
        ("({a: undefined, b: [undefined]})", {"b": [None]}),
        ("({toJSON: () => 5})", 5),
    ],
)
def test_from_the_script(box: Sandbox, code: str, value: object) -> None:
    assert repr(value_of(box.run(code))) == repr(value)


def cycle() -> object:
    inner: dict[str, object] = {}
    inner["again"] = [inner]
    return {"top": inner}


@pytest.mark.parametrize(
    ("value", "parts"),
    [
        ({"rows": [1, {"unit price": object()}]}, ["result.rows[1]['unit price']", "object"]),
        ([1j], ["result[0]", "complex"]),
        ({"name": "a\ud800"}, ["result.name", "surrogate"]),
        ({"a": {"\udc00": 1}}, ["result.a", "surrogate"]),
        (cycle(), ["result.top.again[0] ", "cycle"]),
        ({"a": {1: 0, "1": 0}}, ["result.a ", "collide"]),
        ({"a": {"red": 0, Color.RED: 0}}, ["result.a ", "collide"]),
        (rows("SELECT 1 AS id, 2 AS id"), ["result[0] ", "collide"]),
        ({"a": {(1, 2): 0}}, ["result.a ", "tuple"]),
        ({"a": {"$hutch:bytes": "AA=="}}, ["result.a", "$hutch:"]),
        (Point, ["result ", "type"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_cannot_go_in_is_named(value: object, parts: list[str]) -> None:
    error = error_of(call(lambda: value))
    assert all(part in error for part in parts), error


@pytest.mark.parametrize(
    "bad", ["() => 1", "Symbol()", "'\\ud800'", "(() => { const c = {}; c.c = c; return c })()", "{'$hutch:bytes': ''}"]
)
def test_a_value_that_cannot_come_out_is_named(bad: str) -> None:
    got: list[object] = []
    assert "rows[1].odd" in error_of(call(lambda rows: got.append(rows), f"{{rows: [0, {{odd: {bad}}}]}}"))
    assert got == []


def test_an_endless_generator_ends_at_the_limit() -> None:
    box = Sandbox({"count": lambda: itertools.count()}, limits=Limits(value_mb=1))
    assert "value_mb" in str(box.run("await tools.count()").error)


def test_a_generator_that_raises_is_the_tools_failure() -> None:
    def lines() -> Iterator[int]:
        yield 1
        raise OSError("disk gone")

    assert "OSError: disk gone" in error_of(call(lines))


def test_a_shared_value_is_no_cycle() -> None:
    shared = [1]
    assert seen_by_script([shared, shared]) == [[1], [1]]
