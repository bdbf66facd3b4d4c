"""Reads the files that people write, and the text that programs print."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NoReturn

from .._native import Error


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as problem:
        raise Error(f"cannot read {path}: {problem.strerror}") from None


def read_text(path: str | os.PathLike[str]) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark, and with any line ends."""
    data = read_bytes(path)
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as problem:
        line = data.count(b"\n", 0, problem.start) + 1
        raise Error(f"{path}:{line}: this is neither UTF-8 nor UTF-16 text. Save the file as UTF-8") from None


def once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """For `object_pairs_hook`. Left to itself, `json` drops all but the last of a repeated key."""
    made: dict[str, object] = {}
    for key, value in pairs:
        if key in made:
            raise Error(f'the key "{key}" is repeated; keep one')
        made[key] = value
    return made


def not_json(word: str) -> NoReturn:
    """For `parse_constant`. Left to itself, `json` reads NaN and Infinity."""
    raise ValueError(word)
