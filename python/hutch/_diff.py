"""An overlay's changes as a unified diff."""

from __future__ import annotations

import difflib
import io
import json
from collections.abc import Iterator

from ._native import Machine


def unified(machine: Machine) -> str:
    return "".join(line for change in machine.file_changes() for line in _describe(machine, **change))


def _describe(machine: Machine, path: str, change: str, type: str) -> Iterator[str]:
    name = path if path.isprintable() else json.dumps(path)  # a script chose it
    if type != "file" or "\ufffd" in path:  # a name that is not UTF-8 cannot be asked for again
        yield f"{change.capitalize()} {'folder ' if type == 'folder' else ''}{name}\n"
        return
    old = b"" if change == "added" else machine.read_original(path.encode())
    new = b"" if change == "removed" else machine.read_file(path.encode())
    before, after = _lines(old), _lines(new)
    if old == new:
        yield f"Changed the mode of {name}\n" if change == "modified" else f"{change.capitalize()} empty file {name}\n"
    elif before is None or after is None:
        yield f"{change.capitalize()} binary file {name}\n"
    else:
        names = "/dev/null" if change == "added" else name, "/dev/null" if change == "removed" else name
        for line in difflib.unified_diff(before, after, *names):
            yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _lines(data: bytes) -> list[str] | None:
    try:
        return None if 0 in data else io.StringIO(data.decode(), newline="\n").readlines()
    except UnicodeDecodeError:
        return None
