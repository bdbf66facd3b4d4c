import importlib
import shutil

from row import OURS, Row, peer
from session import expect
from timing import seconds_a_process, seconds_each

SCRIPT = "echo hi | jq -R ."


def measure(subject: str) -> float:
    if subject == "jq":
        return seconds_a_process([shutil.which("jq") or "jq", "-n", '"hi"'], '"hi"')
    if subject == OURS:
        box = importlib.import_module("hutch").Sandbox()
        return seconds_each(lambda: expect(box.run(SCRIPT, lang="sh").stdout, '"hi"'))
    session = peer(subject).Session({})
    return seconds_each(lambda: expect(session.run(SCRIPT), '"hi"'))


ROW = Row(f"`{SCRIPT}`".replace("|", "\\|"), "seconds", measure, against="jq", target=0.2, others=("bashkit", "jq"))
