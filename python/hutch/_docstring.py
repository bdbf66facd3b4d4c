"""Splits a docstring, in Google, NumPy or Sphinx style, into its prose and what it says of each parameter."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator

_PARAMETER_TITLES = "args|arguments|parameters|params|keyword args|keyword arguments|other parameters|attributes|fields"
_GOOGLE_TITLE = re.compile(rf"(?:{_PARAMETER_TITLES}):", re.IGNORECASE)
_NUMPY_TITLE = re.compile(_PARAMETER_TITLES, re.IGNORECASE)
_UNDERLINE = re.compile(r"-{3,}")
_GOOGLE_ENTRY = re.compile(r"(?:[-*] )?`?\**(\w+)`?\s*(?:\(.*?\))?\s*:(.*)")
_NUMPY_ENTRY = re.compile(r"(\**\w+(?:\s*,\s*\**\w+)*)\s*(?::.*)?")
_SPHINX_FIELD = re.compile(r":(\w+)(?:\s+(?:[^:]*\s)?\\?\**(\w+))?:(?!`)(.*)")
_SPHINX_PARAMETERS = {"param", "parameter", "arg", "argument", "key", "keyword", "ivar", "var"}


def parse(docstring: str | None) -> tuple[str, dict[str, str]]:
    """The prose keeps every section but the parameters': a model wants to know what a tool returns and raises."""
    text = docstring or ""
    # cleandoc() would pull the entries of a first-line "Args:" back to the margin.
    first, _, rest = text.partition("\n")
    lines = [first.strip(), *rest.splitlines()] if _GOOGLE_TITLE.fullmatch(first.strip()) else None
    lines = lines or inspect.cleandoc(text).splitlines()
    prose: list[str] = []
    parameters: dict[str, str] = {}
    at = 0
    while at < len(lines):
        line = lines[at].strip()
        end = _indented_end(lines, at)
        if _GOOGLE_TITLE.fullmatch(line) and end > at + 1:
            _read_google(lines[at + 1 : end], parameters)
        elif _NUMPY_TITLE.fullmatch(line) and _is_numpy_title(lines, at):
            end = next((i for i in range(at + 2, len(lines)) if _is_numpy_title(lines, i)), len(lines))
            _read_numpy(lines[at + 2 : end], parameters)
        elif field := _SPHINX_FIELD.fullmatch(line):
            _read_sphinx(field, lines[at + 1 : end], prose, parameters)
        else:
            prose.append(lines[at].rstrip())
            end = at + 1
        at = end
    return re.sub(r"\n{3,}", "\n\n", "\n".join(prose)).strip(), parameters


def _is_numpy_title(lines: list[str], at: int) -> bool:
    return at + 1 < len(lines) and bool(lines[at].strip() and _UNDERLINE.fullmatch(lines[at + 1].strip()))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _indented_end(lines: list[str], at: int) -> int:
    """The end of the lines that are indented under line `at`."""
    end = at + 1
    for i in range(at + 1, len(lines)):
        if lines[i].strip():
            if _indent(lines[i]) <= _indent(lines[at]):
                break
            end = i + 1
    return end


def _entries(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    at = 0
    while at < len(lines):
        end = _indented_end(lines, at) if lines[at].strip() else at + 1
        yield lines[at].strip(), lines[at + 1 : end]
        at = end


def _joined(*lines: str) -> str:
    return " ".join(" ".join(lines).split())


def _read_google(lines: list[str], parameters: dict[str, str]) -> None:
    for head, rest in _entries(lines):
        if entry := _GOOGLE_ENTRY.fullmatch(head):
            parameters[entry[1]] = _joined(entry[2], *rest)


def _read_numpy(lines: list[str], parameters: dict[str, str]) -> None:
    for head, rest in _entries(lines):
        if entry := _NUMPY_ENTRY.fullmatch(head):
            parameters.update(dict.fromkeys(re.findall(r"\w+", entry[1]), _joined(*rest)))


def _read_sphinx(field: re.Match[str], rest: list[str], prose: list[str], parameters: dict[str, str]) -> None:
    role, name, text = field[1], field[2], _joined(field[3], *rest)
    if role in _SPHINX_PARAMETERS and name:
        parameters[name] = text
    elif not role.endswith("type"):
        prose.append(f"{role.capitalize()}{f' {name}' if name else ''}: {text}")
