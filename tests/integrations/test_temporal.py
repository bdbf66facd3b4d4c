"""A sandbox as a workflow, on a real Temporal server, with workers that are processes of their own."""

import asyncio
import contextlib
import functools
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from temporalio.client import Client, WorkflowUpdateFailedError
from temporalio.service import RPCError

from hutch.integrations.temporal import Ruling, SandboxWorkflow, Script

ROOT = Path(__file__).resolve().parents[2]
SERVER_VERSION = "1.7.0"
PATIENCE = 90
QUICKLY = timedelta(seconds=3)


def server_program():
    home = ROOT / f"build/temporal-{SERVER_VERSION}"
    if not (home / "bin/temporal").exists():
        if not shutil.which("micromamba"):
            pytest.fail(
                "micromamba installs the Temporal server for this test. Put it on PATH: see "
                "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
            )
        source = ["--override-channels", "--channel=conda-forge", f"temporalio-cli={SERVER_VERSION}"]
        subprocess.run(["micromamba", "create", "--yes", "--quiet", f"--prefix={home}", *source], check=True)
    return home / "bin/temporal"


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [server_program(), "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"]
    with subprocess.Popen([*command, "--log-level=error"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any(f":{port}" in line for line in server.stdout), "the server did not start"
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


class Site:
    """A task queue, its workers, and the calls that they have made."""

    def __init__(self, address, folder):
        self.address, self.folder, self.workers = address, folder, []

    def add_worker(self):
        program = Path(__file__).with_name("temporal_worker.py")
        self.workers.append(subprocess.Popen([sys.executable, program, self.address, self.folder.name, self.folder]))
        return self.workers[-1]

    async def start(self, name, code):
        client = await Client.connect(self.address)
        script = code and Script(code, heartbeat_seconds=3)
        return await client.start_workflow(
            SandboxWorkflow.run, script, id=name, task_queue=self.folder.name, task_timeout=QUICKLY
        )

    def calls(self, handle):
        """Each call's number, and the process that made it."""
        lines = (self.folder / f"{handle.id}.calls").read_text().splitlines()
        return [tuple(map(int, line.split())) for line in lines]

    def order(self, name):
        (self.folder / name).touch()


@pytest.fixture
def site(address, tmp_path):
    made = Site(address, tmp_path)
    yield made
    for worker in made.workers:
        worker.kill()
        worker.wait()


def on_a_loop(test):
    @functools.wraps(test)
    def run(*args, **fixtures):
        asyncio.run(asyncio.wait_for(test(*args, **fixtures), PATIENCE))

    return run


async def pending(handle):
    while True:
        with contextlib.suppress(RPCError):  # the query went to a worker that is dead or frozen
            if calls := await handle.query(SandboxWorkflow.pending, rpc_timeout=QUICKLY):
                return calls
        await asyncio.sleep(0.1)


async def refusal(update):
    with pytest.raises(WorkflowUpdateFailedError) as raised:
        await update
    return str(raised.value.cause.cause or raised.value.cause)


@on_a_loop
async def test_a_second_worker_finishes_what_the_first_paused(site):
    first = site.add_worker()
    code = """console.log(await pay({n: 1}), 'hunter' + 2)
        const held = await Promise.all([100, 101].map(n => pay({n}).catch(e => e.message)));
        [...held, await pay({n: 2}), await pay({n: 1}).catch(e => e.code)]"""
    handles = [await site.start(name, code) for name in ("paused", "paused-file")]
    held = [await pending(handle) for handle in handles]
    second = site.add_worker()
    first.kill()
    for handle, (one, other) in zip(handles, held, strict=True):
        assert (one.tool, one.args["n"], one.rule, one.in_doubt) == ("pay", 100, "ask call pay if n >= 100", False)
        for _ in range(2):
            await handle.signal(SandboxWorkflow.rule_by_signal, Ruling(one.id, "approve", by="ana"))
        assert "no pending call" in await refusal(handle.execute_update(SandboxWorkflow.rule, Ruling("9", "approve")))
        await handle.execute_update(SandboxWorkflow.rule, Ruling(other.id, "reject", reason="too much"))
        outcome = await handle.result()
        assert (outcome.status, outcome.stdout) == ("ok", "1 hunter2\n")
        assert outcome.value == [100, "pay was rejected by the person asked to approve it: too much", 2, "DENIED"]
        assert site.calls(handle) == [(1, first.pid), (100, second.pid), (2, second.pid)]
    state = await handles[0].query("hutch.state", 0)
    assert state.startswith(b"hutch")
    assert b"pay" not in state


@pytest.mark.parametrize(("name", "death"), [("killed", "SIGKILL"), ("shut-down", "SIGTERM")])
@on_a_loop
async def test_an_approved_call_that_ends_its_worker_comes_back_in_doubt(site, name, death):
    first = site.add_worker()
    site.order(f"{death}-in-100")
    handle = await site.start(name, "[await pay({n: 1}), await pay({n: 100}), await pay({n: 2})]")
    approval = Ruling((await pending(handle))[0].id, "approve")
    await handle.signal(SandboxWorkflow.rule_by_signal, approval)
    await asyncio.to_thread(first.wait, PATIENCE)
    second = site.add_worker()
    (call,) = await pending(handle)
    assert (call.id, call.in_doubt) == (approval.id, True)
    assert "is in doubt" in await refusal(handle.execute_update(SandboxWorkflow.rule, approval))
    await handle.execute_update(SandboxWorkflow.rule, Ruling(call.id, "settle", value="paid", in_doubt=True))
    assert (await handle.result()).value == [1, "paid", 2]
    assert site.calls(handle) == [(1, first.pid), (100, first.pid), (2, second.pid)]


@on_a_loop
async def test_a_worker_with_a_state_file_sees_its_run_out_before_it_stops(site):
    first = site.add_worker()
    site.order("SIGTERM-in-1")
    handle = await site.start("stopped-file", "[await pay({n: 1}), await pay({n: 2})]")
    await asyncio.to_thread(first.wait, PATIENCE)
    site.add_worker()
    assert (await handle.result()).value == [1, 2]
    assert site.calls(handle) == [(1, first.pid), (2, first.pid)]


@on_a_loop
async def test_a_worker_that_was_taken_for_dead_makes_no_more_calls(site):
    first = site.add_worker()
    site.order("SIGSTOP-in-1")
    handle = await site.start("frozen", "[await pay({n: 1}), await pay({n: 2})]")
    await asyncio.to_thread(os.waitpid, first.pid, os.WUNTRACED)
    site.add_worker()
    (call,) = await pending(handle)
    first.send_signal(signal.SIGCONT)
    await asyncio.sleep(1)
    assert site.calls(handle) == [(1, first.pid)]
    await handle.execute_update(SandboxWorkflow.rule, Ruling(call.id, "settle", value=1, in_doubt=True))
    assert (await handle.result()).value == [1, 2]
    assert [n for n, _ in site.calls(handle)] == [1, 2]


@on_a_loop
async def test_many_scripts_lost_reports_and_large_payloads(site):
    site.add_worker()
    handle = await site.start("open", None)

    def run(code, lang="js"):
        return handle.execute_update(SandboxWorkflow.run_script, Script(code, lang))

    site.order("lose-open")
    assert (await run("var paid = await pay({n: 1}); [paid, new Uint8Array(1), 2n ** 70n]")).value == [
        1,
        {"$hutch:bytes": "AA=="},
        2**70,
    ]
    assert (await run("cat given; tool pay --n 1 || exit 3", "sh")).exit_code == 3
    assert [n for n, _ in site.calls(handle)] == [1]
    assert "lang must be" in await refusal(run("1", "py"))
    large = await run("'x'.repeat(3e6)")
    assert (large.status, large.value) == ("limit", None)
    assert 'The script ran, with the status "ok"' in large.error
    asking = asyncio.ensure_future(run("await pay({n: 100, memo: 'x'.repeat(3e6)})"))
    (call,) = await pending(handle)
    assert call.args is None
    await handle.execute_update(SandboxWorkflow.rule, Ruling(call.id, "reject"))
    assert "rejected" in (await asking).error
    assert (await run("var big = await noise({size: 2.2e6}); big.length")).value == 2_200_000
    assert (await run("[paid, big.length]")).value == [1, 2_200_000]
    await handle.signal(SandboxWorkflow.close)
    assert await handle.result() is None


@on_a_loop
async def test_a_state_that_outgrows_the_history_says_so(site):
    site.add_worker()
    handle = await site.start("large", None)
    run = functools.partial(handle.execute_update, SandboxWorkflow.run_script)
    assert "give it a `state` of your own" in await refusal(run(Script("await noise({size: 26e6}); await pay({n: 1})")))
    assert "an earlier script" in await refusal(run(Script("1")))
    assert not (site.folder / "large.calls").exists()


def test_the_manual(address):
    (example,) = re.findall(
        r"^```python\n(.*?)^```$", (ROOT / "docs/temporal.md").read_text(), re.MULTILINE | re.DOTALL
    )
    environment = {**os.environ, "TEMPORAL_ADDRESS": address}
    subprocess.run([sys.executable, "-c", example], env=environment, timeout=PATIENCE, check=True)
