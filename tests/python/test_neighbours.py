"""hutch beside the rest of a process: other signal handlers, multiprocessing, and settings that libraries change."""

import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from support import in_new_process

# libjq aborts when memory runs out, which is a trap: SIGILL.
PRELUDE = """
def trap():
    from hutch import Limits, Sandbox
    box = Sandbox(limits=Limits(memory_mb=8))
    assert "was reset" in str(box.run("jq -n '[range(1e9)]'", "sh"))
    return box.run("1 + 1").value
"""


def beside_hutch(program: str) -> str:
    return in_new_process(PRELUDE + textwrap.dedent(program))


@pytest.mark.parametrize(
    "steps",
    [
        "enable(); trap()",
        "trap(); enable(); trap()",
        "enable(); trap(); disable(); trap(); enable(); trap()",
        "[(trap(), enable(), trap(), disable()) for _ in range(10)]; enable(); trap()",
    ],
)
def test_faulthandler_reports_a_real_crash_once_and_no_trap(steps: str) -> None:
    program = f"{PRELUDE}\nimport ctypes, resource\nfrom faulthandler import *\n{steps}\n"
    program += "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); print('alive', flush=True); ctypes.string_at(0)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stdout) == (-signal.SIGSEGV, "alive\n")
    assert done.stderr.count("Fatal Python error") == 1
    assert "string_at" in done.stderr


def test_a_later_handler_still_gets_its_signals() -> None:
    program = """
        import signal
        got = []
        trap()
        for number in (signal.SIGILL, signal.SIGFPE, signal.SIGSEGV):
            signal.signal(number, lambda number, _: got.append(signal.Signals(number).name))
            trap()
            signal.raise_signal(number)
        print(*got)
    """
    assert beside_hutch(program) == "SIGILL SIGFPE SIGSEGV"


def test_a_thread_that_blocks_every_signal() -> None:
    program = """
        import signal, threading
        def work():
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            print(trap(), signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
        threading.Thread(target=work).start()
    """
    assert beside_hutch(program) == "2 True"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("first", ["trap()", "pass"])
def test_multiprocessing(method: str, first: str, tmp_path: Path) -> None:
    program = f"""
        import multiprocessing

        def work(code):
            from hutch import Limits, Sandbox
            return trap(), Sandbox(limits=Limits(cpu_seconds=0.05)).run(code).status

        if __name__ == "__main__":
            {first}
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                print(pool.map(work, ["1", "for (;;) {{}}"]), trap())
    """
    (tmp_path / "main.py").write_text(PRELUDE + textwrap.dedent(program))
    done = subprocess.run([sys.executable, tmp_path / "main.py"], capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stdout) == (0, b"[(2, 'ok'), (2, 'limit')] 2\n"), done.stderr


def test_a_fork_inside_a_callback_keeps_the_hard_stop() -> None:
    program = """
        import os
        from hutch import Limits, Sandbox
        children = []
        code = "console.log(1); Array.prototype.copyWithin.call({length: 2 ** 52}, 0, 1)"
        result = Sandbox(limits=Limits(cpu_seconds=0.05)).run(code, on_output=lambda _: children.append(os.fork()))
        if children == [0]:
            os._exit(result.status != "limit")
        print(result.status, os.wait()[1])
    """
    assert beside_hutch(program) == "limit 0"


def test_the_processors_floating_point_mode_is_neither_used_nor_changed() -> None:
    """A library built with -ffast-math flushes tiny numbers to zero for the whole thread."""
    program = """
        import ctypes, struct
        from hutch import Sandbox
        libm, state = ctypes.CDLL("libm.so.6"), ctypes.create_string_buffer(32)
        def mode():
            libm.fegetenv(state)
            return struct.unpack_from("I", state, 28)[0] & ~0x3F
        box, flushing_and_rounding_down = Sandbox(), mode() | 0x8040 | 0x2000
        struct.pack_into("I", state, 28, flushing_and_rounding_down)
        libm.fesetenv(state)
        seen = []
        code = "const one = Date.now() > 0 ? 1 : 0; console.log(); String([one * 1e-300 / 1e10, one / 10])"
        print(box.run(code, on_output=lambda _: seen.append(mode())).value, {*seen, mode()} == {flushing_and_rounding_down})
    """
    assert beside_hutch(program) == "1e-310,0.1 True"


def test_nothing_stays_running_or_open() -> None:
    program = """
        import os, signal, time
        def state():
            return os.listdir("/proc/self/task"), os.listdir("/proc/self/fd"), signal.pthread_sigmask(signal.SIG_BLOCK, [])
        before, deadline = state(), time.monotonic() + 20
        trap()
        while state() != before and time.monotonic() < deadline:
            time.sleep(0.05)
        print(state() == before)
    """
    assert beside_hutch(program) == "True"


def test_ten_thousand_live_sandboxes_and_a_clear_end_to_them() -> None:
    """Where the kernel allows more mappings than its default, the end is too far off to try."""
    program = """
        from hutch import Error, Limits, Sandbox
        limits = Limits(script_mb=0.0001)  # a script that is refused maps a guest's memory, and touches none
        boxes, most = [], int(open("/proc/sys/vm/max_map_count").read())
        try:
            while len(boxes) < (20_000 if most <= 65_530 else 10_000):
                box = Sandbox(limits=limits)
                box.run(" " * 200 if len(boxes) % 97 else f"const mine = {len(boxes)}")
                boxes.append(box)
                if len(boxes) == 10_000:
                    assert len(open("/proc/self/maps").readlines()) < 45_000
            assert most > 65_530
        except Error as problem:
            assert "vm.max_map_count" in str(problem) and len(boxes) > 10_000
            assert len(open("/proc/self/maps").readlines()) < most - 5000
        assert all(box.run("mine").value == i for i, box in list(enumerate(boxes))[::97])
        boxes.pop().close()
        print(trap())
    """
    assert beside_hutch(program) == "2"


def test_a_limit_on_address_space_is_an_error_that_names_it() -> None:
    program = """
        import resource
        from hutch import Error, Sandbox
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, hard))
        try:
            Sandbox().run("1")
        except Error as problem:
            resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
            print("ulimit -v" in str(problem), trap())
    """
    assert beside_hutch(program) == "True 2"
