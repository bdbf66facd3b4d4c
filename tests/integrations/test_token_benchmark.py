"""The benchmark itself fails if a task's two transcripts disagree."""

import re
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"


def test_scripts_save_turns_and_tokens():
    table = subprocess.check_output([sys.executable, "-m", "turns"], cwd=BENCH, text=True, timeout=300)
    rows = [re.findall(r"(\d+) → (\d+)", line) for line in table.replace(",", "").splitlines()[2:8]]
    assert [row[0] for row in rows] == [("2", "2"), ("6", "2"), ("3", "2"), ("4", "2"), ("3", "2"), ("18", "10")]
    assert [int(script) < int(plain) for plain, script in rows[-1]] == [True] * 4
