"""Runs the manual's examples."""

import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SMALL = "await tools.refund({charge: 'ch_1', amount: 500})"
LARGE = "await tools.refund({charge: 'ch_2', amount: 9000})"


def run_example(heading: str, page: str = "docs/frameworks.md", **names: Any) -> dict[str, Any]:
    """Runs the Python under a heading, after that which opens docs/frameworks.md. `refunds` is what was refunded."""
    opening = (ROOT / "docs/frameworks.md").read_text().split("\n## ")[0]
    section = re.split(r"\n## ", (ROOT / page).read_text().split(f"\n## {heading}\n")[1])[0]
    first, own = (
        re.findall(r"^```py(?:thon)?\n(.*?)^```$", text, re.MULTILINE | re.DOTALL) for text in (opening, section)
    )
    assert own
    names["__name__"] = "example"
    exec("\n".join(first + own), names)
    return names
