"""Virtual environments for tests whose dependencies conflict, or are too large for the development one.

environments/NAME.in says what is wanted, and NAME.txt pins all of it. `python environments.py pin NAME` writes NAME.txt
afresh, and `python environments.py path NAME` prints the environment's interpreter.
"""

import fcntl
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parents[2]
LISTS = Path(__file__).resolve().with_suffix("")
HOME = ROOT / "build/environments"


def uv(*arguments: str | Path) -> None:
    """Trusts the certificates that the system does, as pip does, and not only those built into uv."""
    subprocess.run([find_uv_bin(), "--quiet", "--system-certs", "--no-python-downloads", *arguments], check=True)


def python_of(name: str) -> Path:
    """The interpreter of an environment that has just what environments/NAME.txt lists, and this checkout's hutch.

    It is made on first use, and again when the list changes. Programs that it installs are beside the interpreter.
    """
    pins, folder = LISTS / f"{name}.txt", HOME / name
    python, stamp = folder / "bin/python", folder / "made-from"
    wanted = f"{ROOT}\n{sys.version}\n{pins.read_text()}"
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            uv("venv", "--clear", "--no-project", "--python", sys.executable, folder)
            uv("pip", "sync", "--python", python, pins)
            uv("pip", "check", "--python", python)
            (packages,) = folder.glob("lib/python*/site-packages")
            (packages / "hutch.pth").write_text(f"{ROOT / 'python'}\n")
            stamp.write_text(wanted)
    return python


def pin(name: str) -> None:
    wanted, pins = LISTS / f"{name}.in", LISTS / f"{name}.txt"
    uv("pip", "compile", "--no-header", "--no-annotate", "--python", sys.executable, wanted, "-o", pins)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["pin", name]:
            pin(name)
        case ["path", name]:
            print(python_of(name))
        case _:
            sys.exit(__doc__)
