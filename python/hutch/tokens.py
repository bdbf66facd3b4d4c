"""Policies that travel: signed, with an expiry, and narrowed offline by any holder."""

from __future__ import annotations

import json
import math
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

from . import _native
from ._native import Error
from ._options import c_string, utf8

__all__ = ["Block", "Keys", "Token", "inspect", "issue", "keygen", "narrow"]

_LATEST = 253402300799


@dataclass(frozen=True)
class Keys:
    """The issuer keeps `secret`. Sandboxes are given `public`, in `trusted_keys`."""

    secret: str = field(repr=False)
    public: str


@dataclass(frozen=True)
class Block:
    """Revoking its `id` revokes every token that has this block."""

    id: str
    policy: str
    expires: datetime | None
    audience: str | None


@dataclass(frozen=True)
class Token:
    """`issuer` is a public key, and `expires` the earliest of the blocks'."""

    issuer: str
    expires: datetime
    blocks: tuple[Block, ...]

    @property
    def id(self) -> str:
        """Revoking it revokes this token, and all that are narrowed from it."""
        return self.blocks[-1].id


def keygen() -> Keys:
    """A new Ed25519 pair, as text."""
    return Keys(*_native.token_keygen())


def issue(secret_key: str, policy: str, *, expires: float | timedelta | datetime, audience: str | None = None) -> str:
    """A new token. `expires` is seconds from now, a timedelta, or a datetime with a time zone."""
    key = c_string(secret_key, "secret_key")
    return _native.token_add_block(True, key, utf8(policy, "policy"), _moment(expires), _audience(audience))


def narrow(
    token: str, policy: str = "", *, expires: float | timedelta | datetime | None = None, audience: str | None = None
) -> str:
    """The token with one more block, which every effect must pass too. A policy with no `allow` only restricts."""
    moment = 0 if expires is None else _moment(expires)
    return _native.token_add_block(False, c_string(token, "token"), utf8(policy, "policy"), moment, _audience(audience))


def inspect(token: str) -> Token:
    """What a token says. This checks its signatures, but not whether its issuer is trusted or it has expired."""
    facts = json.loads(_native.token_inspect(c_string(token, "token")))
    blocks = (
        Block(each["id"], each["policy"], _date(each["expires"]) if "expires" in each else None, each.get("audience"))
        for each in facts["blocks"]
    )
    return Token(facts["issuer"], _date(facts["expires"]), tuple(blocks))


def _date(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc)


def _audience(audience: object) -> bytes | None:
    return None if audience is None else c_string(audience, "audience")


def _moment(expires: object) -> int:
    """In whole seconds since 1970."""
    if isinstance(expires, datetime):
        if expires.utcoffset() is None:
            raise Error("a datetime for expires needs a time zone, such as timezone.utc")
        return min(max(1, math.floor(expires.timestamp())), _LATEST)
    seconds = expires.total_seconds() if isinstance(expires, timedelta) else expires
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise Error(f"expires must be seconds from now, a timedelta or a datetime, not {type(expires).__name__}")
    if not 0 < seconds < 1e9:
        raise Error(f"expires counts seconds from now, so it cannot be {seconds}; for a moment, give a datetime")
    return math.ceil(time.time() + seconds)
