"""Each limit comes back as a result that names it, and the sandbox goes on."""

import math
import pickle
import time
from typing import Any

import pytest

from hutch import Error, Limits, Sandbox, Tool
from support import error_of, value_of

QUICK = Limits(cpu_seconds=0.1)


def test_the_defaults() -> None:
    limits = Limits()
    assert (limits.cpu_seconds, limits.memory_mb, limits.calls, limits.concurrent_calls) == (30, 256, 10_000, 16)
    assert (limits.value_mb, limits.result_chars) == (64, 16_000)
    assert limits == Limits(cpu_seconds=30) == pickle.loads(pickle.dumps(limits)) != QUICK
    assert "cpu_seconds=0.1" in repr(QUICK)
    with pytest.raises(AttributeError):
        limits.calls = 5


@pytest.mark.parametrize(
    "bad",
    [
        {"cpu_seconds": 0},
        {"cpu_seconds": -1},
        {"wall_seconds": math.inf},
        {"wall_seconds": math.nan},
        {"memory_mb": "256"},
        {"memory_mb": 1_000_000},
        {"calls": True},
        {"calls": 1.5},
        {"value_depth": 100_000},
    ],
    ids=str,
)
def test_a_bad_limit_is_an_error(bad: dict[str, Any]) -> None:
    with pytest.raises(Error, match=next(iter(bad)).split("_")[0]):
        Limits(**bad)


def test_a_bad_timeout_is_an_error() -> None:
    with pytest.raises(Error, match="timeout"):
        Tool(print, timeout=0)


@pytest.mark.parametrize(
    "code",
    [
        "for (;;) {}",
        "for (;;) try { for (;;) {} } catch {} finally { continue }",
        "/^(a+)+$/.test('a'.repeat(64) + '!')",
        "for (;;) await null",
        "new Promise(() => { for (;;); }); await tools.effect()",
        "Promise.resolve().then(() => tools.effect()); for (;;) {}",
        "setTimeout(() => tools.effect(), 0); for (;;) {}",
    ],
)
def test_a_stop_for_cpu_time_keeps_variables_and_leaves_nothing_behind(code: str) -> None:
    effects: list[None] = []
    box = Sandbox({"effect": lambda: effects.append(None)}, limits=QUICK)
    box.run("const kept = 5")
    assert "cpu_seconds" in error_of(box.run(code), "limit")
    assert value_of(box.run("await new Promise(r => setTimeout(r, 5)); kept")) == 5
    assert effects == []


def test_a_builtin_that_never_polls_is_stopped_too() -> None:
    box = Sandbox(limits=QUICK)
    assert "cpu_seconds" in error_of(box.run("Array.prototype.copyWithin.call({length: 2 ** 52}, 0, 1)"), "limit")
    assert value_of(box.run("1")) == 1


def test_waiting_and_tools_use_no_cpu_time() -> None:
    def busy() -> None:
        end = time.thread_time() + 0.15
        while time.thread_time() < end:
            pass

    value_of(Sandbox([busy], limits=QUICK).run("await busy(); await new Promise(r => setTimeout(r, 150))"))


@pytest.mark.parametrize(
    ("limit", "amount", "code"),
    [
        ("wall_seconds", 0.1, "await new Promise(r => setTimeout(r, 60000))"),
        ("wall_seconds", 0.1, "setInterval(() => {}, 1)"),
        ("memory_mb", 16, "const all = []; for (;;) all.push(new Array(100000).fill(1))"),
        ("memory_mb", 16, "var l; for (;;) l = {l}"),
        ("memory_mb", 16, "var m; for (;;) try { m = {m} } catch {}"),
        ("memory_mb", 16, "new Uint8Array(100e6).length"),
        ("output_mb", 0.1, "for (;;) console.log('x'.repeat(100))"),
        ("calls", 5, "for (;;) await tools.echo({v: 1}).catch(() => {})"),
        ("script_mb", 0.01, "1;" * 10_000),
        ("value_mb", 0.1, "'x'.repeat(200000)"),
        ("value_depth", 8, "let v = 1; for (let i = 0; i < 20; i++) v = [v]; v"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_limit_is_named(limit: str, amount: Any, code: str) -> None:
    box = Sandbox({"echo": lambda v: v}, limits=Limits(**{limit: amount}))
    result = box.run(code)
    assert limit in error_of(result, "limit")
    assert limit in str(result)
    assert result.exit_code != 0
    assert value_of(box.run("await tools.echo({v: [1, 2].map(String)})")) == ["1", "2"]


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("echo({v: 'x'.repeat(200000)})", "value_mb"),
        ("echo({v: [[[[[[[[[[1]]]]]]]]]]})", "value_depth"),
        ("large()", "value_mb"),
        ("deep()", "value_depth"),
    ],
)
def test_a_call_with_too_much_fails_alone(code: str, limit: str) -> None:
    tools = {"echo": lambda v: v, "large": lambda: "x" * 200_000, "deep": lambda: [[[[[[[[[[1]]]]]]]]]]}
    box = Sandbox(tools, limits=Limits(value_mb=0.1, value_depth=8))  # type: ignore[arg-type]
    assert limit in value_of(box.run(f"try {{ await {code} }} catch (e) {{ e.message }}"))


def test_endless_recursion(box: Sandbox) -> None:
    assert "stack" in error_of(box.run("function f() { f() } f()"), "limit").lower()
    assert value_of(box.run("const depth = n => n && 1 + depth(n - 1); depth(8000)")) == 8000


def test_a_hard_stop_keeps_budgets_and_the_log() -> None:
    policy = "allow call pay\nlimit call pay to 1 calls"
    box = Sandbox({"pay": lambda: None}, policy=policy, limits=Limits(memory_mb=16))
    result = box.run("await pay(); var l; for (;;) l = {l}")
    assert "variables" in str(result)
    assert box.run("await pay()").calls[0].verdict == "deny"
    assert [entry.kind for entry in box.log] == ["script", "call", "script", "call"]
