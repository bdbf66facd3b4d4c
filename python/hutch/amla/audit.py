"""Collects what a runtime did, in memory and as JSON Lines."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from ._token import moment

if TYPE_CHECKING:
    from .runtime import Runtime


@dataclass
class AuditConfig:
    """`custom_enricher` maps the data of each entry from a runtime to what is kept."""

    output_path: Path | None = None
    agent_id: str | None = None
    trace_id: str | None = None
    capture_binary: bool = False
    binary_dir: Path | None = None
    custom_enricher: Callable[[dict[str, Any]], dict[str, Any]] | None = None


@dataclass
class AuditEntry:
    type: str
    session_id: str
    timestamp: datetime
    data: dict[str, Any]
    agent_id: str | None = None
    trace_id: str | None = None
    turn_id: int | None = None
    binary_path: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        head = {"type": self.type, "session_id": self.session_id, "timestamp": self.timestamp.isoformat()}
        context = {
            "agent_id": self.agent_id or None,
            "trace_id": self.trace_id or None,
            "turn_id": self.turn_id,
            "binary_path": str(self.binary_path) if self.binary_path else None,
        }
        return head | self.data | {key: value for key, value in context.items() if value is not None}

    def to_jsonl(self) -> str:
        return json.dumps(self.to_dict())


class AuditCollector:
    def __init__(self, config: AuditConfig | None = None) -> None:
        self._config = config or AuditConfig()
        self._entries: list[AuditEntry] = []
        self._turn_id = 0
        self._file: TextIO | None = None
        if self._config.binary_dir:
            Path(self._config.binary_dir).mkdir(parents=True, exist_ok=True)
        if self._config.output_path:
            self._file = Path(self._config.output_path).open("a", encoding="utf-8")  # noqa: SIM115

    @property
    def entries(self) -> list[AuditEntry]:
        return self._entries

    @property
    def turn_id(self) -> int:
        return self._turn_id

    def new_turn(self) -> None:
        self._turn_id += 1

    def drain_from_runtime(self, runtime: Runtime) -> list[AuditEntry]:
        """Takes the entries that the runtime has made since it was last drained. It skips what is not JSON."""
        config, drained = self._config, []
        for raw in _objects(runtime._drain_audit_buffer()):
            head = raw.get("type", "unknown"), raw.get("session_id", ""), _time_of(raw.get("timestamp", ""))
            data = config.custom_enricher(raw) if config.custom_enricher else raw
            drained.append(AuditEntry(*head, data, config.agent_id, config.trace_id, self._turn_id))
            self.add_entry(drained[-1])
        return drained

    def add_entry(self, entry: AuditEntry, *, write_to_file: bool = True) -> None:
        self._entries.append(entry)
        if write_to_file and self._file:
            self._file.write(entry.to_jsonl() + "\n")
            self._file.flush()

    def add_entries(self, entries: Iterable[AuditEntry], *, write_to_file: bool = True) -> None:
        for entry in list(entries):
            self.add_entry(entry, write_to_file=write_to_file)

    def get_entries(self, entry_type: str | None = None, since: datetime | None = None) -> Iterator[AuditEntry]:
        for entry in self._entries:
            if (not entry_type or entry.type == entry_type) and (since is None or entry.timestamp >= since):
                yield entry

    def capture_binary(self, content_hash: str, data: bytes) -> Path | None:
        """Writes `<content_hash>.bin` in `binary_dir`, if there is one."""
        if not self._config.binary_dir:
            return None
        if "/" in content_hash:
            raise ValueError(f"{content_hash!r} is not a hash")
        path = Path(self._config.binary_dir, f"{content_hash}.bin")
        path.write_bytes(data)
        return path

    def clear(self) -> None:
        """Forgets the entries in memory. The file keeps its own."""
        self._entries.clear()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def __len__(self) -> int:
        return len(self._entries)

    def __enter__(self) -> AuditCollector:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _objects(lines: str) -> Iterator[dict[str, Any]]:
    for line in lines.split("\n"):
        try:
            yield json.loads(line)
        except json.JSONDecodeError:
            continue


def _time_of(text: str) -> datetime:
    """Now, if the text is no time."""
    for read in (moment, datetime.fromisoformat):
        with contextlib.suppress(ValueError):
            return read(text)
    return datetime.now(timezone.utc)
