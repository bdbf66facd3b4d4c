"""hutch in its host process: signals, forks, stacks, and instances that are used again."""

import pytest

from hutch import Limits, Sandbox
from support import in_new_process, value_of

HARD_TO_STOP = "Array.prototype.copyWithin.call({length: 2 ** 52}, 0, 1)"


@pytest.mark.parametrize(
    "code",
    ["for (;;) {}", HARD_TO_STOP, "await new Promise(r => setTimeout(r, 60000))", "await hang()", "await sleep()"],
)
def test_ctrl_c_stops_a_run(code: str) -> None:
    program = f"""
        import os, signal, threading, time
        from hutch import Sandbox, Tool

        signal.signal(signal.SIGINT, signal.default_int_handler)
        press = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
        sleep = lambda: time.sleep(60)
        box = Sandbox({{"press": press.start, "sleep": sleep, "hang": Tool(sleep, threaded=True)}})
        start = time.monotonic()
        try:
            box.run("await press(); " + {code!r})
        except KeyboardInterrupt:
            print(time.monotonic() - start < 20, box.run("1 + 1").value)
    """
    assert in_new_process(program) == "True 2"


def test_a_signal_handler_that_returns_lets_the_run_go_on() -> None:
    program = """
        import signal
        from hutch import Sandbox

        ticks = []
        signal.signal(signal.SIGALRM, lambda *_: ticks.append(1))
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        result = Sandbox().run("for (const end = Date.now() + 300; Date.now() < end; ); 'done'")
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(result.value, len(ticks) > 1)
    """
    assert in_new_process(program) == "done True"


def test_everything_works_after_a_fork() -> None:
    program = f"""
        import asyncio, os, sys
        from hutch import Limits, Sandbox, Tool

        async def later(): return 1
        def make(): return Sandbox([later, Tool(lambda: 2, "away", threaded=True)], limits=Limits(cpu_seconds=0.1))
        def exercise(box):
            code = "await later() + await away()"
            print(box.run(code).value, asyncio.run(box.arun(code)).value, box.run("for (;;) {{}}").status,
                  box.run({HARD_TO_STOP!r}).status, flush=True)

        old = make()
        exercise(old)
        if os.fork() == 0:
            exercise(old)
            exercise(make())
            sys.exit()
        assert os.wait()[1] == 0
        exercise(old)
    """
    assert in_new_process(program).splitlines() == ["3 3 limit limit"] * 4


def test_a_forked_child_shares_no_memory_and_no_random_stream() -> None:
    program = """
        import os
        from hutch import Call, Sandbox

        def key(call: Call): return call.idempotency_key
        box = Sandbox([key])
        box.run("var who = 'parent'; Math.random()")
        Sandbox().run("1")
        def draw():
            print(*box.run("[Math.random(), await key()]").value, Sandbox().run("Math.random()").value, flush=True)
        if os.fork() == 0:
            box.run("who = 'child'")
            draw()
            os._exit(0)
        os.wait()
        draw()
        assert box.run("who").value == "parent"
    """
    assert len(set(in_new_process(program).split())) == 6


@pytest.mark.parametrize(("code", "answer"), [("await hang()", "2"), ("for (;;) {}", "forked")])
def test_a_fork_during_another_threads_run_hangs_nothing(code: str, answer: str) -> None:
    program = f"""
        import os, threading, time
        from hutch import Error, Sandbox

        started = threading.Event()
        box = Sandbox({{"started": started.set, "hang": lambda: time.sleep(60)}})
        threading.Thread(target=box.run, args=("await started(); " + {code!r},), daemon=True).start()
        started.wait()
        time.sleep(0.3)
        if os.fork() == 0:
            try:
                print(box.run("1 + 1").value, flush=True)
            except Error as problem:
                print(problem, flush=True)
            os._exit(Sandbox().run("0").value)
        assert os.wait()[1] == 0
    """
    assert answer in in_new_process(program)


def test_faulthandler_enabled_after_the_first_run() -> None:
    program = f"""
        import faulthandler
        from hutch import Limits, Sandbox

        box = Sandbox(limits=Limits(cpu_seconds=0.1, memory_mb=16))
        box.run("1")
        for switch in (faulthandler.enable, faulthandler.disable, faulthandler.enable):
            switch()
            for code in ({HARD_TO_STOP!r}, "var l; for (;;) l = {{l}}", "(function f() {{ f() }})()"):
                assert box.run(code).status == "limit"
        print(box.run("1 + 1").value)
    """
    assert in_new_process(program) == "2"


def test_deep_recursion_on_a_thread_with_a_small_stack() -> None:
    program = """
        import threading
        from hutch import Limits, Sandbox

        box = Sandbox({"echo": lambda v: v}, limits=Limits(value_depth=200))
        def work():
            for code in (
                "(function f() { f() })()",
                "JSON.parse('['.repeat(1e6))",
                "eval('('.repeat(1e5))",
                "let v = []; for (let i = 0; i < 1e6; i++) v = [v]; v.flat(Infinity)",
            ):
                print(box.run(code).status != "ok")
            print(box.run("const d = n => n ? d(n - 1) + 1 : (console.log(n), 0); d(8000)", on_output=len).value)
            print(len(box.run("let v = []; for (let i = 0; i < 190; i++) v = [v]; await echo({v})").value))
        threading.stack_size(128 * 1024)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    """
    assert in_new_process(program).split() == ["True"] * 4 + ["8000", "1"]


def test_no_two_sandboxes_share_a_random_stream() -> None:
    draws = set()
    for _ in range(50):
        with Sandbox() as box:
            draws.add(value_of(box.run("Math.random()")))
    assert len(draws) == 50


def test_a_sandbox_shows_nothing_of_the_one_before() -> None:
    dirty = """
        globalThis.secret = 'hunter2'; const hidden = 1; Array.prototype.mark = JSON.parse = 1;
        globalThis.big = new Uint8Array(8e6).fill(7); setInterval(() => console.log('old'), 1); throw secret
    """
    look = """[typeof secret, typeof hidden, typeof [].mark, typeof JSON.parse, globalThis.$last ?? null,
               new Uint8Array(2e5).some(Boolean), Object.keys(tools), await new Promise(r => setTimeout(r, 3, 0))]"""
    for _ in range(5):
        with Sandbox({"old": lambda: 1}) as box:
            box.run("'last'")
            box.run(dirty)
        with Sandbox() as box:
            result = box.run(look)
            assert value_of(result) == ["undefined"] * 3 + ["function", None, False, [], 0]
            assert (result.stdout, len(box.log)) == ("", 1)


def test_a_sandbox_does_not_inherit_the_memory_of_the_one_before() -> None:
    with Sandbox() as box:
        value_of(box.run("new Uint8Array(100e6).length"))
    assert Sandbox(limits=Limits(memory_mb=16)).run("new Uint8Array(50e6).length").status == "limit"
