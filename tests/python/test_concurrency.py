"""Overlapping tools, overlapping runs, threads and event loops. Barriers show the overlap, so nothing is timed."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from hutch import Error, Limits, Result, Sandbox, Tool
from support import PATIENCE, error_of, eventually, in_new_process, value_of

Runner = Callable[[Sandbox, str], Result]
SPIN = "await tools.started(); for (;;) {}"


def by_run(box: Sandbox, code: str) -> Result:
    return box.run(code)


def by_arun(box: Sandbox, code: str) -> Result:
    return asyncio.run(box.arun(code))


def by_run_in_a_loop(box: Sandbox, code: str) -> Result:
    async def main() -> Result:
        return box.run(code)

    return asyncio.run(main())


def as_async(fn: Callable[[], Any]) -> Callable[[], Any]:
    async def tool() -> Any:
        return fn()

    return tool


def as_threaded(fn: Callable[[], Any]) -> Tool:
    return Tool(fn, threaded=True)


every_runner = pytest.mark.parametrize("run", [by_run, by_arun, by_run_in_a_loop])
every_kind = pytest.mark.parametrize("kind", [Tool, as_threaded, as_async])


@every_runner
def test_async_and_threaded_tools_overlap(run: Runner) -> None:
    barrier = threading.Barrier(6, timeout=PATIENCE)

    async def meet() -> int:
        return await asyncio.to_thread(barrier.wait)

    box = Sandbox({"a": meet, "t": Tool(lambda: barrier.wait(), threaded=True)})
    assert sorted(value_of(run(box, "Promise.all([a(), t(), a(), t(), a(), t()])"))) == list(range(6))


@every_runner
def test_only_so_many_calls_are_out_at_once(run: Runner) -> None:
    out, most = 0, 0

    async def work() -> None:
        nonlocal out, most
        out += 1
        most = max(most, out)
        await asyncio.sleep(0.05)
        out -= 1

    box = Sandbox([work], limits=Limits(concurrent_calls=3))
    assert len(value_of(run(box, "Promise.all(Array.from({length: 9}, () => work()))"))) == 9
    assert most == 3


def test_where_tools_run() -> None:
    async def loop() -> int:
        return id(asyncio.get_running_loop())

    box = Sandbox(
        {"sync": lambda: threading.get_ident(), "threaded": as_threaded(lambda: threading.get_ident()), "loop": loop}
    )
    code, here = "[await sync(), await threaded(), await loop()]", threading.get_ident()

    async def main() -> None:
        sync, threaded, its_loop = value_of(await box.arun(code))
        assert here not in (sync, threaded)
        assert its_loop == await loop()

    asyncio.run(main())
    first, second = value_of(box.run(code)), value_of(box.run(code))
    assert first[0] == here != first[1]
    assert first[2] == second[2]


@every_runner
@every_kind
def test_tools_see_the_callers_context_variables(run: Runner, kind: Callable[..., Any]) -> None:
    user: contextvars.ContextVar[str] = contextvars.ContextVar("user")
    box = Sandbox({"who": kind(lambda: user.get())})
    for name in ("ann", "bob"):
        user.set(name)
        assert value_of(run(box, "await who()")) == name


@every_runner
@every_kind
def test_a_failure_is_the_same_everywhere(run: Runner, kind: Callable[..., Any]) -> None:
    box = Sandbox({"f": kind(lambda: 1 // 0), "g": kind(lambda: next(iter(())))})
    assert "ZeroDivisionError: integer division" in error_of(run(box, "await f()"))
    assert "StopIteration" in error_of(run(box, "await g()"))


@every_runner
@every_kind
@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_an_exit_in_a_tool_stops_the_run(run: Runner, kind: Callable[..., Any], stop: type[BaseException]) -> None:
    def leave() -> None:
        raise stop

    box = Sandbox({"leave": kind(leave)})
    with pytest.raises(stop):
        run(box, "var caught = false; try { await leave() } catch { caught = true }")
    assert value_of(run(box, "caught")) is False


@every_runner
def test_a_tool_that_is_cancelled_by_something_else_fails(run: Runner) -> None:
    async def doomed() -> None:
        raise asyncio.CancelledError

    assert "CancelledError" in error_of(run(Sandbox([doomed]), "await doomed()"))


@every_runner
def test_async_generators(run: Runner) -> None:
    async def count(to: float) -> AsyncIterator[str]:
        n = 0
        while n < to:
            yield str(n := n + 1) * 100

    box = Sandbox([count], limits=Limits(value_mb=0.1))
    assert value_of(run(box, "await count({to: 2})")) == ["1" * 100, "2" * 100]
    assert "value_mb" in error_of(run(box, "await count({to: 1e18})"))


@every_runner
def test_a_hung_async_tool_times_out_and_is_cancelled(run: Runner) -> None:
    cancelled = threading.Event()

    async def hang() -> None:
        try:
            await asyncio.sleep(PATIENCE)
        finally:
            cancelled.set()

    result = run(Sandbox([hang], limits=Limits(tool_seconds=0.2)), "await hang().catch(e => e.message)")
    assert "hang" in value_of(result)
    assert result.calls[0].outcome == "timeout"
    assert cancelled.wait(PATIENCE)


@every_runner
def test_a_late_reply_is_logged_and_not_delivered(run: Runner) -> None:
    release = threading.Event()
    box = Sandbox({"hang": Tool(lambda: release.wait(PATIENCE), timeout=0.05)})
    assert run(box, "var got = 'nothing'; await hang().then(v => got = v, () => {})").calls[0].outcome == "timeout"
    release.set()
    eventually(lambda: box.log[1]["outcome"] == "late")
    assert value_of(run(box, "got")) == "nothing"


def test_a_hung_tool_does_not_keep_the_process() -> None:
    program = """
        import asyncio, time
        from hutch import Sandbox, Tool

        async def blocks(): time.sleep(600)
        box = Sandbox({"a": Tool(lambda: time.sleep(600), timeout=0.05), "b": Tool(blocks, timeout=0.05)})
        print(box.run("a()").status, asyncio.run(box.arun("a()")).status, box.run("b()").status)
    """
    assert in_new_process(program) == "error error error"


@every_runner
@every_kind
def test_a_tool_may_use_another_sandbox(run: Runner, kind: Callable[..., Any]) -> None:
    inner = Sandbox({"get": as_async(lambda: 21)})
    outer = Sandbox({"nested": kind(lambda: value_of(inner.run("2 * await get()")))})
    assert value_of(run(outer, "await nested()")) == 42


@every_runner
@every_kind
def test_a_tool_may_not_use_its_own(run: Runner, kind: Callable[..., Any]) -> None:
    async def again() -> Result:
        return await box.arun("1")

    other = Sandbox({"back": as_threaded(lambda: box.run("1"))})
    tools = {"direct": kind(lambda: box.run("1")), "again": again, "indirect": kind(lambda: other.run("back()").error)}
    box: Sandbox = Sandbox(tools)
    for answer in value_of(run(box, "[await direct().catch(String), await again().catch(String), await indirect()]")):
        assert "the sandbox that called it" in answer


def test_a_tool_that_waits_for_its_own_sandbox_through_a_thread_gives_up() -> None:
    with ThreadPoolExecutor() as pool:
        tools = {"f": lambda: str(pool.submit(box.run, "1").exception(PATIENCE))}
        box: Sandbox = Sandbox(tools, limits=Limits(wall_seconds=0.2))
        assert "wall_seconds" in error_of(box.run("await f()"), "limit")


def test_runs_from_many_threads_queue() -> None:
    box = Sandbox({"pause": as_threaded(lambda: None)})
    box.run("var n = 0")
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(box.run, ["{ const seen = n; await pause(); return n = seen + 1 }"] * 200))
    assert sorted(map(value_of, results)) == list(range(1, 201))


def test_async_runs_queue_in_order_and_a_waiting_one_can_be_cancelled(box: Sandbox) -> None:
    async def main() -> None:
        await box.arun("var order = []")
        code = "await new Promise(r => setTimeout(r, 5)); order.push(%d)"
        runs = [asyncio.create_task(box.arun(code % n)) for n in range(6)]
        await asyncio.sleep(0)
        runs[1].cancel()
        await asyncio.wait(runs)
        assert value_of(await box.arun("order")) == [0, 2, 3, 4, 5]

    asyncio.run(main())


def test_the_loop_goes_on_during_arun_and_cancelling_stops_it() -> None:
    async def main() -> None:
        started = asyncio.Event()
        box = Sandbox({"started": as_async(started.set)})
        run = asyncio.create_task(box.arun(f"var kept = 5; {SPIN}"))
        await started.wait()
        await asyncio.sleep(0.05)
        assert not run.done()
        with pytest.raises(Error, match="arun"):
            box.run("1")
        run.cancel()
        with pytest.raises(asyncio.CancelledError):
            await run
        assert value_of(box.run("kept")) == 5

    asyncio.run(main())


def test_cancelling_arun_cancels_its_tools() -> None:
    async def main() -> None:
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def hang() -> None:
            started.set()
            try:
                await asyncio.sleep(PATIENCE)
            except asyncio.CancelledError:
                cancelled.set()
                raise

        box = Sandbox([hang])
        run = asyncio.create_task(box.arun("await hang()"))
        await started.wait()
        for _ in range(2):
            run.cancel()
            await asyncio.sleep(0)
        await asyncio.wait_for(cancelled.wait(), PATIENCE)
        assert value_of(await box.arun("1")) == 1
        assert box.log[1]["outcome"] == "abandoned"

    asyncio.run(main())


def test_on_output_under_arun_comes_to_the_loop(box: Sandbox) -> None:
    seen: list[tuple[str, int]] = []

    async def listen(text: str) -> None:
        await asyncio.sleep(0)
        seen.append((text, threading.get_ident()))

    asyncio.run(box.arun("console.log('a'); console.error('b')", on_output=listen))
    assert seen == [("a\n", threading.get_ident()), ("b\n", threading.get_ident())]
    with pytest.raises(ZeroDivisionError):
        asyncio.run(box.arun("console.log(1); for (;;) {}", on_output=lambda text: 1 / 0))
    with pytest.raises(Error, match="arun"):
        box.run("1", on_output=listen)


@pytest.mark.parametrize("code", [SPIN, "await tools.started(); await new Promise(r => setTimeout(r, 60000))"])
@pytest.mark.parametrize("run", [by_run, by_arun])
def test_other_threads_run_meanwhile_and_can_close_the_sandbox(run: Runner, code: str) -> None:
    started = threading.Event()
    box = Sandbox({"started": started.set})
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, box, code)
        assert started.wait(PATIENCE)
        assert value_of(Sandbox().run("await new Promise(r => setTimeout(r, 30, 'alive'))")) == "alive"
        waiting = pool.submit(run, box, "1")
        box.close()
        assert running.result(PATIENCE).status == "error"
        assert "closed" in str(waiting.exception(PATIENCE))


def test_a_tool_may_close_its_sandbox() -> None:
    box: Sandbox = Sandbox({"quit": lambda: box.close()})
    assert box.run("await quit(); for (;;) {}").status == "error"
