"""Measures hutch and its peers, checks every result, and prints one table."""

import argparse
import compileall
import os
import platform
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import hutch
import row
from row import BENCH, OURS, PEERS, Row

_UNITS = {
    "seconds": ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2**20, "MiB"), (2**10, "KiB"), (1, "B")),
}
_MOST_SECONDS = 300
_ROUNDS = 3


def peer_python(name: str, folder: Path) -> Path:
    """Installs the peer if its pins have changed."""
    pins, home = BENCH / "peers" / f"{name}.txt", folder / name
    python, installed = home / "bin/python", home / "pins.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        print(f"installing {name}", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True)
        subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "-q", "-r", pins], check=True)
        shutil.copy(pins, installed)
    return python


def our_python(folder: Path) -> Path:
    """An environment as bare as the peers', holding a copy of the package as built."""
    home = folder / OURS
    venv.create(home, clear=True, symlinks=True)
    package = next(home.glob("lib/*/site-packages")) / "hutch"
    shutil.copytree(Path(hutch.__file__).parent, package)
    shutil.copy(sys.modules["hutch._native"].__file__ or "", package)
    compileall.compile_dir(package, quiet=1)
    return home / "bin/python"


def measure(python: Path, name: str, subject: str) -> float | None:
    command = [str(python), str(BENCH / "measure.py"), name, subject]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_MOST_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        reason = f"no result in {_MOST_SECONDS} s"
    else:
        if done.returncode == 0:
            return float(done.stdout.splitlines()[-1])
        reason = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
    print(f"{name}: {subject} failed: {reason}", file=sys.stderr)
    return None


def measure_all(this: Row, name: str, pythons: dict[str, Path]) -> dict[str, float | None]:
    """A machine's speed drifts, so the two sides of a ratio take turns, and each keeps its best figure."""
    figures = {subject: measure(python, name, subject) for subject, python in pythons.items()}
    for subject in (OURS, this.against) * (_ROUNDS - 1) if this.against and this.unit == "seconds" else ():
        before = figures[subject]
        again = None if before is None else measure(pythons[subject], name, subject)
        figures[subject] = None if before is None or again is None else min(before, again)
    return figures


def show(figure: float | None, unit: str) -> str:
    if figure is None:
        return "failed"
    size, name = next((scale for scale in _UNITS[unit] if abs(figure) >= scale[0]), _UNITS[unit][-1])
    return f"{figure / size:.{3 if figure / size < 999 else 4}g} {name}"


def label(subject: str) -> str:
    return subject.replace("_", "-")


def cells(this: Row, figures: dict[str, float | None]) -> list[str]:
    ours = figures[OURS]
    if this.against is None:
        score, ratio, target = ours, "", show(this.target, this.unit)
    else:
        theirs = figures[this.against]
        score = ours / theirs if ours is not None and theirs else None
        ratio = "" if score is None else f"{score:.{2 if score >= 0.01 else 3}f} of {label(this.against)}"
        target = f"{this.target:.2g}"
    columns = [show(figures[name], this.unit) if name in figures else "" for name in (OURS, *PEERS)]
    rest = [f"{name} {show(figures[name], this.unit)}" for name in figures if name not in (OURS, *PEERS)]
    verdict = "unknown" if score is None else "met" if score <= this.target else "MISSED"
    return [this.title, *columns, ", ".join(rest), ratio, f"{target}: {verdict}"]


def print_table(lines: list[list[str]]) -> None:
    lines = [["", "hutch", *map(label, PEERS), "other", "ratio", "target"], *lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)), "|")
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    print(f"\n{processor}, {os.cpu_count()} cores; Python {platform.python_version()}; hutch {hutch.__version__}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build", help="the build folder")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows whose file names match")
    parser.add_argument("--quick", action="store_true", help="only hutch, and the subject that each target names")
    options = parser.parse_args()
    os.environ["HUTCH_COMMAND"] = str(options.build.resolve() / "hutch")
    folder = options.build.resolve() / "bench"
    ours = our_python(folder)
    lines, complete = [], True
    for name in sorted(file.stem for file in BENCH.glob("rows/[!_]*.py") if re.search(options.only, file.stem)):
        this = row.load(name)
        others = [subject for subject in this.others if subject == this.against or not options.quick]
        pythons = {subject: peer_python(subject, folder) if subject in PEERS else ours for subject in (OURS, *others)}
        figures = measure_all(this, name, pythons)
        complete &= None not in (figures[OURS], figures[this.against or OURS])
        lines.append(cells(this, figures))
    print_table(lines)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
