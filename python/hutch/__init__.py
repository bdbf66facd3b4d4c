"""Run model-written JavaScript and shell against real tools, under a policy."""

from ._native import Error, PolicyError, Result, TokenError
from ._native import version as __version__
from ._sandbox import Sandbox

__all__ = [
    "Audit",
    "Call",
    "Effect",
    "Error",
    "Limits",
    "Mount",
    "PolicyError",
    "Response",
    "Result",
    "Sandbox",
    "TokenError",
    "Tool",
    "__version__",
    "replay",
    "tokens",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import tokens
    from ._audit import Audit
    from ._effects import Effect, Response
    from ._limits import Limits
    from ._mounts import Mount
    from ._saves import replay
    from ._tool import Call, Tool
else:
    # Start-up time matters, so these load on first use.
    _HOMES = {
        "Audit": "_audit",
        "Call": "_tool",
        "Effect": "_effects",
        "Limits": "_limits",
        "Mount": "_mounts",
        "Response": "_effects",
        "Tool": "_tool",
        "replay": "_saves",
    }

    def __getattr__(name: str) -> object:
        if name == "tokens":
            return __import__(name, globals(), level=1)
        if name not in _HOMES:
            raise AttributeError(f"module 'hutch' has no attribute {name!r}")
        found = globals()[name] = getattr(__import__(_HOMES[name], globals(), level=1), name)
        return found

    def __dir__() -> list[str]:
        return list(__all__)
