from collections import Counter

from log_pipeline import make_log, seconds_on_log
from row import Row

SCRIPT = """awk '$1 != "DEBUG" { n = split($4, part, "/"); total[$2] += part[n] }
END { for (service in total) printf "%s %d\\n", service, total[service] }' app.log | sort"""


def measure(subject: str) -> float:
    lines = make_log(5_000_000)
    totals: Counter[str] = Counter()
    for level, service, _, path, _ in map(str.split, lines):
        if level != "DEBUG":
            totals[service] += int(path.split("/")[-1])
    wanted = "".join(f"{service} {total}\n" for service, total in sorted(totals.items()))
    return seconds_on_log(subject, lines, SCRIPT, wanted)


ROW = Row("awk sums a 5 MB log by key", "seconds", measure, against="bash", target=2, others=("bash",))
