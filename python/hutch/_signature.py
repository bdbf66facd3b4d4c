"""Reads a function as a tool: its description, its schemas, and how to call it with checked arguments."""

from __future__ import annotations

import collections.abc as abc
import functools
import inspect
import sys
import types
import typing
from inspect import Parameter
from typing import Any, NamedTuple, TypeAlias

from . import _annotations, _docstring, _pydantic, _unchanged
from ._annotations import ABSENT, Field
from ._convert import MismatchError, inside, or_none
from ._encoding import path_text
from ._native import Error
from ._shapes import Shape, Shapes
from ._tool import Call

Invoke: TypeAlias = abc.Callable[[abc.Callable[..., Any], dict[str, Any], Call | None], Any]

_ANYTHING = Shape({})


class Contract(NamedTuple):
    """It holds no reference to the function, so that it can be kept for as long as that lives."""

    description: bytes | None
    input_schema: bytes
    output_schema: bytes | None
    invoke: Invoke
    is_async: bool
    wants_call: bool


class _Parameters:
    """A function's parameters, sorted by who supplies them."""

    def __init__(self, fn: abc.Callable[..., Any], lenient: bool) -> None:
        self.source, bound = _unwrap(fn)
        self.signature = _signature_of(fn)
        self.open: list[Field] = []  # the script's
        self.calls: list[str] = []  # those that get the Call
        self.rest: Any = ABSENT  # the annotation of **kwargs
        self.reserved = set(bound)  # the application's, which a script may not set even through **kwargs
        for parameter in self.signature.parameters.values():
            if parameter.name not in bound and parameter.kind is not Parameter.VAR_POSITIONAL:
                self._add(parameter, self._annotation(parameter, lenient))
        self.reserved.update(self.calls)

    def _annotation(self, parameter: Parameter, lenient: bool) -> Any:
        try:
            return _annotations.resolve(parameter.annotation, self.source)
        except Error as problem:
            if lenient:
                return Any
            raise Error(f"{parameter.name}: {problem}") from None

    def _add(self, parameter: Parameter, annotation: Any) -> None:
        if parameter.kind is not Parameter.VAR_KEYWORD:
            if _is_call(annotation):
                self.calls.append(parameter.name)
            elif _pydantic.is_field_info(parameter.default):
                self.open.append(_pydantic.field_of(parameter.name, annotation, parameter.default))
            else:
                self.open.append(Field(parameter.name, annotation, parameter.default, parameter.default is ABSENT))
        elif _annotations.special_name(annotation) == "Unpack":
            self.open.extend(_annotations.typed_dict_fields(typing.get_args(annotation)[0]))
        else:
            self.rest = annotation


def read_contract(fn: abc.Callable[..., Any], schema: bytes | None) -> Contract:
    parameters = _Parameters(fn, lenient=schema is not None)
    prose, docs = _docstring.parse(_docstring_of(fn, parameters.source))
    if schema is None:
        schema, invoke = _from_signature(parameters, docs)
    else:
        invoke = _from_schema(parameters, schema)
    return Contract(
        description=prose.replace("\0", "").encode("utf-8", "backslashreplace") or None,
        input_schema=schema,
        output_schema=_output_schema(parameters),
        invoke=invoke,
        is_async=_is_async(fn),
        wants_call=bool(parameters.calls),
    )


def _unwrap(fn: Any) -> tuple[Any, set[str]]:
    """The function whose annotations these are, and the keywords that partials have bound on the way to it."""
    bound: set[str] = set()
    while True:
        fn = inspect.unwrap(fn, stop=lambda wrapper: isinstance(wrapper, functools.partial | types.MethodType))
        if isinstance(fn, functools.partial):
            bound.update(fn.keywords)
            fn = fn.func
        elif isinstance(fn, types.MethodType):
            fn = fn.__func__
        elif isinstance(fn, type):
            return fn, bound
        elif isinstance(method := inspect.getattr_static(type(fn), "__call__", None), types.FunctionType):
            fn = method
        else:
            return fn, bound


def _signature_of(fn: abc.Callable[..., Any]) -> inspect.Signature:
    try:
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            return inspect.signature(fn, annotation_format=Format.FORWARDREF)
        return inspect.signature(fn)
    except (TypeError, ValueError):
        raise Error("its signature cannot be read; wrap it in a function of your own") from None


def _docstring_of(fn: object, source: Any) -> str | None:
    while isinstance(fn, functools.partial) and "__doc__" not in vars(fn):
        fn = fn.func
    if getattr(source, "__name__", "") == "__call__":
        return source.__doc__ or fn.__doc__
    return fn.__doc__ or inspect.getdoc(fn)


def _is_async(fn: object) -> bool:
    while isinstance(fn, functools.partial):
        fn = fn.func
    candidates = (fn, inspect.getattr_static(type(fn), "__call__", None))
    return any(inspect.iscoroutinefunction(it) or inspect.isasyncgenfunction(it) for it in candidates)


def _is_call(annotation: object) -> bool:
    wrapper = typing.get_origin(annotation) in (typing.Union, types.UnionType, typing.Annotated)
    return annotation is Call or (wrapper and any(map(_is_call, typing.get_args(annotation))))


