"""A sandbox's files, as the application sees them."""

from __future__ import annotations

import errno
import os
from _collections_abc import Mapping

from ._native import Error, Machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    import builtins

    from ._records import Change


class Files:
    """The files of a sandbox. A relative path starts from /workspace.

    A failure raises `hutch.Error`. Where the file system refused, that is also the usual `OSError`, such as
    `FileNotFoundError`.
    """

    def __init__(self, machine: Machine, settings: object = None) -> None:
        self._machine = machine
        self._settings = settings  # the machine holds its tools only weakly, and /tools needs them

    def read(self, path: str | os.PathLike[str]) -> bytes:
        """The whole content of a file."""
        return self._machine.read_file(path_bytes(path))

    def write(self, path: str | os.PathLike[str], data: str | bytes | bytearray | memoryview) -> None:
        """Makes or replaces a file, and makes the folders above it. Text is written as UTF-8."""
        self._machine.write_file(path_bytes(path), content_bytes(path, data))

    def list(self, path: str | os.PathLike[str] = "/workspace") -> list[str]:
        """The names in a folder, in order."""
        return self._machine.list_files(path_bytes(path)).decode(errors="surrogateescape").split("\0")[:-1]

    def remove(self, path: str | os.PathLike[str]) -> None:
        """Removes a file, or a folder with all that is in it."""
        self._machine.remove_file(path_bytes(path))

    def changes(self) -> builtins.list[Change]:
        """How the overlays differ from their host folders, in the order in which `apply` would go."""
        from ._records import Change

        return [Change(change) for change in self._machine.file_changes()]

    def diff(self) -> str:
        """The same as a unified diff."""
        from ._diff import unified

        return unified(self._machine)

    def apply(self) -> None:
        """Makes those changes in the host folders."""
        self._machine.apply_changes()


def write_all(machine: Machine, files: object, keep_existing: bool = False) -> None:
    if not isinstance(files, Mapping):
        raise Error(f"files must be a dict of contents by path, not {type(files).__name__}")
    for path, data in files.items():
        if not (keep_existing and _exists(machine, path)):
            machine.write_file(path_bytes(path), content_bytes(path, data))


def _exists(machine: Machine, path: object) -> bool:
    try:
        machine.read_file(path_bytes(path))
    except FileError as problem:
        return not isinstance(problem, MissingError)
    return True


def path_bytes(path: object) -> bytes:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str):
        raise Error(f"a path must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise Error("a path may not contain a NUL character")
    try:
        return text.encode(errors="surrogateescape")  # as list() gives a name that is not UTF-8
    except UnicodeEncodeError as problem:
        raise Error(f"the path has a lone surrogate at index {problem.start}") from None


def content_bytes(path: object, data: object) -> bytes:
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if not isinstance(data, str):
        raise Error(f"the content of {path} must be str or bytes, not {type(data).__name__}")
    try:
        return data.encode()
    except UnicodeEncodeError as problem:
        raise Error(f"the content of {path} has a lone surrogate at index {problem.start}") from None


class FileError(Error, OSError):
    def __str__(self) -> str:
        return str(self.strerror)


class MissingError(FileError, FileNotFoundError):
    pass


class FolderError(FileError, IsADirectoryError):
    pass


class NoFolderError(FileError, NotADirectoryError):
    pass


class RefusedError(FileError, PermissionError):
    pass


# By WASI's number.
_ERRORS: dict[int, tuple[type[FileError], int]] = {
    2: (RefusedError, errno.EACCES),
    10: (FileError, errno.EBUSY),
    28: (FileError, errno.EINVAL),
    31: (FolderError, errno.EISDIR),
    32: (FileError, errno.ELOOP),
    37: (FileError, errno.ENAMETOOLONG),
    44: (MissingError, errno.ENOENT),
    51: (FileError, errno.ENOSPC),
    54: (NoFolderError, errno.ENOTDIR),
    55: (FileError, errno.ENOTEMPTY),
    60: (FileError, errno.ENXIO),
    63: (RefusedError, errno.EPERM),
    69: (FileError, errno.EROFS),
}


def file_error(code: int, message: str) -> FileError:
    """What the native module raises."""
    kind, number = _ERRORS.get(code, (FileError, errno.EIO))
    error = kind(number, message)
    error.errno, error.strerror = number, message
    return error
