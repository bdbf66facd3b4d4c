"""The capability to call tools, under its name in amla-sandbox 0.1."""

from .tool_call import CallLimitExceededError, CapabilityError, ToolCallCap

__all__ = ["METHOD_CAPABILITY_TYPE", "CallLimitExceededError", "CapabilityError", "MethodCapability"]

METHOD_CAPABILITY_TYPE = "method"


class MethodCapability(ToolCallCap):
    """A ToolCallCap whose key starts with `cap:method:`. This package makes these, so that they are of both classes."""

    _TYPE = METHOD_CAPABILITY_TYPE
