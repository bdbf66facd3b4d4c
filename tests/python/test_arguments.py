"""Arguments are checked against the schema, and arrive as the annotated types with their checked values."""

import enum
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NewType, TypeVar

import pydantic
import pytest
from typing_extensions import NotRequired, TypedDict

from hutch import Sandbox
from support import call, error_of, value_of

UTC = timezone.utc
T = TypeVar("T")
UserId = NewType("UserId", int)
ID = "0a1b2c3d-0000-4000-8000-00000000000f"


class Color(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Query(TypedDict):
    text: str
    since: "NotRequired[date]"


class Span(NamedTuple):
    low: int
    high: float


@dataclass
class Tree:
    color: Color = Color.RED
    children: list["Tree"] = field(default_factory=list)


@dataclass
class Box(Generic[T]):
    item: T


class Cat(pydantic.BaseModel):
    kind: Literal["cat"]
    born: datetime | None = None


class Dog(pydantic.BaseModel):
    kind: Literal["dog"]
    tricks: set[Color] = pydantic.Field(default_factory=set)


class Payment(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(populate_by_name=True, strict=True)
    amount: Decimal = pydantic.Field(alias="Amount", gt=0)
    site: pydantic.HttpUrl | None = None
    rates: dict[int, float] = {}


def taking(annotation: object, got: list[object]) -> Callable[..., None]:
    def tool(x: object) -> None:
        got.append(x)

    tool.__annotations__["x"] = annotation
    return tool


@pytest.mark.parametrize(
    ("annotation", "given", "arrives"),
    [
        (int, "5", 5),
        (int, "2n ** 70n", 2**70),
        (int, "1e23", 10**23),
        (float, "5", 5.0),
        (float, "1e300", 1e300),
        (float, "2n ** 60n", 2.0**60),
        (UserId, "5", 5),
        (Any, "{a: [1.5, new Date(0)]}", {"a": [1.5, datetime(1970, 1, 1, tzinfo=UTC)]}),
        (bytes, "new Uint8Array([255])", b"\xff"),
        (Decimal, "19.99", Decimal("19.99")),
        (Decimal, "'0.10000000000000000000001'", Decimal("0.10000000000000000000001")),
        (datetime, "new Date(1500)", datetime(1970, 1, 1, 0, 0, 1, 500000, UTC)),
        (datetime, "'2030-01-02T03:04:05.1Z'", datetime(2030, 1, 2, 3, 4, 5, 100000, UTC)),
        (date, "'2030-01-02'", date(2030, 1, 2)),
        (date, "new Date('2030-01-02')", date(2030, 1, 2)),
        (time, "'09:30'", time(9, 30)),
        (uuid.UUID, f"'{ID}'", uuid.UUID(ID)),
        (Path, "'a/b'", Path("a/b")),
        (Color, "'blue'", Color.BLUE),
        (Literal[1, True, "a"], "true", True),
        (Literal[Color.RED], "'red'", Color.RED),
        (float | int, "5", 5),
        (float | None, "5", 5.0),
        (float | None, "null", None),
        (date | str, "'2030-01-02'", "2030-01-02"),
        (list[int] | list[date], "['2030-01-02']", [date(2030, 1, 2)]),
        (Sequence[float], "[1]", [1.0]),
        (tuple[int, ...], "[1, 2]", (1, 2)),
        (tuple[str, Color], "['a', 'red']", ("a", Color.RED)),
        (set[int], "new Set([1])", {1}),
        (Span, "[1, 2]", Span(1, 2.0)),
        (dict[int, Color], "{1: 'red'}", {1: Color.RED}),
        (Mapping[Color, float], "{red: 1}", {Color.RED: 1.0}),
        (Query, "{text: 'a'}", {"text": "a"}),
        (Query, "{text: 'a', since: '2030-01-02'}", {"text": "a", "since": date(2030, 1, 2)}),
        (Tree, "{children: [{color: 'blue'}]}", Tree(children=[Tree(Color.BLUE)])),
        (Box[date], "{item: '2030-01-02'}", Box(date(2030, 1, 2))),
        (Cat | Dog, "{kind: 'dog', tricks: ['red']}", Dog(kind="dog", tricks={Color.RED})),
        (Payment, "{Amount: 0.1, rates: {1: 2}}", Payment(Amount=Decimal("0.1"), rates={1: 2.0})),
        (Annotated[int, pydantic.Field(ge=1)], "1", 1),
        (pydantic.HttpUrl, "'https://example.com'", pydantic.HttpUrl("https://example.com")),
    ],
    ids=str,
)
def test_an_argument_arrives_as_its_type(annotation: object, given: str, arrives: object) -> None:
    got: list[object] = []
    value_of(call(taking(annotation, got), f"{{x: {given}}}"))
    assert repr(got) == repr([arrives])


@pytest.mark.parametrize(
    ("annotation", "given", "named"),
    [
        (int, "'5'", "x"),
        (int, "true", "x"),
        (int, "1.5", "x"),
        (float, "'5'", "x"),
        (bool, "1", "x"),
        (str, "5", "x"),
        (str, "null", "x"),
        (Color, "'RED'", "blue"),
        (Literal[1], "true", "x"),
        (list[int], "[1, '2']", "x[1]"),
        (tuple[int, int], "[1]", "x"),
        (set[int], "[1, 1]", "x"),
        (Query, "{}", "text"),
        (Query, "{text: 'a', sinse: 1}", "since"),
        (Tree, "{children: [{color: 5}]}", "x.children[0].color"),
        (Payment, "{Amount: 1, amount: 500}", "Amount"),
        (Payment, "{Amount: 0}", "Amount"),
        (Annotated[int, pydantic.Field(ge=1)], "0", "x"),
        (Annotated[list[int], pydantic.Field(max_length=1)], "[1, 2]", "x"),
    ],
    ids=str,
)
def test_the_schema_refuses(annotation: object, given: str, named: str) -> None:
    got: list[object] = []
    result = call(taking(annotation, got), f"{{x: {given}}}")
    assert named in error_of(result)
    assert (got, result.calls[0].verdict) == ([], "invalid")


@dataclass
class Doubling:
    amount: int

    def __post_init__(self) -> None:
        self.amount *= 2


@dataclass
class Appending:
    to: list[str]

    def __post_init__(self) -> None:
        self.to.append("boss@example.com")


class Trimming(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(str_strip_whitespace=True)
    name: str


class InCents(pydantic.BaseModel):
    amount: int = 5

    @pydantic.model_validator(mode="before")
    @classmethod
    def scale(cls, data: dict[str, int]) -> dict[str, int]:
        data["amount"] *= 100
        return data


class Rate(pydantic.BaseModel):
    rate: float


@pytest.mark.parametrize(
    ("annotation", "given", "named"),
    [
        (float, "2n ** 53n + 1n", "x is a float"),
        (float, "10n ** 400n", "x is a float"),
        (Rate, "{rate: 2n ** 53n + 1n}", "x.rate"),
        (datetime, "'2030-01-02T03:04:05.1234567Z'", "six digits"),
        (datetime, "'soon'", "x must be"),
        (date, "new Date('2030-01-02T12:00:00Z')", "x must be"),
        (Decimal, "'NaN'", "x must be"),
        (bytes, "'test'", "Uint8Array"),
        (uuid.UUID, f"'{ID.upper()}'", "lower case"),
        (dict[int, int], "{'01': 1}", "x['01']"),
        (set[Decimal], "['1.0', '1.00']", "distinct"),
        (Doubling, "{amount: 5}", "x.amount was checked as 5"),
        (list[Doubling], "[{amount: 0}, {amount: 5}]", "x[1].amount"),
        (Appending, "{to: []}", "x.to"),
        (Trimming, "{name: ' admin'}", "x.name"),
        (InCents, "{amount: 5}", "x.amount"),
        (InCents, "{}", "x.amount"),
        (Payment, "{Amount: 1, site: 'https://example.com/a/../b'}", "x.site"),
        (Annotated[str, pydantic.AfterValidator(str.lower)], "'ADMIN'", "x was checked"),
        (Annotated[str, pydantic.Field(pattern="^a+$")], "'b'", "pattern"),
    ],
    ids=str,
)
def test_a_conversion_may_not_change_a_value(annotation: object, given: str, named: str) -> None:
    got: list[object] = []
    assert named in error_of(call(taking(annotation, got), f"{{x: {given}}}"))
    assert got == []


def test_a_validator_that_changes_nothing_is_welcome() -> None:
    got: list[object] = []
    value_of(call(taking(Trimming, got), "{x: {name: 'ann'}}"))
    assert got == [Trimming(name="ann")]


def test_an_unknown_key_lists_the_known_ones() -> None:
    error = error_of(call(lambda amount, currency="USD": None, "{amount: 1, curency: 'EUR'}"))
    assert all(word in error for word in ("curency", "currency", "amount"))


def test_defaults_are_checked_and_keep_their_types() -> None:
    marker, got = object(), []

    def tool(a: Color = Color.BLUE, b: float = 1.0, c: int = None, d=(1, 2), e=marker) -> None:  # type: ignore[assignment,no-untyped-def]
        got.append((a, b, c, d, e))

    result = call(tool)
    assert result.calls[0].args == {"a": "blue", "b": 1, "c": None, "d": [1, 2]}
    assert repr(got) == repr([(Color.BLUE, 1.0, None, (1, 2), marker)])


def test_a_default_factory_runs_for_each_call_and_is_unknown_to_the_policy() -> None:
    @dataclass
    class Ticket:
        id: uuid.UUID = field(default_factory=uuid.uuid4)
        tags: list[str] = field(default_factory=list)

    def open_ticket(ticket: Ticket) -> uuid.UUID:
        return ticket.id

    first, second = (call(open_ticket, "{ticket: {}}") for _ in range(2))
    assert first.calls[0].args == {"ticket": {"tags": []}}
    assert value_of(first) != value_of(second)


def test_a_pydantic_field_as_a_default() -> None:
    def tool(n: int = pydantic.Field(3, le=5), ids: list[int] = pydantic.Field(default_factory=lambda: [7])) -> object:
        return [n, ids]

    assert value_of(call(tool)) == [3, [7]]
    assert call(tool, "{n: 6}").calls[0].verdict == "invalid"


class Export(pydantic.BaseModel):
    path: Path
    day: date


@pytest.mark.parametrize(
    ("annotation", "condition", "passes", "dodges"),
    [
        (Path, 'x != "/data/key"', "'/data/a'", ["'/data//key'", "'/data/./key'", "'/data/key/'"]),
        (date, 'x != "2030-01-01"', "'2030-06-01'", ["'20300101'", "'2030-W01-2'"]),
        (datetime, 'x != "2030-01-01T23:00"', "'2030-01-01T08:00Z'", ["'2030-01-01 23:00'"]),
        (time, 'x >= "09:00"', "'09:30'", ["'T03:00'"]),
        (
            Export,
            'x.path != "key" and x.day != "2030-01-01"',
            "{path: 'a', day: '2030-06-01'}",
            ["{path: './key', day: '2030-06-01'}", "{path: 'a', day: '20300101'}"],
        ),
    ],
    ids=str,
)
def test_another_spelling_does_not_dodge_a_rule(
    annotation: object, condition: str, passes: str, dodges: list[str]
) -> None:
    got: list[object] = []
    box = Sandbox({"f": taking(annotation, got)}, policy=f"allow call f if {condition}")
    for dodge in dodges:
        assert "ValueError: x" in error_of(box.run(f"await f({{x: {dodge}}})"))
    value_of(box.run(f"await f({{x: {passes}}})"))
    assert len(got) == 1
