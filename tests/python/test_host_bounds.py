"""What the host spends for a script is bounded as the guest is, and so is what the application passes in."""

import textwrap
import time
from pathlib import Path
from typing import Any

import pytest

from hutch import Audit, Error, Limits, Sandbox, Tool
from support import error_of, in_new_process, value_of

SMALL = "Limits(memory_mb=32, value_mb=8, files_mb=8, output_mb=4, history_mb=4, calls=300)"


def test_the_least_stack() -> None:
    """Each of the host's recursions, as deep as the limits let a script or an application take it."""
    program = """
        import tempfile, threading
        from concurrent.futures import ThreadPoolExecutor
        from hutch import Audit, Limits, Mount, Sandbox, Tool, replay

        def recursive(unions):
            node = {"type": "object", "properties": {"k": {"$ref": "#/$defs/node"}}}
            for _ in range(unions):
                node = {"anyOf": [{"type": "null"}, node, {"type": "integer"}]}
            return Tool(lambda args: 1, schema={"$defs": {"node": node}, "$ref": "#/$defs/node"})

        def work():
            tall = {}
            for _ in range(126):
                tall = {"type": "object", "properties": {"k": tall}}
            tools = {"echo": lambda k: k, "plain": recursive(1), "costly": recursive(8), "tall": Tool(lambda args: 1, schema=tall)}
            policy = "allow call *\\nallow write /m/**\\ndeny call tall if " + "not (" * 30 + "k == 1" + ")" * 30
            with tempfile.TemporaryDirectory() as folder:
                box = Sandbox(tools, policy=policy, limits=Limits(value_depth=256), mounts={"/m": Mount(folder, "overlay")},
                              audit=Audit(len, redact=["pin"]), state=folder + "/state", key=b"k" * 16)
                box.describe()
                box.run("let v = {k: 1}; for (let i = 1; i < 255; i++) v = {k: v}")
                for code in ("(await echo(v)).k", "plain(v)", "costly(v)", "tall({})", "(function f() { f() })()"):
                    result = box.run(code)
                    print(result.status, bool(str(result)), len(result.calls))
                box.run("mkdir -p /m/$(printf 'd/%.0s' {1..200}) $(printf 'd/%.0s' {1..1000})", "sh")
                print(len(box.files.changes()), len(replay(box.fork().save(), key=b"k" * 16)), len(box.log) > 0)

        threading.stack_size(96 * 1024)
        ThreadPoolExecutor().submit(work).result()
    """
    lines = ["ok True 1", "ok True 1", "error True 1", "error True 1", "limit True 0", "200 7 True"]
    assert in_new_process(program).splitlines() == lines


GREEDY = {
    "items": ("await tools.f({v: Array(3500).fill(Array(1000).fill(0))})", "items in all"),
    "items of a value": ("Array(2500).fill(Array(1000).fill([]))", "items in all"),
    "defaults": ("await tools.filled({v: Array(900).fill(Array(1000).fill({}))})", "memory"),
    "pending calls": ("const v = 'x'.repeat(1e6); await Promise.all(Array(200).fill().map(() => tools.asks({v})))", "memory_mb"),
    "journal": ("for (;;) await tools.large()", "calls ="),
    "randomness": ("for (let i = 0; i < 5000; i++) crypto.getRandomValues(new Uint8Array(65536)); 'drawn'", "drawn"),
    "timers": ("for (;;) setTimeout(() => {}, 1e6)", "memory_mb"),
    "output": ("for (const s = 'x'.repeat(1e5);;) console.log(s)", "output_mb"),
    "files": ("for (let i = 0;; i++) require('fs').writeFileSync('f' + i, 'x'.repeat(65537))", "files_mb"),
    "open files": ("const fs = require('fs'); for (;;) { const fd = fs.openSync('f', 'w'); fs.unlinkSync('f'); fs.writeFileSync(fd, 'x'.repeat(1e6)) }", "files_mb"),
}  # fmt: skip


@pytest.mark.parametrize("kind", GREEDY)
def test_host_memory_is_bounded(kind: str) -> None:
    """Left unbounded, each of these would take 300 MB or more."""
    code, shown = GREEDY[kind]
    program = f"""
        from hutch import Limits, Sandbox, Tool

        def peak():
            return next(int(line.split()[1]) >> 10 for line in open("/proc/self/status") if line.startswith("VmHWM"))

        defaults = {{"properties": {{name: {{"default": 0}} for name in "abcdefghijklmnop"}}}}
        schema = {{"properties": {{"v": {{"items": {{"items": defaults}}}}}}}}
        tools = {{"f": lambda v: 1, "large": lambda: "x" * 1_000_000, "asks": lambda v: 1, "filled": Tool(lambda args: 1, schema=schema)}}
        box = Sandbox(tools, policy="allow call *\\nask call asks", limits={SMALL})
        before = peak()
        result = box.run({code!r})
        print(peak() - before, str(result)[-4000:] + (result.error or ""))
    """
    grown_mb, text = in_new_process(program).split(" ", 1)
    assert shown in text
    assert int(grown_mb) < 200


