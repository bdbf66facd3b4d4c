"""A host folder to mount, beside a file that no script may reach."""

import os
from pathlib import Path
from typing import Any

from hutch import Sandbox

SECRET = "the secret beside the mount"


def make_tree(top: Path) -> Path:
    data = top / "data"
    for name, text in {"a.txt": "alpha\n", "sub/b.txt": "beta\n", "sub/deep/c.csv": "c\n", "keys/k": SECRET}.items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_text(text)
    (top / "beside").write_text(SECRET)
    return data


def content_of(top: Path) -> dict[str, Any]:
    """Each path, with a file's mode and bytes, a link's target or a folder's mode."""
    return {
        str(path.relative_to(top)): os.readlink(path)
        if path.is_symlink()
        else (path.stat().st_mode, path.read_bytes() if path.is_file() else None)
        for path in top.rglob("*")
    }


def sh(box: Sandbox, script: str) -> str:
    result = box.run(script, "sh")
    assert result.status == "ok", str(result)
    return result.stdout


def code_of(box: Sandbox, expression: str) -> Any:
    """The error code of a use of `fs`, or "ok"."""
    result = box.run(f"var fs = require('fs'); try {{ {expression}; 'ok' }} catch (e) {{ e.code }}")
    assert result.status == "ok", str(result)
    return result.value


def file_log(box: Sandbox, *keys: str) -> list[tuple[Any, ...]]:
    return [tuple(entry.get(key) for key in keys) for entry in box.log if entry.kind == "file"]
