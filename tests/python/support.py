"""What the Python tests share."""

import subprocess
import sys
import textwrap
import time
from collections.abc import Callable
from typing import Any

from hutch import Result, Sandbox, Tool

# Long enough for a busy machine. Nothing waits this long unless it is about to fail.
PATIENCE = 20.0


def value_of(result: Result) -> Any:
    assert result.status == "ok", str(result)
    return result.value


def error_of(result: Result, status: str = "error") -> str:
    assert result.status == status, str(result)
    assert result.error
    return result.error


def call(tool: Tool | Callable[..., Any], arguments: str = "") -> Result:
    """Calls one tool with arguments written in JavaScript."""
    with Sandbox({"f": tool}) as box:
        return box.run(f"await tools.f({arguments})")


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def in_new_process(program: str, *options: str) -> str:
    """What the program prints. It must exit cleanly."""
    command = [sys.executable, *options, "-c", textwrap.dedent(program)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=3 * PATIENCE, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
