"""Turns the `tools` argument into declarations for the library, and handlers for the driver."""

from __future__ import annotations

import functools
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

Declaration: TypeAlias = tuple[bytes, bytes | None, bytes | None, bytes | None, int]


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


def gather(tools: object, context: dict[str, Any]) -> tuple[tuple[Declaration, ...], tuple[Handler, ...]]:
    declarations, handlers = [], []
    for name, given in _named(tools):
        tool = given if isinstance(given, Tool) else None
        fn = tool.fn if tool else given
        if not callable(fn):
            raise Error(f"the tool {name!r} must be a function or a hutch.Tool, not {type(fn).__name__}")
        try:
            contract = _contract(fn, _schema_text(tool.schema) if tool else None)
        except Error as problem:
            raise Error(f"the tool {name!r}: {problem}") from None
        description = contract.description
        if tool and tool.description is not None:
            description = c_string(tool.description, f"the description of {name!r}")
        timeout = figure("timeout", tool.timeout, SECOND) if tool else 0
        returns = (tool and _schema_text(tool.output_schema)) or contract.output_schema
        declarations.append((c_string(name, "a tool's name"), description, contract.input_schema, returns, timeout))
        handlers.append(Handler(fn, contract, tool.threaded if tool else False, context))
    return tuple(declarations), tuple(handlers)


def _named(tools: object) -> Iterable[tuple[object, object]]:
    if isinstance(tools, Mapping):
        return tools.items()
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise Error(f"tools must be a list of functions, or a dict of them by name, not {type(tools).__name__}")
    return [(_own_name(tool), tool) for tool in tools]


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
