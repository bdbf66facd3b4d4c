"""Reads a PCA token, and holds calls to it."""

from __future__ import annotations

import re
import time
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from . import _cbor, _ed25519
from ._names import MCP
from .capabilities import TOOL_CALL_CAP_TYPE, CapabilityError, method_matches_pattern

ALGORITHM = "ed25519:"
KEY_BYTES = 32
TOOL_CALL = "tool_call:"
VERSION = [0, 1]

_SIGNATURE_BYTES = 64
# In the order in which they are signed.
_FIELDS = (
    "version",
    "capabilities",
    "designated_executor",
    "prev_hash",
    "root_hash",
    "expires_at",
    "issuer",
    "payload",
)
_OPTIONAL = {"prev_hash", "root_hash", "payload"}
_OTHER_TYPES = ("memory-read", "memory-write", "memory-delete", "spawn")


class Token(NamedTuple):
    patterns: list[str]
    expiry: datetime

    @property
    def has_expired(self) -> bool:
        return time.time() >= self.expiry.timestamp()

    def check(self, method: str) -> None:
        """A pattern may leave out `mcp:`, since a token names tools and not calls."""
        if self.has_expired:
            raise CapabilityError(f"The PCA expired at {self.expiry.isoformat()}")
        names = (method, method.removeprefix(MCP))
        if not any(method_matches_pattern(name, pattern) for name in names for pattern in self.patterns):
            raise CapabilityError(f"The PCA does not authorize method '{method}'. Its patterns: {self.patterns}")


def key_bytes(text: object, size: int = KEY_BYTES) -> bytes:
    if not isinstance(text, str) or not text.startswith(ALGORITHM):
        raise ValueError(f"Unknown key algorithm in: {text}")
    if not re.fullmatch(f"[0-9a-fA-F]{{{2 * size}}}", digits := text.removeprefix(ALGORITHM)):
        raise ValueError(f"Expected {2 * size} hex digits in: {text}")
    return bytes.fromhex(digits)


def read(data: bytes, trusted: Collection[bytes]) -> Token:
    """Raises ValueError, with the reason, unless the token is sound, signed by a trusted key and still in force."""
    fields = _cbor.decode(data)
    if not isinstance(fields, dict) or fields.keys() - _OPTIONAL != {*_FIELDS, "signature"} - _OPTIONAL:
        raise ValueError("it lacks a field of a PCA, or has an unknown one")
    if fields["version"] != VERSION:
        raise ValueError(f"its version is {fields['version']}, and not {VERSION}")
    capabilities = _capabilities(fields["capabilities"])
    if (issuer := key_bytes(fields["issuer"])) not in trusted:
        raise ValueError(f"its issuer {fields['issuer']} is not trusted")
    signed = _cbor.encode({name: fields[name] for name in _FIELDS if fields.get(name) is not None})
    if not _ed25519.is_signed(issuer, signed, key_bytes(fields["signature"], _SIGNATURE_BYTES)):
        raise ValueError("its signature is wrong")
    token = Token([], moment(fields["expires_at"]))
    if token.has_expired:
        raise ValueError(f"it expired at {fields['expires_at']}")
    token.patterns.extend(_pattern(kind, data) for kind, data in capabilities if kind not in _OTHER_TYPES)
    return token


def _capabilities(listed: object) -> list[tuple[str, bytes]]:
    if not isinstance(listed, list):
        raise ValueError("its capabilities are not a list")
    by_key = {}
    for each in listed:
        match each:
            case {"key": str(key), "type": str(kind), "data": bytes(data), **rest} if not rest:
                if key in by_key:
                    raise ValueError(f"two of its capabilities have the key {key!r}")
                by_key[key] = (kind, data)
            case _:
                raise ValueError("one of its capabilities is malformed")
    return list(by_key.values())


def _pattern(kind: str, data: bytes) -> str:
    if kind != TOOL_CALL_CAP_TYPE:
        raise ValueError(f"it has a capability of the unknown type {kind!r}")
    match _cbor.decode(data):
        case {"tool": str(pattern), **rest} if rest in ({}, {"constraints": []}):
            return pattern
    raise ValueError("one of its capabilities has more than a tool's pattern, and that cannot be enforced")


def moment(text: Any) -> datetime:
    """An RFC 3339 time, to the microsecond. Before Python 3.11, `fromisoformat` reads only some."""
    parts = isinstance(text, str) and re.fullmatch(r"([\d-]{10}T[\d:]{8})(?:\.(\d+))?(Z|[+-]\d\d:\d\d)", text)
    if not parts:
        raise ValueError(f"{text!r} is not a time")
    whole, fraction, zone = parts.groups("")
    return datetime.fromisoformat(f"{whole}.{fraction:0<6.6}{zone.replace('Z', '+00:00')}")
