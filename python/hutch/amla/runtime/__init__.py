"""The layer beneath `Sandbox`, which runs shell commands."""

from .wasm import Runtime, RuntimeConfig, RuntimeError, RuntimeStatus

__all__ = ["Runtime", "RuntimeConfig", "RuntimeError", "RuntimeStatus"]
