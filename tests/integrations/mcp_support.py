import contextlib
import re
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
COMMAND = str(Path(sys.executable).with_name("hutch-mcp"))
PATIENCE = 60


def odd_server(*args, **more):
    return {"command": sys.executable, "args": ["-S", str(HERE / "mcp_odd_server.py"), *args], **more}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@contextlib.contextmanager
def http_server(folder, *flags, port=0):
    """Gives the URL of a hutch-mcp on loopback."""
    log = folder / "hutch-mcp.log"
    with log.open("w") as errors, subprocess.Popen([COMMAND, "--http", str(port), *flags], stderr=errors) as process:
        try:
            wait_until(lambda: "/mcp\n" in log.read_text() or process.poll() is not None)
            found = re.search(r"serving (http://127\.0\.0\.1:\d+/mcp)", log.read_text())
            assert found, log.read_text()
            yield found[1]
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text()
