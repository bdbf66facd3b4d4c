"""The commonest lines of a log, in a sandbox that holds the file already, and in bash with the GNU tools."""

import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from row import OURS
from timing import seconds_each

PIPELINE = "grep -E 'WARN|ERROR' app.log | sort | uniq -c | sort -rn | head"


def make_log(size: int) -> list[str]:
    """Half of the lines pass the filter. A few of those are common, and most are rare."""
    chance = random.Random(1)
    lines: list[str] = []
    while size > 0:
        level = chance.choice(["DEBUG", "INFO", "WARN", "ERROR"])
        service = chance.choice(["auth", "billing", "gateway", "search", "storage"])
        path = f"/api/v1/{chance.choice(['users', 'orders', 'items'])}/{int(chance.paretovariate(0.2)) % 100_000}"
        lines.append(f"{level} [{service}] GET {path} status={chance.choice([200, 404, 500])}\n")
        size -= len(lines[-1])
    return lines


def seconds_for(subject: str, size: int) -> float:
    lines = make_log(size)
    counts = Counter(line for line in lines if line.startswith(("WARN", "ERROR")))
    top = sorted(((count, line) for line, count in counts.items()), reverse=True)[:10]
    wanted = "".join(f"{count:7} {line}" for count, line in top)
    return seconds_on_log(subject, lines, PIPELINE, wanted)


def seconds_on_log(subject: str, lines: list[str], script: str, wanted: str) -> float:
    """Times a script that reads app.log and must print `wanted`."""

    def check(printed: str) -> None:
        if printed != wanted:
            raise AssertionError(f"expected {wanted!r}, got {printed!r}"[:300])

    if subject == OURS:
        from hutch import Sandbox

        with Sandbox(files={"/workspace/app.log": "".join(lines)}) as box:
            return seconds_each(lambda: check(box.run(script, lang="sh").stdout))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app.log").write_text("".join(lines))
        command = ["env", "LC_ALL=C", "bash", "-c", script]  # the locale in which the GNU tools are quickest
        return seconds_each(lambda: check(subprocess.check_output(command, cwd=folder, text=True)))
