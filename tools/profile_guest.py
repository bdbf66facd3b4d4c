"""profile_guest.py COMMAND...: lists where its time goes, by Linux perf, with the guest's functions named.

The hutch command has no symbols, so profile a Python program.
"""

import bisect
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from deps import ROOT, places

WASM = ROOT / "build/guest/guest.wasm"
GUEST = WASM.with_name("with-symbols.cwasm")
LINES = 70


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def guest_functions() -> list[tuple[int, str]]:
    """Each function's offset in the precompiled module, which is an ELF file."""
    if not GUEST.exists() or GUEST.stat().st_mtime < WASM.stat().st_mtime:
        output(places()["PRECOMPILER"], WASM, GUEST, "--symbols")
    (text,) = re.findall(r" \.text +\w+ +\w+ +\w+ +(\w+)", output("objdump", "-h", GUEST))
    symbols = re.findall(r"^(\w+) [tT] (?:.*::)?(.*)", output("nm", GUEST), re.MULTILINE)
    return sorted((int(text, 16) + int(address, 16), name) for address, name in symbols)


def main() -> None:
    functions = guest_functions()
    samples: Counter[str] = Counter()
    with tempfile.NamedTemporaryFile() as data:
        subprocess.run(["perf", "record", "-q", "-F", "5000", "-o", data.name, *sys.argv[1:]], check=False)
        report = output("perf", "script", "-i", data.name, "-F", "ip,sym,symoff")
    for name, offset in re.findall(r"^ *\w+ (\S+?)(?:\+(0x\w+))?$", report, re.MULTILINE):
        if name == "embedded_code":
            name = "guest: " + functions[bisect.bisect(functions, (int(offset, 16) + 1, "")) - 1][1]
        samples[name] += 1
    for name, count in samples.most_common(LINES):
        print(f"{100 * count / samples.total():5.1f}%  {name}")


if __name__ == "__main__":
    main()
