from row import Row, hutch_command
from timing import seconds_a_process

# Each prints 2.
USES = (
    "'b'.localeCompare('a') + 1",
    "(1234.5).toLocaleString('de-DE', { style: 'currency', currency: 'EUR' }).length - 8",
    "new Date(0).toLocaleString('en-GB', { timeZone: 'Asia/Tokyo', timeZoneName: 'long' }).split(',').length",
    "new Intl.RelativeTimeFormat('fr').format(1, 'day').length - 9",
    "[...new Intl.Segmenter().segment('ab')].length",
)


def seconds_for(script: str) -> float:
    return seconds_a_process([hutch_command(), "run", "-e", script], "2")


def measure(subject: str) -> float:
    return max(map(seconds_for, USES)) - seconds_for("1+1")


ROW = Row("First use of Intl, the slowest of five", "seconds", measure, against=None, target=0.01, others=())
