"""The Tool and Call classes."""

from __future__ import annotations

from ._limits import SECOND, figure
from ._native import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


class Call:
    """What a tool may know about the call in hand. A parameter with this annotation gets one, unseen by the script.

    Attributes:
        context: The sandbox's `context`.
        idempotency_key: A string that no other call of any sandbox has.
    """

    __module__ = "hutch"
    __slots__ = ("context", "idempotency_key")

    def __init__(self, context: dict[str, Any], idempotency_key: str) -> None:
        self.context = context
        self.idempotency_key = idempotency_key

    def __repr__(self) -> str:
        return f"Call(context={self.context!r}, idempotency_key={self.idempotency_key!r})"


class Tool:
    """A function, with what its signature and docstring do not say.

    Args:
        fn: A sync or async callable.
        name: Parts joined by dots. By default, the function's name.
        description: For the model. By default, the docstring.
        schema: A JSON Schema for the arguments, in place of the one from the signature.
        threaded: Run a sync function in a worker thread, so that calls overlap and can time out.
            By default, only when it has a timeout.
        timeout: Seconds for one call, in place of `Limits.tool_seconds`.
        output_schema: A JSON Schema for the result, in place of the return annotation. It is only shown to the model.
    """

    __module__ = "hutch"

    fn: Callable[..., Any]
    name: str | None
    description: str | None
    schema: Mapping[str, Any] | str | None
    threaded: bool
    timeout: float | None
    output_schema: Mapping[str, Any] | str | None

    def __init__(
        self,
        fn: Callable[..., Any],
        name: str | None = None,
        description: str | None = None,
        schema: Mapping[str, Any] | str | None = None,
        threaded: bool | None = None,
        timeout: float | None = None,
        output_schema: Mapping[str, Any] | str | None = None,
    ) -> None:
        if not callable(fn):
            raise Error(f"the first argument of Tool must be a function, not {type(fn).__name__}")
        figure("timeout", timeout, SECOND)
        vars(self).update(
            fn=fn,
            name=getattr(fn, "__name__", None) if name is None else name,
            description=description,
            schema=schema,
            threaded=timeout is not None if threaded is None else threaded,
            timeout=timeout,
            output_schema=output_schema,
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Tool cannot be changed; make a new one with Tool(fn, {name}=...)")

    def __repr__(self) -> str:
        return f"Tool({self.fn!r}, name={self.name!r})"