def _output_schema(parameters: _Parameters) -> bytes | None:
    shapes = Shapes(output=True)
    try:
        schema = shapes.of(_annotations.resolve(parameters.signature.return_annotation, parameters.source)).schema
        return shapes.whole(schema) if schema else None
    except Error:
        return None


def _shape_if_any(annotation: object) -> Shape | None:
    """A shape for a schema of its own. None for a type that no script could pass."""
    shapes = Shapes()
    try:
        return _guard(shapes.of(annotation), shapes)
    except Error:
        return None


def _guard(shape: Shape, shapes: Shapes) -> Shape:
    return shape._replace(convert=_unchanged.guarded(shape.convert)) if shapes.runs_own_code else shape


def _from_signature(parameters: _Parameters, docs: dict[str, str]) -> tuple[bytes, Invoke]:
    # Something like `db: Connection = default_db` is the application's own business.
    hidden = {field.name for field in parameters.open if not field.required and not _shape_if_any(field.annotation)}
    shapes = Shapes()
    schema, by_name = shapes.object_of([field for field in parameters.open if field.name not in hidden], docs)
    rest = _ANYTHING
    if parameters.rest is not ABSENT:
        rest = shapes.of(parameters.rest)
        schema["additionalProperties"] = rest.schema or True
    guarded = {name: _guard(shape, shapes) for name, shape in by_name.items()}
    return shapes.whole(schema), _by_keyword(parameters, guarded, _guard(rest, shapes), parameters.reserved | hidden)


def _from_schema(parameters: _Parameters, schema: bytes) -> Invoke:
    by_name = {field.name: _shape_if_any(field.annotation) or _ANYTHING for field in parameters.open}
    if _wants_one_dict(parameters, schema):
        ((name, shape),) = by_name.items()
        call_with = _by_keyword(parameters, {name: shape}, _ANYTHING, set())
        return lambda fn, args, call: call_with(fn, {name: args}, call)
    for field in parameters.open:
        if field.default is None:
            shape = by_name[field.name]
            by_name[field.name] = shape._replace(convert=or_none(shape.convert))
    return _by_keyword(parameters, by_name, _ANYTHING, parameters.reserved)


def _wants_one_dict(parameters: _Parameters, schema_text: bytes) -> bool:
    """Whether the function has one parameter for the script, and that is not one of the schema's own."""
    if len(parameters.open) != 1 or parameters.rest is not ABSENT:
        return False
    import json

    try:
        schema = json.loads(schema_text)
    except (ValueError, RecursionError):
        return False  # the core says what is wrong with it
    field = parameters.open[0]
    own = dict(_properties(schema, schema, depth=8))
    if field.name not in own:
        return True
    is_mapping = (typing.get_origin(field.annotation) or field.annotation) in (dict, abc.Mapping)
    stated = own[field.name].get("type", "object") if isinstance(own[field.name], dict) else "object"
    return is_mapping and "object" not in stated


def _properties(schema: Any, root: Any, depth: int) -> abc.Iterator[tuple[str, Any]]:
    if not isinstance(schema, dict) or depth == 0:
        return
    if isinstance(schema.get("properties"), dict):
        yield from schema["properties"].items()
    parts = [schema[keyword] for keyword in ("allOf", "anyOf", "oneOf") if isinstance(schema.get(keyword), list)]
    if isinstance(schema.get("$ref"), str):
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        parts.append([target])
    for part in parts:
        for inner in part:
            yield from _properties(inner, root, depth - 1)


def _by_keyword(parameters: _Parameters, shapes: dict[str, Shape], rest: Shape, reserved: set[str]) -> Invoke:
    exact = {name: shape.exact for name, shape in shapes.items()}
    converters = {name: shape.convert for name, shape in shapes.items()} | dict.fromkeys(reserved, _refuse_reserved)
    calls = parameters.calls
    listed = parameters.signature.parameters.values()
    positional = [(p.name, p.default) for p in listed if p.kind is Parameter.POSITIONAL_ONLY]
    field_defaults = [(p.name, p.default) for p in listed if _pydantic.is_field_info(p.default)]
    simple = not (calls or positional or field_defaults)

    def invoke(fn: abc.Callable[..., Any], args: dict[str, Any], call: Call | None) -> Any:
        try:
            for name, value in args.items():
                if type(value) is not exact.get(name):
                    args[name] = inside(name, converters.get(name, rest.convert), value)
        except MismatchError as problem:
            raise ValueError(f"{path_text('', problem.path)} {problem}") from None
        if simple:
            return fn(**args)
        args.update(dict.fromkeys(calls, call))
        for name, info in field_defaults:
            if name not in args and name not in reserved:
                args[name] = info.get_default(call_default_factory=True)
        leading = [args.pop(name, default) for name, default in positional if name in args or default is not ABSENT]
        return fn(*leading, **args)

    if simple:
        vars(invoke)["exact"] = exact  # arguments of just these types may skip it
    return invoke


def _refuse_reserved(value: object) -> object:
    raise MismatchError("is set by the application; leave it out")
