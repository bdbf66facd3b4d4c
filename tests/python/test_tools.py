"""The kinds of callable that can be tools, and what is read from them. All annotations here are strings."""

from __future__ import annotations

import functools
import gc
import logging
import sqlite3
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any
from unittest import mock

import pytest
from typing_extensions import TypedDict, Unpack

from hutch import Call, Error, Sandbox, Tool, _toolbox
from hutch._docstring import parse
from support import call, error_of, value_of

if TYPE_CHECKING:
    from fractions import Fraction

SCHEMA = {"type": "object", "properties": {"day": {"type": "string"}, "n": {"type": "integer", "default": 2}}}


def weekday(day: date, tenant: str = "nobody") -> str:
    """Names the day."""
    return f"{day:%a} for {tenant}"


class Calendar:
    """A calendar."""

    def __init__(self, tenant: str) -> None:
        self.tenant = tenant

    def __call__(self, day: date) -> str:
        return weekday(day, self.tenant)

    def method(self, day: date) -> str:
        return weekday(day, self.tenant)

    async def later(self, day: date) -> str:
        return weekday(day, self.tenant)

    @classmethod
    def of_class(cls, day: date, /) -> str:
        return weekday(day, "ann")


def logged(fn: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(fn)
    def wrapper(*args: object, **kwargs: object) -> object:
        return fn(*args, **kwargs)

    return wrapper


@pytest.mark.parametrize(
    "tool",
    [
        Calendar("ann"),
        Calendar("ann").method,
        Calendar("ann").later,
        Calendar.of_class,
        functools.partial(weekday, tenant="ann"),
        functools.partial(Calendar.method, Calendar("ann")),
        functools.partial(logged(weekday), tenant="ann"),
        logged(functools.partial(weekday, tenant="ann")),
        logged(Calendar("ann").later),
        functools.cache(Calendar("ann").method),
        Tool(Calendar("ann"), threaded=True),
        Tool(logged(Calendar("ann").later), threaded=True),
    ],
)
def test_any_callable_is_a_tool(tool: Callable[..., Any]) -> None:
    assert value_of(call(tool, "{day: '2030-01-02'}")) == "Wed for ann"
    assert call(tool, "{day: '2030-01-02', tenant: 'eve'}").calls[0].verdict == "invalid"


def test_what_a_partial_binds_cannot_be_set_through_kwargs() -> None:
    bound = functools.partial(lambda **given: given, tenant="ann")
    assert value_of(call(bound, "{a: 1}")) == {"tenant": "ann", "a": 1}
    for tool in (Tool(bound), Tool(bound, schema={"type": "object"})):
        assert "tenant is set by the application" in error_of(call(tool, "{tenant: 'eve'}"))


def test_names() -> None:
    tools = [weekday, Tool(weekday, "a.b"), functools.partial(Calendar("c").method), Calendar("d")]
    code = "Promise.all([weekday, a.b, method, Calendar].map(tool => tool({day: '2030-01-02'})))"
    assert len(value_of(Sandbox(tools).run(code))) == 4  # type: ignore[arg-type]
    assert "renamed" in Sandbox({"renamed": Tool(weekday, name="other")}).describe()


class Options(TypedDict):
    day: date


def test_kwargs() -> None:
    def days(**named: date) -> list[int]:
        return [day.year for day in named.values()]

    def unpacked(**options: Unpack[Options]) -> int:
        return options["day"].year

    assert value_of(call(days, "{a: '2030-01-02', b: '2031-01-02'}")) == [2030, 2031]
    assert call(days, "{a: 5}").calls[0].verdict == "invalid"
    assert value_of(call(unpacked, "{day: '2030-01-02'}")) == 2030
    assert call(unpacked, "{other: '2030-01-02'}").calls[0].verdict == "invalid"


def test_a_local_type_in_a_string_annotation() -> None:
    @dataclass
    class Local:
        n: int

    def tool(item: Local) -> int:
        return item.n

    assert value_of(call(tool, "{item: {n: 5}}")) == 5


def test_a_type_that_no_script_can_pass() -> None:
    def needs(db: sqlite3.Connection) -> None: ...
    def unresolved(share: Fraction) -> None: ...
    def has_default(db: sqlite3.Connection | None = None) -> Fraction | None:
        return None

    with pytest.raises(Error, match=r"'needs': db: .*Connection.*partial"):
        Sandbox([needs])
    with pytest.raises(Error, match=r"'unresolved': share: .*Fraction"):
        Sandbox([unresolved])
    assert value_of(call(has_default)) is None
    assert call(has_default, "{db: null}").calls[0].verdict == "invalid"


def typed(day: date, n: int) -> object:
    return {"day": day.isoformat(), "n": n}


def named_like_a_field(day: dict[str, Any]) -> object:
    return day


@pytest.mark.parametrize(
    "handler", [lambda args: args, lambda **args: args, lambda day, n: {"day": day, "n": n}, typed, named_like_a_field]
)
def test_a_handler_with_a_schema(handler: Callable[..., Any]) -> None:
    tool = Tool(handler, "f", "Does it.", SCHEMA)
    assert value_of(call(tool, "{day: '2030-01-02'}")) == {"day": "2030-01-02", "n": 2}
    assert call(tool, "{day: 5}").calls[0].verdict == "invalid"


def test_a_handler_with_one_of_the_schemas_fields_gets_that_field() -> None:
    assert value_of(call(Tool(lambda n: n, schema='{"properties": {"n": {"type": "integer"}}}'), "{n: 5}")) == 5


def test_a_changed_schema_or_default_is_noticed() -> None:
    def tool(n: int = 1) -> int:
        return n

    schema = {"properties": {"n": {"default": 2}}}
    assert [value_of(call(tool)), value_of(call(Tool(tool, schema=schema)))] == [1, 2]
    tool.__defaults__, schema["properties"]["n"]["default"] = (3,), 4
    assert [value_of(call(tool)), value_of(call(Tool(tool, schema=schema)))] == [3, 4]


@pytest.mark.parametrize("threaded", [False, True])
def test_the_call_parameter(threaded: bool) -> None:
    def who(call: Call, n: int = 0) -> list[object]:
        return [call.context, call.idempotency_key]

    boxes = [Sandbox([Tool(who, threaded=threaded)], context={"user": "ann"}) for _ in range(2)]
    answers = [value_of(box.run("await tools.who()")) for box in boxes * 2]
    assert all(context == {"user": "ann"} for context, _ in answers)
    assert len({key for _, key in answers}) == 4
    assert boxes[0].run("await tools.who({call: {}})").calls[0].verdict == "invalid"


def test_a_failure_is_catchable_and_has_no_traceback(caplog: pytest.LogCaptureFixture) -> None:
    def broken() -> None:
        raise LookupError("no order \ud800 7")

    with caplog.at_level(logging.DEBUG, "hutch"):
        result = Sandbox([broken]).run("try { await broken() } catch (e) { [e instanceof Error, e.message, e.stack] }")
    is_error, message, stack = value_of(result)
    assert is_error
    assert r"LookupError: no order \ud800 7" in message
    assert ".py" not in message + stack
    assert result.calls[0].outcome == "error"
    assert "in broken" in caplog.text


@dataclass
class Invoice:
    """A bill.

    Attributes:
        total: In cents.
    """

    total: int


def test_the_model_sees_docs_and_return_types() -> None:
    def invoices(customer: str, year: Annotated[int, "Four digits."] = 2030) -> Iterator[Invoice]:
        """Lists invoices.

        Args:
            customer: Whose they are.
        """
        yield Invoice(5)

    text = Sandbox([invoices]).describe()
    for part in ("Lists invoices.", "Whose they are.", "Four digits.", "2030", "In cents.", "total: number"):
        assert part in text
    assert "Other words." in Sandbox([Tool(invoices, description="Other words.")]).describe()


@pytest.mark.parametrize(
    "docstring",
    [
        """Pays.

        Args:
            amount (int): In cents: never
                negative.
            to: The payee.

        Returns:
            An id.
        """,
        """
        Pays.

        Parameters
        ----------
        amount : int
            In cents: never
            negative.
        to
            The payee.

        Returns
        -------
        An id.
        """,
        """Pays.

        :param int amount: In cents: never
            negative.
        :param to: The payee.
        :type to: str
        :returns: An id.
        """,
    ],
    ids=["google", "numpy", "sphinx"],
)
def test_docstring_styles(docstring: str) -> None:
    prose, parameters = parse(docstring)
    assert parameters == {"amount": "In cents: never negative.", "to": "The payee."}
    assert prose.startswith("Pays.\n\nReturns")
    assert prose.endswith("An id.")


def test_a_signature_is_read_once_and_keeps_nothing_alive() -> None:
    class Service:
        def ping(self): ...  # resolving an annotation would make Python keep a copy of these locals

    with mock.patch.object(_toolbox, "read_contract", wraps=vars(_toolbox)["read_contract"]) as read:
        for _ in range(3):
            Sandbox([Service().ping]).close()
        assert read.call_count == 1
    gone = weakref.ref(Service)
    del Service, read
    gc.collect()
    assert gone() is None


def test_an_output_schema_takes_the_place_of_the_return_annotation() -> None:
    def count() -> str:
        return "unchecked"

    box = Sandbox([Tool(count, output_schema={"type": "boolean"})])
    assert "Promise<boolean>" in box.describe()
    assert box.run("await tools.count()").value == "unchecked"
