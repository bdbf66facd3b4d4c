"""What hutch knows of pydantic 2. It is imported only once the application has handed over one of its types."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any

from ._annotations import ABSENT, Field, default_of_factory
from ._convert import Converter, MismatchError
from ._native import Error


def is_model(kind: object) -> bool:
    return isinstance(kind, type) and hasattr(kind, "model_fields") and hasattr(kind, "model_validate")


def is_field_info(value: object) -> bool:
    return type(value).__name__ == "FieldInfo" and type(value).__module__.startswith("pydantic")


def needs_pydantic(value: object) -> bool:
    """Whether only pydantic can apply this type, or this piece of `Annotated`."""
    if is_field_info(value):
        return any(map(needs_pydantic, value.metadata))  # type: ignore[attr-defined]
    from_pydantic = getattr(value if isinstance(value, type) else type(value), "__module__", "").startswith("pydantic")
    return from_pydantic or hasattr(value, "__get_pydantic_core_schema__")


def field_of(name: str, annotation: object, info: Any) -> Field:
    default = default_of_factory(info.default_factory) if info.default_factory else info.default
    return Field(name, Annotated[annotation, info], ABSENT if info.is_required() else default, info.is_required())


def model_fields(model: Any, output: bool) -> Iterator[Field]:
    if not model.__pydantic_complete__:
        model.model_rebuild(raise_errors=False)
    for name, info in model.model_fields.items():
        if not output:
            yield field_of(_input_name(model, name, info), info.annotation, info)
        elif not info.exclude:
            yield field_of(info.serialization_alias or name, info.annotation, info)
    for name, info in model.model_computed_fields.items() if output else ():
        yield Field(info.alias or name, info.return_type, ABSENT, required=True)


def _input_name(model: Any, name: str, info: Any) -> str:
    """The one key that a script uses for the field, so that a rule about it cannot be dodged through another."""
    alias = info.validation_alias
    if alias is None or model.model_config.get("validate_by_alias") is False:
        return name
    for choice in getattr(alias, "choices", [alias]):
        if isinstance(choice, str):
            return choice
    raise Error(f"the field {model.__name__}.{name} has an AliasPath, which a schema cannot show")


def model_contents(instance: Any) -> dict[str, Any]:
    """By the keys that a script uses."""
    model = type(instance)
    fields = {_input_name(model, name, info): getattr(instance, name) for name, info in model.model_fields.items()}
    return {**(instance.model_extra or {}), **fields}


def converter(annotation: object) -> Converter:
    """pydantic may coerce freely here: the schema has been checked before, and the outcome is compared after."""
    from pydantic import ValidationError

    validate = _adapter(annotation).validate_python

    def convert(value: object) -> object:
        try:
            return validate(value, strict=False)
        except ValidationError as failure:
            first = failure.errors()[0]
            raise MismatchError(f"is not valid: {first['msg']}", first["loc"]) from None

    return convert


def leaf_schema(annotation: object) -> dict[str, Any]:
    schema: dict[str, Any] = _adapter(annotation).json_schema()
    return {} if "$defs" in schema else schema


def _adapter(annotation: object) -> Any:
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter(annotation)  # type: ignore[arg-type]
    except PydanticUserError as problem:
        raise Error(problem.message) from None
