"""The audit entries that a runtime has made and no collector has yet taken."""

from __future__ import annotations

import hashlib
import itertools
import json
from collections import deque
from datetime import datetime, timezone

_HASH_BYTES = 8
_KEPT_WITHOUT_COLLECTOR = 1000
_runtime_ids = itertools.count(1)


def short_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=_HASH_BYTES).hexdigest()


class Events:
    def __init__(self) -> None:
        self.runtime_id = next(_runtime_ids)
        self._waiting: deque[dict[str, object]] = deque()

    def add(self, kind: str, **fields: object) -> None:
        now = datetime.now(timezone.utc).isoformat(timespec="microseconds").replace("+00:00", "Z")
        self._waiting.append({"type": kind, "session_id": f"rt-{self.runtime_id}", "timestamp": now, **fields})

    def drain(self, keep: int = 0) -> list[dict[str, object]]:
        taken = []
        while len(self._waiting) > keep:
            try:
                taken.append(self._waiting.popleft())
            except IndexError:  # another thread took the last
                break
        return taken

    def drain_as_lines(self) -> str:
        return "".join(json.dumps(entry) + "\n" for entry in self.drain())

    def forget_old(self) -> None:
        self.drain(keep=_KEPT_WITHOUT_COLLECTOR)