def slow_schema() -> dict[str, Any]:
    """Each level of nesting doubles the work, up to the checker's bound for one call."""
    branch = {"properties": {"k": {"$ref": "#"}}, "required": ["k"]}
    return {"anyOf": [branch, branch | {"maxProperties": 1}]}


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (
            {"tools": {"f": Tool(print, schema=slow_schema())}},
            "let v = {}; for (let i = 0; i < 40; i++) v = {k: v}; await Promise.allSettled(Array(9000).fill(v).map(v => f(v)))",
        ),
        (
            {
                "tools": {"f": lambda v: 1},
                "policy": "".join(f'allow call f if v matches "*aaaaaaaaaaaaaaaa{i}"\n' for i in range(5000)),
            },
            "await f({v: 'a'.repeat(1e6)})",
        ),
    ],
    ids=["schema", "globs"],
)
def test_checking_calls_counts_as_cpu_time(options: dict[str, Any], code: str) -> None:
    """Uncounted, each would compute for minutes."""
    box = Sandbox(**options, limits=Limits(cpu_seconds=0.2))
    start = time.thread_time()
    result = box.run(code)
    assert "cpu_seconds" in error_of(result, "limit")
    assert time.thread_time() - start < 5
    assert all(call.verdict != "allow" for call in result.calls)


def test_a_rule_that_ran_out_of_time_grants_nothing() -> None:
    rules = "".join(f'deny call f if v matches "*aaaaaaaaaaaaaaaa{i}"\n' for i in range(5000))
    made: list[str] = []
    box = Sandbox({"f": lambda v: made.append(v)}, policy="allow call f\n" + rules, limits=Limits(cpu_seconds=0.2))
    error_of(box.run("await f({v: 'a'.repeat(1e6) + 4999})"), "limit")
    assert made == []


def test_the_applications_writes_do_not_grow_the_journal_for_ever() -> None:
    program = """
        from hutch import Limits, Sandbox
        def resident():
            return next(int(line.split()[1]) >> 10 for line in open("/proc/self/status") if line.startswith("RssAnon"))
        box = Sandbox(limits=Limits(history_mb=1))
        box.run("const kept = 5")
        before = resident()
        for i in range(50_000):
            box.files.write("f", f"{i:1000}")
        print(resident() - before < 20, box.run("[kept, require('fs').readFileSync('f', 'utf8').trim()]").value)
    """
    assert in_new_process(program) == "True [5, '49999']"


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("context", lambda: {"policy": "", "context": {"v": "x" * 17_000_000}}),
        ("env", lambda: {"env": {"V": "x" * 17_000_000}}),
        ("env", lambda: {"env": {f"V{i}": "" for i in range(100_001)}}),
        ("known_tools", lambda: {"policy": "", "known_tools": ["t"] * 100_001}),
        ("trusted_keys", lambda: {"token": "t", "trusted_keys": ["k"] * 1001}),
        ("revoked", lambda: {"token": "t", "trusted_keys": ["k"], "revoked": ["0" * 32] * 100_001}),
        ("secret_headers", lambda: {"secret_headers": {"https://a.test": {f"h{i}": "v" for i in range(1001)}}}),
        ("mounts", lambda: {"mounts": {f"/m{i}": "." for i in range(65)}}),
        ("key", lambda: {"key": bytes(2_000_000)}),
        ("redact", lambda: {"audit": Audit(len, redact=["pin"] * 1001)}),
        ("policy", lambda: {"policy": "#" * 2_000_000}),
        ("description", lambda: {"tools": {"f": Tool(lambda: 1, description="x" * 2_000_000)}}),
        ("schema", lambda: {"tools": {"f": Tool(print, schema={"title": "x" * 5_000_000})}}),
    ],
)
def test_an_option_past_its_limit_is_refused_by_name(name: str, make: Any) -> None:
    with pytest.raises(Error, match=rf"{name}.*(limit|larger than)"):
        Sandbox(**make())


def test_options_well_above_real_use_are_taken() -> None:
    env = {f"V{i}": "x" * 100 for i in range(5000)}
    context = {"ids": [f"customer-{i}" for i in range(200_000)]}
    box = Sandbox({"f": lambda v: v}, policy="allow call f if v in $ids\nallow env V*", context=context, env=env)
    assert value_of(box.run("[await f({v: 'customer-199999'}), process.env.V4999.length]")) == ["customer-199999", 100]


def test_a_disk_that_fills_loses_nothing_that_was_acknowledged(tmp_path: Path) -> None:
    """The kernel itself cuts the writes short here. tests/faults fills the disk at every write."""
    program = textwrap.dedent(f"""
        import os, resource
        from hutch import Error, Mount, Sandbox

        os.chdir({str(tmp_path)!r})
        os.mkdir("out")
        soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        for name in ("state", "audit"):
            paid, told = [], 0
            def open_box():
                return Sandbox({{"pay": lambda: paid.append(1)}}, policy="allow call pay\\nlimit call pay to 400 calls", **{{name: name}})
            box = open_box()
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_001, hard))
            try:
                while box.run("await pay(); globalThis.n = (globalThis.n ?? 0) + 1").status == "ok":
                    told += 1
            except Error:
                pass
            box.close()
            resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
            box = open_box()
            if name == "audit":
                assert 10 < told <= len(paid) <= open("audit").read().count('"kind":"call"')
                continue
            if box.pending:
                box.cancel()
            assert 10 < told <= box.run("n").value
            box.run("for (;;) await pay()")
            assert 399 <= len(paid) <= 400

        box = Sandbox(mounts={{"/out": Mount("out", "rw")}})
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_001, hard))
        print(box.run("i=0; while printf '%99s\\\\n' >> /out/log; do ((++i)); done; echo $i", "sh").stdout, os.path.getsize("out/log"))
    """)
    assert in_new_process(program).split() == ["200", "20001"]
