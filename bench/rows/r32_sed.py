import re

from log_pipeline import make_log, seconds_on_log
from row import Row

SCRIPT = r"sed -E '/^DEBUG/d; s/[0-9]+/N/g; s/^([A-Z]+) \[([a-z]+)\]/\2 \1/' app.log | wc -c"


def measure(subject: str) -> float:
    lines = make_log(5_000_000)
    size = sum(len(re.sub(r"[0-9]+", "N", line)) - len("[]") for line in lines if not line.startswith("DEBUG"))
    return seconds_on_log(subject, lines, SCRIPT, f"{size}\n")


ROW = Row("sed rewrites a 5 MB log", "seconds", measure, against="bash", target=2, others=("bash",))
