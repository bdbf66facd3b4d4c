"""One process pauses and another resumes, with nothing between them but PostgreSQL."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

DEBIANS = Path("/usr/lib/postgresql")


def postgres_programs(folder: str) -> Path:
    """Debian's, or else conda-forge's. That goes in `folder`, as the server's user may be unable to enter the checkout."""
    for initdb in DEBIANS.glob("*/bin/initdb"):
        return initdb.parent
    if not shutil.which("micromamba"):
        pytest.fail("this test needs Debian's postgresql package, or micromamba on PATH to install the server")
    source = ["--override-channels", "--channel=conda-forge", "postgresql"]
    subprocess.run(
        ["micromamba", "create", "--yes", "--quiet", f"--prefix={folder}/server", *source], check=True, umask=0o022
    )
    return Path(folder, "server/bin")


@pytest.fixture
def database() -> Iterator[str]:
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket() as reserved:
        programs = postgres_programs(folder)
        # Bound and not listening: the server can share the port, and nobody else is given it meanwhile.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            subprocess.run([programs / program, "-D", f"{folder}/data", *arguments], check=True, user=user, cwd=folder)

        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "--wait", "start")
        try:
            yield f"postgresql://test@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--mode=immediate", "--wait", "stop")


POLICY = "allow call pay\nask call pay if amount >= 100\nlimit call pay to 8 calls"
PARALLEL = [
    "var log = [await pay({amount: 1})]; 'first'",
    """log.push(await pay({amount: 2}), await pay({amount: 100}), await pay({amount: 3}));
    const both = await Promise.allSettled([pay({amount: 200}), pay({amount: 300})]);
    log.push(both[0].value); both[1].reason.message""",
    "log.push(await pay({amount: 4}), await pay({amount: 400})); 'third'",
]
# For each process: the model's turns, the rulings, what is then asked, and all that has been paid.
STEPS = [
    ([PARALLEL], [], [100], [1, 2]),
    ([PARALLEL], [True], [200, 300], [1, 2, 100, 3]),
    ([PARALLEL], [True, "not today"], [400], [1, 2, 100, 3, 200, 4]),
    ([PARALLEL], [True], [], [1, 2, 100, 3, 200, 4, 400]),
    ([["log.join()"], ["await pay({amount: 5}); await pay({amount: 6})"]], [], [], [1, 2, 100, 3, 200, 4, 400, 5]),
]


def test_no_call_is_made_twice(database: str, tmp_path: Path) -> None:
    ways = [
        {"thread": f"{graph}-{is_async}-{durability}", "graph": graph, "async": is_async, "durability": durability}
        for graph, (is_async, durability) in itertools.product(
            ("agent_graph", "node_graph"), ((False, "async"), (True, "async"), (False, "exit"))
        )
    ]
    ways.append({"thread": "edited", "graph": "node_graph", "async": True, "durability": "async", "is_edited": True})
    texts = []
    for turns, rulings, asked, paid in STEPS:
        jobs = [{**way, "policy": POLICY, "turns": turns, "rulings": rulings} for way in ways]
        given = json.dumps({"address": database, "ledger": str(tmp_path), "jobs": jobs})
        program = [sys.executable, Path(__file__).with_name("langchain_support.py")]
        outcomes = json.loads(
            subprocess.run(program, input=given, stdout=subprocess.PIPE, text=True, timeout=300, check=True).stdout
        )
        for way, outcome in zip(ways, outcomes, strict=True):
            assert outcome["asked"] == asked, way
            assert list(map(int, (tmp_path / way["thread"]).read_text().split())) == paid, way
        texts.append([outcome["texts"] for outcome in outcomes])
    for (first, second, third), (log, over_budget) in zip(*texts[-2:], strict=True):
        assert (first, third, log) == ("first", "third", "1,2,100,3,200,4,400")
        assert "not today" in second
        assert "limit call pay to 8 calls" in over_budget
