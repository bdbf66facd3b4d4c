"""Where the guest is. In hutch it is not a file of its own: it lies, already compiled, in the extension module."""

from pathlib import Path


def get_wasm_path() -> Path:
    for path in Path(__file__).parents[1].glob("_native*.so"):
        return path
    raise FileNotFoundError("hutch's extension module is missing; install hutch again")


def get_wasm_bytes() -> bytes:
    return get_wasm_path().read_bytes()


def is_wasm_available() -> bool:
    """Always, since hutch cannot be imported without it."""
    return True
