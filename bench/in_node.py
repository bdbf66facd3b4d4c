"""For the rows that measure the npm package against Vercel's sandbox, `run`, which node/package.json pins."""

import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "node"
PEER = "run"


def seconds(task: str, subject: str) -> float:
    installed = FOLDER / "node_modules/.package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (FOLDER / "package-lock.json").stat().st_mtime:
        subprocess.run(["npm", "ci", "--silent", "--ignore-scripts", "--no-audit"], cwd=FOLDER, check=True)
    return float(subprocess.check_output(["node", FOLDER / "measure.mjs", task, subject]))
