"""From a type annotation to its JSON Schema, and to the converter that gives a checked value that type."""

from __future__ import annotations

import collections
import collections.abc as abc
import dataclasses
import datetime
import decimal
import enum
import inspect
import os
import pathlib
import types
import typing
from typing import Any, NamedTuple, TypeAlias

from . import _annotations, _convert, _docstring, _pydantic
from ._annotations import ABSENT, Field
from ._convert import Converter
from ._native import Error, encode

Schema: TypeAlias = dict[str, Any]


class Shape(NamedTuple):
    schema: Schema
    convert: Converter = _convert.as_is
    exact: type | None = None  # a value of this very type needs no conversion


_TEXT = Shape({"type": "string"}, _convert.only(str, "a string"), str)
_BYTES = Shape(
    {"type": "string", "contentEncoding": "base64", "format": "binary"},
    _convert.only(bytes, "a Uint8Array (for text, use new TextEncoder().encode(text))"),
    bytes,
)
_SCALARS: dict[object, Shape] = {
    Any: Shape({}),
    object: Shape({}),
    type(None): Shape({"type": "null"}, _convert.only(type(None), "null")),
    bool: Shape({"type": "boolean"}, _convert.only(bool, "true or false"), bool),
    int: Shape({"type": "integer"}, _convert.to_int, int),
    float: Shape({"type": "number"}, _convert.to_float, float),
    str: _TEXT,
    bytes: _BYTES,
    bytearray: Shape(_BYTES.schema, _convert.built_from(bytearray, _BYTES.convert)),
    decimal.Decimal: Shape({"type": ["number", "string"], "format": "decimal"}, _convert.to_decimal),
    datetime.datetime: Shape({"type": "string", "format": "date-time"}, _convert.to_datetime),
    datetime.date: Shape({"type": "string", "format": "date"}, _convert.to_date),
    datetime.time: Shape({"type": "string", "format": "time"}, _convert.to_time),
}

_ARRAYS: dict[object, type] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    frozenset: frozenset,
    collections.deque: collections.deque,
}
_STREAMS = (abc.Iterator, abc.Generator, abc.AsyncIterable, abc.AsyncIterator, abc.AsyncGenerator)
_MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)

# The attributes of annotated-types' and pydantic's constraints.
_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}


