"""Draws docs/speed.svg from the table in docs/performance.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LABELS, STEP, TOP = 860, 330, 24, 52
LEAST, MOST = 1 / 32, 4
# These rows measure a cost against something that does not do the same job.
YARDSTICKS = ("a decision", "the journal", "`hutch run", "jq `group_by` on 27", "throughput")


def ratios(page: str) -> list[tuple[str, float, str]]:
    """Each row's title, ratio and peer."""
    found = re.findall(r"^\| (.+?) +\| .*\| ([\d.]+) of (\S+) +\|[^|]*\|$", page, re.MULTILINE)
    return [(title, float(ratio), peer) for title, ratio, peer in found if not title.startswith(YARDSTICKS)]


def x_of(ratio: float) -> float:
    share = math.log(min(max(ratio, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)
    return round(LABELS + share * (WIDTH - LABELS - 30), 1)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:g}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(rows: list[tuple[str, float, str]]) -> str:
    bottom, even = TOP + STEP * len(rows), x_of(1)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 10}" role="img"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        "<title>hutch's time or memory over a peer's</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(WIDTH / 2, 18, "middle", "hutch's time or memory over a peer's. Further left is better."),
    ]
    for tick, name in ((1 / 32, "1/32"), (1 / 8, "1/8"), (1 / 2, "1/2"), (1, "same"), (2, "2")):
        parts.append(f'<path d="M{x_of(tick)} {TOP - 4}V{bottom}" stroke="{"#555" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), TOP - 10, "middle", name))
    for place, (title, ratio, peer) in enumerate(rows):
        y, end, colour = TOP + STEP * place, x_of(ratio), "#2a7ab0" if ratio <= 1 else "#c0622b"
        parts.append(f'<path d="M{even} {y + 12}H{end}" stroke="{colour}" stroke-width="14"/>')
        parts.append(text(LABELS - 12, y + 16, "end", re.sub(r"[`\\]", "", title)))
        beside, anchor = (even + 6, "start") if ratio <= 1 else (even - 6, "end")
        parts.append(text(beside, y + 16, anchor, f"{ratio:g} of {peer}"))
    return "\n".join([*parts, "</svg>", ""])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(ratios((DOCS / "performance.md").read_text())))
