"""Drives the built command, which is build/hutch unless $HUTCH names another."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

HUTCH = str(Path(os.environ.get("HUTCH", Path(__file__).parents[2] / "build" / "hutch")).resolve())
PATIENCE = 30


def hutch(*args: str | Path, stdin: str = "", cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [HUTCH, *args], input=stdin, cwd=cwd, capture_output=True, encoding="utf-8", timeout=PATIENCE, check=False
    )


def value_of(code: str, *flags: str | Path, cwd: Path | None = None) -> Any:
    done = hutch("run", *flags, "-e", code, cwd=cwd)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def start(*args: str | Path, cwd: Path | None = None) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen([HUTCH, *args], stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