class Shapes:
    """The shapes of one schema, which share its `$defs`. For an `output`, only the schemas are of use."""

    def __init__(self, output: bool = False) -> None:
        self.output = output
        self.definitions: dict[str, Schema] = {}
        self.runs_own_code = False  # some converter calls a constructor or validator of the application's
        self._named: dict[object, Shape] = {}
        self._type_arguments: dict[object, object] = {}
        self._inside_model = False

    def of(self, annotation: Any) -> Shape:
        try:
            return self._of(type(None) if annotation is None else annotation)
        except Error:
            if self.output:
                return Shape({})
            raise

    def object_of(self, fields: abc.Iterable[Field], docs: dict[str, str]) -> tuple[Schema, dict[str, Shape]]:
        properties, required, shapes = {}, [], {}
        for field in fields:
            try:
                shape = shapes[field.name] = self._of_field(field)
            except Error as problem:
                raise Error(f"{field.name}: {problem}") from None
            described = {"description": docs[field.name]} if docs.get(field.name) else {}
            properties[field.name] = described | shape.schema
            if field.required or (self.output and field.default is not ABSENT):
                required.append(field.name)
        schema: Schema = {"type": "object", "properties": properties, "required": required}
        return schema if self.output else schema | {"additionalProperties": False}, shapes

    def whole(self, schema: Schema) -> bytes:
        return encode(schema | {"$defs": self.definitions} if self.definitions else schema, "its schema")

    def _of_field(self, field: Field) -> Shape:
        shape = self.of(field.annotation)
        if self.output or not _can_show(field.default):
            return shape
        if field.default is None and shape.schema and not _admits_null(shape.schema):
            shape = Shape({"anyOf": [shape.schema, {"type": "null"}]}, _convert.or_none(shape.convert), shape.exact)
        elif not shape.schema and type(field.default) not in (str, int, bool, type(None), list, dict):
            shape = shape._replace(convert=_restoring(field.default))
        return shape._replace(schema=shape.schema | {"default": field.default})

    def _of(self, annotation: Any) -> Shape:
        origin, args = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is typing.Annotated:
            return self._annotated(annotation, args[0], args[1:])
        if origin in (typing.Union, types.UnionType):
            return self._union(args)
        if _annotations.special_name(annotation) == "Literal":
            return _choice(args)
        if _annotations.special_name(annotation) in ("Required", "NotRequired", "ReadOnly", "Final"):
            return self.of(args[0])
        if isinstance(annotation, typing.TypeVar):
            return self._type_variable(annotation)
        if hasattr(annotation, "__supertype__"):
            return self.of(annotation.__supertype__)
        kind = origin or annotation
        if type(kind).__name__ == "TypeAliasType":
            return self._define(annotation, lambda: self.of(kind.__value__))
        if kind is Any or isinstance(kind, type):
            return self._container(kind, args) or self._class(annotation, kind)
        raise Error(f"a script cannot pass a {annotation!r}")

    def _type_variable(self, variable: Any) -> Shape:
        given = self._type_arguments.get(variable, variable)
        if not isinstance(given, typing.TypeVar):
            return self.of(given)
        return self._union(given.__constraints__) if given.__constraints__ else self.of(given.__bound__ or Any)

    def _container(self, kind: Any, args: tuple[Any, ...]) -> Shape | None:
        if kind is tuple and args and args[-1] is not Ellipsis:
            return self._tuple(args)
        if kind is tuple or kind in _ARRAYS or (self.output and kind in _STREAMS):
            item, made = self.of(args[0] if args else Any), _ARRAYS.get(kind, tuple)
            schema: Schema = {"type": "array", "items": item.schema}
            if made in (set, frozenset):
                schema["uniqueItems"] = True
            as_it_comes = made is list and not item.schema
            return Shape(schema, _convert.array_of(made, item.convert), list if as_it_comes else None)
        if kind in _MAPPINGS:
            key, item = map(self.of, args or (str, Any))
            schema = {"type": "object", "additionalProperties": item.schema or True}
            if key.schema.get("type") == "string" and "enum" in key.schema:
                schema["propertyNames"] = key.schema
            convert = _convert.mapping_of(_convert.key_of(key.convert), item.convert)
            return Shape(schema, convert, dict if key is _TEXT and not item.schema else None)
        if self.output and kind in (abc.Awaitable, abc.Coroutine) and args:
            return self.of(args[-1])
        return None

    def _tuple(self, annotations: abc.Sequence[object]) -> Shape:
        items = [self.of(annotation) for annotation in annotations]
        size = {"minItems": len(items), "maxItems": len(items)}
        schema = {"type": "array", "prefixItems": [item.schema for item in items], **size}
        return Shape(schema, _convert.tuple_of([item.convert for item in items]))

    def _class(self, annotation: Any, kind: Any) -> Shape:
        if self.output and kind is decimal.Decimal:
            return _SCALARS[float]
        if kind in _SCALARS:
            return _SCALARS[kind]
        if issubclass(kind, enum.Enum):
            return _choice(list(kind))
        if (kind.__module__, kind.__name__) == ("uuid", "UUID"):
            return Shape({"type": "string", "format": "uuid"}, _convert.to_uuid)
        if issubclass(kind, os.PathLike):
            made = kind if issubclass(kind, pathlib.PurePath) else pathlib.Path
            return Shape(_TEXT.schema, _convert.path_of(made))
        if _annotations.is_named_tuple(kind):
            return self._define(annotation, lambda: self._named_tuple(kind))
        if _pydantic.is_model(kind):
            return self._define(annotation, lambda: self._model(kind))
        if _annotations.is_typed_dict(kind) or dataclasses.is_dataclass(kind):
            return self._define(annotation, lambda: self._record(kind))
        if _pydantic.needs_pydantic(kind) or (self._inside_model and kind.__module__ == "ipaddress"):
            self.runs_own_code = True
            return Shape(_pydantic.leaf_schema(kind), _pydantic.converter(kind))
        raise Error(
            f"a script cannot pass a {kind.__name__}; bind it with functools.partial, or take a plain type instead"
        )

    def _define(self, annotation: Any, make: abc.Callable[[], Shape]) -> Shape:
        """A named type goes in `$defs`. It may refer to itself, so its reference exists before it does."""
        if annotation in self._named:
            return self._named[annotation]
        kind = typing.get_origin(annotation) or annotation
        name = stem = "".join(c if c.isalnum() else "_" for c in kind.__name__).strip("_")
        while name in self.definitions:
            name = f"{stem}{len(self.definitions)}" if name == stem else name + "_"
        made: list[Shape] = []
        self.definitions[name] = {}
        reference = self._named[annotation] = Shape({"$ref": f"#/$defs/{name}"}, lambda value: made[0].convert(value))
        outer = self._type_arguments
        given = (outer.get(arg, arg) if isinstance(arg, typing.TypeVar) else arg for arg in typing.get_args(annotation))
        self._type_arguments = outer | dict(zip(getattr(kind, "__parameters__", ()), given, strict=False))
        try:
            made.append(make())
        finally:
            self._type_arguments = outer
        self.definitions[name] = made[0].schema
        return reference

    def _named_tuple(self, kind: Any) -> Shape:
        items = self._tuple(_annotations.named_tuple_types(kind))
        return Shape(items.schema, _convert.built_from(kind._make, items.convert))

    def _record(self, kind: Any) -> Shape:
        plain = _annotations.is_typed_dict(kind)
        fields = _annotations.typed_dict_fields(kind) if plain else _annotations.dataclass_fields(kind, self.output)
        schema, shapes = self._documented(kind, fields)
        convert = _convert.fields_of({name: shape.convert for name, shape in shapes.items()}, set(schema["required"]))
        if plain:
            return Shape(schema, convert)
        self.runs_own_code = True
        return Shape(schema, _convert.built_from(lambda arguments: kind(**arguments), convert))

    def _model(self, model: Any) -> Shape:
        self.runs_own_code = True
        outer, self._inside_model = self._inside_model, True
        try:
            if model.__pydantic_root_model__:
                return Shape(self.of(model.model_fields["root"].annotation).schema, _pydantic.converter(model))
            schema, shapes = self._documented(model, _pydantic.model_fields(model, self.output))
        finally:
            self._inside_model = outer
        validate = _pydantic.converter(model)
        if model.model_config.get("extra") == "allow":
            return Shape(schema | {"additionalProperties": True}, validate)
        # pydantic ignores unknown keys, which in a union would pick the wrong model.
        keys = _convert.fields_of(dict.fromkeys(shapes, _convert.as_is), set(schema["required"]))
        return Shape(schema, _convert.built_from(validate, keys))

    def _documented(self, kind: type, fields: abc.Iterable[Field]) -> tuple[Schema, dict[str, Shape]]:
        written = vars(kind).get("__doc__") or ""
        prose, docs = _docstring.parse("" if written.startswith(f"{kind.__name__}(") else written)
        schema, shapes = self.object_of(fields, docs)
        return schema | {"description": prose} if prose else schema, shapes

    def _union(self, annotations: abc.Sequence[object]) -> Shape:
        branches = [self.of(annotation) for annotation in annotations]
        if not all(branch.schema for branch in branches):
            return Shape({})
        # A value that fits a branch as it is stays as it is.
        plain = {branch.exact for branch in branches if branch.exact}
        if type(None) in annotations:
            plain.add(type(None))
        search = _convert.first_of([branch.convert for branch in branches if branch is not _SCALARS[type(None)]])
        schema = {"anyOf": [branch.schema for branch in branches]}
        return Shape(schema, lambda value: value if type(value) in plain else search(value), branches[0].exact)

    def _annotated(self, whole: object, annotation: object, metadata: abc.Sequence[Any]) -> Shape:
        shape = self.of(annotation)
        schema = dict(shape.schema)
        for item in metadata:
            _constrain(schema, item)
        if self.output or self._inside_model or not any(map(_pydantic.needs_pydantic, metadata)):
            return shape._replace(schema=schema)
        self.runs_own_code = True
        return Shape(schema, _pydantic.converter(whole))


