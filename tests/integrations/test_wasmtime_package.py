"""The wasmtime package brings a second engine into the process, with signal handlers of its own."""

import subprocess

import pytest

from environments import python_of

PROGRAM = """
import sys, threading

def use_wasmtime(times=1):
    import wasmtime
    store = wasmtime.Store()
    module = wasmtime.Module(store.engine, '''(module (memory 1)
        (func (export "ends") unreachable)
        (func (export "loads") (result i32) (i32.load (i32.const 70000)))
        (func (export "divides") (param i32) (result i32) (i32.div_u (i32.const 6) (local.get 0))))''')
    exports = wasmtime.Instance(store, module, []).exports(store)
    for name, *args in [("ends",), ("loads",), ("divides", 0)] * times:
        try:
            exports[name](store, *args)
        except wasmtime.Trap:
            continue
        raise AssertionError(name)
    assert exports["divides"](store, 2) == 3
    done.append("wasmtime")

def other():
    if "wasmtime" in sys.modules:
        use_wasmtime()

def use_hutch(times=1):
    from hutch import Limits, Sandbox
    box = Sandbox({"other": other}, limits=Limits(memory_mb=8))
    for _ in range(times):
        assert "was reset" in str(box.run("jq -n '[range(1e9)]'", "sh"))  # which ends in a trap
    assert box.run("console.log(await other()); 1", on_output=lambda _: other()).value == 1
    done.append("hutch")

def use_faulthandler():
    import faulthandler
    faulthandler.enable()

done = []
for name in sys.argv[1:] + ["hutch", "wasmtime"]:
    globals()["use_" + name]()
done.clear()
threads = [threading.Thread(target=use, args=(times,)) for use, times in [(use_wasmtime, 1000), (use_hutch, 3)] * 2]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(done.count("hutch"), done.count("wasmtime"))
"""


@pytest.mark.parametrize(
    "order", ["hutch wasmtime", "wasmtime hutch", "faulthandler hutch wasmtime", "hutch faulthandler hutch wasmtime"]
)
def test_both_engines_trap_whichever_came_first(order: str) -> None:
    command = [python_of("wasmtime"), "-c", PROGRAM, *order.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "2 6\n", "")
