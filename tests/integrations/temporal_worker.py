"""temporal_worker.py ADDRESS QUEUE FOLDER: a worker whose tools write each call to FOLDER/WORKFLOW.calls."""

import asyncio
import os
import signal
import sys
from datetime import timedelta
from pathlib import Path

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import ActivityInboundInterceptor, Interceptor, Worker

from hutch import Limits
from hutch.integrations.temporal import SandboxWorkflow, sandbox_activity

ADDRESS, QUEUE, FOLDER = sys.argv[1], sys.argv[2], Path(sys.argv[3])
POLICY = "allow call *\nask call pay if n >= 100\nlimit call pay to 1 calls per n"


def take_order(name):
    """The test leaves a file for what it wants done once."""
    try:
        (FOLDER / name).unlink()
    except FileNotFoundError:
        return False
    return True


def options(workflow_id):
    async def pay(n: int, memo: str = ""):
        with (FOLDER / f"{workflow_id}.calls").open("a") as calls:
            print(n, os.getpid(), file=calls)
        for name in ("SIGKILL", "SIGSTOP"):
            if take_order(f"{name}-in-{n}"):
                os.kill(os.getpid(), getattr(signal, name))
        if take_order(f"SIGTERM-in-{n}"):
            os.kill(os.getpid(), signal.SIGTERM)
            await asyncio.sleep(2)
        return n

    return {
        "tools": {"pay": pay, "noise": lambda size: os.urandom(size)},
        "policy": POLICY,
        "files": {"given": "g"},
        "limits": Limits(history_mb=64),
        "key": bytes(range(32)),
        "state": FOLDER / workflow_id if "file" in workflow_id else None,
    }


class LosingActivity(ActivityInboundInterceptor):
    async def execute_activity(self, input):
        report = await super().execute_activity(input)
        if report.outcome and take_order(f"lose-{activity.info().workflow_id}"):
            raise ConnectionError("the report never reaches the server")
        return report


class Losing(Interceptor):
    def intercept_activity(self, next):
        return LosingActivity(next)


async def main():
    worker = Worker(
        await Client.connect(ADDRESS),
        task_queue=QUEUE,
        workflows=[SandboxWorkflow],
        activities=[sandbox_activity(options)],
        interceptors=[Losing()],
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
    )
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    async with worker:
        await stopping.wait()


asyncio.run(main())