def _choice(choices: abc.Sequence[object]) -> Shape:
    plain = [choice.value if isinstance(choice, enum.Enum) else choice for choice in choices]
    kinds = {type(value) for value in plain}
    schema = _SCALARS[kinds.pop()].schema if kinds in ({str}, {int}) else {}
    return Shape(schema | {"enum": plain}, _convert.one_of(choices))


def _constrain(schema: Schema, item: Any) -> None:
    """Adds what a piece of `Annotated` says: a description, a constraint, or a group of them."""
    if isinstance(item, str):
        schema["description"] = item
        return
    description = getattr(item, "description", None) or getattr(item, "documentation", None)
    if isinstance(description, str):
        schema["description"] = inspect.cleandoc(description)
    if _pydantic.is_field_info(item):
        for inner in item.metadata:
            _constrain(schema, inner)
        return
    for attribute, keyword in _BOUNDS.items():
        bound = getattr(item, attribute, None)
        if isinstance(bound, int | float | decimal.Decimal) and _can_show(bound):
            schema[keyword] = bound
            if schema.get("format") == "decimal":
                schema["type"] = "number"  # a bound says nothing about a string
    for end in ("min", "max"):
        if isinstance(size := getattr(item, f"{end}_length", None), int):
            kinds = [branch.get("type") for branch in schema.get("anyOf", [schema])]
            schema.update({end + unit: size for kind, unit in _SIZES.items() if kind in kinds})
    if isinstance(pattern := getattr(item, "pattern", None), str):
        schema["pattern"] = pattern


def _admits_null(schema: Schema) -> bool:
    return any(part.get("type") == "null" or None in part.get("enum", ()) for part in schema.get("anyOf", [schema]))


def _can_show(default: object) -> bool:
    """Whether the default can go in the schema, where the core fills it in before the policy decides."""
    if default is ABSENT or isinstance(default, abc.Iterator) or hasattr(default, "get_secret_value"):
        return False
    try:
        return b"$hutch:number" not in encode(default, "")
    except Error:
        return False


def _restoring(default: object) -> Converter:
    """With no annotation to go by, a default such as a tuple or a date would come back as a list or a string."""
    shown = _convert.fingerprint(default)
    return lambda value: default if _convert.fingerprint(value) == shown else value
