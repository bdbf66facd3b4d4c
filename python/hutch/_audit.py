"""Where sandboxes stream their log."""

from __future__ import annotations

import contextlib
import errno
import functools
import io
import os
from collections.abc import Callable, Collection, Iterable
from typing import IO, Any

from . import _native
from ._native import Error
from ._options import c_string, expect_done, refuse_iterators

Writer = Callable[[str], object]


class Audit:
    """A hash-chained stream of JSON lines, one for each script, effect and outcome. Sandboxes and threads may share it.

    Args:
        destination: A path to append to, an open file, or a function that takes each line. If it fails, the run stops
            before its next effect.
        copies: Open files or functions that get each line afterwards. Their failures are only logged.
        redact: The names of fields whose values stay out of the stream.
        after: The hash that the chain goes on from. A file, unless it is empty, must end there.
    """

    __module__ = "hutch"

    def __init__(
        self,
        destination: str | os.PathLike[str] | IO[Any] | Writer,
        *copies: IO[Any] | Writer,
        redact: Collection[str] = (),
        after: str | None = None,
    ) -> None:
        if isinstance(redact, str) or not isinstance(redact, Iterable):
            raise Error(f"redact must be a list of names, not {type(redact).__name__}")
        refuse_iterators(redact, "redact")
        path, first = None, None
        if isinstance(destination, str | os.PathLike):
            path = os.fsencode(destination)
            if 0 in path:
                raise Error("the path of the audit log may not contain a NUL character")
        else:
            first = _writer(destination, "an audit's destination must be a path, an open file or a function")
            if existing := _path_with_content(destination):
                after = Audit(existing, after=after).last_hash
        rest = [_writer(copy, "an audit's copy must be an open file or a function") for copy in copies]
        self._handle = _native.open_audit(
            path,
            functools.partial(_deliver, first, rest) if first is not None or rest else None,
            tuple(c_string(name, "a name in redact") for name in redact),
            None if after is None else c_string(after, "after"),
        )
        self._file = None if path is None else os.stat(path)

    @property
    def last_hash(self) -> str:
        """That of the last line written. Keep it where those who can change the log cannot."""
        return _native.audit_last_hash(self._handle)


def handle_of(audit: object, state: object) -> object:
    if isinstance(audit, str | os.PathLike):
        audit = Audit(audit)
    if not isinstance(audit, Audit):
        raise Error(f"audit must be a hutch.Audit or a path, not {type(audit).__name__}")
    if audit._file and isinstance(state, str | os.PathLike):
        with contextlib.suppress(OSError, ValueError):  # opening the state will say what is wrong
            if os.path.samestat(audit._file, os.stat(state)):  # each would wait for the other's lock
                raise Error("state and audit need a file each")
    return audit._handle


def _path_with_content(file: object) -> str | None:
    """The path of an open, ordinary file that is being appended to."""
    binary = getattr(file, "buffer", file)
    raw = getattr(binary, "raw", binary)
    if not isinstance(raw, io.FileIO) or not isinstance(raw.name, str | bytes | os.PathLike):
        return None
    try:
        held = os.fstat(raw.fileno())
        return os.fsdecode(raw.name) if held.st_size and os.path.samestat(held, os.stat(raw.name)) else None
    except (OSError, ValueError):
        return None


class _FileWriter:
    def __init__(self, file: Any) -> None:
        self._file = file
        self._is_torn = False

    def __call__(self, line: str) -> None:
        if self._is_torn:
            raise OSError(errno.EIO, "an earlier write failed, and may have left a part of a line")
        self._is_torn = True
        file = self._file
        if isinstance(file, io.TextIOWrapper):  # whose encoding and line endings would change the hashed bytes
            file.flush()
            file = file.buffer
        if isinstance(file, io.RawIOBase | io.BufferedIOBase) or "b" in str(getattr(file, "mode", "")):
            data = line.encode()
            while data:
                count = file.write(data)
                if not count:
                    raise OSError(errno.EAGAIN, "the file took nothing")
                data = data[count:]
        else:
            file.write(line)
        if hasattr(file, "flush"):
            file.flush()
        self._is_torn = False


def _writer(target: object, complaint: str) -> Writer:
    if callable(getattr(target, "write", None)):
        return _FileWriter(target)
    if not callable(target):
        raise Error(f"{complaint}, not {type(target).__name__}")
    return target


def _attempt(write: Writer, line: str) -> int:
    """Returns an error number."""
    try:
        expect_done(write(line), "an audit's function")
    except Exception as problem:
        import logging

        logging.getLogger("hutch").error("the audit log could not be written", exc_info=problem)
        return (problem.errno if isinstance(problem, OSError) else None) or errno.EIO
    return 0


def _deliver(first: Writer | None, copies: list[Writer], line: str) -> int:
    if first is not None and (error := _attempt(first, line)):
        return error
    for copy in copies:
        _attempt(copy, line)
    return 0
