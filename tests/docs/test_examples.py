"""Runs the Python in the README, in docs/ and in examples/."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUN_BY_INTEGRATION_TESTS = {ROOT / "docs/frameworks.md", ROOT / "docs/mcp.md", ROOT / "docs/temporal.md"}
MANUAL = sorted({*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")} - RUN_BY_INTEGRATION_TESTS)
PAGES = [page for page in MANUAL if BLOCK.search(page.read_text())]


def run_python(script: Path, folder: Path) -> str:
    done = subprocess.run(
        [sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page: Path, tmp_path: Path) -> None:
    """The blocks of a page are one program, whose line numbers are the page's."""
    text, program = page.read_text(), ""
    for block in BLOCK.finditer(text):
        program += "\n" * (text.count("\n", 0, block.start(1)) - program.count("\n")) + block[1]
    script = tmp_path / f"{page.name}.py"
    script.write_text(program)
    run_python(script, tmp_path)


def test_the_demo(tmp_path: Path) -> None:
    printed = run_python(ROOT / "examples/refunds.py", tmp_path)
    assert "5 duplicate charges in 20005 orders" in printed
    assert len(re.findall(r"^allow +payments\.refund", printed, re.MULTILINE)) == 4
    assert re.search(r"^deny +payments\.refund .*48000", printed, re.MULTILINE)
    assert "An endless loop: limit" in printed
    assert "4 refunds, 21648 cents in all" in printed
