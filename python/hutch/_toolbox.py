"""Turns the `tools` argument into declarations for the library, and handlers for the driver."""

from __future__ import annotations

import functools
import itertools
import operator
import types
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from ._limits import SECOND, figure
from ._native import Error, encode
from ._options import c_string
from ._signature import Contract, read_contract
from ._tool import Tool

Declaration: TypeAlias = tuple[bytes | None, bytes | None, bytes | None, int]


class Handler:
    """One tool of one sandbox."""

    __slots__ = ("context", "direct", "fn", "inline", "invoke", "is_async")

    def __init__(self, fn: Callable[..., Any], contract: Contract, threaded: bool, context: dict[str, Any]) -> None:
        self.fn = fn
        self.invoke = contract.invoke
        self.is_async = contract.is_async
        self.inline = not (threaded or contract.is_async)
        self.context = context if contract.wants_call else None
        exact = getattr(contract.invoke, "exact", None) if self.inline else None
        self.direct = None if exact is None else (fn, exact)


class Toolbox:
    """The tools of a sandbox, its forks and its children. Only their names are read until the library asks for more."""

    def __init__(self, tools: object, context: dict[str, Any]) -> None:
        self.names, self._given = _named(tools)
        _check(self.names, self._given)
        self._context = context
        self._declared: dict[int, Declaration | bytes] = {}
        self.handlers: list[Any] = [None] * len(self.names)  # no call is handed out before its tool is declared

    def declare(self, index: int) -> Declaration | bytes:
        """What the library needs to know of a tool, or the message of a mistake. It borrows the bytes."""
        if index in self._declared:
            return self._declared[index]
        try:
            declared: Declaration | bytes = self._read(index)
        except Exception as problem:
            text = str(problem) if isinstance(problem, Error) else f"{type(problem).__name__}: {problem}"
            declared = f"the tool {self.names[index]!r}: {text}".encode("utf-8", "backslashreplace")
        return self._declared.setdefault(index, declared)  # a fork on another thread may have been quicker

    def _read(self, index: int) -> Declaration:
        given = self._given[index]
        tool = given if isinstance(given, Tool) else None
        fn = tool.fn if tool else given
        contract = _contract(fn, _schema_text(tool.schema) if tool else None)
        description = contract.description
        if tool and tool.description is not None:
            description = c_string(tool.description, "its description")
        timeout = figure("timeout", tool.timeout, SECOND) if tool else 0
        returns = (tool and _schema_text(tool.output_schema)) or contract.output_schema
        self.handlers[index] = Handler(fn, contract, tool.threaded if tool else False, self._context)
        return description, contract.input_schema, returns, timeout


def _named(tools: object) -> tuple[tuple[str, ...], tuple[Any, ...]]:
    if isinstance(tools, Mapping):
        return tuple(tools), tuple(tools.values())
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise Error(f"tools must be a list of functions, or a dict of them by name, not {type(tools).__name__}")
    given = tuple(tools)
    return tuple(map(_own_name, given)), given


def _check(names: tuple[str, ...], given: tuple[Any, ...]) -> None:
    """Unless something is wrong, this runs no bytecode for each tool."""
    try:
        c_string("".join(names), "a tool's name")
    except (TypeError, Error):
        for name in names:
            c_string(name, "a tool's name")
    for kind in set(map(type, itertools.filterfalse(callable, given))):
        if not issubclass(kind, Tool):
            name = names[list(map(type, given)).index(kind)]
            raise Error(f"the tool {name!r} must be a function or a hutch.Tool, not {kind.__name__}")


def _own_name(tool: object) -> str:
    if isinstance(tool, Tool) and tool.name not in (None, "<lambda>"):
        return tool.name
    fn = tool.fn if isinstance(tool, Tool) else tool
    if not callable(fn):
        raise Error(f"a tool must be a function or a hutch.Tool, not {type(fn).__name__}")
    while isinstance(fn, functools.partial):
        fn = fn.func
    name: str = getattr(fn, "__name__", type(fn).__name__)
    if name == "<lambda>":
        raise Error('a lambda has no name; give it one with tools={"name": fn} or Tool(fn, name="name")')
    return name


def _schema_text(schema: object) -> bytes | None:
    if isinstance(schema, str):
        return c_string(schema, "its schema")
    if not isinstance(schema, Mapping | None):
        raise Error(f"its schema must be a JSON Schema, as a dict or as text, not {type(schema).__name__}")
    return None if schema is None else encode(schema, "schema")


# By the function's identity, whether it is bound, and the schema given. An entry goes when its function does.
_contracts: dict[tuple[int, bool, bytes | None], tuple[weakref.ref[Any], tuple[object, ...], Contract]] = {}


def _contract(fn: Callable[..., Any], schema: bytes | None) -> Contract:
    """Reading a signature costs more than making a sandbox, so it is done once for each function."""
    source = fn.__func__ if isinstance(fn, types.MethodType) else fn
    key = (id(source), source is not fn, schema)
    inputs = (source.__doc__, getattr(source, "__defaults__", None), getattr(source, "__kwdefaults__", None))
    kept = _contracts.get(key)
    if kept and all(map(operator.is_, kept[1], inputs)):
        return kept[2]
    contract = read_contract(fn, schema)
    forget = _contracts.pop  # globals may be gone when the function dies at exit
    try:
        watcher = weakref.ref(source, lambda _: forget(key, None))
    except TypeError:
        return contract
    _contracts[key] = (watcher, inputs, contract)
    return contract
