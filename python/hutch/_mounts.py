"""Host folders."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ._files import path_bytes
from ._native import Error

_MODES = ("ro", "rw", "overlay")  # in the order of HUTCH_MOUNT_ in hutch.h


class Mount(NamedTuple):
    """A folder of the host. It is read-only unless `mode` is "rw", or "overlay", whose writes stay in the sandbox."""

    path: str | os.PathLike[str]
    mode: Literal["ro", "rw", "overlay"] = "ro"


Mount.__module__ = "hutch"


def declare(mounts: object) -> tuple[tuple[bytes, bytes, int], ...]:
    if not isinstance(mounts, Mapping):
        raise Error(f'mounts must be a dict such as {{"/data": "./data"}}, not {type(mounts).__name__}')
    return tuple(_declare(path, given) for path, given in mounts.items())


def _declare(path: object, given: object) -> tuple[bytes, bytes, int]:
    folder, mode = given if isinstance(given, Mount) else (given, "ro")
    if not isinstance(folder, str | os.PathLike):
        raise Error(f"the mount at {path} must be a folder's path or a hutch.Mount, not {type(folder).__name__}")
    if mode not in _MODES:
        raise Error(f'the mode of the mount at {path} must be "ro", "rw" or "overlay", not {mode!r}')
    host = os.fsencode(folder)
    if not host or 0 in host:
        raise Error(f"the folder to mount at {path} is empty or has a NUL character; the current one is '.'")
    # Absolute, so that a fork made after a chdir has the same folder.
    return path_bytes(path), host if os.path.isabs(host) else os.path.join(os.getcwdb(), host), _MODES.index(mode)
