"""Makes PCA tokens: an authority's signed list of the tools that may be called, and until when."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import ClassVar

from . import _cbor, _ed25519
from ._token import ALGORITHM, KEY_BYTES, TOOL_CALL, VERSION, key_bytes
from .capabilities import TOOL_CALL_CAP_TYPE

__all__ = ["PCA", "EphemeralAuthority", "TestAuthority"]


@dataclass
class PCA:
    cbor_bytes: bytes = field(repr=False)

    def to_cbor(self) -> bytes:
        return self.cbor_bytes


@dataclass
class EphemeralAuthority:
    """An Ed25519 key that lives only in memory. Sandboxes trust it by its `public_key_hex()`."""

    __test__: ClassVar[bool] = False  # pytest would collect it as TestAuthority

    _private_key: bytes = field(default_factory=lambda: os.urandom(KEY_BYTES), repr=False)
    _public_key: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if len(self._private_key) != KEY_BYTES:
            raise ValueError(f"Seed must be exactly {KEY_BYTES} bytes")
        self._public_key = _ed25519.public_key(self._private_key)

    @classmethod
    def from_seed(cls, seed: bytes) -> EphemeralAuthority:
        return cls(seed)

    def public_key_bytes(self) -> bytes:
        return self._public_key

    def public_key_hex(self) -> str:
        return ALGORITHM + self._public_key.hex()

    def create_pca(
        self,
        capabilities: Iterable[str] | None = None,
        expires_in_secs: float = 3600,
        designated_executor: str | None = None,
    ) -> PCA:
        """`capabilities` are patterns, each with or without `tool_call:` in front. By default, every tool."""
        if isinstance(capabilities, str):
            raise TypeError(f"capabilities must be a list of patterns, such as [{capabilities!r}]")
        patterns = ["**"] if capabilities is None else [each.removeprefix(TOOL_CALL) for each in capabilities]
        executor = self._public_key if designated_executor is None else key_bytes(designated_executor)
        expiry = datetime.now(timezone.utc) + timedelta(seconds=expires_in_secs)
        body = {
            "version": VERSION,
            "capabilities": [
                {
                    "key": f"cap:{at}",
                    "type": TOOL_CALL_CAP_TYPE,
                    "data": _cbor.encode({"tool": tool, "constraints": []}),
                }
                for at, tool in enumerate(patterns)
            ],
            "designated_executor": {"type": "pubkey", "value": [0, executor]},
            "expires_at": expiry.isoformat(timespec="seconds"),
            "issuer": self.public_key_hex(),
        }
        signature = _ed25519.sign(self._private_key, _cbor.encode(body))
        return PCA(_cbor.encode({**body, "signature": ALGORITHM + signature.hex()}))


TestAuthority = EphemeralAuthority
